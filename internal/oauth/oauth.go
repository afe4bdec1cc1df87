// Package oauth signs a person in to remote MCP servers, and keeps the tokens
// fresh. A sign-in belongs to one exact URL, and its token is sent nowhere else.
package oauth

import (
	"context"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"interlock/internal/account"
	"interlock/internal/journal"
	"interlock/internal/vault"
	"interlock/store"
	"interlock/store/db"
)

// Service keeps one station's sign-ins. It is safe for concurrent use.
type Service struct {
	store   *store.Store
	journal *journal.Journal
	vault   *vault.Vault

	mu       sync.Mutex
	sources  map[string]*Source  // by id
	attempts map[string]*attempt // by the fingerprint of their state
}

// New returns a service that knows no sign-in until Load.
func New(s *store.Store, j *journal.Journal, v *vault.Vault) *Service {
	return &Service{store: s, journal: j, vault: v, sources: map[string]*Source{}, attempts: map[string]*attempt{}}
}

// grant is a sign-in as it is stored. Once it is shared it is not changed.
type grant struct {
	Server    journal.Identity `json:"server"` // on whose card it was made
	Authority authority        `json:"authority"`
	Client    client           `json:"client"`
	Resource  string           `json:"resource"`
	Scope     string           `json:"scope"`
	Access    string           `json:"access"` // empty once the sign-in has lapsed
	Refresh   string           `json:"refresh"`
	Renew     time.Time        `json:"renew"`   // shortly before Expires
	Expires   time.Time        `json:"expires"` // zero if that was not said
	By        string           `json:"by"`
	Time      time.Time        `json:"time"`
}

func (g *grant) secrets() []string { return []string{g.Access, g.Refresh, g.Client.Secret} }

func sealLabel(id string) string { return "oauth " + id }

// Load reads the stored sign-ins. One that cannot be decrypted must be made again.
func (s *Service) Load(ctx context.Context) error {
	rows, err := s.store.Read.Grants(ctx)
	for _, row := range rows {
		var g grant
		if plain, err := s.vault.Unseal(sealLabel(row.ID), row.Sealed); err == nil && json.Unmarshal(plain, &g) == nil {
			s.source(row.ID).grant.Store(&g)
		}
	}
	s.withhold()
	return err
}

// withhold keeps the present tokens out of what servers say to agents.
func (s *Service) withhold() {
	s.mu.Lock()
	defer s.mu.Unlock()
	var secrets []string
	for _, source := range s.sources {
		if g := source.grant.Load(); g != nil {
			secrets = append(secrets, g.secrets()...)
		}
	}
	s.vault.WithholdTokens(secrets...)
}

// Source returns the tokens of the server at a URL, which may itself hold a secret.
func (s *Service) Source(address string) *Source {
	return s.source(s.vault.Fingerprint([]byte("oauth server"), []byte(address)))
}

func (s *Service) source(id string) *Source {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sources[id] == nil {
		s.sources[id] = &Source{service: s, id: id, turn: make(chan struct{}, 1)}
	}
	return s.sources[id]
}

func (s *Service) event(actor account.Actor, server journal.Identity, summary string) journal.Event {
	return journal.Event{
		Area: journal.AreaCatalog, Kind: journal.KindSignIn, Name: server.Name, Actor: actor.Label(),
		Preview: s.vault.Preview([]byte(summary), journal.MaxPreview), Uses: []journal.Identity{server},
	}
}

// save stores a source's grant, or deletes it if g is nil, together with the events.
func (s *Service) save(ctx context.Context, id string, g *grant, events ...journal.Event) error {
	plain, err := json.Marshal(g)
	if err != nil {
		return err
	}
	return s.store.Write(ctx, func(tx *store.Tx) (err error) {
		if g == nil {
			err = tx.DeleteGrant(ctx, id)
		} else {
			err = tx.PutGrant(ctx, db.PutGrantParams{ID: id, Sealed: s.vault.Seal(sealLabel(id), plain)})
		}
		for i := 0; i < len(events) && err == nil; i++ {
			err = s.journal.Add(tx, events[i])
		}
		return err
	})
}
