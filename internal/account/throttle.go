package account

import (
	"maps"
	"sync"
	"time"

	"interlock/internal/fault"
)

const (
	freeAttempts = 5
	firstWait    = 10 * time.Second // doubles with each further attempt
	longestWait  = 5 * time.Minute
	forgetAfter  = 30 * time.Minute
)

// throttle slows the guessing of passwords. An attempt counts before it is
// checked, so that many at once gain nothing.
type throttle struct {
	mu    sync.Mutex
	tried map[string]attempts
	swept time.Time
}

type attempts struct {
	count int
	last  time.Time
}

func (t *throttle) attempt(key string, now time.Time) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tried == nil {
		t.tried = map[string]attempts{}
	}
	if now.Sub(t.swept) > time.Minute {
		maps.DeleteFunc(t.tried, func(_ string, a attempts) bool { return now.Sub(a.last) > forgetAfter })
		t.swept = now
	}
	before := t.tried[key]
	if over := before.count - freeAttempts; over >= 0 {
		if left := min(firstWait<<min(over, 10), longestWait) - now.Sub(before.last); left > 0 {
			return fault.New(fault.Limit, "Too many wrong passwords. Try again in %s.", (left + time.Second - 1).Truncate(time.Second))
		}
	}
	t.tried[key] = attempts{before.count + 1, now}
	return nil
}

func (t *throttle) forget(key string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.tried, key)
}
