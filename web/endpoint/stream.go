package endpoint

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"interlock/internal/wire"
)

const (
	maxStreams = 512
	// streamBacklog takes a burst, such as a server's updates of every file in a folder.
	streamBacklog = 1024
)

// stream is a client's open request for the notifications that belong to no call.
type stream struct {
	wants   []string // of wire.ListChanges
	backlog chan *wire.Message
	ctx     context.Context
	end     context.CancelFunc
}

// push never waits: it ends the stream of a client that has fallen behind, which can open another.
func (s *stream) push(m *wire.Message) {
	select {
	case s.backlog <- m:
	default:
		s.end()
	}
}

// pump sends the stream's messages, each through dress, until either side ends it.
func (l *listener) pump(s *stream, res *response, dress func(*wire.Message) *wire.Message) {
	for {
		select {
		case m := <-s.backlog:
			if !res.send(dress(m)) {
				return
			}
		case <-s.ctx.Done():
			return
		case <-l.closing:
			return
		}
	}
}

// streams are those that are open.
type streams struct {
	mu      sync.Mutex
	open    map[*stream]struct{}
	changes uint64
}

var errTooManyStreams = wire.Errorf(wire.CodeInternal, "Interlock's limit of 512 open streams is reached.")

// add returns nil at the limit.
func (ss *streams) add(r *http.Request, wants []string) *stream {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	if len(ss.open) >= maxStreams {
		return nil
	}
	s := &stream{wants: wants, backlog: make(chan *wire.Message, streamBacklog)}
	s.ctx, s.end = context.WithCancel(r.Context())
	if ss.open == nil {
		ss.open = map[*stream]struct{}{}
	}
	ss.open[s] = struct{}{}
	return s
}

func (ss *streams) remove(s *stream) {
	s.end()
	ss.mu.Lock()
	defer ss.mu.Unlock()
	delete(ss.open, s)
}

// mark is never 0, and differs once a change has been announced.
func (ss *streams) mark() uint64 {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	return ss.changes + 1
}

// announce tells every client that wants to know of a changed list.
func (ss *streams) announce(notification string) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	ss.changes++
	m := &wire.Message{Method: notification}
	for s := range ss.open {
		if slices.Contains(s.wants, notification) {
			s.push(m)
		}
	}
}
