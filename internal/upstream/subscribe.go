package upstream

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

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

// listen holds a modern server's stream of notifications open.
func (c *conn) listen(ctx context.Context, filter wire.Object, acknowledged func()) error {
	ex := &exchange{}
	if err := c.begin(wire.Listen, wire.Object{{Name: "notifications", Value: filter.Encode()}}, ex); err != nil {
		return err
	}
	defer c.end(ex)
	for {
		m, err := c.next(ctx, ex)
		switch {
		case err != nil:
			return err
		case m.Error != nil:
			return m.Error
		case m.Method == "":
			return nil
		case m.Method == wire.Acknowledged:
			acknowledged()
		}
	}
}

// followLists listens for a modern server's list changes, and waits briefly
// until it does, so that none falls between listing and listening.
func (c *conn) followLists(ctx context.Context) error {
	yes := jsontext.Value("true")
	filter := wire.Object{{Name: "toolsListChanged", Value: yes}, {Name: "promptsListChanged", Value: yes}, {Name: "resourcesListChanged", Value: yes}}
	listening, acknowledged := context.WithTimeout(ctx, probePatience)
	defer acknowledged()
	go func() {
		defer acknowledged()
		c.keepListening(func(reopened func()) error {
			return c.listen(c.ctx, filter, func() { reopened(); acknowledged() })
		})
	}()
	<-listening.Done()
	return context.Cause(ctx)
}

// keepListening opens a stream of notifications again whenever it ends, until
// the server refuses it. stream calls opened once it is open.
func (c *conn) keepListening(stream func(opened func()) error) {
	for wait, again := firstBackOff, false; ; wait, again = min(2*wait, maxBackOff), true {
		began := time.Now()
		err := stream(func() {
			if again {
				c.forgetLists()
			}
		})
		if time.Since(began) > maxBackOff {
			wait = firstBackOff
		}
		if _, refused := errors.AsType[*wire.Error](err); refused || errors.Is(err, errNoStream) || !routine.Sleep(c.ctx, wait) {
			return
		}
	}
}

// errNoStream reports a server that offers no stream of notifications.
var errNoStream = errors.New("the server has no stream")

// forgetLists covers the changes that were announced while nobody listened.
func (c *conn) forgetLists() {
	c.lists.mu.Lock()
	defer c.lists.mu.Unlock()
	for _, r := range c.lists.readings {
		r.stale = true
	}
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
