package catalog

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"interlock/internal/routine"
	"interlock/store"
)

// obstacleLife is how soon a host notices a program that was installed or removed, which no watched file tells it.
const obstacleLife = 30 * time.Second

// follower does what the link leaves to be done later. It starts with the first word from another host, so that a
// computer alone has none.
type follower struct {
	mu      sync.Mutex
	wake    chan struct{} // nil until it starts
	closed  bool
	cancel  func()
	running sync.WaitGroup

	tried   []*Server                // those whose tools it has tried to list
	ordered atomic.Pointer[[]string] // on a joined host, the ids of the transfers that wait for it
}

// follow has the follower look at the present state.
func (c *Catalog) follow() {
	f := &c.follower
	defer f.nudge()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.wake == nil && !f.closed {
		var ctx context.Context
		ctx, f.cancel = context.WithCancel(context.Background())
		f.wake = make(chan struct{}, 1)
		changes := c.store.Listen()
		f.running.Go(func() {
			defer changes.Close()
			c.keepUp(ctx, changes)
		})
	}
}

// nudge is follow, but starts none.
func (f *follower) nudge() {
	f.mu.Lock()
	defer f.mu.Unlock()
	routine.Wake(f.wake)
}

func (f *follower) close() {
	f.mu.Lock()
	if f.closed = true; f.cancel != nil {
		f.cancel()
	}
	f.mu.Unlock()
	f.running.Wait()
}

// keepUp forgets at the station what revoked hosts had. On a joined host it takes in transfers, and lists the tools of approved servers.
func (c *Catalog) keepUp(ctx context.Context, changes *store.Listener) {
	round := c.forgetRevoked
	var lookAgain <-chan time.Time
	if c.fleet.Joined() {
		lookAgain = time.Tick(obstacleLife)
		round = func(ctx context.Context) error { return errors.Join(c.receiveOrdered(ctx), c.listUnlisted(ctx)) }
	}
	var again <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.follower.wake:
		case <-again:
		case <-lookAgain:
			publications.Changed(c.fleet)
			continue
		case <-changes.Ready:
			if !slices.Contains(changes.Take(), store.TopicHosts) {
				continue
			}
		}
		again = nil
		if err := round(ctx); err != nil && ctx.Err() == nil {
			slog.Warn("the catalog will try again", "error", err)
			again = time.After(readingTime)
		}
	}
}

func (c *Catalog) receiveOrdered(ctx context.Context) error {
	ordered := c.follower.ordered.Load()
	if ordered == nil {
		return nil
	}
	var errs []error
	for _, id := range *ordered {
		errs = append(errs, c.receive(ctx, id))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	c.follower.ordered.CompareAndSwap(ordered, nil)
	return nil
}
