package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go"

	"interlock/internal/clip"
	"interlock/internal/fault"
	"interlock/internal/routine"
)

// maxRunning is how many requests of one session are handled at once.
const maxRunning = 256

// session is one unbroken stretch in which a host and the station hear each other.
// Both ends are alike. When it ends, so does every call and handler in it; nothing
// is sent again but the present state, in the next one.
type session struct {
	id      string
	peer    string // the other end's host id
	name    string // and what people call it
	subject string // where it listens
	conn    *nats.Conn
	side    *side
	crew    *routine.Crew
	ctx     context.Context
	end     context.CancelFunc
	calls   atomic.Int64
	bodies  bodies
	// trouble hears how something went that a person may need to know of. A nil error means well.
	trouble func(concern, error)
	// post puts a message into JetStream: a host's report, or the station's errand.
	post   func(ctx context.Context, name string, body []byte) error
	rounds map[string]*round // by duty
	taken  sync.Map          // at the station, by name: the last report that was taken, as its number in the stream

	mu      sync.Mutex
	running map[string]context.CancelFunc // by call
	busy    int                           // the bytes of their requests
}

// open completes a session whose first seven fields are set.
func (s *session) open(maxIncoming int, trouble func(concern, error)) *session {
	s.ctx, s.end = context.WithCancel(s.crew.Context())
	s.bodies.limit, s.trouble = maxIncoming, trouble
	s.running, s.rounds = map[string]context.CancelFunc{}, map[string]*round{}
	for _, d := range s.side.duties {
		s.rounds[d.name] = &round{duty: d, wake: make(chan struct{}, 1), find: d.source(s.peer)}
	}
	return s
}

// errInterrupted is in the chain of a call's error if the other end may have acted on it.
var errInterrupted = errors.New("no answer")

func (s *session) interrupted() error {
	return fmt.Errorf("%w: %w", errInterrupted, fault.New(fault.Unavailable, "%s did not answer, so it is unknown whether the request arrived.", s.name))
}

// call implements [caller].
func (s *session) call(ctx context.Context, operation string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	id, size := strconv.FormatInt(s.calls.Add(1), 36), len(body)
	for ; len(body) > partSize; body = body[partSize:] {
		if _, err := s.exchange(ctx, s.message(opPart, id, size, body[:partSize])); err != nil {
			return nil, err
		}
	}
	reply, err := s.exchange(ctx, s.message(operation, id, size, body))
	if err != nil {
		return nil, err
	}
	if size, err = s.bodies.sizeOf(reply); err != nil {
		s.tell(opCancel, id)
		return nil, err
	}
	for body = reply.Data; len(body) < size; body = append(body, reply.Data...) {
		if reply, err = s.exchange(ctx, s.message(opRest, id, 0, nil)); err != nil {
			return nil, err
		} else if len(reply.Data) == 0 {
			return nil, errMalformed
		}
	}
	return body, nil
}

func (s *session) message(operation, call string, size int, data []byte) *nats.Msg {
	return &nats.Msg{Subject: s.subject, Data: data, Header: nats.Header{
		headerOperation: {operation}, headerSession: {s.id}, headerCall: {call}, headerSize: {strconv.Itoa(size)},
	}}
}

func (s *session) exchange(ctx context.Context, request *nats.Msg) (*nats.Msg, error) {
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, answerWait)
		defer cancel()
	}
	reply, err := s.conn.RequestMsgWithContext(ctx, request)
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		s.end()
		return nil, offline(s.name)
	case err != nil:
		s.tell(opCancel, request.Header.Get(headerCall))
		return nil, s.interrupted()
	case reply.Header.Get(headerStale) != "":
		s.end()
		return nil, s.interrupted()
	}
	return reply, failure(reply)
}

// tell sends what needs no answer. If it is lost, the session's end has the same effect.
func (s *session) tell(operation, call string) {
	_ = s.conn.PublishMsg(s.message(operation, call, 0, nil))
}

// receive takes a message of this session. It never waits, since the station has
// one subscription for all hosts.
func (s *session) receive(request *nats.Msg) {
	operation, id := request.Header.Get(headerOperation), request.Header.Get(headerCall)
	switch operation {
	case opBye:
		s.end()
	case opCancel:
		s.cancel(id)
		s.bodies.drop(id)
	case opPart:
		s.respond(request, nil, s.bodies.add(id, request))
	case opRest:
		s.respond(request, s.bodies.next(id), nil)
	default:
		if err := s.begin(operation, id, request); err != nil {
			s.respond(request, nil, err)
		}
	}
}

func (s *session) begin(operation, id string, request *nats.Msg) error {
	body, err := s.bodies.complete(id, request)
	if err != nil {
		return err
	}
	handle, err := s.side.handler(operation)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running[id] != nil {
		return errMalformed
	}
	if len(s.running) >= maxRunning || s.busy+len(body) > 2*s.bodies.limit {
		return fault.New(fault.Limit, "The link handles at most %d requests, or %d MiB, of one computer at once. Try again shortly.", maxRunning, 2*s.bodies.limit>>20)
	}
	ctx, cancel := context.WithCancel(s.ctx)
	s.running[id], s.busy = cancel, s.busy+len(body)
	s.crew.Go(func() {
		out, err := guarded(ctx, handle, s.peer, body)
		size := len(out)
		if err = cmp.Or(err, ctx.Err()); err == nil {
			out, err = s.bodies.hold(id, out)
		}
		cancel()
		s.finish(id, len(body))
		s.respondSized(request, out, size, err)
	})
	return nil
}

func (s *side) handler(operation string) (handler, error) {
	if handle := s.handlers[operation]; handle != nil {
		return handle, nil
	}
	return nil, fmt.Errorf("%w: %w", fault.New(fault.Conflict, "The other computer's Interlock does not know %q. Update the older of the two.", clip.Bytes(operation, maxName)), errMalformed)
}

// guarded keeps a message that makes its handler panic from ending the process.
func guarded(ctx context.Context, handle handler, from string, body []byte) (out []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a handler panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	return handle(ctx, from, body)
}

func (s *session) cancel(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel := s.running[id]; cancel != nil {
		cancel()
	}
}

func (s *session) finish(id string, size int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.running, id)
	s.busy -= size
}

func (s *session) respond(request *nats.Msg, body []byte, err error) {
	s.respondSized(request, body, len(body), err)
}

func (s *session) respondSized(request *nats.Msg, part []byte, size int, err error) {
	if errors.Is(err, errMalformed) {
		s.trouble(concern{kind: ProblemMessage}, malformed(request))
	}
	if s.ctx.Err() != nil {
		respondStale(request)
		return
	}
	reply := answer(part, err)
	reply.Header.Set(headerSize, strconv.Itoa(size))
	_ = request.RespondMsg(reply) // its caller hears of a broken connection itself
}

func respondStale(request *nats.Msg) {
	_ = request.RespondMsg(&nats.Msg{Header: nats.Header{headerStale: {"1"}}})
}

func malformed(request *nats.Msg) error {
	return fault.New(fault.Invalid, "It sent a message that could not be read (%q), which was dropped.", clip.Bytes(request.Header.Get(headerOperation), maxName))
}

func offline(name string) error {
	return fault.New(fault.Unavailable, "%s cannot be reached. Check that Interlock is running there, and the network between the two computers.", name)
}
