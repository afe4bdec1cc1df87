// Package endpoint is the loopback listener at which agents meet Interlock. It
// speaks both eras of MCP over Streamable HTTP and follows the Agent page's switches.
package endpoint

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/settings"
	"interlock/internal/wire"
)

const (
	// rebindEvery spaces the attempts at a saved port that another program holds.
	rebindEvery = 2 * time.Second
	// farewell is how long cancelled calls have to tell their clients, once access is off.
	farewell = 250 * time.Millisecond
)

// Endpoint has a listening socket exactly while access is on.
type Endpoint struct {
	settings  *settings.Settings
	service   wire.Service
	refusals  *journal.Throttle
	calls     calls
	sessions  sessions
	streams   streams
	questions questions
	unwatch   func()

	mu         sync.Mutex
	open       *listener
	prepared   net.Listener // bound for a change that is being saved
	problem    error
	rebind     *time.Timer
	closed     bool
	keptClosed error // why, whatever the switch says
}

// listener is one port's life.
type listener struct {
	*Endpoint
	port    int
	socket  net.Listener
	server  *http.Server
	closing chan struct{}
}

// New returns an endpoint that follows the settings until Close. The first call of KeepClosed opens its port, if access is on.
func New(s *settings.Settings, j *journal.Journal, service wire.Service) *Endpoint {
	e := &Endpoint{settings: s, service: service, refusals: j.NewThrottle()}
	e.unwatch = service.Watch(e.streams.announce)
	s.Subscribe(settings.Subscriber{Prepare: e.prepare, Apply: e.apply})
	return e
}

// KeepClosed closes the port for that reason, whatever the switch says. With nil, it follows the switch.
func (e *Endpoint) KeepClosed(why error) {
	e.mu.Lock()
	e.keptClosed = why
	e.mu.Unlock()
	e.follow()
}

// Problem says why the port is closed although access is on, or returns nil.
func (e *Endpoint) Problem() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.problem
}

// Close closes the port, cancels the calls and stops the connected servers.
func (e *Endpoint) Close() {
	e.mu.Lock()
	e.closed = true
	e.mu.Unlock()
	e.follow()
	e.unwatch()
	e.refusals.Close()
}

func bind(port int) (net.Listener, error) {
	socket, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err == nil {
		return socket, nil
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return nil, fault.Field("port", "Port %d cannot be used (%v). Choose another port, or stop the program that has it.", port, err)
}

// prepare binds a new port before it is saved.
func (e *Endpoint) prepare(next *settings.View) (abort func(), err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	now := e.settings.View().Access
	if e.closed || e.keptClosed != nil || !next.Access.On || now.On && now.Port == next.Access.Port {
		return nil, nil
	}
	if e.prepared, err = bind(next.Access.Port); err != nil {
		return nil, err
	}
	return func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.dropPrepared()
	}, nil
}

func (e *Endpoint) dropPrepared() {
	if e.prepared != nil {
		_ = e.prepared.Close()
		e.prepared = nil
	}
}

// apply is the endpoint's restart. Lists and calls read the settings afresh, so
// the socket and the sessions can stay.
func (e *Endpoint) apply(_, next *settings.View) {
	e.calls.cancelWhere(errAreaClosed, func(c *call) bool { return next.Access.On && !next.Access.Opens(c.area) })
	e.follow()
	for _, notification := range wire.ListChanges {
		e.streams.announce(notification)
	}
}

// follow makes the socket agree with the settings.
func (e *Endpoint) follow() {
	e.mu.Lock()
	defer e.mu.Unlock()
	access := e.settings.View().Access
	if e.rebind != nil {
		e.rebind.Stop()
	}
	switch {
	case e.closed || !access.On:
		if e.closed {
			e.dropPrepared()
		}
		e.problem = nil
		e.shut()
	case e.keptClosed != nil:
		e.problem = e.keptClosed
		e.shut()
	case e.open == nil || e.open.port != access.Port:
		e.move(access.Port)
	}
}

// move lets the calls at the old port finish.
func (e *Endpoint) move(port int) {
	var err error
	socket := e.prepared
	if socket != nil && socket.Addr().(*net.TCPAddr).Port == port {
		e.prepared = nil
	} else if socket, err = bind(port); err != nil {
		if e.problem == nil {
			slog.Error("the endpoint is not listening", "cause", err)
		}
		e.problem, e.rebind = err, time.AfterFunc(rebindEvery, e.follow)
		return
	}
	if old := e.open; old != nil {
		old.stopAccepting()
		go func() { _ = old.server.Shutdown(context.Background()) }()
	}
	l := &listener{Endpoint: e, port: port, socket: socket, closing: make(chan struct{})}
	l.server = &http.Server{Handler: l, ReadTimeout: time.Minute, IdleTimeout: 10 * time.Minute, MaxHeaderBytes: 64 << 10, DisableGeneralOptionsHandler: true}
	e.open, e.problem = l, nil
	go func() { _ = l.server.Serve(socket) }() // it ends when the socket is closed
}

func (e *Endpoint) shut() {
	l := e.open
	if l == nil {
		return
	}
	e.open = nil
	l.stopAccepting()
	e.calls.cancelWhere(errClosed, func(*call) bool { return true })
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	_, _ = l.server.Shutdown(ctx), l.server.Close()
	e.sessions.forgetAll()
	e.service.Suspend()
}

func (l *listener) stopAccepting() {
	l.server.SetKeepAlivesEnabled(false)
	_ = l.socket.Close()
	close(l.closing)
}
