package upstream

import (
	"bytes"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/routine"
	"interlock/internal/wire"
)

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
	c.server.output.Line(data)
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
	routine.Wake(ex.wake)
	c.acquit(ex)
	return ex == origin
}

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
			c.server.output.Line(m.Params.Encode())
		}
	case wire.Cancelled:
		c.withdraw(m)
	case wire.ElicitationDone:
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
	suspects := c.suspects(origin)
	return suspects.clients() == 1 && suspects[0].call.Peer != nil && suspects[0].put(m)
}

// put reports whether the exchange took the message. The caller holds conn.mu.
func (ex *exchange) put(m *wire.Message) bool {
	if ex == nil || ex.reply != nil || len(ex.inbox) >= maxInbox {
		return false
	}
	ex.inbox = append(ex.inbox, m)
	routine.Wake(ex.wake)
	return true
}
