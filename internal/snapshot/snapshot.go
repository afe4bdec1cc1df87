// Package snapshot names revisions of the settings, and brings one back as a new
// revision. It touches nothing else: not the journal, spending, secrets or users.
package snapshot

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"interlock/internal/account"
	"interlock/internal/clip"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/settings"
	"interlock/internal/vault"
	"interlock/store"
	"interlock/store/db"
)

// Limits on snapshots.
const (
	MaxName      = 100 // characters
	MaxByHand    = 200
	MaxAutomatic = 50
)

// Topic is signalled when the list of snapshots changes.
const Topic store.Topic = "snapshots"

// A host's present revision is its station's, and names nothing in the host's own history.
var errOnHost = fault.New(fault.Conflict, "This computer is a host, and follows its station's settings. Take and restore snapshots at the station.")

// Snapshot is the settings at one moment.
type Snapshot struct {
	ID        int64     `json:"id"`
	Name      string    `json:"name"`
	Time      time.Time `json:"time"`
	Author    string    `json:"author"` // who took it, or made the change that it came before
	Revision  int64     `json:"revision"`
	Automatic bool      `json:"automatic"`
}

func snapshotOf(row db.Snapshot) Snapshot {
	return Snapshot{row.ID, row.Name, time.UnixMicro(row.Time), row.Author, row.Revision, row.Automatic != 0}
}

// Service keeps a station's snapshots.
type Service struct {
	store    *store.Store
	journal  *journal.Journal
	settings *settings.Settings
	vault    *vault.Vault
}

// New returns the service, which from then on takes a snapshot before each risky change.
func New(st *store.Store, j *journal.Journal, s *settings.Settings, v *vault.Vault) *Service {
	service := &Service{st, j, s, v}
	s.Subscribe(settings.Subscriber{Also: service.takeIfRisky})
	return service
}

// List returns the snapshots, newest first.
func (s *Service) List(ctx context.Context, actor account.Actor) ([]Snapshot, error) {
	if err := actor.NeedOrAgent(account.Read); err != nil {
		return nil, err
	}
	rows, err := s.store.Read.Snapshots(ctx)
	snapshots := make([]Snapshot, len(rows))
	for i, row := range rows {
		snapshots[i] = snapshotOf(row)
		if actor.IsAgent() && snapshots[i].Automatic {
			snapshots[i].Name = "Automatic" // its name quotes a change, which may be another project's
		}
	}
	return snapshots, err
}

func (s *Service) find(ctx context.Context, id int64) (Snapshot, error) {
	row, err := s.store.Read.Snapshot(ctx, id)
	return snapshotOf(row), missing(id, err)
}

func missing(id int64, err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return fault.New(fault.NotFound, "There is no snapshot %d.", id)
	}
	return err
}

// Take makes a snapshot of the present settings, which stays until it is deleted.
func (s *Service) Take(ctx context.Context, actor account.Actor, name string) (taken Snapshot, err error) {
	if err := actor.Need(account.Administer); err != nil {
		return taken, err
	}
	if s.settings.View().Adopted {
		return taken, errOnHost
	}
	if name = s.tidy(name); name == "" || utf8.RuneCountInString(name) > MaxName {
		return taken, fault.Field("name", "Give the snapshot a name of 1 to %d characters.", MaxName)
	}
	err = s.store.Write(ctx, func(tx *store.Tx) error {
		count, err := tx.CountSnapshotsByHand(ctx)
		if err == nil && count >= MaxByHand {
			err = fault.New(fault.Limit, "A station keeps %d snapshots taken by hand. Delete one first.", MaxByHand)
		}
		if err == nil {
			taken, err = add(ctx, tx, db.AddSnapshotParams{Revision: s.settings.View().Revision, Author: actor.Label(), Name: name})
		}
		if err != nil {
			return err
		}
		return s.record(tx, actor, name, "Taken")
	})
	return taken, err
}

// Delete forgets a snapshot.
func (s *Service) Delete(ctx context.Context, actor account.Actor, id int64) error {
	if err := actor.Need(account.Administer); err != nil {
		return err
	}
	return s.store.Write(ctx, func(tx *store.Tx) error {
		name, err := tx.DeleteSnapshot(ctx, id)
		if err != nil {
			return missing(id, err)
		}
		tx.Signal(Topic)
		return s.record(tx, actor, name, "Deleted")
	})
}

// takeIfRisky runs in a change's own commit. An agent's changes only tighten, and
// are left out so that it cannot push the other snapshots off the list.
func (s *Service) takeIfRisky(ctx context.Context, tx *store.Tx, saved settings.Saved) error {
	if saved.Actor.IsAgent() || saved.Area != journal.AreaSnapshots && !compare(&saved.Previous.Config, &saved.Next.Config).risky() {
		return nil
	}
	name := clip.Letters("Before: "+s.tidy(saved.Summary), MaxName)
	if _, err := add(ctx, tx, db.AddSnapshotParams{Revision: saved.Previous.Revision, Author: saved.Actor.Label(), Name: name, Automatic: 1}); err != nil {
		return err
	}
	return tx.KeepNewestAutomaticSnapshots(ctx, MaxAutomatic)
}

func add(ctx context.Context, tx *store.Tx, snapshot db.AddSnapshotParams) (Snapshot, error) {
	snapshot.Time = time.Now().UnixMicro()
	row, err := tx.AddSnapshot(ctx, snapshot)
	tx.Signal(Topic)
	return snapshotOf(row), err
}

func (s *Service) tidy(name string) string {
	return s.vault.Redact(strings.Join(strings.Fields(strings.ToValidUTF8(name, "?")), " "))
}

func (s *Service) record(tx *store.Tx, actor account.Actor, name, what string) error {
	return s.journal.Add(tx, journal.Event{Area: journal.AreaSnapshots, Kind: journal.KindChange, Name: name, Preview: what, Actor: actor.Label()})
}
