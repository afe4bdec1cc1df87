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

const (
	maxRequestText = 256
	// stationPatience ends well before a provider gives up on its hook.
	stationPatience = 10 * time.Second
)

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

// Station is how a joined host reaches the station, which keeps its budgets.
type Station interface {
	// Reserve runs [Service.ReserveFor] there. A refusal is a fault.Limit.
	Reserve(ctx context.Context, request Request) error
	// List runs [Service.List] there, for an agent in the project with that id.
	List(ctx context.Context, project string) ([]Status, error)
}

// reserveAtStation is Reserve on a joined host. It refuses unless the station says yes.
func (s *Service) reserveAtStation(ctx context.Context, view *settings.View, first want, claim gate.Claim, event *journal.Event) (*journal.Entry, error) {
	unreachable := fault.New(fault.Unavailable, "%s is kept by the station, which this host cannot reach now, so nothing has run. Try again once it can.", title(view, first.of))
	if !s.config.Serves { // a hook's own process has no link
		return nil, unreachable
	}
	// A Deny bears the id too, and gives back what the station may have reserved unheard.
	event.Reservation = &journal.Reservation{ID: newID()}
	asking, cancel := context.WithTimeout(ctx, stationPatience)
	defer cancel()
	if err := s.config.Station.Reserve(asking, Request{event.Reservation.ID, claim}); fault.Is(err, fault.Limit) {
		return nil, err
	} else if err != nil {
		slog.Warn("cannot reserve at the station", "error", err)
		return nil, unreachable
	}
	return s.config.Journal.Append(ctx, *event)
}
