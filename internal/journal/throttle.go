package journal

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// A flood is recorded as a few events at once, then as one counted event after
// each pause. The pause doubles while the flood lasts.
const (
	burst        = 10
	firstPause   = time.Second
	longestPause = time.Minute
)

// Throttle records events that anybody can cause at will, so that a flood of them
// cannot fill the disk. Every one is counted.
type Throttle struct {
	journal *Journal

	mu     sync.Mutex
	recent int   // events since the flood began
	held   Event // the last of those not yet recorded, with their count
	timer  *time.Timer
}

// NewThrottle returns a Throttle for one sort of event. Close it before the journal.
func (j *Journal) NewThrottle() *Throttle { return &Throttle{journal: j} }

// Record appends the event at once or, during a flood, counts it.
func (t *Throttle) Record(event Event) {
	t.mu.Lock()
	if t.timer == nil {
		t.wait(firstPause)
	}
	t.recent++
	flood := t.recent > burst
	if event.Count = 1; flood {
		event.Count += t.held.Count
		t.held = event
	}
	t.mu.Unlock()
	if !flood {
		t.append(event)
	}
}

// wait needs t.mu.
func (t *Throttle) wait(pause time.Duration) {
	before := t.recent
	t.timer = time.AfterFunc(pause, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.timer == nil {
			return
		}
		t.release()
		if t.recent > before {
			t.wait(min(2*pause, longestPause))
		} else {
			t.timer, t.recent = nil, 0
		}
	})
}

// release needs t.mu.
func (t *Throttle) release() {
	if t.held.Count > 0 {
		t.append(t.held)
		t.held = Event{}
	}
}

func (t *Throttle) append(event Event) {
	if _, err := t.journal.Append(context.Background(), event); err != nil {
		slog.Error("cannot record a refusal", "error", err)
	}
}

// Close records what is still held.
func (t *Throttle) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.timer != nil {
		t.timer.Stop()
		t.timer, t.recent = nil, 0
	}
	t.release()
}
