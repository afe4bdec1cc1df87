package upstream

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"interlock/internal/proc"
	"interlock/internal/routine"
	"interlock/internal/wire"
)

var (
	errStopped = failed("The server was stopped.")
	// errSessionLost means that the server turned the request away unread, so that it may be sent again.
	errSessionLost = errors.New("the server has forgotten the session")
)

// link carries messages to one server, and hands what comes back to its conn.
type link interface {
	// send does not wait for the server. It gets the exchange of a request,
	// whose failure it may also report later, through conn.fail.
	send(m *wire.Message, ex *exchange) error
	// close waits until nothing of the link is left.
	close()
}

// conn matches a server's messages with the requests that they belong to.
type conn struct {
	server  *Server
	link    link
	tree    *proc.Tree             // nil for a remote server
	version atomic.Pointer[string] // nil until the handshake has settled it
	info    Info
	lists   lists

	ctx    context.Context // ends with the connection
	cancel context.CancelCauseFunc
	done   <-chan struct{}
	lost   atomic.Pointer[error] // why it takes no new requests, and ends with the last old one

	mu        sync.Mutex
	lastID    uint64
	pending   map[uint64]*exchange
	abandoned map[client]time.Time // until when a cancelled call may still cause a question
	questions []*question          // oldest first
}

// exchange is one request on its way.
type exchange struct {
	id     uint64
	call   *Call              // nil for Interlock's own requests
	header http.Header        // what a modern request mirrors
	hangUp context.CancelFunc // set by a link that gives the request a stream of its own
	wake   chan struct{}

	// Guarded by conn.mu.
	inbox []*wire.Message
	reply *wire.Message
	err   error
}

// maxInbox bounds what waits for a slow client. Notifications beyond it are dropped.
const maxInbox = 1024

func newConn(server *Server) *conn {
	c := &conn{server: server, pending: map[uint64]*exchange{}, abandoned: map[client]time.Time{}}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	c.done = c.ctx.Done()
	return c
}

func (c *conn) protocol() string {
	if version := c.version.Load(); version != nil {
		return *version
	}
	return ""
}

func (c *conn) modern() bool { return c.protocol() == wire.Modern }

func (c *conn) usable() bool { return c.lost.Load() == nil && c.ctx.Err() == nil }

// cause says why the connection is not usable.
func (c *conn) cause() error {
	if lost := c.lost.Load(); lost != nil {
		return *lost
	}
	return context.Cause(c.ctx)
}

func (c *conn) close() {
	c.cancel(errStopped)
	c.link.close()
}

// begin sends a request. Whoever gets the exchange must end it.
func (c *conn) begin(method string, params wire.Object, ex *exchange) error {
	if !c.usable() {
		return c.cause()
	}
	ex.wake = make(chan struct{}, 1)
	c.mu.Lock()
	c.lastID++
	ex.id = c.lastID
	c.pending[ex.id] = ex
	c.mu.Unlock()
	id := strconv.AppendUint(nil, ex.id, 10)
	if err := c.link.send(&wire.Message{ID: id, Method: method, Params: c.dress(method, params, id, ex.call)}, ex); err != nil {
		c.fail(ex, err)
	}
	return nil
}

// next waits for the exchange's next message: a notification, a question, or at last its reply.
func (c *conn) next(ctx context.Context, ex *exchange) (*wire.Message, error) {
	for over := false; ; {
		c.mu.Lock()
		m, err := ex.reply, ex.err
		if len(ex.inbox) > 0 {
			m, err, ex.inbox = ex.inbox[0], nil, ex.inbox[1:]
		}
		c.mu.Unlock()
		switch {
		case m != nil || err != nil:
			return m, err
		case over:
			return nil, unknown(context.Cause(c.ctx))
		}
		select {
		case <-ex.wake:
		case <-c.done:
			over = true
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// end forgets the exchange, and tells the server if it is still working on it.
func (c *conn) end(ex *exchange) {
	c.mu.Lock()
	delete(c.pending, ex.id)
	unfinished := ex.reply == nil && ex.err == nil
	if unfinished && ex.call != nil {
		c.abandon(ex)
	}
	c.acquit(ex)
	for _, unread := range ex.inbox {
		if q := c.openQuestion(unread.ID); q != nil {
			c.reroute(q, ex)
		}
	}
	idle := len(c.pending) == 0
	c.mu.Unlock()
	// In the modern era, closing a request's stream is what cancels it.
	if unfinished && c.protocol() != "" && (ex.hangUp == nil || !c.modern()) {
		c.notify(wire.Cancelled, wire.Object{{Name: "requestId", Value: strconv.AppendUint(nil, ex.id, 10)}})
	}
	if ex.hangUp != nil && unfinished {
		ex.hangUp()
	}
	if lost := c.lost.Load(); idle && lost != nil {
		c.cancel(*lost)
	}
}

// request makes one of Interlock's own requests.
func (c *conn) request(ctx context.Context, method string, params wire.Object) (wire.Object, error) {
	return c.roundTrip(ctx, method, params, &exchange{})
}

func (c *conn) roundTrip(ctx context.Context, method string, params wire.Object, ex *exchange) (wire.Object, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err := c.begin(method, params, ex); err != nil {
		return nil, err
	}
	defer c.end(ex)
	return c.await(ctx, ex)
}

// await passes on to the caller's client whatever precedes the reply.
func (c *conn) await(ctx context.Context, ex *exchange) (wire.Object, error) {
	for {
		m, err := c.next(ctx, ex)
		switch {
		case err != nil:
			return nil, err
		case m.Error != nil:
			return nil, m.Error
		case m.Method == "":
			return m.Result, nil
		case m.IsRequest():
			c.ask(m, ex)
		default:
			ex.call.pass(m)
		}
	}
}

// notify sends a message that has no reply. If that fails, so does the next request.
func (c *conn) notify(method string, params wire.Object) {
	_ = c.link.send(&wire.Message{Method: method, Params: params}, nil)
}

func (c *conn) answer(question *wire.Message, result wire.Object, failure *wire.Error) {
	_ = c.link.send(&wire.Message{ID: question.ID, Result: result, Error: failure}, nil)
}

// fail ends an exchange that has no reply yet.
func (c *conn) fail(ex *exchange, err error) {
	if failure, ok := errors.AsType[*Failure](err); ok && failure.unreachable || errors.Is(err, errSessionLost) {
		c.lost.CompareAndSwap(nil, &err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if ex.reply == nil && ex.err == nil {
		ex.err = err
		routine.Wake(ex.wake)
	}
}
