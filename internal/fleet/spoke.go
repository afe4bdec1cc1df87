package fleet

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"interlock/internal/fault"
	"interlock/internal/routine"
	"interlock/store"
)

// theStation is how a host's messages name it.
const theStation = "The station"

// membership is a joined host's credential, and its owner's choices.
type membership struct {
	Route       route   `json:"route"`
	Secret      secret  `json:"secret"`
	Name        string  `json:"name"`
	Accepts     Accepts `json:"accepts"`
	StationID   string  `json:"station_id"`
	StationName string  `json:"station_name"`
}

// spoke is a joined host's end of the link.
type spoke struct {
	*Fleet
	membership
	key       keyPair
	crew      *routine.Crew
	conn      *nats.Conn
	connected chan struct{}
	current   atomic.Pointer[session] // from before its hello, so that a lost connection ends that too

	refusedSince atomic.Pointer[time.Time] // the first refusal since the last session
	inquiring    atomic.Bool
	revoked      atomic.Bool // it has learnt so, and not yet acted on it
}

// dialStation keeps a session with the station until stop is called.
func (f *Fleet) dialStation(joined membership) (stop func()) {
	s := &spoke{Fleet: f, membership: joined, key: joined.Secret.user(), crew: new(routine.Crew), connected: make(chan struct{}, 1)}
	f.followTopics(s.crew, &f.atHost)
	s.crew.Go(func() {
		if routine.Retry(s.crew.Context(), s.dial) {
			s.keepSession(s.crew.Context())
		}
	})
	return func() {
		if current := s.current.Load(); current != nil {
			current.tell(opBye, "")
		}
		if s.crew.Dismiss(); s.conn != nil {
			if s.conn.IsConnected() { // a server that is writing to a closed connection drops what it has not read
				_ = s.conn.FlushTimeout(time.Second) // without the word, the station goes by the silence
			}
			s.conn.Close()
		}
	}
}

// dial makes the first connection, which NATS then keeps up.
func (s *spoke) dial(ctx context.Context) (err error) {
	s.conn, err = s.Route.dial(s.key, nats.SetCustomDialer(dialer{ctx}), nats.ErrorHandler(readmitting()),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { s.cannotConnect(err) }),
		nats.DisconnectErrHandler(func(*nats.Conn, error) {
			if current := s.current.Load(); current != nil {
				current.end()
			}
		}),
		nats.ReconnectHandler(func(*nats.Conn) {
			routine.Wake(s.connected)
		}))
	if err == nil {
		if _, err = s.conn.Subscribe(subjectTo+s.key.public, s.receive); err == nil {
			return nil
		}
		s.conn.Close()
	}
	s.cannotConnect(err)
	s.heedRevocation()
	return err
}

// readmitting connects again if a report is not allowed. On a cluster, a connection outlasts the station's
// update, and has only the subjects that the older station gave it.
func readmitting() nats.ErrHandler {
	var last time.Time
	return func(conn *nats.Conn, _ *nats.Subscription, err error) {
		slog.Debug("on the link", "error", err)
		if errors.Is(err, nats.ErrPermissionViolation) && strings.Contains(err.Error(), subjectReport) && time.Since(last) > time.Hour {
			last = time.Now()
			_ = conn.ForceReconnect() // it fails only once the connection is closed
		}
	}
}

func (s *spoke) cannotConnect(err error) {
	switch {
	case s.crew.Context().Err() != nil:
	case refused(err):
		s.noteRefusal()
		s.setProblem(fault.New(fault.Forbidden, "The link refuses this computer: it was revoked, or the station is not running. It keeps enforcing the last policy that it accepted."))
	default:
		s.setProblem(s.Route.unreachable(err))
	}
}

func (s *spoke) keepSession(ctx context.Context) {
	attempt := func(ctx context.Context) error {
		if !s.awaitConnection(ctx) {
			return ctx.Err()
		}
		err := s.converse()
		if err != nil && ctx.Err() == nil {
			s.setProblem(err)
			s.revoked.CompareAndSwap(false, fault.Is(err, fault.Forbidden))
		}
		s.heedRevocation()
		return err
	}
	for routine.Retry(ctx, attempt) && routine.Sleep(ctx, gather) {
	}
}

// awaitConnection reports whether NATS has one before the host stops.
func (s *spoke) awaitConnection(ctx context.Context) bool {
	for !s.conn.IsConnected() && ctx.Err() == nil {
		if err := s.conn.LastError(); refused(err) {
			s.cannotConnect(err)
		}
		s.heedRevocation()
		select {
		case <-ctx.Done():
		case <-s.connected:
		case <-time.After(time.Second):
		}
	}
	return ctx.Err() == nil
}

// converse holds one session, and returns an error if that did not begin.
func (s *spoke) converse() error {
	current := s.session(s.conn, s.key, &s.atHost, s.crew)
	defer current.end()
	s.current.Store(current)
	if err := s.greet(current.ctx, current, s.key); err != nil {
		return err
	}
	s.refusedSince.Store(nil)
	s.setUplink(current)
	defer s.setUplink(nil)
	s.setProblem(nil)
	if sendBeat(current) != nil { // from which on the station takes reports
		return nil
	}
	current.startDuties()
	for routine.Sleep(current.ctx, beatEvery) {
		if err := sendBeat(current); err != nil && !fault.Is(err, fault.Limit) { // a busy station is there all the same
			break
		}
		current.wake(evidenceOutbox.Name) // nothing signals the rows of another process
	}
	return nil
}

func sendBeat(s *session) error {
	ctx, cancel := context.WithTimeout(s.ctx, silence)
	defer cancel()
	_, err := invoke[none](ctx, s.call, opBeat, beatNow())
	return err
}

func (s *spoke) setUplink(current *session) {
	s.mu.Lock()
	s.uplink = current
	s.mu.Unlock()
	s.Store.Signal(store.TopicHosts)
}

// receive takes only what belongs to a session whose welcome was checked.
func (s *spoke) receive(message *nats.Msg) {
	session := message.Header.Get(headerSession)
	if last := s.current.Load(); last != nil && last.id == session && message.Header.Get(headerOperation) == opRevoke {
		s.revoked.Store(true) // even if the connection's end has overtaken the word
		last.end()
	} else if current, err := s.toStation(); err == nil && current.id == session {
		current.receive(message)
	} else {
		respondStale(message)
	}
}

// logTrouble returns a host's way to report trouble: its log, once for each concern in a session.
func logTrouble() func(concern, error) {
	var logged sync.Map
	return func(c concern, err error) {
		if err == nil {
			return
		}
		if _, again := logged.LoadOrStore(c, nil); !again {
			slog.Error("trouble on the link", "with", cmp.Or(c.about, string(c.kind)), "error", err)
		}
	}
}
