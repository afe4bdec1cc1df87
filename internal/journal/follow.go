package journal

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"interlock/store"
)

const (
	// followDelay is how long outcomes, indexes and totals may trail an append.
	followDelay = 50 * time.Millisecond
	// retryDelay follows a failure, such as a full disk.
	retryDelay = 5 * time.Second
	// maxFresh bounds the rows remembered for indexing; the rest are read back.
	maxFresh = 8192
)

// follower holds the work that no call waits for.
type follower struct {
	flushing sync.Mutex

	mu       sync.Mutex
	outcomes []row // not yet written
	fresh    []row // written by this process, not yet indexed
	timer    *time.Timer
	closed   bool
}

// Finish records what became of one of this host's actions. The row follows within
// 100 ms; until then, and if a crash loses it, the action's outcome reads Unknown.
func (j *Journal) Finish(action *Entry, outcome Outcome) {
	if action.Host != j.store.Host {
		slog.Error("only its own host can finish an action", "host", action.Host, "seq", action.Seq)
		return
	}
	outcome.bound(j.clean)
	f := &j.follower
	f.mu.Lock()
	defer f.mu.Unlock()
	f.outcomes = append(f.outcomes, row{entry: action, outcome: &outcome, ended: now()})
	j.schedule(followDelay)
}

func (j *Journal) appended(r row) {
	f := &j.follower
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.fresh) < maxFresh {
		f.fresh = append(f.fresh, r)
	}
	if r.ended.IsZero() { // this host's outcomes are written by Flush, which goes on to index them
		j.schedule(followDelay)
	}
}

// schedule needs follower.mu.
func (j *Journal) schedule(delay time.Duration) {
	f := &j.follower
	if f.timer != nil || f.closed {
		return
	}
	f.timer = time.AfterFunc(delay, func() {
		f.mu.Lock()
		f.timer = nil
		f.mu.Unlock()
		if err := j.Flush(context.Background()); err != nil {
			slog.Error("cannot write outcomes and totals", "error", err)
			f.mu.Lock()
			defer f.mu.Unlock()
			j.schedule(retryDelay)
		}
	})
}

// Flush writes the waiting outcomes, and brings indexes and totals up to date
// with every row, those of other processes and from before a crash too.
func (j *Journal) Flush(ctx context.Context) error {
	f := &j.follower
	f.flushing.Lock()
	defer f.flushing.Unlock()
	f.mu.Lock()
	closed := f.closed
	f.mu.Unlock()
	if closed {
		return nil
	}
	if err := j.writeOutcomes(ctx); err != nil {
		return err
	}
	f.mu.Lock()
	fresh := f.fresh
	f.fresh = nil
	f.mu.Unlock()
	return j.catchUp(ctx, fresh)
}

func (j *Journal) writeOutcomes(ctx context.Context) error {
	f := &j.follower
	f.mu.Lock()
	outcomes := f.outcomes
	f.outcomes = nil
	f.mu.Unlock()
	if len(outcomes) == 0 {
		return nil
	}
	err := j.appendOutcomes(ctx, outcomes)
	if err != nil {
		f.mu.Lock()
		f.outcomes = append(outcomes, f.outcomes...)
		f.mu.Unlock()
	}
	return err
}

func (j *Journal) appendOutcomes(ctx context.Context, outcomes []row) (err error) {
	bodies := make([][]byte, len(outcomes))
	for i, r := range outcomes {
		if bodies[i], err = json.Marshal(r.outcome); err != nil {
			return err
		}
	}
	return j.store.Write(ctx, func(tx *store.Tx) error {
		for i, r := range outcomes {
			if err := j.append(tx, r, bodies[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

// Close writes the waiting outcomes. Indexing is left to the next reader.
func (j *Journal) Close() error {
	f := &j.follower
	f.flushing.Lock()
	defer f.flushing.Unlock()
	f.mu.Lock()
	if f.closed = true; f.timer != nil {
		f.timer.Stop()
	}
	f.mu.Unlock()
	return j.writeOutcomes(context.Background())
}
