package fleet

import (
	"context"
	"sync/atomic"
	"time"

	"interlock/store"
)

// fullBatch is the size, in bytes, from which a batch is followed by the next at once.
const fullBatch = 32 << 10

// Outbox is what a joined host keeps until the station has it. A batch of it travels through JetStream, and the next
// follows once the station has confirmed that one. The handler may get a batch twice, or after a later one.
type Outbox[Batch, Confirmation any] struct {
	Name   string
	Topics []store.Topic // which say that there may be more
	Rest   time.Duration // after a small batch, in which the next gathers
}

// Provide says how a host finds its next batch and whether that holds anything, and what it does with the confirmation.
func (o Outbox[Batch, Confirmation]) Provide(f *Fleet, next func(context.Context) (Batch, bool, error), confirmed func(context.Context, Confirmation) error) {
	var underWay atomic.Bool
	batches := func(ctx context.Context, anyway bool) ([]byte, error) {
		if underWay.Swap(true) && !anyway {
			return nil, nil
		}
		batch, holds, err := next(ctx)
		if err != nil || !holds && !anyway {
			underWay.Store(false)
			return nil, err
		}
		return encode(batch)
	}
	f.atHost.duties = append(f.atHost.duties, duty{name: o.Name, topics: o.Topics, rest: o.restAfter, source: func(string) source { return batches }})
	f.atHost.handlers[o.Name] = typed(func(ctx context.Context, _ string, in Confirmation) (none, error) {
		err := confirmed(ctx, in)
		if err == nil {
			underWay.Store(false)
			o.Changed(f)
		}
		return none{}, err
	})
}

func (o Outbox[Batch, Confirmation]) restAfter(posted int) time.Duration {
	if posted == 0 || posted >= fullBatch {
		return 0
	}
	return o.Rest
}

// Handle says how the station commits a batch of the host with that id.
func (o Outbox[Batch, Confirmation]) Handle(f *Fleet, handle func(ctx context.Context, from string, batch Batch) (Confirmation, error)) {
	o.handleAs(f, concern{ProblemState, o.Name}, handle)
}

func (o Outbox[Batch, Confirmation]) handleAs(f *Fleet, problem concern, handle func(context.Context, string, Batch) (Confirmation, error)) {
	f.inboxes[o.Name] = newInbox(problem, typed(handle), true)
}

// Changed says that there may be more, where no topic does.
func (o Outbox[Batch, Confirmation]) Changed(f *Fleet) { f.wake(o.Name) }
