package fleet

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"strconv"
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
const EvidenceRest = evidenceRest

// Puppet is a host with no database, which speaks the real protocol as a test tells it to.
type Puppet struct {
	ID, Key string
	Conn    *nats.Conn
	Errors  chan error // what the server says of the connection
	Hello   Greeting

	joined  membership
	side    side
	crew    *crew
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
	p := &Puppet{ID: hex.EncodeToString(newSecret()[:8]), Errors: make(chan error, 16), crew: newCrew()}
	p.joined, p.Hello = membership{Route: t.Route, Secret: newSecret(), Name: name}, Greeting{Protocol: protocol, Version: ownTraits(Accepts{}).Version}
	p.Key = p.joined.Secret.user().public
	p.side.handlers = map[string]handler{}
	for _, feed := range f.atStation.duties {
		p.side.handlers[feed.name] = func(context.Context, string, []byte) ([]byte, error) { return encode(none{}) }
	}
	p.side.handlers[opSettings] = typed(func(_ context.Context, _ string, shared settings.Shared) (none, error) { return none{}, apply(shared) })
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
	s := p.joined.session(p.Conn, p.joined.Secret.user(), &p.side, p.crew)
	p.session = s
	_, err := p.Conn.Subscribe(subjectTo+p.Key, func(message *nats.Msg) {
		if message.Header.Get(headerSession) == s.id {
			s.receive(message)
		}
	})
	if err == nil {
		_, err = invoke[welcome](ctx, outside(p.Conn, p.Key), opHello, hello{p.Hello.Protocol, traits{Version: p.Hello.Version}, s.id, p.clock()})
	}
	if err != nil {
		return err
	}
	return p.Beat(ctx)
}

func (p *Puppet) clock() beat { return beat{time.Now().Add(p.Hello.Skew).UnixMicro()} }

func (p *Puppet) Beat(ctx context.Context) error {
	_, err := invoke[none](ctx, p.session.call, opBeat, p.clock())
	return err
}

// KeepBeating is for a Puppet that must stay online for long.
func (p *Puppet) KeepBeating() {
	p.crew.start(func() {
		for routine.Sleep(p.crew.ctx, beatEvery) && p.Beat(p.crew.ctx) == nil {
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

func (p *Puppet) SendRows(ctx context.Context, rows []journal.Row) error {
	_, err := invoke[cursor](ctx, p.session.call, opEvidence, evidence{rows, rows[len(rows)-1].Last()})
	return err
}

func (p *Puppet) ShowAsks(ctx context.Context, asks ...gate.Ask) error {
	_, err := invoke[none](ctx, p.session.call, waitingAsks.Name, waiting{asks})
	return err
}

func (p *Puppet) Close() {
	p.crew.dismiss()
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

// MailLeader names the server of a cluster that leads the stream.
func (f *Fleet) MailLeader(ctx context.Context) string {
	stream, err := f.hub.openStream(ctx)
	if err != nil {
		return err.Error()
	}
	return stream.CachedInfo().Cluster.Leader
}

// AddMailConsumers takes up as much room in the stream as that many hosts do.
func (f *Fleet) AddMailConsumers(ctx context.Context, hosts int) error {
	stream, err := f.hub.openStream(ctx)
	for i := 0; i < hosts && err == nil; i++ {
		_, err = stream.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: strconv.Itoa(i), FilterSubject: subjectMail + strconv.Itoa(i), MemoryStorage: true})
	}
	return err
}
