package task

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/store"
)

const (
	// sessionPrefix begins the id of no other Task.
	sessionPrefix = "s-"
	// activeGrain is how exactly a session's last activity is kept, so that a busy one is not rewritten with each call.
	activeGrain = 10 * time.Second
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

// DeriveSessions makes Tasks of the sessions that the hooks of any host tell of. It is for [journal.Journal.Derive].
func DeriveSessions(tx *store.Tx, facts []journal.Fact) error {
	type session struct {
		provider capability.Provider
		id       string
	}
	type span struct{ first, last *journal.Entry }
	spans := map[session]span{}
	for _, fact := range facts {
		if e := fact.Entry; fact.Outcome == nil && e.Route == journal.RouteHook && e.Session != "" && e.Execution == "" {
			key := session{e.Provider, e.Session}
			if spans[key].first == nil {
				spans[key] = span{first: e}
			}
			spans[key] = span{spans[key].first, e}
		}
	}
	ctx := context.Background()
	for key, seen := range spans {
		id := SessionID(key.provider, key.id)
		t, err := readTask(ctx, tx.Queries, id)
		switch {
		case fault.Is(err, fault.NotFound):
			t = sessionTask(id, seen.first)
		case err != nil:
			return err
		case t.Host != seen.last.Host || timeOf(seen.last).Sub(t.Updated) < activeGrain:
			continue
		}
		t.Updated = timeOf(seen.last)
		if err := putTask(ctx, tx, &t); err != nil {
			return err
		}
	}
	return nil
}

// timeOf keeps a host whose clock is ahead from holding the top of the list.
func timeOf(e *journal.Entry) time.Time {
	if now := time.Now(); e.Time.After(now) {
		return now
	}
	return e.Time
}

func sessionTask(id string, e *journal.Entry) Task {
	title := e.Provider.Title() + " session"
	if folder := strings.TrimRight(e.Dir, `/\`); folder != "" { // of a host with any system
		title += " in " + folder[strings.LastIndexAny(folder, `/\`)+1:]
	}
	return Task{
		ID: id, Title: headline(title), Project: e.Project, Host: e.Host, Provider: e.Provider, Origin: FromTerminal, Created: timeOf(e),
		Executions: []Execution{{ID: id, Host: e.Host, Provider: e.Provider, Session: Session{ID: e.Session}, Started: timeOf(e)}},
	}
}

// find is readTask, but also knows a session that has only just begun.
func (s *Service) find(ctx context.Context, id string) (Task, error) {
	if strings.HasPrefix(id, sessionPrefix) {
		s.catchUp(ctx)
	}
	return readTask(ctx, s.Store.Read, id)
}

func (s *Service) catchUp(ctx context.Context) {
	_ = s.Journal.Flush(ctx) // the journal logs a failure and tries again; what is stored stays readable
}
