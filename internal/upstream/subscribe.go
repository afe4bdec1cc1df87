package upstream

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/routine"
	"interlock/internal/wire"
)

// feed is the one subscription to a resource that all of its subscribers share.
type feed struct {
	stop        context.CancelFunc
	ready       chan struct{} // closed once the server has answered for the first time
	err         error
	subscribers map[*func(wire.Object)]struct{} // guarded by Server.mu
}

// Subscribe calls updated, which must not block, for each update of the
// resource until stop is called. The subscription outlives a crash of the server.
func (s *Server) Subscribe(ctx context.Context, uri string, updated func(wire.Object)) (stop func(), err error) {
	s.mu.Lock()
	f := s.feeds[uri]
	if f == nil {
		feedCtx, cancel := context.WithCancel(PreferLegacy(context.Background(), legacyWish(ctx)))
		f = &feed{stop: cancel, ready: make(chan struct{}), subscribers: map[*func(wire.Object)]struct{}{}}
		s.feeds[uri] = f
		go s.keepFeed(feedCtx, uri, f)
	}
	f.subscribers[&updated] = struct{}{}
	s.mu.Unlock()
	stop = func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if delete(f.subscribers, &updated); len(f.subscribers) == 0 && s.feeds[uri] == f {
			f.stop()
			delete(s.feeds, uri)
		}
	}
	select {
	case <-f.ready:
		err = f.err
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

func (s *Server) keepFeed(ctx context.Context, uri string, f *feed) {
	first := true
	answered := func(err error) {
		if first {
			first, f.err = false, err
			close(f.ready)
		}
	}
	for wait := firstBackOff; ; wait = min(2*wait, maxBackOff) {
		answered(s.use(ctx, func(c *conn) error {
			return c.hold(ctx, uri, func() { answered(nil); wait = firstBackOff })
		}))
		if f.err != nil || !routine.Sleep(ctx, wait) {
			return
		}
	}
}

// hold keeps a subscription for as long as ctx and the connection last.
func (c *conn) hold(ctx context.Context, uri string, subscribed func()) error {
	if c.modern() {
		filter := wire.Object{{Name: "resourceSubscriptions", Value: wire.Array([]jsontext.Value{wire.Quote(uri)})}}
		return c.listen(ctx, filter, subscribed)
	}
	params := wire.Object{{Name: "uri", Value: wire.Quote(uri)}}
	if _, err := c.request(ctx, wire.Subscribe, params); err != nil {
		return err
	}
	subscribed()
	select {
	case <-c.done:
	case <-ctx.Done():
		c.server.mu.Lock()
		renewed := c.server.feeds[uri] != nil
		c.server.mu.Unlock()
		if !renewed {
			brief, cancel := context.WithTimeout(c.ctx, listTimeout)
			defer cancel()
			_, _ = c.request(brief, wire.Unsubscribe, params) // updates that still come have no subscriber
		}
	}
	return nil
}

// resourceUpdated tells the subscribers of the resource, or of one that contains it.
func (s *Server) resourceUpdated(params wire.Object) {
	updated := params.Text("uri")
	var subscribers []*func(wire.Object)
	s.mu.Lock()
	for uri, f := range s.feeds {
		if updated == uri || strings.HasPrefix(updated, strings.TrimSuffix(uri, "/")+"/") {
			subscribers = slices.AppendSeq(subscribers, maps.Keys(f.subscribers))
		}
	}
	s.mu.Unlock()
	for _, subscriber := range subscribers {
		(*subscriber)(params)
	}
}
