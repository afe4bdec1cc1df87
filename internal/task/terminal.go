package task

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"log/slog"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/store"
)

const (
	// sessionPrefix begins the id of no other Task: [NewID] makes no hyphen.
	sessionPrefix = "s-"
	// One search reads this many of the newest starts of sessions, and of the newest calls.
	// The calls tell when a session was last active, and of one that began before its hooks.
	searchedStarts = journal.MaxLimit
	searchedCalls  = 200
)

// SessionID returns the id of the Task that stands for a session which a person
// started themselves. It needs no database, so a hook can put it on each call.
func SessionID(p capability.Provider, session string) string {
	if session == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(string(p) + " " + session))
	return sessionPrefix + hex.EncodeToString(sum[:7])
}

// find is readTask, but also knows the sessions that no search has met yet.
func (s *Service) find(ctx context.Context, id string) (Task, error) {
	t, err := readTask(ctx, s.Store.Read, id)
	if !fault.Is(err, fault.NotFound) || !strings.HasPrefix(id, sessionPrefix) {
		return t, err
	}
	// The newest event of a deleted Task is its deletion, which has no session.
	page, err := s.Journal.Query(ctx, journal.Filter{Task: id, Limit: 1})
	if err == nil && len(page.Entries) > 0 {
		err = s.Store.Write(ctx, func(tx *store.Tx) error { return noteSessions(ctx, tx, page.Entries) })
	}
	if err != nil {
		return Task{}, err
	}
	return readTask(ctx, s.Store.Read, id)
}

// findSessions makes Tasks of the sessions in the journal, of whatever host. On
// a full disk the Tasks that there are must still be listed, so a failure is only logged.
func (s *Service) findSessions(ctx context.Context) {
	s.searching.Lock()
	defer s.searching.Unlock()
	if err := s.searchJournal(ctx); err != nil && ctx.Err() == nil {
		slog.Error("cannot list the newest terminal sessions", "error", err)
	}
}

func (s *Service) searchJournal(ctx context.Context) error {
	reached, err := s.Store.Read.SessionSearch(ctx)
	if err != nil {
		return err
	}
	newest, err := s.Journal.Query(ctx, journal.Filter{Route: journal.RouteHook, Limit: 1})
	if err != nil || len(newest.Entries) == 0 || newest.Entries[0].ID <= reached {
		return err
	}
	top := newest.Entries[0].ID
	starts, startsErr := s.hookEvents(ctx, journal.KindObservation, reached, top, searchedStarts)
	calls, err := s.hookEvents(ctx, journal.KindCall, reached, top, searchedCalls)
	if err := cmp.Or(startsErr, err); err != nil {
		return err
	}
	return s.Store.Write(ctx, func(tx *store.Tx) error {
		return cmp.Or(noteSessions(ctx, tx, append(starts, calls...)), tx.SetSessionSearch(ctx, top))
	})
}

// hookEvents returns about limit of the newest events of a kind that lie after one id and up to another.
func (s *Service) hookEvents(ctx context.Context, kind journal.Kind, after, top int64, limit int) (events []journal.Entry, err error) {
	for before := top + 1; before > after && len(events) < limit; {
		page, err := s.Journal.Query(ctx, journal.Filter{Route: journal.RouteHook, Kind: kind, Before: before})
		if err != nil {
			return nil, err
		}
		for _, event := range page.Entries {
			if event.ID > after {
				events = append(events, event)
			}
		}
		before = page.Next
	}
	return events, nil
}

func noteSessions(ctx context.Context, tx *store.Tx, events []journal.Entry) error {
	tasks := map[string]*Task{}
	for _, e := range events {
		id := SessionID(e.Provider, e.Session)
		if id == "" || e.Execution != "" || e.Route != journal.RouteHook {
			continue
		}
		t := tasks[id]
		if t == nil {
			known, err := readTask(ctx, tx.Queries, id)
			if fault.Is(err, fault.NotFound) {
				known = sessionTask(id, e)
			} else if err != nil {
				return err
			}
			t, tasks[id] = &known, &known
		}
		if e.Time.After(t.Updated) {
			t.Updated = e.Time
		}
	}
	for _, t := range tasks {
		if err := putTask(ctx, tx, t); err != nil {
			return err
		}
	}
	return nil
}

func sessionTask(id string, e journal.Entry) Task {
	title := e.Provider.Title() + " session"
	if folder := strings.TrimRight(e.Dir, `/\`); folder != "" { // of a host with any system
		title += " in " + folder[strings.LastIndexAny(folder, `/\`)+1:]
	}
	return Task{
		ID: id, Title: headline(title), Project: e.Project, Host: e.Host, Provider: e.Provider, Origin: FromTerminal, Created: e.Time, Updated: e.Time,
		Executions: []Execution{{ID: id, Host: e.Host, Provider: e.Provider, Session: Session{ID: e.Session}, Started: e.Time}},
	}
}
