package budget

import (
	"context"

	"interlock/internal/amount"
	"interlock/internal/journal"
	"interlock/store"
	"interlock/store/db"
)

// Tally is what one period of a budget has used.
type Tally struct {
	Spent    int64 `json:"spent"`    // settled, on the routes where the budget is strict
	Observed int64 `json:"observed"` // reported afterwards, on the others
	Reserved int64 `json:"reserved"` // for work in flight and unknown outcomes
}

// Used is all that counts against the limit.
func (t Tally) Used() int64 { return t.Spent + t.Observed + t.Reserved }

func (t Tally) left(limit int64) int64 { return max(limit-t.Used(), 0) }

// period names one period of one budget.
type period struct {
	budget string
	ends   int64
}

// hold is a budget's part of a reservation that is not settled.
type hold = db.BudgetHold

// ledger collects one write's changes to the tallies.
type ledger struct {
	tx      *store.Tx
	changes map[period]Tally
	grown   bool // more is used than was reserved
}

func newLedger(tx *store.Tx) *ledger { return &ledger{tx: tx, changes: map[period]Tally{}} }

// ceiling keeps a sum of reports from overflowing.
const ceiling = 2000 * amount.Max

func (l *ledger) add(p period, change Tally) {
	sum := l.changes[p]
	l.changes[p] = Tally{min(sum.Spent+change.Spent, ceiling), min(sum.Observed+change.Observed, ceiling), sum.Reserved + change.Reserved}
	l.grown = l.grown || change.Used() > max(change.Reserved, 0)
}

func (l *ledger) reserve(h hold) { l.add(period{h.Budget, h.Ends}, Tally{Reserved: h.Amount}) }

// settle turns a hold that is not stored into spending.
func (l *ledger) settle(h hold, used int64) {
	change := Tally{Spent: used, Reserved: -h.Amount}
	if journal.HoldBasis(h.Basis) == journal.HoldObserved {
		change = Tally{Observed: used}
	}
	l.add(period{h.Budget, h.Ends}, change)
}

func (l *ledger) settleStored(ctx context.Context, h hold, used int64) error {
	l.settle(h, used)
	return l.tx.DeleteBudgetHold(ctx, db.DeleteBudgetHoldParams{Host: h.Host, Reservation: h.Reservation, Budget: h.Budget})
}

func (l *ledger) store(ctx context.Context, h hold) error {
	l.tx.Signal(Topic)
	return l.tx.PutBudgetHold(ctx, db.PutBudgetHoldParams(h))
}

func (s *Service) save(ctx context.Context, l *ledger) error {
	if l.grown {
		clear(s.bounds)
	}
	for p, change := range l.changes {
		l.tx.Signal(Topic)
		err := l.tx.AddToBudgetTally(ctx, db.AddToBudgetTallyParams{
			Budget: p.budget, Ends: p.ends, Spent: change.Spent, Observed: change.Observed, Held: change.Reserved,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func holdOf(h journal.Hold, host, reservation, name string, micros int64) hold {
	return hold{
		Host: host, Reservation: reservation, Name: name, Time: micros,
		Budget: h.Budget, Ends: h.Ends, Unit: string(h.Unit), Amount: h.Amount, Basis: string(h.Basis),
	}
}
