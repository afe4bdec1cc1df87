package routine

import (
	"context"
	"sync"
)

// Crew is a set of goroutines that end together. The zero value is ready, and costs nothing until it is used.
type Crew struct {
	begun  sync.Once
	ctx    context.Context
	cancel context.CancelFunc

	mu      sync.Mutex
	working sync.WaitGroup
}

// Context ends when the crew is dismissed.
func (c *Crew) Context() context.Context {
	c.begun.Do(func() { c.ctx, c.cancel = context.WithCancel(context.Background()) })
	return c.ctx
}

// Go runs work, unless the crew was dismissed.
func (c *Crew) Go(work func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Context().Err() == nil {
		c.working.Go(work)
	}
}

// Retry is [Retry] in the background, until the crew is dismissed.
func (c *Crew) Retry(work func(context.Context) error) {
	c.Go(func() { Retry(c.Context(), work) })
}

// Dismiss ends the context, and waits for the work.
func (c *Crew) Dismiss() {
	c.Context()
	c.mu.Lock()
	c.cancel()
	c.mu.Unlock()
	c.working.Wait()
}
