package budget

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/settings"
	"interlock/store"
	"interlock/store/db"
)

const (
	// AsReserved stands, in a settlement, for all that the action reserved.
	AsReserved = "reserved"
	// maxListed is how many unknown outcomes are listed at most.
	maxListed = 100
	// settleBatch bounds one write, and so the wait of a live call.
	settleBatch = 500
)

// Unknown is an action that keeps its reservation, since nobody knows what it used.
type Unknown struct {
	ID       string    `json:"id"`
	Host     string    `json:"host"`
	Event    int64     `json:"event,omitzero"` // 0 until its host has sent the row
	Name     string    `json:"name"`
	Time     time.Time `json:"time"`
	Reserved int64     `json:"reserved"`
	// Fixed is true if it either used all that it reserved, or did not happen.
	Fixed bool `json:"fixed"`
}

func (s *Service) unknowns(ctx context.Context, b *settings.Budget) ([]Unknown, error) {
	holds, err := s.config.Store.Read.UnknownHolds(ctx, s.unknown(b, time.UnixMicro(math.MaxInt64), maxListed))
	list := make([]Unknown, len(holds))
	for i, h := range holds {
		list[i] = Unknown{h.Reservation, h.Host, h.Event, h.Name, time.UnixMicro(h.Time), h.Amount, journal.HoldBasis(h.Basis) == journal.HoldFixed}
	}
	return list, err
}

// unknown selects the present period's unknown outcomes that began up to a time.
func (s *Service) unknown(b *settings.Budget, seen time.Time, most int64) db.UnknownHoldsParams {
	return db.UnknownHoldsParams{Budget: b.ID, Ends: ends(b, s.now()), Started: s.started.UnixMicro(), Seen: seen.UnixMicro(), Most: most}
}

// Settle records what one unknown outcome used: an amount as a person typed it, or
// [AsReserved]. It works once: a later result, or a second person, changes nothing.
func (s *Service) Settle(ctx context.Context, actor account.Actor, budget, id, used string) (summary string, err error) {
	b, err := s.current(ctx, actor, account.Administer, budget)
	if err != nil {
		return "", err
	}
	return s.byPerson(ctx, actor, b, func(l *ledger) (string, error) {
		holds, err := l.tx.UnknownHold(ctx, db.UnknownHoldParams{Budget: b.ID, Reservation: tidy(id), Started: s.started.UnixMicro()})
		if err != nil {
			return "", err
		}
		if len(holds) == 0 {
			return "", fault.New(fault.Conflict, "%s has no unknown outcome %.32q. It may have been settled meanwhile, or still be running.", b.Name, id)
		}
		h := holds[0]
		n, err := typedUse(b, h, used)
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("Settled %s at %s, of %s reserved", cmp.Or(h.Name, "an action"), b.Unit.Format(n), b.Unit.Number(h.Amount)), l.settleStored(ctx, h, n)
	})
}

func typedUse(b *settings.Budget, h hold, used string) (int64, error) {
	if strings.EqualFold(tidy(used), AsReserved) {
		return h.Amount, nil
	}
	n, err := b.Unit.Parse("used", used)
	if err == nil && journal.HoldBasis(h.Basis) == journal.HoldFixed && n != 0 && n != h.Amount {
		return 0, fault.Field("used", "A call either happened or did not: it used %s or %s.", b.Unit.Number(h.Amount), b.Unit.Number(0))
	}
	return n, err
}

// SettleAll settles the unknown outcomes that began up to a time, which is when the
// person looked at them. Each used either 0 or [AsReserved].
func (s *Service) SettleAll(ctx context.Context, actor account.Actor, budget string, seen time.Time, used string) (summary string, err error) {
	b, err := s.current(ctx, actor, account.Administer, budget)
	if err != nil {
		return "", err
	}
	if n, err := typedUse(b, hold{}, used); err != nil || n != 0 {
		return "", fault.Field("used", "Outcomes that are settled together used either 0 or %q.", AsReserved)
	}
	describe := func(count int, sum int64) string {
		return fmt.Sprintf("Settled the unknown outcomes, %d in all, at %s", count, b.Unit.Format(sum))
	}
	settled, total := 0, int64(0)
	for more := true; more && err == nil; {
		_, err = s.byPerson(ctx, actor, b, func(l *ledger) (string, error) {
			holds, err := l.tx.UnknownHolds(ctx, s.unknown(b, seen, settleBatch))
			if more = len(holds) == settleBatch; err != nil || len(holds) == 0 {
				return "", err
			}
			var sum int64
			for _, h := range holds {
				n, _ := typedUse(b, h, used) // both values suit any hold
				if err := l.settleStored(ctx, h, n); err != nil {
					return "", err
				}
				sum += n
			}
			settled, total = settled+len(holds), total+sum
			return describe(len(holds), sum), nil
		})
	}
	if err == nil && settled == 0 {
		err = fault.New(fault.Conflict, "%s has no unknown outcome now.", b.Name)
	}
	return describe(settled, total), err
}

// byPerson commits a person's settlement with its event, unless it has no summary.
func (s *Service) byPerson(ctx context.Context, actor account.Actor, b *settings.Budget, change func(*ledger) (string, error)) (summary string, err error) {
	err = s.config.Store.Write(ctx, func(tx *store.Tx) (err error) {
		l := newLedger(tx)
		if summary, err = change(l); err != nil || summary == "" {
			return err
		}
		if err := s.save(ctx, l); err != nil {
			return err
		}
		return s.config.Journal.Add(tx, journal.Event{
			Area: journal.AreaBudgets, Kind: journal.KindChange, Name: b.Name, Preview: summary, Actor: actor.Label(),
			Caller: journal.Caller{Project: b.Project},
		})
	})
	return summary, err
}
