package fleet

import (
	"context"
	"errors"
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/routine"
)

// hub is the station's end of the link, while that is open.
type hub struct {
	*Fleet
	options        Options // with the port that it was given
	secret         secret
	issuer         keyPair
	server         Server // nil on an outside cluster
	conn           *nats.Conn
	intake         *nats.Conn // for reports alone, so that nothing else waits behind their bytes
	jetStream      jetstream.JetStream
	errandsWaiting *queue
	crew           *routine.Crew
	refusals       *journal.Throttle
	greeting       sync.Map // the keys whose first request is being answered
	probes         sync.Map // the keys with which the station tries a cluster out, and whether it was asked about each
}

// keepHub opens the link, and tries again for as long as that fails.
func (f *Fleet) keepHub(stored state) (stop func()) {
	start := f.runtime.StartServer
	var h *hub
	attempt := func(context.Context) (err error) {
		h, err = f.openHub(stored, start)
		f.setProblem(err)
		return err
	}
	var trying routine.Crew
	// An outside cluster may take long to fail, and the station must not wait for it.
	if stored.Options.URL != "" || attempt(trying.Context()) != nil {
		trying.Retry(attempt)
	}
	return func() {
		if trying.Dismiss(); h != nil {
			h.close()
		}
	}
}

func (f *Fleet) openHub(stored state, start func(ServerConfig) (Server, error)) (*hub, error) {
	h := &hub{Fleet: f, options: stored.Options, secret: stored.Secret, crew: new(routine.Crew), refusals: f.Journal.NewThrottle()}
	h.issuer = h.secret.issuer()
	ready := make(chan struct{})
	err := h.connect(start, ready)
	if err == nil {
		err = h.openQueues()
	}
	if err == nil {
		f.mu.Lock()
		f.hub = h
		f.mu.Unlock()
		f.followTopics(h.crew, &f.atStation)
		h.crew.Go(h.watchSilence)
		err = h.subscribe()
	}
	if close(ready); err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

func (h *hub) connect(start func(ServerConfig) (Server, error), ready <-chan struct{}) (err error) {
	handlers := []nats.Option{
		nats.DisconnectErrHandler(func(*nats.Conn, error) {
			h.setProblem(fault.New(fault.Unavailable, "The station has lost its connection to NATS, and is trying again."))
			h.endSessions()
		}),
		nats.ReconnectHandler(func(*nats.Conn) { h.setProblem(nil) }),
	}
	if h.options.URL != "" {
		h.conn, err = h.dial(handlers...)
		if refused(err) || errors.Is(err, nats.ErrNkeysNotSupported) {
			return fault.Field("url", "That NATS server does not know this station. Add the output of `interlock link config` to every server's configuration, and restart them.")
		} else if err != nil {
			return h.route().unreachable(err)
		}
		return checkServer(h.conn.ConnectedServerVersion(), h.conn.MaxPayload())
	}
	config := ServerConfig{Listen: h.options.Listen, Ready: ready, Folder: filepath.Join(h.Store.Dir, Folder), Accounts: h.secret.accounts()}
	if config.Certificate, err = h.secret.certificate(); err != nil {
		return err
	}
	if h.server, err = start(config); err != nil {
		return fault.Field("listen", "Cannot open the link at %s. Choose another address, or stop the program that has it. The cause: %v", config.Listen, err)
	}
	host, _, _ := net.SplitHostPort(config.Listen)
	h.options.Listen = net.JoinHostPort(host, strconv.Itoa(h.server.Port()))
	h.conn, err = h.dial(handlers...)
	return err
}

// dial connects as the station.
func (h *hub) dial(options ...nats.Option) (*nats.Conn, error) {
	if h.server == nil {
		return h.route().dial(h.secret.user(), options...)
	}
	return connect(nil, h.secret.user(), append(options, nats.InProcessServer(h.server))...)
}

func (h *hub) openQueues() (err error) {
	if h.intake, err = h.dial(); err != nil {
		return h.route().unreachable(err)
	}
	h.jetStream = jetStreamOn(h.conn)
	h.errandsWaiting = h.errandQueue()
	for _, q := range []*queue{h.errandsWaiting, h.reportQueue()} {
		if _, err := h.open(h.crew.Context(), q); err != nil && h.server != nil {
			return queueFault(err)
		} else if err != nil {
			return fault.Field("url", "That NATS server cannot keep the station's streams: %v. It needs JetStream, on at least three servers if it is a cluster.", err)
		}
		h.crew.Go(func() { h.consume(h.crew.Context(), q) })
	}
	if h.server == nil {
		return h.checkStrict(h.crew.Context())
	}
	return nil
}

func (h *hub) subscribe() error {
	hosts, err := h.conn.Subscribe(subjectFrom+"*", h.receive)
	if err == nil {
		err = hosts.SetPendingLimits(nats.DefaultSubPendingMsgsLimit, MaxPending)
	}
	if err == nil {
		_, err = h.conn.Subscribe(subjectAdmit, h.admit)
	}
	if err == nil {
		err = h.conn.Flush()
	}
	return err
}

// receive sorts every message of every host, so it never waits.
func (h *hub) receive(message *nats.Msg) {
	key := strings.TrimPrefix(message.Subject, subjectFrom)
	if !strings.HasPrefix(message.Reply, subjectReply+key+".") {
		message.Reply = "" // or a host could make the station speak where the host itself may not
	}
	operation := message.Header.Get(headerOperation)
	h.mu.Lock()
	m := h.byKey[key]
	var s *session
	if m != nil && m.inSession() && m.session.id == message.Header.Get(headerSession) {
		s, m.LastSeen = m.session, time.Now()
	}
	h.mu.Unlock()
	switch {
	case s != nil:
		s.receive(message)
	case m == nil && operation == opJoin:
		h.answerOutside(key, message, typed(h.join))
	case m != nil && operation == opLeave:
		h.answerOutside(key, message, typed(h.leave))
	case operation == opHello:
		h.answerOutside(key, message, typed(h.hello))
	default:
		if m != nil && operation == "" {
			h.trouble(m, ProblemMessage, malformed(message))
		}
		respondStale(message)
	}
}

// answerOutside answers an operation that comes outside a session. A sender has one at a time.
func (h *hub) answerOutside(key string, request *nats.Msg, handle handler) {
	if _, busy := h.greeting.LoadOrStore(key, nil); busy {
		_ = request.RespondMsg(answer(nil, fault.New(fault.Conflict, "The station is still answering an earlier request with this credential.")))
		return
	}
	h.crew.Go(func() {
		body, err := guarded(h.crew.Context(), handle, key, request.Data)
		h.greeting.Delete(key)
		if m := h.memberWith(key); m != nil && errors.Is(err, errMalformed) {
			h.trouble(m, ProblemMessage, malformed(request))
		}
		_ = request.RespondMsg(answer(body, err)) // unanswered, it is asked again
	})
}

func (h *hub) watchSilence() {
	for routine.Sleep(h.crew.Context(), beatEvery) {
		h.mu.Lock()
		for _, m := range h.members {
			if m.inSession() && time.Since(m.LastSeen) > silence {
				m.session.end()
			}
		}
		h.mu.Unlock()
	}
}

func (h *hub) endSessions() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, m := range h.members {
		if m.inSession() {
			m.session.tell(opBye, "")
			m.session.end()
		}
	}
}

func (h *hub) close() {
	h.mu.Lock()
	h.hub = nil
	h.mu.Unlock()
	h.endSessions()
	h.crew.Dismiss()
	for _, conn := range []*nats.Conn{h.intake, h.conn} {
		if conn != nil {
			conn.Close()
		}
	}
	if h.server != nil {
		h.server.Stop()
	}
	h.refusals.Close()
}

func (f *Fleet) hubAndMember(host string) (*hub, *member, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	m, err := f.activeMember(host)
	if err == nil && f.hub == nil {
		err = errLinkOff
	}
	return f.hub, m, err
}

var errLinkOff = &fault.Error{Kind: fault.Conflict, Message: "The link is not open. An admin opens it on the Hosts page, or with `interlock link on`."}

// tryOut checks that an outside cluster leaves it to the station who may connect.
func (h *hub) tryOut() error {
	probe := newSecret().user()
	h.probes.Store(probe.public, false)
	defer h.probes.Delete(probe.public)
	conn, err := h.route().dial(probe)
	if err == nil {
		conn.Close()
	}
	if asked, _ := h.probes.Load(probe.public); err != nil || asked != true {
		return fault.Field("url", "That NATS server does not ask this station who may connect. Its configuration needs the auth_callout block of `interlock link config`.")
	}
	return nil
}
