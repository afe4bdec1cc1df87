// Package budget holds actions to limits in calls, tokens and money.
//
// A reservation is part of its action's journal row, so admitting a call writes
// nothing more. The tallies are derived from those rows and their outcomes, with
// the journal's index; the reservations in rows that it has not reached are added
// to them. Between reads of both, the server keeps an upper bound in memory.
package budget

import (
	"context"
	"time"

	"interlock/internal/capability"
	"interlock/internal/journal"
	"interlock/internal/settings"
	"interlock/internal/vault"
	"interlock/store"
)

// Topic is signalled when what is spent or reserved has changed.
const Topic store.Topic = "budgets"

// Config is what a Service works with.
type Config struct {
	Store    *store.Store
	Journal  *journal.Journal
	Settings *settings.Settings
	Vault    *vault.Vault
	Names    Names
	Station  Station // used only by a joined host that serves
	// Serves is set in the process that serves the station.
	Serves bool
}

// Names knows what a budget can be about.
type Names interface {
	// Capability reports whether the station has one of that name, and with which identities.
	Capability(ctx context.Context, kind capability.Kind, name string) (digests []capability.Digest, known bool, err error)
	// Task returns the title of the Task with that id, or a fault.NotFound.
	Task(ctx context.Context, id string) (title string, err error)
}

// Service keeps one station's budgets. It is the station's gate.Reserver.
type Service struct {
	config  Config
	now     func() time.Time
	started time.Time

	// These are touched only inside writes, which run one at a time.
	bounds    map[string]*bound // by budget id
	tail      int               // how many unindexed reservations the last read met
	forgotten time.Time         // when old periods were last deleted

	agentChanges []time.Time // touched only inside a change of the settings
}

// New returns the service. Call it before the journal is used.
func New(config Config) *Service {
	s := &Service{config: config, now: time.Now, started: time.Now(), bounds: map[string]*bound{}}
	config.Journal.Derive(s.follow)
	config.Journal.Hold(s.held)
	return s
}

// held keeps the rows of unsettled actions from expiring: a late result, or a person, needs them.
func (s *Service) held(ctx context.Context) (held journal.Held, err error) {
	for _, b := range s.config.Settings.View().Budgets {
		events, err := s.config.Store.Read.HeldEvents(ctx, b.ID)
		if err != nil {
			return held, err
		}
		held.Events = append(held.Events, events...)
	}
	return held, nil
}
