package task

import (
	"interlock/internal/journal"
	"interlock/internal/provider"
)

// Spent is what a provider reported. A zero was not reported.
type Spent struct {
	Tokens     journal.Tokens `json:"tokens,omitzero"`
	CostMicros int64          `json:"cost_micros,omitzero"`
	// Partial is true if the run ended without a total. The tokens are then those of the requests that were told of.
	Partial bool `json:"partial,omitzero"`
}

func spentOf(n provider.Usage) Spent {
	return Spent{Tokens: journal.Tokens{Input: n.Input, Output: n.Output, CacheRead: n.CacheRead, CacheWrite: n.CacheWrite}, CostMicros: n.CostMicros}
}

// account returns what a run has spent, and notes it in a session whose provider reports running totals.
// total is the last of those, or zero; counted are the run's own requests; cut says that it did not end with a total.
//
// A total may or may not include an earlier run that was cut short: that depends on what the provider
// could still save. So those tokens are taken off, though never below what this run is known to have spent.
func (s *Session) account(total Spent, counted journal.Tokens, cut bool) Spent {
	if total == (Spent{}) {
		s.Ahead = s.Ahead.Plus(counted)
		return Spent{Tokens: counted, Partial: counted.Total() > 0}
	}
	grown := total.since(s.Total)
	spent := Spent{counted.Plus(beyond(grown.Tokens, s.Ahead.Plus(counted))), grown.CostMicros, cut}
	s.Total, s.Ahead = total, beyond(counted, grown.Tokens)
	return spent
}

// since returns what a running total has grown by. One that has fallen was begun anew.
func (s Spent) since(earlier Spent) Spent {
	if beyond(earlier.Tokens, s.Tokens).Total() > 0 || s.CostMicros < earlier.CostMicros {
		return s
	}
	return Spent{Tokens: beyond(s.Tokens, earlier.Tokens), CostMicros: s.CostMicros - earlier.CostMicros}
}

// beyond returns by how much each count of t exceeds that of u.
func beyond(t, u journal.Tokens) journal.Tokens {
	return journal.Tokens{
		Input: max(t.Input-u.Input, 0), Output: max(t.Output-u.Output, 0),
		CacheRead: max(t.CacheRead-u.CacheRead, 0), CacheWrite: max(t.CacheWrite-u.CacheWrite, 0),
	}
}
