package bridge

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"

	"interlock/internal/routine"
	"interlock/internal/wire"
)

// session is a legacy client's. Its id holds across the station's restarts, but
// what the client has asked for since its handshake does not.
type session struct {
	id, version string
	unwatch     context.CancelFunc // nil until the handshake is complete

	mu       sync.Mutex
	standing map[string]*wire.Message // its log level under "", and its subscriptions by URI
}

func (s *session) identify(header http.Header) {
	if s != nil {
		header.Set(wire.HeaderSession, s.id)
		header.Set(wire.HeaderVersion, s.version)
	}
}

// remember notes a request that succeeded, if it has a lasting effect on the session.
func (s *session) remember(r *request) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch r.Method {
	case wire.SetLogLevel:
		s.standing[""] = r.Message
	case wire.Subscribe:
		s.standing[r.Params.Text("uri")] = r.Message
	case wire.Unsubscribe:
		delete(s.standing, r.Params.Text("uri"))
	}
}

func (s *session) standingRequests() []*wire.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.standing))
}

func (b *bridge) initialize(ctx context.Context, r *request) {
	b.endSession(ctx)
	r.session = nil
	reply, header := b.exchange(ctx, r, b.header(r), b.write)
	if id := header.Get(wire.HeaderSession); id != "" {
		b.session = &session{id: id, version: reply.Result.Text("protocolVersion"), standing: map[string]*wire.Message{}}
	}
	b.write(reply)
}

// watchSession keeps the session's stream open. The endpoint begins each new one
// with the changes that the session may have missed.
func (b *bridge) watchSession(ctx context.Context) {
	s := b.session
	if s == nil || s.unwatch != nil {
		return
	}
	ctx, s.unwatch = context.WithCancel(ctx)
	b.watching.Go(func() {
		for b.stream(ctx, s, nil); routine.Sleep(ctx, retryEvery); {
			b.stream(ctx, s, s.standingRequests())
		}
	})
}

// stream restores the session's state before the client hears that the station is back.
func (b *bridge) stream(ctx context.Context, s *session, restore []*wire.Message) {
	header := http.Header{"Accept": {"text/event-stream"}}
	s.identify(header)
	response, err := b.send(ctx, http.MethodGet, header, nil)
	if err != nil {
		return
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return
	}
	for _, m := range restore {
		r := newRequest(m, s)
		b.exchange(ctx, r, b.header(r), ignore)
	}
	readReply(response, b.write)
}

// endSession cancels the session's calls and subscriptions, even once ctx has ended.
func (b *bridge) endSession(ctx context.Context) {
	s := b.session
	if s == nil {
		return
	}
	if b.session = nil; s.unwatch != nil {
		s.unwatch()
	}
	header := http.Header{}
	s.identify(header)
	b.oneWay(context.WithoutCancel(ctx), http.MethodDelete, header, nil)
}
