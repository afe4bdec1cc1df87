// Package settings holds the station's configuration as numbered revisions. The
// present one is an immutable View that costs nothing to read.
package settings

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"interlock/internal/account"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/vault"
	"interlock/store"
	"interlock/store/db"
)

// Settings reads and changes one store's configuration. Only the process that
// serves the station changes it.
type Settings struct {
	store   *store.Store
	journal *journal.Journal
	vault   *vault.Vault
	protect Protect
	view    atomic.Pointer[View]

	changing    sync.Mutex
	subscribers []Subscriber
}

// Protect returns what self-protection covers under a configuration.
type Protect func(*Config) policy.Protection

// Subscriber follows changes. Its functions run one change at a time, and must
// not make one themselves. Any may be nil.
type Subscriber struct {
	// Prepare can refuse a change before it is saved. If the change then fails,
	// abort is called in place of Apply.
	Prepare func(next *View) (abort func(), err error)
	// Also writes in the change's own commit.
	Also func(context.Context, *store.Tx, Saved) error
	// Apply runs once next is saved and current, before the change returns.
	Apply func(previous, next *View)
}

// Saved is a change that is being committed.
type Saved struct {
	Actor          account.Actor
	Area           journal.Area
	Summary        string
	Previous, Next *View
}

// Change is one revision to be made.
type Change struct {
	Area    journal.Area
	Name    string // what it concerns, as Events shows it
	Project string // the id of the project that it concerns, if one
	Uses    []journal.Identity
	// Edit changes a copy of the present configuration and says what it did. Rule
	// lists are shared with the present one: replace them, as Policy.With does.
	Edit func(*Config) (summary string, err error)
	// Also, if set, writes whatever must commit together with the revision.
	Also func(*store.Tx) error
}

// Open loads the present revision. A new station has revision 0.
func Open(ctx context.Context, s *store.Store, j *journal.Journal, v *vault.Vault, protect Protect) (*Settings, error) {
	settings := &Settings{store: s, journal: j, vault: v, protect: protect}
	view, err := settings.load(ctx, s.Read)
	settings.view.Store(view)
	return settings, err
}

func (s *Settings) load(ctx context.Context, from *db.Queries) (*View, error) {
	stored, err := from.SettingsInForce(ctx)
	if errors.Is(err, sql.ErrNoRows) {
		stored.Document, err = encode(newStation())
	}
	if err != nil {
		return nil, err
	}
	view, err := s.decode(stored.Revision, stored.Document)
	if err == nil {
		view.Adopted = stored.Adopted
	}
	return view, err
}

// Read returns the present revision, for a process that decides and changes nothing.
func Read(ctx context.Context, s *store.Store, v *vault.Vault) (*View, error) {
	settings, err := Open(ctx, s, nil, v, nil)
	if err != nil {
		return nil, err
	}
	return settings.View(), nil
}

// View returns the present revision.
func (s *Settings) View() *View { return s.view.Load() }

// Subscribe adds a subscriber for as long as the settings are open.
func (s *Settings) Subscribe(subscriber Subscriber) {
	s.changing.Lock()
	defer s.changing.Unlock()
	s.subscribers = append(s.subscribers, subscriber)
}

// Commit saves the change with its event, makes it current and tells the
// subscribers. The caller has checked the actor's permission. An edit that
// changes nothing, and has nothing else to write, makes no revision.
func (s *Settings) Commit(ctx context.Context, actor account.Actor, change Change) (*View, error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	previous := s.View()
	if previous.Adopted {
		return nil, errAdopted
	}
	config := previous.clone()
	summary, err := change.Edit(&config)
	if err != nil {
		return nil, err
	}
	document, err := encode(config)
	if err != nil {
		return nil, err
	}
	if change.Also == nil && bytes.Equal(document, previous.document) {
		return previous, nil
	}
	next := s.newView(previous.Revision+1, config, document)
	abort, err := s.prepare(next)
	if err == nil {
		err = s.store.Write(ctx, func(tx *store.Tx) error {
			return s.save(ctx, tx, actor, change, summary, previous, next)
		})
	}
	if err != nil {
		abort()
		return nil, err
	}
	s.makeCurrent(previous, next)
	return next, nil
}

func (s *Settings) makeCurrent(previous, next *View) {
	s.view.Store(next)
	for _, subscriber := range s.subscribers {
		if subscriber.Apply != nil {
			subscriber.Apply(previous, next)
		}
	}
	// Only now: a page that refetches must find the new view.
	s.store.Signal(store.TopicSettings)
}

func (s *Settings) prepare(next *View) (abort func(), err error) {
	var aborts []func()
	abort = func() {
		for _, each := range aborts {
			each()
		}
	}
	for _, subscriber := range s.subscribers {
		if subscriber.Prepare == nil {
			continue
		}
		undo, err := subscriber.Prepare(next)
		if err != nil {
			return abort, err
		}
		if undo != nil {
			aborts = append(aborts, undo)
		}
	}
	return abort, nil
}

func (s *Settings) save(ctx context.Context, tx *store.Tx, actor account.Actor, change Change, summary string, previous, next *View) error {
	if err := tx.PutSettings(ctx, db.PutSettingsParams{Revision: next.Revision, Document: next.document}); err != nil {
		return err
	}
	summary = s.vault.Preview([]byte(summary), journal.MaxPreview)
	if err := tx.AddRevision(ctx, revisionRow(actor, change, summary, previous, next)); err != nil {
		return err
	}
	if change.Also != nil {
		if err := change.Also(tx); err != nil {
			return err
		}
	}
	for _, subscriber := range s.subscribers {
		if subscriber.Also == nil {
			continue
		}
		if err := subscriber.Also(ctx, tx, Saved{actor, change.Area, summary, previous, next}); err != nil {
			return err
		}
	}
	return s.journal.Add(tx, journal.Event{
		Area: change.Area, Kind: journal.KindChange, Name: change.Name, Preview: summary, Actor: actor.Label(),
		Caller: journal.Caller{Project: change.Project}, Uses: change.Uses, Revision: next.Revision,
	})
}

func encode(config Config) ([]byte, error) {
	return json.Marshal(&config, json.Deterministic(true))
}

func (s *Settings) decode(revision int64, document []byte) (*View, error) {
	var config Config
	if err := json.Unmarshal(document, &config); err != nil {
		return nil, fmt.Errorf("settings revision %d: %w", revision, err)
	}
	return s.newView(revision, config, document), nil
}
