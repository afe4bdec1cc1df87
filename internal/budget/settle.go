package budget

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/settings"
	"interlock/store"
	"interlock/store/db"
)

const (
	// MaxListed is how many unknown outcomes are listed at most.
	MaxListed = 100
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

// Unknowns returns the newest unknown outcomes in the present period of the budget with that id or name.
func (s *Service) Unknowns(ctx context.Context, actor account.Actor, budget string) ([]Unknown, error) {
	b, err := s.current(ctx, actor, account.Read, budget)
	if err != nil {
		return nil, err
	}
	holds, err := s.config.Store.Read.UnknownHolds(ctx, s.unknown(b, s.now(), MaxListed))
	list := make([]Unknown, len(holds))
	for i, h := range holds {
		list[i] = Unknown{h.Reservation, h.Host, h.Event, h.Name, time.UnixMicro(h.Time), h.Amount, journal.HoldBasis(h.Basis) == journal.HoldFixed}
	}
	return list, err
}

// current finds a budget, and brings the tallies up to date.
func (s *Service) current(ctx context.Context, actor account.Actor, need account.Permission, budget string) (*settings.Budget, error) {
	if err := actor.Need(need); err != nil {
		return nil, err
	}
	s.flush(ctx)
	return find(&s.config.Settings.View().Config, budget)
}

// unknown selects the present period's unknown outcomes that began up to a time.
func (s *Service) unknown(b *settings.Budget, seen time.Time, most int64) db.UnknownHoldsParams {
	return db.UnknownHoldsParams{Budget: b.ID, Ends: ends(b, s.now()), Started: s.started.UnixMicro(), Seen: seen.UnixMicro(), Most: most}
}

// Settle records what one unknown outcome used, as a person typed it; empty means all that it
// reserved. It works once: a later result, or a second person, changes nothing.
func (s *Service) Settle(ctx context.Context, actor account.Actor, budget, id, used string) (summary string, err error) {
	b, err := s.current(ctx, actor, account.Administer, budget)
	if err != nil {
		return "", err
	}
	return s.byPerson(ctx, actor, b, func(l *ledger) (string, error) {
		holds, err := l.tx.UnknownHold(ctx, db.UnknownHoldParams{Budget: b.ID, Reservation: id, Started: s.started.UnixMicro()})
		if err != nil {
			return "", err
		}
		if len(holds) == 0 {
			return "", fault.New(fault.Conflict, "%s has no unknown outcome %.32q. It may have been settled meanwhile, or still be running.", b.Name, id)
		}
		h, n := holds[0], holds[0].Amount
		if tidy(used) != "" {
			if n, err = b.Unit.Parse("used", used); err != nil {
				return "", err
			}
		}
		if journal.HoldBasis(h.Basis) == journal.HoldFixed && !slices.Contains([]int64{0, h.Amount}, n) {
			return "", fault.Field("used", "A call either happened or did not: it used %s or %s.", b.Unit.Number(h.Amount), b.Unit.Number(0))
		}
		return fmt.Sprintf("Settled %s at %s, of %s reserved", cmp.Or(h.Name, id), b.Unit.Format(n), b.Unit.Format(h.Amount)), l.settleStored(ctx, h, n)
	})
}

// SettleAll settles the unknown outcomes that began up to a time, which is when the person
// looked at them: as having used all that they reserved, or nothing.
func (s *Service) SettleAll(ctx context.Context, actor account.Actor, budget string, seen time.Time, spent bool) (settled int, err error) {
	b, err := s.current(ctx, actor, account.Administer, budget)
	for n := settleBatch; err == nil && n == settleBatch; settled += n {
		_, err = s.byPerson(ctx, actor, b, func(l *ledger) (string, error) {
			holds, err := l.tx.UnknownHolds(ctx, s.unknown(b, seen, settleBatch))
			if n = len(holds); err != nil || n == 0 {
				return "", err
			}
			var sum int64
			for _, h := range holds {
				var used int64
				if spent {
					used = h.Amount
				}
				if err := l.settleStored(ctx, h, used); err != nil {
					return "", err
				}
				sum += used
			}
			return fmt.Sprintf("Settled unknown outcomes, %d in all, at %s", n, b.Unit.Format(sum)), nil
		})
	}
	return settled, err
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
