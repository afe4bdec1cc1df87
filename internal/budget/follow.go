package budget

import (
	"context"
	"slices"
	"time"

	"interlock/internal/amount"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/store"
	"interlock/store/db"
)

// keptPeriods is how long a period is kept after its end, so that a clock that is set back finds it as it was.
const keptPeriods = 45 * 24 * time.Hour

// follow brings the tallies up to date with the journal's next rows.
func (s *Service) follow(tx *store.Tx, facts []journal.Fact) error {
	if !slices.ContainsFunc(facts, func(f journal.Fact) bool { return f.Entry.Reservation != nil || unadmitted(f) }) {
		return nil
	}
	ctx := context.Background()
	f := follower{Service: s, ledger: newLedger(tx), begun: map[int64]*journal.Entry{}}
	for _, fact := range facts {
		if err := f.apply(ctx, fact); err != nil {
			return err
		}
	}
	for _, entry := range f.begun {
		for _, h := range f.holdsIn(entry) {
			if err := f.store(ctx, h); err != nil {
				return err
			}
		}
	}
	if err := s.save(ctx, f.ledger); err != nil {
		return err
	}
	return s.forget(ctx, tx)
}

func unadmitted(f journal.Fact) bool { return f.Outcome != nil && f.Outcome.Result.Unadmitted() }

// follower applies one batch of rows.
type follower struct {
	*Service
	*ledger
	// begun are this batch's reservations, by row id. Most end in the same batch, and are never stored.
	begun map[int64]*journal.Entry
}

func (f *follower) apply(ctx context.Context, fact journal.Fact) error {
	entry := fact.Entry
	switch {
	case unadmitted(fact):
		f.observe(entry)
	case entry.Reservation == nil:
	case fact.Outcome != nil:
		return f.conclude(ctx, entry, *fact.Outcome)
	case entry.Host == f.config.Store.Host:
		f.begun[entry.ID] = entry
		for _, h := range entry.Reservation.Holds {
			f.add(period{h.Budget, h.Ends}, Tally{Reserved: h.Amount})
		}
	case entry.Decision == policy.Deny: // its host did not hear that the station had reserved
		return f.conclude(ctx, entry, journal.Outcome{Result: journal.NotRun})
	default: // whatever holds a joined host's row claims, only those that the station keeps for it count
		return f.conclude(ctx, entry, journal.Outcome{Result: journal.Unknown})
	}
	return nil
}

func (f *follower) holdsIn(entry *journal.Entry) []hold {
	holds := make([]hold, len(entry.Reservation.Holds))
	for i, h := range entry.Reservation.Holds {
		holds[i] = holdOf(h, entry.Host, entry.Reservation.ID, entry.Name, entry.Time.UnixMicro())
		holds[i].Event = entry.ID
		if entry.Route != journal.RouteHook { // a provider may never say what became of a call
			holds[i].Watched = 1
		}
	}
	return holds
}

// conclude settles the action's holds whose use the outcome tells, and keeps the others for a person.
func (f *follower) conclude(ctx context.Context, entry *journal.Entry, outcome journal.Outcome) (err error) {
	var holds []hold
	_, fresh := f.begun[entry.ID]
	if fresh {
		delete(f.begun, entry.ID)
		holds = f.holdsIn(entry)
	} else if holds, err = f.tx.HoldsOfReservation(ctx, db.HoldsOfReservationParams{Host: entry.Host, Reservation: entry.Reservation.ID}); err != nil {
		return err
	}
	for _, h := range holds {
		switch used, known := usedOf(h, outcome); {
		case !known:
			h.Event, h.Name, h.Watched = entry.ID, entry.Name, 0
			err = f.store(ctx, h)
		case fresh:
			f.settle(h, used)
		default:
			err = f.settleStored(ctx, h, used)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// usedOf returns what an action with that outcome has used of a hold, if the outcome tells.
func usedOf(h hold, outcome journal.Outcome) (used int64, known bool) {
	result, basis := outcome.Result, journal.HoldBasis(h.Basis)
	neverRan := result == journal.Failed || result == journal.NotRun
	switch {
	case result == journal.Unknown:
		return 0, false
	case basis == journal.HoldFixed && neverRan:
		return 0, true
	case basis == journal.HoldFixed:
		return h.Amount, true
	case basis == journal.HoldBound && result == journal.Cancelled:
		return 0, false // the model may have gone on after the last report
	}
	t := outcome.Tokens
	tokens, micros := inRange(inRange(t.Input)+inRange(t.Output)+inRange(t.CacheRead)+inRange(t.CacheWrite)), inRange(outcome.CostMicros)
	if used = tokens; amount.Unit(h.Unit) == amount.Dollars {
		used = micros
	}
	switch {
	case used > 0:
		return used, true
	case tokens > 0: // and no cost: free at the admin's prices, but unreported where nothing was priced
		return 0, basis == journal.HoldBound
	}
	return 0, neverRan || result == journal.Error && basis == journal.HoldBound
}

func inRange(reported int64) int64 { return min(max(reported, 0), amount.Max) }

// observe counts a call that ran without a reservation.
func (f *follower) observe(entry *journal.Entry) {
	at := entry.Time
	if now := f.now(); at.After(now) {
		at = now
	}
	wants, _ := wantsOf(f.config.Settings.View(), gate.ClaimOf(&entry.Event, gate.Cost{}), at) // with no cost, none is unbounded
	for _, w := range wants {
		if !at.Before(w.of.Since) {
			f.add(period{w.Budget, w.Ends}, Tally{Observed: w.Amount})
		}
	}
}

func (s *Service) forget(ctx context.Context, tx *store.Tx) error {
	if !s.config.Serves || time.Since(s.forgotten) < time.Hour {
		return nil
	}
	s.forgotten = time.Now()
	ended := s.now().Add(-keptPeriods).Unix()
	if err := tx.ForgetBudgetHolds(ctx, ended); err != nil {
		return err
	}
	return tx.ForgetBudgetTallies(ctx, ended)
}
