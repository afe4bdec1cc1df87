package upstream

import (
	"context"
	"errors"
	"sync"
	"time"

	"interlock/internal/capability"
	"interlock/internal/proc"
)

const (
	firstBackOff = 250 * time.Millisecond
	maxBackOff   = 30 * time.Second
	// patience is the longest back-off that a request sits out instead of failing at once.
	patience = 2 * time.Second
)

// Server supervises one server, which all of its clients share.
type Server struct {
	spec   Spec
	redact func(string) string
	report func(Event)
	output *proc.Tail

	mu       sync.Mutex
	status   Status
	run      *run // nil unless it is starting or running
	failures int  // since it last answered a call
	era      era  // as far as it is known, so that a restart need not ask
	retired  bool
	events   []Event // not yet reported
	feeds    map[string]*feed
	ending   map[*run]struct{} // runs whose processes may still exist
}

// run is one start of the server.
type run struct {
	stop  context.CancelFunc
	ready chan struct{} // closed once conn or err is set
	gone  chan struct{} // closed once nothing of it is left
	conn  *conn
	err   *Failure
}

func newServer(spec Spec, redact func(string) string, report func(Event)) *Server {
	return &Server{
		spec: spec, redact: redact, report: report, output: &proc.Tail{Redact: redact},
		status: Status{State: Stopped}, feeds: map[string]*feed{}, ending: map[*run]struct{}{},
	}
}

// Status returns the server's state.
func (s *Server) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status
}

func (s *Server) measure() Process {
	s.mu.Lock()
	process, r := Process{Status: s.status}, s.run
	s.mu.Unlock()
	if process.PID != 0 {
		process.Usage = r.conn.tree.Usage()
	}
	process.Output = s.output.Text()
	return process
}

// Start returns once the server runs, and does not wait for a back-off to pass.
func (s *Server) Start(ctx context.Context) error {
	s.mu.Lock()
	s.failures = 0
	s.mu.Unlock()
	_, err := s.connect(ctx)
	return err
}

// Stop ends the server, its calls and its subscriptions, and waits until its
// processes are gone. Its next use starts it again.
func (s *Server) Stop() {
	s.mu.Lock()
	for uri, f := range s.feeds {
		f.stop()
		delete(s.feeds, uri)
	}
	s.run, s.failures = nil, 0
	if s.status.State != Stopped {
		s.become(Stopped, nil, nil)
	}
	var gone []chan struct{}
	for r := range s.ending {
		r.stop()
		gone = append(gone, r.gone)
	}
	s.mu.Unlock()
	for _, done := range gone {
		<-done
	}
}

func (s *Server) retire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retired = true
}

// connect returns the running connection, starting the server if need be.
func (s *Server) connect(ctx context.Context) (*conn, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	s.mu.Lock()
	if r := s.run; r != nil && r.conn != nil {
		if r.conn.usable() {
			s.mu.Unlock()
			return r.conn, nil
		}
		s.ended(r)
	}
	if s.run == nil {
		if err := s.begin(legacyWish(ctx)); err != nil {
			s.mu.Unlock()
			return nil, err
		}
	}
	r := s.run
	s.mu.Unlock()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-r.ready:
	}
	if r.err != nil {
		return nil, r.err
	}
	return r.conn, nil
}

// begin starts a run. The caller holds mu.
func (s *Server) begin(fits func(*Listing) bool) error {
	if s.retired {
		return &Failure{Layer: capability.LayerPolicy, Message: "The server's approval or configuration has changed. Try again."}
	}
	wait := s.backOff()
	if wait > patience {
		failure := *s.status.Failure
		failure.Unknown = false
		failure.Message += " It keeps failing; it can be tried again in " + wait.Round(time.Second).String() + "."
		return &failure
	}
	if s.status.State == Failed {
		s.status.Restarts++
	}
	ctx, stop := context.WithCancel(context.Background())
	s.run = &run{stop: stop, ready: make(chan struct{}), gone: make(chan struct{})}
	s.ending[s.run] = struct{}{}
	s.become(Starting, s.status.Failure, nil)
	go s.supervise(ctx, s.run, opening{wait, s.era, fits})
	return nil
}

// backOff returns how long the next start must still wait. The first restart does not.
func (s *Server) backOff() time.Duration {
	if s.failures < 2 || s.status.State != Failed {
		return 0
	}
	return time.Until(s.status.Since.Add(min(firstBackOff<<min(s.failures-2, 10), maxBackOff)))
}

// supervise lives as long as the run does.
func (s *Server) supervise(ctx context.Context, r *run, how opening) {
	defer close(r.gone)
	defer r.stop()
	c, listing, err := s.open(ctx, how)

	s.mu.Lock()
	if r.conn = c; err != nil {
		r.err = s.shown(err)
		r.err.Unknown = false
		if r.err.Layer != capability.LayerPolicy {
			r.err.Layer = capability.LayerInitialization
		}
	}
	switch {
	case s.run != r:
	case err != nil:
		s.run, s.era = nil, unknownEra
		s.failures++
		s.become(Failed, r.err, nil)
	default:
		if s.status.Info = c.info; c.modern() {
			s.era = modernEra
		} else if how.fits == nil {
			s.era = legacyEra
		}
		s.become(Running, nil, listing)
	}
	s.mu.Unlock()
	close(r.ready)

	if c != nil {
		select {
		case <-ctx.Done():
		case <-c.done:
		}
		c.close()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended(r)
	delete(s.ending, r)
}

// ended records that a run's connection is of no more use. The caller holds mu.
func (s *Server) ended(r *run) {
	if s.run != r {
		return
	}
	s.run = nil
	if err := r.conn.cause(); errors.Is(err, errSessionLost) {
		s.become(Stopped, nil, nil)
	} else {
		s.failures++
		s.become(Failed, s.shown(err), nil)
	}
}

// shown returns err as a Failure that holds no secret.
func (s *Server) shown(err error) *Failure {
	failure := asFailure(err)
	failure.Message = s.redact(failure.Message)
	return failure
}

// become changes the state. The caller holds mu.
func (s *Server) become(state State, failure *Failure, listing *Listing) {
	s.status.State, s.status.Since, s.status.Failure, s.status.PID = state, time.Now(), failure, 0
	if state == Running && s.run.conn.tree != nil {
		s.status.PID = s.run.conn.tree.PID()
	}
	s.emit(Event{Listing: listing})
}

// announce reports a change in a list of the running connection.
func (s *Server) announce(c *conn, event Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.run == nil || s.run.conn != c {
		return
	}
	// The first event is being reported; a later one can still stand for this one.
	for _, waiting := range s.events[min(1, len(s.events)):] {
		if event.Changed != "" && waiting.Changed == event.Changed {
			return
		}
	}
	s.emit(event)
}

// emit queues an event. The caller holds mu.
func (s *Server) emit(event Event) {
	event.ID, event.Status = s.spec.ID, s.status
	if s.events = append(s.events, event); len(s.events) > 1 {
		return
	}
	go func() {
		for more := true; more; {
			s.report(event)
			s.mu.Lock()
			s.events = s.events[1:]
			if more = len(s.events) > 0; more {
				event = s.events[0]
			}
			s.mu.Unlock()
		}
	}()
}
