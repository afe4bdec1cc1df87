package bridge

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"interlock/internal/routine"
	"interlock/internal/wire"
)

// listen keeps a subscription that was once acknowledged until the client cancels
// it. After a gap the client is told that its lists have changed, as they may have.
func (b *bridge) listen(ctx context.Context, r *request) *wire.Message {
	acknowledged := false
	forward := func(m *wire.Message) {
		if m.Method != wire.Acknowledged || !acknowledged {
			acknowledged = true
			b.write(m)
			return
		}
		for i, filter := range wire.ListFilters {
			if m.Params.Object("notifications").Bool(filter) {
				b.write(&wire.Message{Method: wire.ListChanges[i], Params: m.Params.Without("notifications")})
			}
		}
	}
	for {
		if reply, _ := b.exchange(ctx, r, b.header(r), forward); !acknowledged || !routine.Sleep(ctx, retryEvery) {
			return reply
		}
	}
}

// learnMirrors reads which arguments the tools want repeated in headers, which a
// client on standard input knows nothing of. It reports whether the call went out
// with the wrong ones, and so was turned away before it was judged.
func (b *bridge) learnMirrors(ctx context.Context, call *request, sent http.Header) bool {
	list := newRequest(&wire.Message{ID: call.ID, Method: wire.ListTools, Params: wire.Object{}.WithMeta(call.Params.Object("_meta"))}, nil)
	reply, _ := b.exchange(ctx, list, b.header(list), ignore)
	if reply.Error != nil {
		return false
	}
	known := map[string]wire.Mirrors{}
	for _, tool := range reply.Result.Array("tools") {
		definition, _ := wire.ParseObject(tool) // the endpoint lists only what it has parsed
		if mirrors, err := wire.ParseMirrors(definition); err == nil && mirrors != nil {
			known[definition.Text("name")] = mirrors
		}
	}
	b.mu.Lock()
	b.mirrors = known
	b.mu.Unlock()
	return !maps.EqualFunc(sent, b.header(call), slices.Equal)
}
