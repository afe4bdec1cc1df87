package broker

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/loopback"
	"interlock/internal/settings"
)

// maxInFlight is how many model requests one run may have open.
const maxInFlight = 64

var errRunEnded = errors.New("its run ended first")

// Lease is one run's way to its model: a port of its own on loopback, and the
// token that opens it. Both last until Close.
type Lease struct {
	URL   string // what comes before /v1
	Token string // what the run has in place of the API key

	caller  journal.Caller
	dialect *dialect
	forward Forwarder
	server  *http.Server
	life    context.Context
	end     context.CancelCauseFunc
	refusal atomic.Pointer[string]

	mu       sync.Mutex
	inFlight int
	idle     sync.Cond
}

// Open returns a lease for a run, or nil if its provider has no model route. A
// route that lacks its key is an error: the run must not fall back to another sign-in.
func (s *Service) Open(ctx context.Context, caller journal.Caller) (*Lease, error) {
	if _, routed := RouteFor(s.Settings.View(), caller.Provider); routed && s.joined() {
		return s.link.open(ctx, caller)
	}
	api, err := s.usableAPI(caller.Provider)
	if api == "" {
		return nil, err
	}
	return Listen(ctx, api, caller, s.Forward)
}

// usableAPI returns the API of the provider's route, or none if it has no route or that has no key.
func (s *Service) usableAPI(provider capability.Provider) (settings.ModelAPI, error) {
	route, ok := RouteFor(s.Settings.View(), provider)
	if !ok {
		return "", nil
	}
	if _, err := s.routeKey(route); err != nil {
		return "", err
	}
	return route.API, nil
}

// Listen returns a lease whose requests go to forward, which may be on another computer.
func Listen(ctx context.Context, api settings.ModelAPI, caller journal.Caller, forward Forwarder) (*Lease, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	life, end := context.WithCancelCause(context.WithoutCancel(ctx))
	l := &Lease{URL: "http://" + listener.Addr().String(), Token: "ilk_" + rand.Text(), caller: caller, dialect: dialectOf(api), forward: forward, life: life, end: end}
	l.idle.L = &l.mu
	l.server = &http.Server{Handler: l, ReadHeaderTimeout: 10 * time.Second, BaseContext: func(net.Listener) context.Context { return life }}
	go func() { _ = l.server.Serve(listener) }() // it ends with Close
	return l, nil
}

// Refusal returns why Interlock refused the run's latest request, or "" if it did not.
func (l *Lease) Refusal() string {
	if reason := l.refusal.Load(); reason != nil {
		return *reason
	}
	return ""
}

// Close closes the port, and returns once every request has its outcome.
func (l *Lease) Close() {
	l.end(errRunEnded)
	_ = l.server.Close() // it only reports that the listener was closed before
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.inFlight > 0 {
		l.idle.Wait()
	}
}

// enter counts a request, unless there are too many or the lease has ended.
func (l *Lease) enter() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.inFlight >= maxInFlight || l.life.Err() != nil {
		return false
	}
	l.inFlight++
	return true
}

func (l *Lease) leave() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.inFlight--
	l.idle.Broadcast()
}

func (l *Lease) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply := &httpReply{w: w}
	switch {
	case !loopback.IsHost(r.Host) || r.Header["Origin"] != nil:
		reply.refuse(http.StatusForbidden, "permission_error", "The model route serves only the run on this computer.")
	case !l.opens(r.Header.Get("X-Api-Key")) && !l.opens(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")):
		reply.refuse(http.StatusUnauthorized, "authentication_error", "The model route needs the token of its run.")
	case r.Method != http.MethodPost:
		reply.refuse(http.StatusNotFound, "not_found_error", "The model route carries only POST "+l.dialect.path+".")
	case r.Header.Get("Content-Encoding") != "":
		reply.refuse(http.StatusUnsupportedMediaType, "invalid_request_error", "The model route takes no compressed request.")
	case !l.enter():
		reply.refuse(http.StatusTooManyRequests, "rate_limit_error", "This run has too many model requests open.")
	default:
		defer l.leave()
		l.answer(reply, l.pass(reply, r))
	}
}

func (l *Lease) opens(token string) bool {
	return l.life.Err() == nil && subtle.ConstantTimeCompare([]byte(token), []byte(l.Token)) == 1
}

func (l *Lease) pass(reply *httpReply, r *http.Request) error {
	if r.ContentLength > maxModelRequest {
		return errTooLarge()
	}
	body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	if _, err := body.ReadFrom(http.MaxBytesReader(reply.w, r.Body, maxModelRequest)); err != nil {
		if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
			return errTooLarge()
		}
		return fault.New(fault.Invalid, "The request broke off.")
	}
	return l.forward(r.Context(), ModelRequest{
		Caller: l.caller, Path: r.URL.Path, Query: r.URL.RawQuery, Header: only(r.Header, requestHeaders), Body: body.Bytes(),
	}, reply)
}

// answer tells the run of an error, in its API's words.
func (l *Lease) answer(reply *httpReply, err error) {
	if err == nil {
		l.refusal.Store(nil)
		return
	}
	if reply.begun {
		panic(http.ErrAbortHandler) // so that the run cannot take a part for the whole
	}
	public := fault.Public(err)
	if refusal, ok := errors.AsType[*gate.Refusal](err); ok {
		public = &fault.Error{Kind: fault.Forbidden, Message: refusal.Reason}
	}
	switch public.Kind {
	case fault.Invalid:
		reply.refuse(http.StatusBadRequest, "invalid_request_error", public.Message)
	case fault.NotFound:
		reply.refuse(http.StatusNotFound, "not_found_error", public.Message)
	case fault.Limit:
		reply.refuse(http.StatusRequestEntityTooLarge, "request_too_large", public.Message)
	case fault.Unavailable:
		reply.refuse(http.StatusBadGateway, "api_error", public.Message)
	case fault.Internal:
		slog.Error("cannot forward a model request", "error", err)
		reply.refuse(http.StatusInternalServerError, "api_error", public.Message)
	default:
		l.refusal.Store(&public.Message)
		reply.w.Header().Set("X-Should-Retry", "false")
		reply.refuse(l.dialect.refusal, l.dialect.refusalType, public.Message)
	}
}

// httpReply is the ModelReply of a run on this computer.
type httpReply struct {
	w     http.ResponseWriter
	begun bool
}

func (h *httpReply) Head(status int, header http.Header) {
	maps.Copy(h.w.Header(), header)
	h.w.WriteHeader(status)
	h.begun = true
	_ = h.Send(nil) // a run that has left shows at the next piece
}

func (h *httpReply) Send(piece []byte) error {
	if _, err := h.w.Write(piece); err != nil {
		return err
	}
	return http.NewResponseController(h.w).Flush()
}

func (h *httpReply) refuse(status int, kind, message string) {
	h.w.Header().Set("Content-Type", "application/json")
	h.w.WriteHeader(status)
	_, _ = h.w.Write(errorBody(kind, message)) // nobody is left to tell
}
