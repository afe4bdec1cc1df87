package budget

import (
	"context"
	"log/slog"
	"time"

	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/settings"
	"interlock/store"
	"interlock/store/db"
)

const maxRequestText = 256

// Request asks the station to reserve for an action of a joined host.
type Request struct {
	ID    string     `json:"id"` // the host's own name for the action
	Claim gate.Claim `json:"claim"`
}

// ReserveFor reserves for an action of the joined host with that id. A request that
// arrives twice reserves once. The host's rows settle it, as the station imports them.
func (s *Service) ReserveFor(ctx context.Context, host string, request Request) error {
	if host == s.config.Store.Host || request.ID == "" || len(request.ID) > maxRequestText {
		return fault.New(fault.Invalid, "A reservation needs a joined host, and an id of at most %d bytes.", maxRequestText)
	}
	view, now := s.config.Settings.View(), s.now()
	wants, err := wantsOf(view, request.Claim, now)
	if len(wants) == 0 {
		return err
	}
	return s.exactly(ctx, func(tx *store.Tx) (*shortfall, error) {
		held, err := tx.HoldsOfReservation(ctx, db.HoldsOfReservationParams{Host: host, Reservation: request.ID})
		if err != nil || len(held) > 0 {
			return nil, err
		}
		tallies, err := s.read(ctx, tx, wants)
		if short := shortOf(view, wants, tallies); err != nil || short != nil {
			return short, err
		}
		l := newLedger(tx)
		for _, w := range wants {
			h := holdOf(w.Hold, host, request.ID, "", now.UnixMicro()) // the action's row brings its name, redacted
			l.reserve(h)
			delete(s.bounds, w.Budget)
			if err := l.store(ctx, h); err != nil {
				return nil, err
			}
		}
		return nil, s.save(ctx, l)
	})
}

// Joined is the gate.Reserver of a joined host, whose budgets the station keeps.
type Joined struct {
	Journal  *journal.Journal
	Settings *settings.Settings
	// Ask has the station run [Service.ReserveFor], and returns a refusal as a fault.Limit.
	// It is nil in a process that has no link.
	Ask func(context.Context, Request) error
}

// Check refuses only what no tally could admit.
func (j Joined) Check(_ context.Context, claim gate.Claim) error {
	_, err := j.wants(claim)
	return err
}

// Reserve asks the station if a budget covers the claim, and refuses if it gets no answer.
func (j Joined) Reserve(ctx context.Context, claim gate.Claim, event *journal.Event) (*journal.Entry, error) {
	wants, err := j.wants(claim)
	if err != nil {
		return nil, err
	}
	if len(wants) > 0 {
		// A Deny bears the id too, and gives back what the station may have reserved unheard.
		event.Reservation = &journal.Reservation{ID: newID()}
		if err := j.Ask(ctx, Request{event.Reservation.ID, claim}); fault.Is(err, fault.Limit) {
			return nil, err
		} else if err != nil {
			slog.Warn("cannot reserve at the station", "error", err)
			return nil, j.unreachable(wants[0])
		}
	}
	return j.Journal.Append(ctx, *event)
}

func (j Joined) wants(claim gate.Claim) ([]want, error) {
	wants, err := wantsOf(j.Settings.View(), claim, time.Now())
	if len(wants) > 0 && j.Ask == nil {
		return nil, j.unreachable(wants[0])
	}
	return wants, err
}

func (j Joined) unreachable(w want) error {
	return fault.New(fault.Unavailable, "%s is kept by the station, which this host cannot reach now, so nothing has run. Try again once it can.",
		title(j.Settings.View(), w.of))
}
