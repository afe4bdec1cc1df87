package upstream

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/routine"
	"interlock/internal/wire"
)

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
