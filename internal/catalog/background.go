package catalog

import (
	"context"
	"log/slog"
	"sync"
)

// background is the work that no caller waits for.
type background struct {
	mu      sync.RWMutex
	closed  bool
	unwatch func()
}

// do runs work on the caller's goroutine, unless the catalog is closed.
func (b *background) do(work func(context.Context) error) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	if b.closed {
		return
	}
	if err := work(context.Background()); err != nil {
		slog.Error("updating the catalog", "error", err)
	}
}

// Close waits for what the catalog is recording by itself.
func (c *Catalog) Close() {
	c.follower.close()
	c.background.unwatch()
	c.background.mu.Lock()
	defer c.background.mu.Unlock()
	c.background.closed = true
}
