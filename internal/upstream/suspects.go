package upstream

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Over stdio or SSE, a legacy server's questions and log messages do not name
// their call. They reach a client only when no other client can have caused them.

// afterthought is how long a cancelled call is still suspected of causing them.
const afterthought = 5 * time.Second

// client tells callers apart. One without a session is known only for the length of its call.
type client struct {
	session string
	call    uint64
}

func (ex *exchange) client() client {
	if ex.call.Session != "" {
		return client{session: ex.call.Session}
	}
	return client{call: ex.id}
}

// suspects are the calls in progress that may have caused a message, oldest first.
type suspects []*exchange

func (s suspects) clients() int {
	distinct := map[client]bool{}
	for _, ex := range s {
		distinct[ex.client()] = true
	}
	return len(distinct)
}

// suspects returns none if the cause may be another client's call that was just
// cancelled. origin is as in receiveData. The caller holds mu.
func (c *conn) suspects(origin *exchange) suspects {
	var found suspects
	for _, ex := range c.pending {
		if ex.call != nil && ex.reply == nil && ex.err == nil && (origin == nil || ex == origin) {
			found = append(found, ex)
		}
	}
	for other, until := range c.abandoned {
		if origin == nil && time.Now().Before(until) && slices.ContainsFunc(found, func(ex *exchange) bool { return ex.client() != other }) {
			return nil
		}
	}
	slices.SortFunc(found, func(a, b *exchange) int { return cmp.Compare(a.id, b.id) })
	return found
}

// abandon notes a cancelled call. The caller holds mu.
func (c *conn) abandon(ex *exchange) {
	now := time.Now()
	maps.DeleteFunc(c.abandoned, func(_ client, until time.Time) bool { return now.After(until) })
	c.abandoned[ex.client()] = now.Add(afterthought)
}
