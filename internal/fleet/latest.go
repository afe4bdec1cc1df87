package fleet

import (
	"context"
	"crypto/sha256"
	"sync"
	"time"

	"interlock/store"
)

// gather is how long changes of a Report or a Feed wait after one was sent.
const gather = 100 * time.Millisecond

// Report is a joined host's present state of something, which the station keeps up
// with. It is sent whenever the host connects and whenever it has changed, until
// the handler takes it without an error. States in between may be skipped, but an
// older one never follows a newer.
type Report[T any] struct {
	Name   string
	Topics []store.Topic // which say that it may have changed
}

// Provide says how a host finds its state.
func (r Report[T]) Provide(f *Fleet, provide func(context.Context) (T, error)) {
	f.atHost.duties = append(f.atHost.duties, mirror(r.Name, r.Topics, func(ctx context.Context, _ string) (T, error) { return provide(ctx) }))
}

// Handle says what the station does with the state of the host with that id.
func (r Report[T]) Handle(f *Fleet, handle func(ctx context.Context, from string, state T) error) {
	f.atStation.handlers[r.Name] = f.oneAtATime(r.Name, typed(func(ctx context.Context, from string, state T) (none, error) {
		err := handle(ctx, from, state)
		if h, m, gone := f.hubAndMember(from); gone == nil && ctx.Err() == nil {
			h.troubleWith(m, concern{ProblemState, r.Name}, err)
		}
		return none{}, err
	}))
}

// Changed says that the state may have changed, where no topic does.
func (r Report[T]) Changed(f *Fleet) { f.wake(r.Name) }

// Feed is a [Report] the other way: the station's present state of something, as each
// joined host is to have it. It is stored nowhere on the way.
type Feed[T any] struct {
	Name   string
	Topics []store.Topic
}

// Provide says how the station finds the state for the host with that id.
func (d Feed[T]) Provide(f *Fleet, provide func(ctx context.Context, host string) (T, error)) {
	f.atStation.duties = append(f.atStation.duties, mirror(d.Name, d.Topics, provide))
}

// Handle says what a host does with it.
func (d Feed[T]) Handle(f *Fleet, handle func(context.Context, T) error) {
	f.atHost.handlers[d.Name] = f.oneAtATime(d.Name, typed(func(ctx context.Context, _ string, state T) (none, error) {
		return none{}, handle(ctx, state)
	}))
}

// Changed says that the state may have changed, where no topic does.
func (d Feed[T]) Changed(f *Fleet) { f.wake(d.Name) }

func mirror[T any](name string, topics []store.Topic, provide func(ctx context.Context, peer string) (T, error)) duty {
	return duty{name: name, topics: topics, rest: gather, problem: concern{ProblemState, name}, prepare: func(s *session) func(context.Context) error {
		var taken [sha256.Size]byte
		return func(ctx context.Context) error {
			state, err := provide(ctx, s.peer)
			if err != nil {
				return err
			}
			body, err := encode(state)
			sum := sha256.Sum256(body)
			if err != nil || sum == taken {
				return err
			}
			clear(taken[:]) // after a failure, either state may be there
			if _, err = s.call(ctx, name, body); err == nil {
				taken = sum
			}
			return err
		}
	}}
}

// turn names one sender's operation.
type turn struct{ operation, from string }

// oneAtATime keeps a sender's states in order. A sender has one on its way, and has
// cancelled that before it sends the next.
func (f *Fleet) oneAtATime(operation string, handle handler) handler {
	return func(ctx context.Context, from string, body []byte) ([]byte, error) {
		stored, _ := f.inOrder.LoadOrStore(turn{operation, from}, &sync.Mutex{})
		lock := stored.(*sync.Mutex)
		lock.Lock()
		defer lock.Unlock()
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		return handle(ctx, from, body)
	}
}
