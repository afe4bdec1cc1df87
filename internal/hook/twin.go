package hook

import (
	"context"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"interlock/internal/capability"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/provider"
)

// Cursor announces one call several times: by a general event and a specific
// one, and to Claude Code's hooks as well as its own. The first announcement is
// decided and recorded, and its twins get the same answer. An announcement that
// comes the same way as the recorded one is never a twin, so every call is decided.

// twinDelay is how long after an announcement's answer its twin may come.
const twinDelay = 10 * time.Second

// twin returns the answer that the same call was just given.
func (s *Service) twin(ctx context.Context, action gate.Action) (given answer, found bool, err error) {
	page, err := s.Journal.Query(ctx, journal.Filter{Key: action.Key, Limit: 1})
	if err != nil || len(page.Entries) == 0 {
		return answer{}, false, err
	}
	first := page.Entries[0]
	if first.Client == action.Client || first.Revision != s.Settings.View().Revision || time.Since(first.Time) > twinDelay {
		return answer{}, false, nil
	}
	if first.Result == journal.NotRun {
		return refusal(first.Reason, s.judge(action)), true, nil
	}
	// A yes covers the call only for the same identity and folder.
	same := first.Dir == action.Subject.Env.Dir && (len(first.Uses) == 0 || action.Subject.Category != policy.MCP || first.Uses[0].Name == action.Subject.Name)
	return answer{}, same && first.Decision == policy.Allow && first.Result == journal.Unknown && s.judge(action).Decision != policy.Deny, nil
}

// leftToItsOwnEvent reports whether this announces an MCP call without its
// server, and one that names the server will follow.
func (s *Service) leftToItsOwnEvent(c *call) bool {
	return c.Phase == provider.Before && c.Use.Kind == provider.CallsMCP && c.Use.Server == "" && c.Name != "beforeMCPExecution" &&
		s.Machine.HookSetup(capability.Cursor).Complete
}

// turns lets the announcements of one call be answered one after another.
type turns struct {
	// acrossProcesses is set where each hook answers for itself. No Ask waits
	// there, so one lock can serve all calls.
	acrossProcesses bool

	mu    sync.Mutex
	taken map[string]chan struct{}
}

func (t *turns) take(ctx context.Context, data, key string) (done func(), err error) {
	if t.acrossProcesses {
		lock := flock.New(filepath.Join(data, "hook.lock"))
		_, err := lock.TryLockContext(ctx, time.Millisecond)
		return func() { _ = lock.Close() }, err
	}
	for {
		t.mu.Lock()
		over, busy := t.taken[key]
		if !busy {
			if over = make(chan struct{}); t.taken == nil {
				t.taken = map[string]chan struct{}{}
			}
			t.taken[key] = over
			t.mu.Unlock()
			return func() {
				t.mu.Lock()
				defer t.mu.Unlock()
				delete(t.taken, key)
				close(over)
			}, nil
		}
		t.mu.Unlock()
		select {
		case <-over:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
