package fleet

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"

	"interlock/internal/routine"
)

// refusalDoubt is how long a host puts the embedded server's refusal down to a station that is starting or busy.
const refusalDoubt = 2 * beatEvery

// ForgetHosts has the station call forget for a host that it has revoked, and again before it admits a computer with
// that id. A computer chooses its own id, so it must inherit nothing by it.
func (f *Fleet) ForgetHosts(forget func(ctx context.Context, host string) error) {
	f.forgetters = append(f.forgetters, forget)
}

func (f *Fleet) forget(ctx context.Context, host string) (err error) {
	for _, forget := range f.forgetters {
		err = errors.Join(err, forget(ctx, host))
	}
	return err
}

// WhenRevoked has a joined host call giveUp, perhaps many times, once it has learnt that it is revoked. No session is under way then.
func (f *Fleet) WhenRevoked(giveUp func(context.Context) error) {
	f.farewells = append(f.farewells, giveUp)
}

// inquiry is the name of a connection that only asks whether its key was revoked. The station admits it if so, to nothing.
const inquiry = "interlock: was I revoked?"

// noteRefusal takes a lasting refusal by the station's own server for a revocation. An outside
// cluster refuses everybody while the station is down, so there the host inquires.
func (s *spoke) noteRefusal() {
	now := time.Now()
	s.refusedSince.CompareAndSwap(nil, &now)
	if since := s.refusedSince.Load(); s.Route.Pin != nil && since != nil && now.Sub(*since) > refusalDoubt {
		s.revoked.Store(true)
	}
	if s.Route.Pin == nil && !s.inquiring.Swap(true) {
		s.crew.Go(s.inquire)
	}
}

func (s *spoke) inquire() {
	defer s.inquiring.Store(false)
	if conn, err := s.Route.visit(s.crew.Context(), s.key, nats.Name(inquiry), nats.NoReconnect()); err == nil {
		conn.Close()
		s.revoked.Store(true)
	}
	routine.Sleep(s.crew.Context(), refusalDoubt)
}

// heedRevocation is called between sessions. What it gives up, a station that does admit the host sends again.
func (s *spoke) heedRevocation() {
	if !s.revoked.Swap(false) {
		return
	}
	for _, giveUp := range s.farewells {
		if err := giveUp(s.crew.Context()); err != nil && s.crew.Context().Err() == nil {
			slog.Error("cannot give up what the station lent this host", "error", err)
			s.revoked.Store(true)
		}
	}
}
