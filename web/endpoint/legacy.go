package endpoint

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/wire"
)

// orphanLife is how long a running call goes on once its client's connection has dropped.
const orphanLife = 10 * time.Minute

// identify returns the request's session and its log level, or answers that there is no such session.
func (e *Endpoint) identify(w http.ResponseWriter, r *http.Request, m *wire.Message) (s session, level wire.LogLevel, ok bool) {
	id := r.Header.Get(wire.HeaderSession)
	if id == "" {
		return session{}, "info", true
	}
	if s, ok = parseSession(id); ok {
		level, ok = e.sessions.look(id)
	}
	if !ok {
		fail(w, http.StatusNotFound, m, wire.Errorf(wire.CodeInvalidRequest, "There is no such session. Initialize a new one."))
	}
	return s, level, ok
}

func (l *listener) postLegacy(w http.ResponseWriter, r *http.Request, m *wire.Message, caller wire.Caller) {
	if m.IsRequest() && m.Method == wire.Initialize {
		l.initialize(w, m, caller)
		return
	}
	s, level, ok := l.identify(w, r, m)
	if !ok {
		return
	}
	if !m.IsRequest() {
		l.receive(s, m)
		w.WriteHeader(http.StatusAccepted)
		return
	}
	res := newResponse(w, r)
	res.finish(http.StatusOK, l.replyLegacy(r.Context(), m, caller, &legacyPeer{&l.questions, s, level, res}))
}

// replyLegacy returns the reply to a request, or nil if it is to have none.
func (l *listener) replyLegacy(connection context.Context, m *wire.Message, caller wire.Caller, peer *legacyPeer) *wire.Message {
	s, res := peer.session, peer.response
	caller.Client, caller.Session = s.client, s.label
	reply := &wire.Message{ID: m.ID}
	switch {
	case served(m.Method):
		c := &call{Request: wire.Request{Method: m.Method, Params: m.Params, Caller: caller, Peer: peer}, session: s.id, id: m.ID}
		reply.Result, reply.Error = l.callLegacy(connection, c)
		if errors.Is(context.Cause(c.ctx), errCancelled) && res.canStream {
			// The client has forgotten the request, and would take a reply for a fault.
			res.stayAlive()
			reply = nil
		}
	case m.Method == wire.Ping:
	case m.Method != wire.SetLogLevel && m.Method != wire.Subscribe && m.Method != wire.Unsubscribe:
		reply.Error = unknownMethod(m.Method)
	case s.id == "":
		reply.Error = wire.Errorf(wire.CodeInvalidRequest, "%s needs a session. Initialize one first.", m.Method)
	case m.Method == wire.SetLogLevel:
		reply.Error = l.setLogLevel(s, wire.LogLevel(m.Params.Text("level")))
	case m.Method == wire.Subscribe:
		reply.Error = l.subscribeSession(connection, s, caller, m.Params.Text("uri"))
	default:
		l.sessions.change(s.id, func(state *sessionState) { state.unsubscribe(m.Params.Text("uri")) })
	}
	return reply
}

func (e *Endpoint) initialize(w http.ResponseWriter, m *wire.Message, caller wire.Caller) {
	version := m.Params.Text("protocolVersion")
	if version == "" {
		fail(w, http.StatusBadRequest, m, wire.Errorf(wire.CodeInvalidParams, "initialize needs a protocolVersion."))
		return
	} else if !wire.IsLegacy(version) {
		version = wire.Legacy
	}
	id := newSessionID(clientName(m.Params.Object("clientInfo")), wire.ParseAbilities(m.Params.Object("capabilities")))
	mark := e.streams.mark()
	e.sessions.change(id, func(state *sessionState) { state.seen = mark })
	w.Header().Set(wire.HeaderSession, id)
	writeJSON(w, http.StatusOK, &wire.Message{ID: m.ID, Result: e.withInstructions(caller, wire.Object{
		{Name: "protocolVersion", Value: wire.Quote(version)},
		{Name: "capabilities", Value: jsontext.Value(capabilities)},
		{Name: "serverInfo", Value: wire.Identity()},
	})})
}

// receive takes a notification or an answer, which reach only what belongs to the same session.
func (e *Endpoint) receive(s session, m *wire.Message) {
	switch {
	case s.id == "":
	case m.Method == "":
		e.questions.answer(s, m)
	case m.Method == wire.Cancelled:
		id := m.Params.Get("requestId")
		e.calls.cancelWhere(errCancelled, func(c *call) bool { return c.session == s.id && bytes.Equal(c.id, id) })
	}
}

func (e *Endpoint) callLegacy(connection context.Context, c *call) (wire.Object, *wire.Error) {
	if refusal := e.admit(c); refusal != nil {
		return nil, refusal
	}
	defer e.calls.release(c)
	defer context.AfterFunc(connection, func() {
		if c.Running.Load() {
			select {
			case <-c.ctx.Done():
			case <-time.After(orphanLife):
			}
		}
		c.cancel(errLeft)
	})()
	result, failure := e.serve(c)
	// Only the modern era lets structured content be other than an object. The content says the same.
	if structured := result.Get("structuredContent"); structured != nil && structured.Kind() != '{' {
		result = result.Without("structuredContent")
	}
	return result, failure
}

func (e *Endpoint) setLogLevel(s session, level wire.LogLevel) *wire.Error {
	if !level.Valid() {
		return wire.Errorf(wire.CodeInvalidParams, "There is no log level %.40q.", level)
	}
	e.sessions.change(s.id, func(state *sessionState) { state.level = level })
	return nil
}

var errTooManySubscriptions = wire.Errorf(wire.CodeInvalidParams, "A client may subscribe to 256 resources at most.")

func (e *Endpoint) subscribeSession(ctx context.Context, s session, caller wire.Caller, uri string) *wire.Error {
	stop, refusal := e.subscribe(ctx, caller, uri, func(m *wire.Message) { e.sessions.tell(s.id, m) })
	if refusal != nil {
		return refusal
	}
	e.sessions.change(s.id, func(state *sessionState) {
		if state.unsubscribe(uri); state.ended || len(state.subscriptions) >= maxSubscriptions {
			stop()
			refusal = errTooManySubscriptions
			return
		}
		if state.subscriptions == nil {
			state.subscriptions = map[string]func(){}
		}
		state.subscriptions[uri] = stop
	})
	return refusal
}

func (s *sessionState) unsubscribe(uri string) {
	if stop := s.subscriptions[uri]; stop != nil {
		stop()
		delete(s.subscriptions, uri)
	}
}

// sessionOf is identify for the methods that mean nothing without a session.
func (e *Endpoint) sessionOf(w http.ResponseWriter, r *http.Request) (session, bool) {
	if r.Header.Get(wire.HeaderSession) == "" {
		notAllowed(w)
		return session{}, false
	}
	s, _, ok := e.identify(w, r, nil)
	return s, ok
}

// get serves a session's stream. A new one replaces the old, and begins with
// the changes that the session may have missed.
func (l *listener) get(w http.ResponseWriter, r *http.Request) {
	s, ok := l.sessionOf(w, r)
	if !ok {
		return
	}
	res := newResponse(w, r)
	defer res.finish(0, nil)
	if !res.canStream {
		fail(w, http.StatusNotAcceptable, nil, errMustStream)
		return
	}
	opened := l.streams.add(r, wire.ListChanges)
	if opened == nil {
		res.finish(http.StatusServiceUnavailable, &wire.Message{Error: errTooManyStreams})
		return
	}
	defer l.streams.remove(opened)
	mark := l.streams.mark()
	l.sessions.change(s.id, func(state *sessionState) {
		if state.stream != nil {
			state.stream.end()
		}
		if state.stream = opened; state.seen != mark {
			for _, notification := range wire.ListChanges {
				opened.push(&wire.Message{Method: notification})
			}
		}
		state.seen = mark
	})
	defer l.sessions.change(s.id, func(state *sessionState) {
		if state.stream == opened {
			state.stream = nil
		}
	})
	res.stayAlive()
	l.pump(opened, res, func(m *wire.Message) *wire.Message { return m })
}

var errMustStream = wire.Errorf(wire.CodeInvalidRequest, "This request must accept text/event-stream.")

func (e *Endpoint) delete(w http.ResponseWriter, r *http.Request) {
	s, ok := e.sessionOf(w, r)
	if !ok {
		return
	}
	e.sessions.change(s.id, func(state *sessionState) {
		state.ended = true
		state.release()
	})
	e.calls.cancelWhere(errLeft, func(c *call) bool { return c.session == s.id })
	w.WriteHeader(http.StatusNoContent)
}
