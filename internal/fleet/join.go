package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"

	"github.com/nats-io/nats.go"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/routine"
	"interlock/internal/settings"
	"interlock/store"
)

// Joining says how a computer joins.
type Joining struct {
	Invitation string
	Name       string // empty for the computer's own
	Choices
}

// Join pairs this computer with a station and adopts its settings. Its own are kept
// for the day that it leaves. Like Leave, it is for a data folder that nothing serves.
func (f *Fleet) Join(ctx context.Context, how Joining) error {
	next := f.stored()
	switch {
	case f.Joined():
		return fault.New(fault.Conflict, "This computer has joined a station already. Run `interlock host leave` first.")
	case next.On:
		return fault.New(fault.Conflict, "This computer is a station with its link on. Turn that off first, or give the host another folder with --data.")
	}
	t, err := readInvitation(how.Invitation)
	if err != nil {
		return err
	}
	joined := membership{Route: t.Route, Secret: newSecret(), Name: cmp.Or(strings.TrimSpace(how.Name), computerName()), Accepts: how.Accepts}
	port := cmp.Or(how.Port, f.Settings.View().Access.Port)
	if err := cmp.Or(checkName(joined.Name), settings.CheckPort(port)); err != nil {
		return err
	}
	accepted, err := t.take(ctx, joined, f.Store.Host)
	if err != nil {
		return err
	}
	joined.StationID, joined.StationName = accepted.StationID, accepted.StationName
	// The settings come with the membership, so that no hook finds one without the other.
	shared, err := joined.fetchSettings(ctx)
	if err != nil {
		return err
	}
	if how.Port == 0 {
		if accepted.HasEndpoint && accepted.StationName == computerName() {
			port = 0 // the station may be on this computer, and want the usual one
		}
		if port, err = freePort(port); err != nil {
			return err
		}
	}
	next.Membership, next.RunsNothing = &joined, false
	return f.Settings.Adopt(ctx, shared, port, func(tx *store.Tx) error {
		return cmp.Or(f.putState(ctx, tx, next), f.record(tx, account.System, joined.Name, "Follows the station "+joined.StationName+" from now on"))
	})
}

func (t ticket) take(ctx context.Context, joined membership, id string) (acceptance, error) {
	invited, key := t.Secret.user(), joined.Secret.user()
	conn, err := t.Route.visit(ctx, invited)
	if refused(err) {
		return acceptance{}, errInvitation
	} else if err != nil {
		return acceptance{}, t.Route.unreachable(err)
	}
	defer conn.Close()
	proof, err := key.Sign([]byte(invited.public))
	if err != nil {
		return acceptance{}, err
	}
	accepted, err := invoke[acceptance](ctx, outside(conn, invited.public), opJoin, application{protocol, ownTraits(joined.Accepts), id, joined.Name, key.public, proof})
	if err == nil {
		err = t.Route.verify(key.public, invited.public, accepted.Signature)
	}
	return accepted, err
}

// fetchSettings holds a session of its own, which has no duties and does not make the host online.
func (m membership) fetchSettings(ctx context.Context) (shared settings.Shared, err error) {
	key := m.Secret.user()
	conn, err := m.Route.visit(ctx, key)
	if err != nil {
		return shared, m.Route.unreachable(err)
	}
	defer conn.Close()
	visitors := new(routine.Crew)
	defer visitors.Dismiss()
	s := m.session(conn, key, &side{}, visitors)
	if err := m.greet(ctx, s, key); err != nil {
		return shared, err
	}
	defer s.tell(opBye, "")
	return invoke[settings.Shared](ctx, s.call, opFirstSettings, none{})
}

func (m membership) session(conn *nats.Conn, key keyPair, at *side, c *routine.Crew) *session {
	s := (&session{id: rand.Text(), peer: m.StationID, name: theStation, subject: subjectFrom + key.public, conn: conn, side: at, crew: c}).open(MaxToHost, logTrouble())
	jetStream := jetStreamOn(conn)
	s.post = func(ctx context.Context, name string, body []byte) error {
		return s.postReport(ctx, jetStream, key.public, name, body)
	}
	return s
}

// greet begins the session, and checks that the station is the one that was joined.
func (m membership) greet(ctx context.Context, s *session, key keyPair) error {
	greeted, err := invoke[welcome](ctx, outside(s.conn, key.public), opHello, hello{protocol, ownTraits(m.Accepts), s.id, beatNow()})
	if err != nil {
		return err
	}
	return m.Route.verify(key.public, s.id, greeted.Signature)
}

var errNotJoined = &fault.Error{Kind: fault.Conflict, Message: "This computer has not joined a station."}

// Leave forgets the credential, and brings back this computer's own settings. It
// reports whether the station could be told, which has then revoked the host.
func (f *Fleet) Leave(ctx context.Context) (told bool, err error) {
	if !f.Joined() {
		return false, errNotJoined
	}
	next := f.stored()
	joined := next.Membership
	next.Membership = nil
	err = f.Settings.Resume(ctx, func(tx *store.Tx) error {
		return cmp.Or(f.putState(ctx, tx, next), f.record(tx, account.System, "Link", "Left the station, and follows its own settings again"))
	})
	if err != nil || joined == nil {
		return false, err
	}
	return joined.sayFarewell(ctx), nil
}

func (m membership) sayFarewell(ctx context.Context) (heard bool) {
	key := m.Secret.user()
	conn, err := m.Route.visit(ctx, key)
	if err == nil {
		defer conn.Close()
		_, err = invoke[none](ctx, outside(conn, key.public), opLeave, none{})
	}
	return err == nil
}
