package task

import (
	"context"
	"sync"
	"time"

	"interlock/internal/routine"
)

const retryDelay = 5 * time.Second

// retrier runs work again after a while. The zero value is ready, and costs nothing until it is used.
type retrier struct {
	mu      sync.Mutex
	ctx     context.Context
	cancel  context.CancelFunc
	waiting bool
	closed  bool
	working sync.WaitGroup
}

// later schedules the work, unless it is scheduled already.
func (r *retrier) later(work func(context.Context)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.waiting || r.closed {
		return
	}
	if r.waiting = true; r.ctx == nil {
		r.ctx, r.cancel = context.WithCancel(context.Background())
	}
	r.working.Go(func() {
		if routine.Sleep(r.ctx, retryDelay) {
			r.mu.Lock()
			r.waiting = false
			r.mu.Unlock()
			work(r.ctx)
		}
	})
}

func (r *retrier) close() {
	r.mu.Lock()
	if r.closed = true; r.cancel != nil {
		r.cancel()
	}
	r.mu.Unlock()
	r.working.Wait()
}
