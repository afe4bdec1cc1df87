// Package environment keeps variables and secrets, and says which process receives
// which. A secret's value leaves it only towards a process, the broker or a joined host.
package environment

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"interlock/internal/account"
	"interlock/internal/journal"
	"interlock/internal/settings"
	"interlock/internal/vault"
	"interlock/store"
)

// Topic is signalled after every change.
const Topic store.Topic = "environment"

// startPatience is how long a starting station waits for the OS keyring before it goes on without the secrets.
const startPatience = 3 * time.Second

// Config is what the service stands on.
type Config struct {
	Store    *store.Store
	Journal  *journal.Journal
	Vault    *vault.Vault
	Safe     *vault.Safe
	Settings *settings.Settings
	// Servers returns the servers behind the endpoint of each host. It must wait for no change.
	Servers func() []Server
	// Host finds a host that is not revoked, by its id or name.
	Host func(idOrName string) (id, name string, err error)
}

// Service is one station's environment. It is safe for concurrent use. Only the
// process that serves the station loads or changes it.
type Service struct {
	config Config

	changing sync.Mutex // held from reading the state to replacing it
	state    atomic.Pointer[state]

	subscribing sync.Mutex
	subscribers []func()
}

// state is what is stored, decrypted. It is replaced whole, never changed.
type state struct {
	entries  map[string]*entry // by id
	requests []Request         // oldest first
}

// New returns a service that is empty until Load.
func New(config Config) *Service {
	s := &Service{config: config}
	s.state.Store(&state{})
	return s
}

// Subscribe calls changed after each change, before the operation that caused it returns. It must make none itself.
func (s *Service) Subscribe(changed func()) {
	s.subscribing.Lock()
	defer s.subscribing.Unlock()
	s.subscribers = append(s.subscribers, changed)
}

func (s *Service) announce() {
	s.subscribing.Lock()
	defer s.subscribing.Unlock()
	for _, changed := range s.subscribers {
		changed()
	}
	s.config.Store.Signal(Topic)
}

// Recognise keeps the secrets out of the journal of a process that does not Load. It decrypts nothing.
func (s *Service) Recognise(ctx context.Context) error {
	if !s.config.Safe.Used() {
		return nil
	}
	rows, err := s.config.Store.Read.EnvironmentMarks(ctx)
	var all []vault.Mark
	for _, row := range rows {
		all = append(all, decodeMarks(row)...)
	}
	s.config.Vault.Recognise(all)
	return err
}

// decodeMarks finds none in a row that is damaged, or is a variable's.
func decodeMarks(row []byte) (marks []vault.Mark) {
	_ = json.Unmarshal(row, &marks)
	return marks
}

// Load reads and decrypts what is stored. A key that is lost or locked is no error: Key tells of it.
func (s *Service) Load(ctx context.Context) error {
	rows, err := s.config.Store.Read.EnvironmentEntries(ctx)
	if err != nil {
		return err
	}
	loaded := &state{entries: make(map[string]*entry, len(rows))}
	for _, row := range rows {
		e := &entry{sealed: row.Sealed, marks: decodeMarks(row.Marks)}
		if err := json.Unmarshal(row.Body, &e.record); err != nil {
			return fmt.Errorf("reading the environment: %w", err)
		}
		loaded.entries[e.id()] = e
	}
	if loaded.requests, err = s.loadRequests(ctx); err != nil {
		return err
	}
	s.install(s.decrypted(loaded))
	unlocked := make(chan struct{})
	go func() {
		defer close(unlocked)
		s.unlock()
	}()
	select {
	case <-unlocked:
	case <-time.After(startPatience):
	}
	return nil
}

// unlock reads the key, and decrypts what could not be decrypted before.
func (s *Service) unlock() {
	s.config.Safe.Unlock()
	s.changing.Lock()
	s.install(s.decrypted(s.state.Load()))
	s.changing.Unlock()
	if problem := s.keyStatus().Problem; problem != "" {
		slog.Warn("the secrets cannot be used", "cause", problem)
	}
	s.announce()
	if err := s.change(context.Background(), account.System, (*draft).markAgain); err != nil {
		slog.Error("cannot renew the secrets' marks", "error", err)
	}
}

// markAgain renews the marks that another vault key made, as after that key was lost.
func (d *draft) markAgain() error {
	for _, had := range d.sorted() {
		if marks := d.config.Vault.Marks(had.secrets()...); had.readable && !slices.Equal(marks, had.marks) {
			e := *had
			e.marks = marks
			d.put(&e)
		}
	}
	return nil
}

func (s *Service) decrypted(from *state) *state {
	next := &state{entries: maps.Clone(from.entries), requests: from.requests}
	for id, e := range next.entries {
		if !e.readable {
			next.entries[id] = s.unsealed(*e)
		}
	}
	return next
}

// install makes a state current, once the vault knows its secrets.
func (s *Service) install(next *state) {
	var secrets []string
	var marks []vault.Mark
	for _, e := range next.entries {
		if e.readable {
			secrets = append(secrets, e.secrets()...)
		} else {
			marks = append(marks, e.marks...)
		}
	}
	s.config.Vault.Withhold(secrets...)
	s.config.Vault.Recognise(marks)
	s.state.Store(next)
}

// sorted returns the entries by project and name. Of two with both equal, the one from the station is last.
func (st *state) sorted() []*entry {
	entries := make([]*entry, 0, len(st.entries))
	for _, id := range slices.Sorted(maps.Keys(st.entries)) {
		entries = append(entries, st.entries[id])
	}
	return entries
}
