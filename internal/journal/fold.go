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
	foldBurst    = 10
	firstPause   = time.Second
	longestPause = time.Minute
)

// Folder records events that anybody can cause at will, so that a flood of them
// cannot fill the disk. Every one is counted.
type Folder struct {
	journal *Journal

	mu     sync.Mutex
	recent int   // events since the flood began
	held   Event // the last of those not yet recorded, with their count
	timer  *time.Timer
}

// NewFolder returns a Folder for one sort of event. Close it before the journal.
func (j *Journal) NewFolder() *Folder { return &Folder{journal: j} }

// Record appends the event at once or, during a flood, counts it.
func (f *Folder) Record(event Event) {
	f.mu.Lock()
	if f.timer == nil {
		f.wait(firstPause)
	}
	f.recent++
	flood := f.recent > foldBurst
	if event.Count = 1; flood {
		event.Count += f.held.Count
		f.held = event
	}
	f.mu.Unlock()
	if !flood {
		f.append(event)
	}
}

// wait needs f.mu.
func (f *Folder) wait(pause time.Duration) {
	before := f.recent
	f.timer = time.AfterFunc(pause, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.timer == nil {
			return
		}
		f.release()
		if f.recent > before {
			f.wait(min(2*pause, longestPause))
		} else {
			f.timer, f.recent = nil, 0
		}
	})
}

// release needs f.mu.
func (f *Folder) release() {
	if f.held.Count > 0 {
		f.append(f.held)
		f.held = Event{}
	}
}

func (f *Folder) append(event Event) {
	if _, err := f.journal.Append(context.Background(), event); err != nil {
		slog.Error("cannot record a refusal", "error", err)
	}
}

// Close records what is still held.
func (f *Folder) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.timer != nil {
		f.timer.Stop()
		f.timer, f.recent = nil, 0
	}
	f.release()
}
