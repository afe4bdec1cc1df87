package upstream

import (
	"bytes"
	"maps"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/wire"
)

// afterthought is how long a cancelled call is still suspected of causing questions and log messages.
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

// receiveData takes what a link has read. origin is the exchange on whose own
// stream it came, if any. It reports whether that exchange now has its reply,
// and never waits for a client.
func (c *conn) receiveData(data []byte, origin *exchange) (replied bool) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if len(data) == 0 {
		return false
	}
	batch := []jsontext.Value{data}
	if data[0] == '[' {
		if elements, err := wire.ParseArray(data); err == nil {
			batch = elements
		}
	}
	for _, element := range batch {
		m, err := wire.Parse(element)
		switch {
		case err != nil:
			replied = c.receiveStray(element, origin) || replied
		case m.IsRequest():
			c.receiveQuestion(m, origin)
		case m.Method != "":
			c.receiveNotification(m, origin)
		default:
			replied = c.receiveReply(m, origin) || replied
		}
	}
	return replied
}

// receiveStray keeps what is no message as output. If it is a misshapen reply,
// its request fails rather than waits for ever.
func (c *conn) receiveStray(data []byte, origin *exchange) bool {
	if object, err := wire.ParseObject(data); err == nil && object.Get("jsonrpc") != nil && object.Get("id") != nil && object.Get("method") == nil {
		misshapen := wire.Errorf(wire.CodeInternal, "The server's reply is not a valid MCP result.")
		return c.receiveReply(&wire.Message{ID: object.Get("id"), Error: misshapen}, origin)
	}
	c.server.output.line(data)
	return false
}

// find returns the exchange that an id or a progress token names. The caller holds mu.
func (c *conn) find(id jsontext.Value) *exchange {
	n, _ := strconv.ParseUint(string(bytes.Trim(id, `"`)), 10, 64) // 0 is never pending
	return c.pending[n]
}

func (c *conn) receiveReply(m *wire.Message, origin *exchange) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	ex := c.find(m.ID)
	if ex == nil && m.Error != nil {
		ex = origin
	}
	if ex == nil || ex.reply != nil || ex.err != nil {
		return false
	}
	ex.reply = m
	ex.signal()
	return ex == origin
}

func (c *conn) receiveQuestion(m *wire.Message, origin *exchange) {
	switch {
	case m.Method == wire.Ping:
		c.answer(m, nil, nil)
	case wire.Question{Method: m.Method, Params: m.Params}.Needs() == 0:
		c.answer(m, nil, wire.Errorf(wire.CodeUnknownMethod, "Method not found: %.128s", m.Method))
	case m.Method == wire.ListRoots && origin == nil && c.tree == nil:
		c.answer(m, noRoots(), nil)
	case c.deliver(m, origin):
	case m.Method == wire.ListRoots:
		c.answer(m, noRoots(), nil)
	default:
		c.answer(m, nil, wire.Errorf(wire.CodeInternal,
			"Interlock cannot tell which client this question is for: none, or more than one, has a call in progress."))
	}
}

// noRoots answers a server that asks for roots outside a call. Servers take
// such roots as their configuration, which would outlast the client that gave
// them and replace the approved one.
func noRoots() wire.Object { return wire.Object{{Name: "roots", Value: jsontext.Value("[]")}} }

func (c *conn) receiveNotification(m *wire.Message, origin *exchange) {
	switch m.Method {
	case wire.ToolsChanged, wire.PromptsChanged, wire.ResourcesChanged:
		c.listChanged(m.Method)
	case wire.ResourceUpdated:
		c.server.resourceUpdated(m.Params.WithMeta(m.Params.Object("_meta").Without(wire.MetaSubscription)))
	case wire.Progress:
		c.deliverTo(m, m.Params.Get("progressToken"))
	case wire.Acknowledged:
		c.deliverTo(m, m.Params.Object("_meta").Get(wire.MetaSubscription))
	case wire.Log:
		if !c.deliver(m, origin) {
			c.server.output.line(m.Params.Encode())
		}
	case wire.Cancelled, wire.ElicitationDone:
		c.deliver(m, origin)
	}
}

func (c *conn) deliverTo(m *wire.Message, id jsontext.Value) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.find(id).put(m)
}

// deliver hands a message that does not name its call to the client that caused it, if that is certain.
func (c *conn) deliver(m *wire.Message, origin *exchange) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if origin == nil {
		origin = c.soleClientsCall()
	}
	return origin != nil && origin.call != nil && origin.call.Peer != nil && c.pending[origin.id] != nil && origin.put(m)
}

// soleClientsCall returns the latest call if all that are in progress, or were
// just cancelled, are one client's. The caller holds mu.
func (c *conn) soleClientsCall() *exchange {
	var latest *exchange
	for _, ex := range c.pending {
		switch {
		case ex.call == nil || ex.reply != nil:
		case latest != nil && latest.client() != ex.client():
			return nil
		case latest == nil || ex.id > latest.id:
			latest = ex
		}
	}
	for other, until := range c.abandoned {
		if latest != nil && other != latest.client() && time.Now().Before(until) {
			return nil
		}
	}
	return latest
}

// abandon notes a cancelled call. The caller holds mu.
func (c *conn) abandon(ex *exchange) {
	now := time.Now()
	maps.DeleteFunc(c.abandoned, func(_ client, until time.Time) bool { return now.After(until) })
	c.abandoned[ex.client()] = now.Add(afterthought)
}

// put reports whether the exchange took the message. The caller holds conn.mu.
func (ex *exchange) put(m *wire.Message) bool {
	if ex == nil || ex.reply != nil || len(ex.inbox) >= maxInbox {
		return false
	}
	ex.inbox = append(ex.inbox, m)
	ex.signal()
	return true
}
