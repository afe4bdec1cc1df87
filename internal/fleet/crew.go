package fleet

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"
)

// crew is a set of goroutines that end together.
type crew struct {
	ctx    context.Context
	cancel context.CancelFunc

	mu      sync.Mutex
	working sync.WaitGroup
}

func newCrew() *crew {
	c := &crew{}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c
}

// start runs work, unless the crew was dismissed.
func (c *crew) start(work func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() == nil {
		c.working.Go(work)
	}
}

func (c *crew) dismiss() {
	c.mu.Lock()
	c.cancel()
	c.mu.Unlock()
	c.working.Wait()
}

// patience is the pause after that many failures. It is spread, so that hosts do not return in step.
func patience(failures int) time.Duration {
	pause := time.Duration(min(max(failures, 1), 25)) * 200 * time.Millisecond
	return pause/2 + rand.N(pause) //nolint:gosec // it guards nothing
}
