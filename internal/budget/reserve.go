package budget

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/store"
	"interlock/store/db"
)

const (
	// boundLife is how long another process's indexing, which appends no row, can go unnoticed.
	boundLife = time.Second
	// longTail is how many unindexed reservations a hook reads before it indexes them for the next.
	longTail = 64
)

// bound is at least what one period of a budget has used. It only grows: what is
// given back shows when the tallies are next read, which is before any refusal.
type bound struct {
	ends, used int64
	run        int64 // see journal.Admit
	read       time.Time
}

// Reserve implements [gate.Reserver].
func (s *Service) Reserve(ctx context.Context, claim gate.Claim, event *journal.Event) (*journal.Entry, error) {
	view := s.config.Settings.View()
	wants, err := wantsOf(view, claim, s.now())
	if err != nil {
		return nil, err
	}
	if len(wants) == 0 {
		return s.config.Journal.Append(ctx, *event)
	}
	if view.Adopted {
		return s.reserveAtStation(ctx, view, wants[0], claim, event)
	}
	reserving := *event
	reserving.Reservation = &journal.Reservation{ID: newID(), Holds: make([]journal.Hold, len(wants))}
	for i, w := range wants {
		reserving.Reservation.Holds[i] = w.Hold
	}
	entry, err := s.config.Journal.AppendIf(ctx, reserving, func(run int64) (bool, error) { return s.take(run, wants), nil })
	if entry != nil || err != nil {
		return entry, err
	}
	err = s.exactly(ctx, func(tx *store.Tx) (short *shortfall, err error) {
		entry, err = s.config.Journal.AddIf(tx, reserving, func(run int64) (bool, error) {
			if short = nil; s.take(run, wants) {
				return true, nil
			}
			tallies, err := s.read(ctx, tx, wants)
			if short = shortOf(view, wants, tallies); err != nil || short != nil {
				return false, err
			}
			s.remember(run, wants, tallies)
			return true, nil
		})
		return short, err
	})
	if err != nil {
		return nil, err
	}
	return entry, nil
}

func newID() string { return strings.ToLower(rand.Text()[:12]) }

// take adds the wants to the bounds in memory, if those show that there is room.
func (s *Service) take(run int64, wants []want) bool {
	for _, w := range wants {
		b := s.bounds[w.Budget]
		if b == nil || b.run != run || b.ends != w.Ends || time.Since(b.read) > boundLife || !w.fits(b.used) {
			return false
		}
	}
	for _, w := range wants {
		s.bounds[w.Budget].used += w.Amount
	}
	return true
}

// remember notes the tallies with the wants added. Only the server may: it reserves
// for joined hosts without a row, which no other process would notice.
func (s *Service) remember(run int64, wants []want, tallies []Tally) {
	if !s.config.Serves {
		return
	}
	for i, w := range wants {
		s.bounds[w.Budget] = &bound{ends: w.Ends, used: tallies[i].Used() + w.Amount, run: run, read: time.Now()}
	}
}

// fits is false for an action that reserves nothing, too, once nothing is left.
func (w want) fits(used int64) bool { return used+max(w.Amount, 1) <= w.of.Limit }

// exactly runs a write that decides on the stored tallies. Outcomes trail their
// actions, so before it refuses for what is reserved it has those written, and tries again.
func (s *Service) exactly(ctx context.Context, decide func(*store.Tx) (*shortfall, error)) error {
	var short *shortfall
	var tail int
	attempt := func() error {
		return s.config.Store.Write(ctx, func(tx *store.Tx) (err error) {
			short, err = decide(tx)
			tail, s.tail = s.tail, 0
			return err
		})
	}
	err := attempt()
	if err == nil && short != nil && short.Reserved > 0 {
		if err = s.config.Journal.Flush(ctx); err == nil {
			err = attempt()
		}
	}
	if err == nil && tail > longTail && !s.config.Serves {
		s.flush(ctx)
	}
	if err == nil && short != nil {
		return short.refusal()
	}
	return err
}

// flush brings the tallies up to date, for one who can do with them as they are.
func (s *Service) flush(ctx context.Context) {
	if err := s.config.Journal.Flush(ctx); err != nil && ctx.Err() == nil {
		slog.Error("cannot bring the budgets up to date", "error", err)
	}
}

// read returns the tally of each want, with the reservations that are not yet indexed.
func (s *Service) read(ctx context.Context, tx *store.Tx, wants []want) ([]Tally, error) {
	tallies, err := talliesOf(ctx, tx.Queries, wants)
	if err != nil {
		return tallies, err
	}
	bodies, err := tx.UnindexedReservations(ctx, s.config.Store.Host)
	s.tail = len(bodies)
	for _, body := range bodies {
		var row struct {
			Reservation journal.Reservation `json:"reservation"`
		}
		if err := json.Unmarshal([]byte(body), &row); err != nil {
			return tallies, err
		}
		for _, hold := range row.Reservation.Holds {
			for i, w := range wants {
				if hold.Budget == w.Budget && hold.Ends == w.Ends {
					tallies[i].Reserved += hold.Amount
				}
			}
		}
	}
	return tallies, err
}

func talliesOf(ctx context.Context, q *db.Queries, wants []want) (tallies []Tally, err error) {
	tallies = make([]Tally, len(wants))
	for i, w := range wants {
		if tallies[i], err = tallyOf(ctx, q, period{w.Budget, w.Ends}); err != nil {
			break
		}
	}
	return tallies, err
}

func tallyOf(ctx context.Context, q *db.Queries, p period) (Tally, error) {
	row, err := q.BudgetTally(ctx, db.BudgetTallyParams{Budget: p.budget, Ends: p.ends})
	if errors.Is(err, sql.ErrNoRows) {
		return Tally{}, nil
	}
	return Tally{Spent: row.Spent, Observed: row.Observed, Reserved: row.Held}, err
}

// Check implements [gate.Reserver].
func (s *Service) Check(ctx context.Context, claim gate.Claim) error {
	view := s.config.Settings.View()
	wants, err := wantsOf(view, claim, s.now())
	if len(wants) == 0 || view.Adopted {
		return err
	}
	s.flush(ctx)
	tallies, err := talliesOf(ctx, s.config.Store.Read, wants)
	if short := shortOf(view, wants, tallies); err == nil && short != nil {
		return short.refusal()
	}
	return err
}
