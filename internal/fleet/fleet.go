// Package fleet carries settings, evidence and requests between a station and
// the hosts that have joined it, over NATS.
//
// Other packages declare a [HostRequest], [StationRequest], [Report], [Outbox], [Feed]
// or [Errand], and register its handler before [Fleet.Start]. Requests are sent once;
// the others wait in JetStream until they are done. A handler at the station
// is told which host spoke by the subject that the host's credential allows, never
// by the message. All else that a host says is untrusted input.
package fleet

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/settings"
	"interlock/internal/vault"
	"interlock/store"
)

// Config is what a Fleet works on.
type Config struct {
	Store    *store.Store
	Journal  *journal.Journal
	Vault    *vault.Vault
	Settings *settings.Settings
	Asks     *gate.Asks
}

// Fleet is this computer's end of the link. It is safe for concurrent use.
type Fleet struct {
	Config
	atStation, atHost side
	inboxes           map[string]inbox
	errands           map[string]errand
	followers         []func(ctx context.Context, host string)
	forgetters        []func(ctx context.Context, host string) error
	farewells         []func(context.Context) error

	enrolling sync.Mutex // one joining or revocation at a time

	changing sync.Mutex // one change of the link at a time
	runtime  *Runtime   // nil unless started
	stop     func()     // ends the hub or the spoke, if there is one

	mu      sync.Mutex
	state   state
	members map[string]*member // by host id
	byKey   map[string]*member
	hub     *hub
	uplink  *session     // on a joined host, while the station answers
	problem string       // why the link is not working
	logged  []fault.Kind // of the problems since it last worked
}

// side is what one end of a session answers, and what it keeps the other end told of.
type side struct {
	handlers map[string]handler
	duties   []duty
}

// state is what is stored of the link. It holds keys.
type state struct {
	Secret      secret      `json:"secret,omitzero"` // from which the station's keys derive
	On          bool        `json:"on,omitzero"`
	Options     Options     `json:"options,omitzero"`
	RunsNothing bool        `json:"runs_nothing,omitzero"`
	Membership  *membership `json:"membership,omitzero"` // set on a joined host
}

const stateLabel = "link"

// New returns a Fleet that knows only this computer. It reads and starts nothing.
func New(config Config) *Fleet {
	return &Fleet{
		Config:    config,
		atStation: side{handlers: map[string]handler{}}, atHost: side{handlers: map[string]handler{}},
		inboxes: map[string]inbox{}, errands: map[string]errand{}, members: map[string]*member{}, byKey: map[string]*member{},
	}
}

// Load reads the link and its members, for the process that serves the data folder.
func (f *Fleet) Load(ctx context.Context) error {
	f.atStation.handlers[opBeat] = typed(f.hearBeat)
	f.atHost.handlers[opPresent] = f.presentReport
	f.carrySettings()
	f.carryEvidence()
	f.carryAsks()
	sealed, err := f.Store.Read.Link(ctx)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	plain, err := f.Vault.Unseal(stateLabel, sealed)
	if err != nil {
		// What was stored cannot be known, so the safer answer holds. The rest of the station works.
		f.state.RunsNothing, f.problem = !f.Joined(), "The link's keys cannot be read. "+err.Error()
	} else if err := json.Unmarshal(plain, &f.state); err != nil {
		return err
	}
	return f.loadMembers(ctx)
}

// Runtime is what the serving process lends the link.
type Runtime struct {
	// StartServer starts the embedded NATS server.
	StartServer func(ServerConfig) (Server, error)
	// RunNothing, if set, hears of each change of [Link.RunsNothing], and enforces it.
	RunNothing func(bool)
}

// Start opens the link if it is on, or dials the station if this computer has
// joined one. It keeps trying until Close; [Fleet.Link] says how that goes.
func (f *Fleet) Start(runtime Runtime) {
	f.changing.Lock()
	defer f.changing.Unlock()
	f.runtime = &runtime
	stored := f.stored()
	switch {
	case stored.Membership != nil:
		f.stop = f.dialStation(*stored.Membership)
	case stored.On:
		f.stop = f.keepHub(stored)
	}
}

// Close ends the link, and waits for the handlers that are running.
func (f *Fleet) Close() {
	f.changing.Lock()
	defer f.changing.Unlock()
	f.halt()
	f.runtime = nil
}

// halt needs f.changing.
func (f *Fleet) halt() {
	if f.stop != nil {
		f.stop()
		f.stop = nil
		f.setProblem(nil)
	}
}

// Joined reports whether this computer is a host that follows a station.
func (f *Fleet) Joined() bool { return f.Settings.View().Adopted }

func (f *Fleet) stored() state {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.state
}

// putState stores next as part of a write, and makes it current once that is committed.
func (f *Fleet) putState(ctx context.Context, tx *store.Tx, next state) error {
	plain, err := json.Marshal(next)
	if err != nil {
		return err
	}
	tx.Then(func(committed bool) {
		if committed {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.state = next
		}
	})
	return tx.PutLink(ctx, f.Vault.Seal(stateLabel, plain))
}

// record journals a change of the link or of a host in the write that makes it.
func (f *Fleet) record(tx *store.Tx, actor account.Actor, name, summary string) error {
	tx.Signal(store.TopicHosts)
	return f.Journal.Add(tx, journal.Event{Area: journal.AreaHosts, Kind: journal.KindChange, Name: name, Preview: summary, Actor: actor.Label()})
}

func (f *Fleet) setProblem(cause error) {
	f.mu.Lock()
	was, news := f.problem, false
	if cause == nil {
		f.problem, f.logged = "", nil
	} else {
		public := fault.Public(cause)
		// Each kind is logged once: the words may differ at each of the station's addresses.
		if f.problem, news = public.Message, !slices.Contains(f.logged, public.Kind); news {
			f.logged = append(f.logged, public.Kind)
		}
	}
	changed := f.problem != was
	f.mu.Unlock()
	if news {
		slog.Error("the link is not working", "cause", cause)
	}
	if changed {
		f.Store.Signal(store.TopicHosts)
	}
}
