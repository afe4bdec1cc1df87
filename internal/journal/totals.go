package journal

import (
	"context"
	"time"

	"interlock/internal/capability"
	"interlock/internal/policy"
	"interlock/store/db"
)

// Total sums the calls of one identity under one name, host and provider.
type Total struct {
	Identity
	Host     string              `json:"host"`
	Provider capability.Provider `json:"provider"`
	Calls    int64               `json:"calls"` // confirmed ones only
	Errors   int64               `json:"errors"`
	Asks     int64               `json:"asks"`
	Refusals int64               `json:"refusals"`
	LastUsed time.Time           `json:"last_used,omitzero"`
}

// Totals returns the totals of one project, or of all if project is empty. An
// identity that has none was not observed, which is not to say that it was not used.
func (j *Journal) Totals(ctx context.Context, project string) ([]Total, error) {
	j.flushToRead(ctx)
	rows, err := j.store.Read.Totals(ctx, project)
	return totalsOf(rows), err
}

// TotalsOf returns the totals of one identity.
func (j *Journal) TotalsOf(ctx context.Context, kind capability.Kind, digest capability.Digest) ([]Total, error) {
	j.flushToRead(ctx)
	rows, err := j.store.Read.TotalsOfIdentity(ctx, db.TotalsOfIdentityParams{Kind: string(kind), Digest: string(digest)})
	return totalsOf(rows), err
}

func totalsOf[Row db.TotalsRow | db.TotalsOfIdentityRow](rows []Row) []Total {
	totals := make([]Total, len(rows))
	for i := range rows {
		r := db.TotalsRow(rows[i])
		totals[i] = Total{
			Identity: Identity{capability.Kind(r.Kind), r.Name, capability.Digest(r.Digest)},
			Host:     r.Host, Provider: capability.Provider(r.Provider),
			Calls: r.Calls, Errors: r.Errors, Asks: r.Asks, Refusals: r.Refusals,
		}
		if r.LastUsed != 0 {
			totals[i].LastUsed = time.UnixMicro(r.LastUsed)
		}
	}
	return totals
}

// sums collects what some rows add to the totals. A key has no counts.
type sums map[db.AddTotalParams]*db.AddTotalParams

func (s sums) add(r row) {
	e := r.entry
	used := r.outcome != nil && r.outcome.Result.Confirmed()
	asked := r.outcome == nil && e.Kind == KindAsk
	refused := r.outcome == nil && e.Kind == KindCall && e.Decision == policy.Deny
	if !used && !asked && !refused {
		return
	}
	for _, identity := range e.Uses {
		sum := s.of(e, identity)
		switch {
		case asked:
			sum.Asks++
		case refused:
			sum.Refusals++
		default:
			sum.Calls++
			sum.LastUsed = max(sum.LastUsed, e.Time.UnixMicro())
			if r.outcome.Result == Error {
				sum.Errors++
			}
			if r.outcome.Micros > 0 {
				sum.TimedCalls++
				sum.Micros += r.outcome.Micros
			}
		}
	}
}

func (s sums) of(e *Entry, identity Identity) *db.AddTotalParams {
	const secondsPerDay = 24 * 60 * 60
	key := db.AddTotalParams{
		Kind: string(identity.Kind), Digest: string(identity.Digest), Name: identity.Name,
		Host: e.Host, Provider: string(e.Provider), Project: e.Project, Task: e.Task,
		Day: e.Time.Unix() / secondsPerDay,
	}
	sum := s[key]
	if sum == nil {
		sum = new(key)
		s[key] = sum
	}
	return sum
}
