package fleet

import (
	"context"
	"crypto/sha256"
	"sync"
	"time"

	"interlock/store"
)

// gather is how long changes of a Report or a Feed wait after one was looked at.
const gather = 100 * time.Millisecond

// Report is a joined host's present state of something, which the station keeps up with. It is published to JetStream
// whenever the host connects and whenever it has changed, and offered until the handler takes it, or refuses it as
// fault.Invalid or fault.Limit. States in between may be skipped, but an older one never follows a newer.
type Report[T any] struct {
	Name   string
	Topics []store.Topic // which say that it may have changed
}

// Provide says how a host finds its state.
func (r Report[T]) Provide(f *Fleet, provide func(context.Context) (T, error)) {
	f.atHost.duties = append(f.atHost.duties, mirror(r.Name, r.Topics, gather, func(ctx context.Context, _ string) (T, error) { return provide(ctx) }))
}

// Handle says what the station does with the state of the host with that id.
func (r Report[T]) Handle(f *Fleet, handle func(ctx context.Context, from string, state T) error) {
	f.inboxes[r.Name] = newInbox(concern{ProblemState, r.Name}, typed(func(ctx context.Context, from string, state T) (none, error) {
		return none{}, handle(ctx, from, state)
	}), false)
}

// Changed says that the state may have changed, where no topic does.
func (r Report[T]) Changed(f *Fleet) { f.wake(r.Name) }

// Feed is a [Report] the other way: the station's present state of something, as each joined host is to have it.
// Each change is an [Errand], so the state is stored nowhere on the way.
type Feed[T any] struct {
	Name   string
	Topics []store.Topic
}

// Provide says how the station finds the state for the host with that id.
func (d Feed[T]) Provide(f *Fleet, provide func(ctx context.Context, host string) (T, error)) {
	f.atStation.duties = append(f.atStation.duties, mirror(d.Name, d.Topics, gather, provide))
	f.errands[d.Name] = errand{concern{ProblemState, d.Name}, func(s *session, _ string) error {
		state, err := s.rounds[d.Name].present(s.ctx)
		if err == nil {
			_, err = s.call(s.ctx, d.Name, state)
		}
		return err
	}}
}

// Handle says what a host does with it.
func (d Feed[T]) Handle(f *Fleet, handle func(context.Context, T) error) {
	// The station has one state on its way, and has cancelled that before it sends the next.
	var inOrder sync.Mutex
	f.atHost.handlers[d.Name] = typed(func(ctx context.Context, _ string, state T) (none, error) {
		inOrder.Lock()
		defer inOrder.Unlock()
		if err := ctx.Err(); err != nil {
			return none{}, err
		}
		return none{}, handle(ctx, state)
	})
}

// mirror is the duty to post a state whenever it differs from the last that was given out.
func mirror[T any](name string, topics []store.Topic, rest time.Duration, provide func(ctx context.Context, peer string) (T, error)) duty {
	return duty{name: name, topics: topics, rest: func(int) time.Duration { return rest }, source: func(peer string) source {
		var last [sha256.Size]byte
		return func(ctx context.Context, anyway bool) ([]byte, error) {
			state, err := provide(ctx, peer)
			if err != nil {
				return nil, err
			}
			body, err := encode(state)
			sum := sha256.Sum256(body)
			if err != nil || sum == last && !anyway {
				return nil, err
			}
			last = sum
			return body, nil
		}
	}}
}
