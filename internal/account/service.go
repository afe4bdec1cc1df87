package account

import (
	"context"
	"crypto/rand"
	"time"

	"interlock/internal/journal"
	"interlock/store"
)

// Service keeps the users and their credentials. It caches nothing, so a change
// made by another process holds at once.
type Service struct {
	store    *store.Store
	journal  *journal.Journal
	failures *journal.Throttle
	throttle throttle
	hashing  chan struct{} // bounds the memory that password hashes take at one time
	setupKey string
	now      func() time.Time
}

// New returns the accounts of s. Close it before the journal.
func New(s *store.Store, j *journal.Journal) *Service {
	return &Service{
		store: s, journal: j, failures: j.NewThrottle(),
		hashing: make(chan struct{}, 2), setupKey: rand.Text(), now: time.Now,
	}
}

// Close records the failed sign-ins that are still being counted.
func (s *Service) Close() { s.failures.Close() }

// write commits a change together with the event whose name it returns.
func (s *Service) write(ctx context.Context, actor Actor, kind journal.Kind, change func(*store.Tx) (string, error)) error {
	return s.store.Write(ctx, func(tx *store.Tx) error {
		name, err := change(tx)
		if err != nil {
			return err
		}
		tx.Signal(store.TopicAccounts)
		return s.journal.Add(tx, journal.Event{Area: journal.AreaAccounts, Kind: kind, Name: name, Actor: actor.Label()})
	})
}
