package fleet

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/routine"
	"interlock/internal/settings"
	"interlock/store"
	"interlock/store/db"
)

// EvidenceRest is how long a host lets its rows gather.
var EvidenceRest = evidenceOutbox.Rest

// Puppet is a host with no database, which speaks the real protocol as a test tells it to.
type Puppet struct {
	ID, Key string
	Conn    *nats.Conn
	Errors  chan error // what the server says of the connection
	Hello   Greeting

	joined  membership
	fleet   *Fleet // only its host's side
	crew    *routine.Crew
	session *session
}

// Greeting is what a Puppet claims.
type Greeting struct {
	Protocol int
	Version  string
	Skew     time.Duration
}

// NewPuppet takes the invitation and connects. apply gets each revision of the settings, and other feeds are dropped.
func (f *Fleet) NewPuppet(ctx context.Context, invitation, name string, apply func(settings.Shared) error) (*Puppet, error) {
	t, err := readInvitation(invitation)
	if err != nil {
		return nil, err
	}
	p := &Puppet{ID: hex.EncodeToString(newSecret()[:8]), Errors: make(chan error, 16), crew: new(routine.Crew)}
	p.joined, p.Hello = membership{Route: t.Route, Secret: newSecret(), Name: name}, Greeting{Protocol: protocol, Version: ownTraits(Accepts{}).Version}
	p.Key = p.joined.Secret.user().public
	p.fleet = New(Config{})
	handlers := p.fleet.atHost.handlers
	for _, feed := range f.atStation.duties {
		handlers[feed.name] = func(context.Context, string, []byte) ([]byte, error) { return encode(none{}) }
	}
	handlers[opPresent] = p.fleet.presentReport
	settingsFeed.Handle(p.fleet, func(_ context.Context, shared settings.Shared) error { return apply(shared) })
	if _, err := t.take(ctx, p.joined, p.ID); err != nil {
		return nil, err
	}
	return p, p.Dial()
}

func (p *Puppet) Dial() (err error) {
	p.Conn, err = p.joined.Route.dial(p.joined.Secret.user(), nats.NoReconnect(),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { p.Errors <- err }))
	return err
}

// Begin starts a session, and sends its first beat.
func (p *Puppet) Begin(ctx context.Context) error {
	s := p.joined.session(p.Conn, p.joined.Secret.user(), &p.fleet.atHost, p.crew)
	p.fleet.mu.Lock()
	p.session, p.fleet.uplink = s, s
	p.fleet.mu.Unlock()
	_, err := p.Conn.Subscribe(subjectTo+p.Key, func(message *nats.Msg) {
		if message.Header.Get(headerSession) == s.id {
			s.receive(message)
		}
	})
	if err == nil {
		_, err = invoke[welcome](ctx, outside(p.Conn, p.Key), opHello, hello{p.Hello.Protocol, traits{Version: p.Hello.Version}, s.id, p.clock()})
	}
	if err == nil {
		err = p.Beat(ctx)
	}
	if err == nil {
		s.startDuties()
	}
	return err
}

func (p *Puppet) clock() beat { return beat{time.Now().Add(p.Hello.Skew).UnixMicro()} }

func (p *Puppet) Beat(ctx context.Context) error {
	_, err := invoke[none](ctx, p.session.call, opBeat, p.clock())
	return err
}

// KeepBeating is for a Puppet that must stay online for long.
func (p *Puppet) KeepBeating() {
	p.crew.Go(func() {
		for routine.Sleep(p.crew.Context(), beatEvery) && p.Beat(p.crew.Context()) == nil {
		}
	})
}

// Send makes a request of any bytes.
func (p *Puppet) Send(ctx context.Context, operation, body string) error {
	_, err := p.session.call(ctx, operation, []byte(body))
	return err
}

// Message returns a request of its session, for a test to send in its own way.
func (p *Puppet) Message(operation, body string) *nats.Msg {
	return p.session.message(operation, "own", len(body), []byte(body))
}

// SendJournal, called before Begin, has it send its evidence as a real host does. more says that there are new rows.
func (p *Puppet) SendJournal(rowsAfter func(have int64) []journal.Row) (more func()) {
	var have atomic.Int64
	evidenceOutbox.Provide(p.fleet, func(context.Context) (evidence, bool, error) {
		rows := rowsAfter(have.Load())
		return evidence{rows}, len(rows) > 0, nil
	}, func(_ context.Context, at cursor) error {
		have.Store(at.Have)
		return nil
	})
	return func() { evidenceOutbox.Changed(p.fleet) }
}

// Post publishes any bytes as a report, once.
func (p *Puppet) Post(ctx context.Context, name, body string) error {
	return p.session.post(ctx, name, []byte(body))
}

// Room is how many bytes of one kind of report the station works on at once.
const Room = roomBytes

// ErrNotTaken is JetStream's refusal of a report.
var ErrNotTaken = errNotTaken

// ShowAsks returns once the station has taken them.
func (p *Puppet) ShowAsks(ctx context.Context, at *Fleet, asks ...gate.Ask) error {
	body, err := encode(waiting{asks})
	taken := &at.hub.sessionWith(p.Key).taken
	before, _ := taken.Load(waitingAsks.Name)
	p.session.insist(waitingAsks.Name, func(ctx context.Context) error { return p.session.post(ctx, waitingAsks.Name, body) })
	for now := before; now == before && routine.Sleep(ctx, time.Millisecond); {
		now, _ = taken.Load(waitingAsks.Name)
	}
	return err
}

// Inquire connects as a host does that wants to know whether it was revoked.
func (p *Puppet) Inquire() (err error) {
	p.Conn, err = p.joined.Route.dial(p.joined.Secret.user(), nats.NoReconnect(), nats.Name(inquiry),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { p.Errors <- err }))
	return err
}

func (p *Puppet) Close() {
	p.crew.Dismiss()
	p.Conn.Close()
}

// Expire makes an invitation's time run out.
func (f *Fleet) Expire(ctx context.Context, invitation string) error {
	t, err := readInvitation(invitation)
	if err != nil {
		return err
	}
	return f.Store.Write(ctx, func(tx *store.Tx) error {
		key := t.Secret.user().public
		if _, err := tx.TakeInvitation(ctx, db.TakeInvitationParams{PublicKey: key}); err != nil {
			return err
		}
		return tx.AddInvitation(ctx, db.AddInvitationParams{PublicKey: key, Expires: time.Now().UnixMicro()})
	})
}

// Misdirect returns an invitation that expects the keys of another's station: the TLS key, or the one that signs.
func Misdirect(invitation, other string, pin bool) string {
	t, _ := readInvitation(invitation)
	o, _ := readInvitation(other)
	if pin {
		t.Route.Pin = o.Route.Pin
	} else {
		t.Route.Station = o.Route.Station
	}
	text, _ := json.Marshal(t)
	return invitationPrefix + base64.RawURLEncoding.EncodeToString(text)
}

// PostFirstRow has a real host publish the batch that it had when its journal was one row long.
func (f *Fleet) PostFirstRow(ctx context.Context) error {
	s, err := f.toStation()
	if err != nil {
		return err
	}
	rows, err := f.Journal.Rows(ctx, 0, 1)
	body, _ := encode(evidence{rows})
	s.insist(evidenceOutbox.Name, func(ctx context.Context) error { return s.post(ctx, evidenceOutbox.Name, body) })
	return err
}

// ReportStream returns the stream that hosts publish to.
func (f *Fleet) ReportStream(ctx context.Context) (jetstream.Stream, error) {
	return f.hub.jetStream.Stream(ctx, f.hub.reportQueue().stream)
}

// LoseStreams deletes both, as a cluster's operator might.
func (f *Fleet) LoseStreams(ctx context.Context) error {
	return errors.Join(f.hub.jetStream.DeleteStream(ctx, f.hub.reportQueue().stream), f.hub.jetStream.DeleteStream(ctx, f.hub.errandQueue().stream))
}
