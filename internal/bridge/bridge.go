// Package bridge carries MCP between standard input and output and the endpoint,
// for clients that only start programs. It outlives the station's restarts.
package bridge

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"interlock/internal/wire"
)

// Config says what a bridge joins.
type Config struct {
	In  io.Reader
	Out io.Writer
	// Locate returns the endpoint's URL as it is now. The client is shown its
	// errors; a fault.Unavailable is one that may soon pass.
	Locate func(context.Context) (string, error)
	// Patience is how long a request waits for a station that has gone away, and
	// how long calls may go on once the input has ended.
	Patience time.Duration
}

type bridge struct {
	Config
	client   *http.Client
	reached  atomic.Bool // the endpoint has answered before
	calling  sync.WaitGroup
	watching sync.WaitGroup
	writing  sync.Mutex
	stop     context.CancelFunc

	session *session // nil until a legacy client's handshake; only Run's goroutine uses it

	mu      sync.Mutex
	pending map[string]*request // by the client's id
	mirrors map[string]wire.Mirrors
}

// request is a message of the client's.
type request struct {
	*wire.Message
	body    []byte   // as the client wrote it, for the endpoint to judge
	version string   // the revision that a modern request claims
	session *session // of a legacy one
	cancel  context.CancelFunc
}

func newRequest(m *wire.Message, s *session) *request {
	return &request{Message: m, body: m.Append(nil), version: m.Params.Object("_meta").Text(wire.MetaVersion), session: s}
}

// Run relays until the input ends, the output breaks or ctx ends.
func Run(ctx context.Context, config Config) error {
	ctx, stop := context.WithCancel(ctx)
	b := &bridge{Config: config, client: newClient(), stop: stop, pending: map[string]*request{}}
	defer b.close(ctx)
	lines, ended := make(chan []byte), make(chan error, 1)
	go func() { ended <- readLines(ctx, config.In, lines) }()
	for {
		select {
		case line := <-lines:
			b.receive(ctx, line)
		case <-ctx.Done():
			return nil
		case err := <-ended:
			defer time.AfterFunc(b.Patience, stop).Stop()
			b.calling.Wait()
			return err
		}
	}
}

func readLines(ctx context.Context, in io.Reader, lines chan<- []byte) error {
	for reader := bufio.NewReaderSize(in, 64<<10); ; {
		line, err := wire.ReadLine(reader)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		select {
		case lines <- line:
		case <-ctx.Done():
			return nil
		}
	}
}

func (b *bridge) close(ctx context.Context) {
	b.stop()
	b.calling.Wait()
	b.watching.Wait()
	b.endSession(ctx)
}

func (b *bridge) write(m *wire.Message) {
	b.writing.Lock()
	defer b.writing.Unlock()
	if _, err := b.Out.Write(append(m.Append(nil), '\n')); err != nil {
		b.stop()
	}
}

// receive takes the client's messages in order. Only a handshake holds up those behind it.
func (b *bridge) receive(ctx context.Context, line []byte) {
	if len(bytes.TrimSpace(line)) == 0 {
		return
	}
	m, err := wire.Parse(line)
	if err != nil {
		_, refusal := wire.ParseStrict(line)
		b.write(&wire.Message{Error: refusal})
		return
	}
	r := &request{Message: m, body: line, version: m.Params.Object("_meta").Text(wire.MetaVersion), session: b.session}
	switch {
	case m.Method == wire.Cancelled:
		b.cancel(ctx, r)
	case m.Method == wire.Initialized:
		b.watchSession(ctx)
	case !m.IsRequest():
		b.tell(ctx, r)
	case m.Method == wire.Initialize:
		b.initialize(ctx, r)
	case m.Method == wire.Ping && r.version == "": // a client gives up on a program that fails its ping
		b.write(&wire.Message{ID: m.ID})
	case m.Method == wire.Listen:
		b.begin(ctx, r, &b.watching, b.listen)
	default:
		b.begin(ctx, r, &b.calling, b.call)
	}
}

// begin has serve answer a request in the background. A cancelled request gets no reply.
func (b *bridge) begin(ctx context.Context, r *request, group *sync.WaitGroup, serve func(context.Context, *request) *wire.Message) {
	ctx, r.cancel = context.WithCancel(ctx)
	b.mu.Lock()
	b.pending[string(r.ID)] = r
	b.mu.Unlock()
	group.Go(func() {
		defer r.cancel()
		reply := serve(ctx, r)
		b.mu.Lock()
		if b.pending[string(r.ID)] == r {
			delete(b.pending, string(r.ID))
		}
		b.mu.Unlock()
		if ctx.Err() == nil {
			b.write(reply)
		}
	})
}

// cancel hangs up, which ends a modern call and one that has not begun to run.
// A running legacy call ends only at the notification.
func (b *bridge) cancel(ctx context.Context, notification *request) {
	b.mu.Lock()
	r := b.pending[string(notification.Params.Get("requestId"))]
	b.mu.Unlock()
	if r == nil {
		return
	}
	if r.cancel(); r.version == "" {
		b.tell(ctx, notification)
	}
}

func (b *bridge) call(ctx context.Context, r *request) *wire.Message {
	header := b.header(r)
	reply, _ := b.exchange(ctx, r, header, b.write)
	if reply.Error == nil {
		r.session.remember(r)
	} else if reply.Error.Code == wire.CodeHeaderMismatch && r.Method == wire.CallTool && b.learnMirrors(ctx, r, header) {
		reply, _ = b.exchange(ctx, r, b.header(r), b.write)
	}
	return reply
}
