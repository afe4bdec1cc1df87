package usage

import (
	"context"
	"time"

	"interlock/internal/account"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/journal"
)

// Row is a line as programs get it. Of its names it has those that its breakdown is by.
type Row struct {
	journal.Scope
	Period journal.Period `json:"period,omitzero"`
	Title  string         `json:"title,omitzero"` // of its project, Task, host or provider

	Calls     *int64    `json:"calls"` // confirmed ones; nil where none was observed
	Errors    int64     `json:"errors,omitzero"`
	Failed    int64     `json:"failed,omitzero"`
	Cancelled int64     `json:"cancelled,omitzero"`
	Unchecked int64     `json:"unchecked,omitzero"`
	Unknown   int64     `json:"unknown,omitzero"`
	Asks      int64     `json:"asks,omitzero"`
	Refusals  int64     `json:"refusals,omitzero"`
	LastUsed  time.Time `json:"last_used,omitzero"`

	Duration Quantity       `json:"duration_us,omitzero"`
	CPU      Quantity       `json:"cpu_us,omitzero"`
	Memory   Quantity       `json:"peak_memory,omitzero"`
	Cost     Quantity       `json:"cost_micros,omitzero"`
	Tokens   Quantity       `json:"tokens,omitzero"`
	Split    journal.Tokens `json:"tokens_by_use,omitzero"`
}

// Quantity is a measure that Count actions reported. The zero Quantity was not reported.
type Quantity struct {
	Value int64         `json:"value"`
	Basis journal.Basis `json:"basis"` // the weakest that went into it
	Count int64         `json:"count"`
	// Partial is how many of them were cut short. With any, the value is a lower bound.
	Partial int64 `json:"partial,omitzero"`
}

func quantity(m journal.Measure) Quantity { return Quantity{m.Value, m.Basis(), m.Count(), m.Partial} }

func rowOf(t *journal.Tally) Row {
	row := Row{
		Errors: t.Errors, Failed: t.Failed, Cancelled: t.Cancelled, Unchecked: t.Unchecked, Unknown: t.Unknown(),
		Asks: t.Asks, Refusals: t.Refusals, LastUsed: t.Used(),
		Duration: quantity(t.Duration), CPU: quantity(t.CPU), Memory: quantity(t.Memory), Cost: quantity(t.Cost), Tokens: quantity(t.Tokens), Split: t.Split,
	}
	if t.Calls > 0 {
		row.Calls = new(t.Calls)
	}
	return row
}

// Rows returns the whole breakdown, the most used first. A person also gets the servers and skills
// in the catalog of which nothing was observed. An agent gets at most a page, of what was used.
func (s *Service) Rows(ctx context.Context, actor account.Actor, q Query) ([]Row, error) {
	q, err := q.settle(actor)
	if err != nil {
		return nil, err
	}
	if q.By == ByPeriod {
		return s.periods(ctx, q)
	}
	if err := s.stillKept(ctx, q.Period); err != nil {
		return nil, err
	}
	limit := 0
	if actor.IsAgent() {
		limit = PageSize
	}
	groups, _, err := s.Journal.Groups(ctx, q.Slice, q.By, 0, limit)
	if err != nil {
		return nil, err
	}
	title, err := s.titles(ctx, groups)
	if err != nil {
		return nil, err
	}
	rows := make([]Row, 0, len(groups))
	for i := range groups {
		g := &groups[i]
		if actor.IsAgent() && g.Calls == 0 && g.Tokens.Count() == 0 {
			continue
		}
		row := rowOf(&g.Tally)
		if row.Scope = g.Scope; !ofCapabilities(q.By) {
			row.Title = title(q.By, g.Scope)
		}
		rows = append(rows, row)
	}
	if actor.IsAgent() || !ofCapabilities(q.By) || q.Task != "" {
		return rows, nil
	}
	return s.withUnobserved(ctx, actor, q, rows)
}

func (s *Service) periods(ctx context.Context, q Query) ([]Row, error) {
	if q.Period.IsDay() {
		return nil, fault.Field("by", "A day is the shortest period. Give a month, or no period.")
	}
	points, err := s.Journal.Series(ctx, q.Slice)
	if err == nil && q.Period != journal.AllTime {
		err = s.stillKept(ctx, journal.DayOf(q.Period.Start()))
	}
	rows := make([]Row, len(points))
	for i, point := range points {
		rows[i] = rowOf(&point.Tally)
		rows[i].Period = point.Period
	}
	return rows, err
}

// stillKept refuses a day that was folded into its month, which would read as one on which nothing happened.
func (s *Service) stillKept(ctx context.Context, period journal.Period) error {
	storage, err := s.Journal.Storage(ctx)
	if err == nil && period.IsDay() && !period.Start().IsZero() && period < storage.Folded {
		return fault.Field("period", "The days before %s are no longer kept apart. The totals of the whole of %s are.", storage.Folded, period.Month())
	}
	return err
}

func (s *Service) withUnobserved(ctx context.Context, actor account.Actor, q Query, rows []Row) ([]Row, error) {
	listed := make(map[journal.Scope]bool, len(rows))
	for _, row := range rows {
		listed[row.Scope] = true
	}
	all, err := s.Catalog.Identities(ctx, actor, catalog.Filter{Kind: q.Kind, Host: q.Host, Provider: q.Provider, Project: q.Project})
	for _, known := range all {
		scope := journal.Scope{Kind: known.Kind, Name: known.Name}
		if q.By == journal.ByIdentity {
			scope.Digest = known.Digest
		}
		if !listed[scope] && (q.Name == "" || q.Name == known.Name) && (q.Digest == "" || q.Digest == known.Digest) {
			listed[scope], rows = true, append(rows, Row{Scope: scope})
		}
	}
	return rows, err
}
