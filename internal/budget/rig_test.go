package budget_test

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"interlock/internal/amount"
	"interlock/internal/budget"
	"interlock/internal/capability"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/internal/station"
	. "interlock/internal/station/stationtest"
	"interlock/store"
)

var (
	calls   = settings.Meter{Unit: amount.Calls}
	tokens  = settings.Meter{Unit: amount.Tokens}
	dollars = settings.Meter{Unit: amount.Dollars}
	docs    = settings.Meter{Unit: amount.Calls, Kind: capability.MCP, Capability: "docs"}
)

// rig is a real station.
type rig struct {
	*station.Station
	t *testing.T
}

func newRig(t *testing.T) rig { return rig{New(t), t} }

func (r rig) set(name string, meter settings.Meter, limit string) string {
	r.t.Helper()
	_, summary, err := r.Budgets.Set(r.t.Context(), Admin, budget.Spec{Name: name, Meter: meter, Limit: limit})
	Must(r.t, err)
	return summary
}

func (r rig) get(name string) budget.Detail {
	r.t.Helper()
	detail, err := r.Budgets.Get(r.t.Context(), Reviewer, name)
	Must(r.t, err)
	return detail
}

func (r rig) expect(name string, want budget.Tally) {
	r.t.Helper()
	if got := r.get(name).Tally; got != want {
		r.t.Fatalf("%s stands at %+v, want %+v", name, got, want)
	}
}

// at stops the clock of the budgets' periods.
func (r rig) at(moment string) {
	r.t.Helper()
	now, err := time.Parse(time.RFC3339, moment)
	Must(r.t, err)
	Must(r.t, r.Store.Write(r.t.Context(), func(*store.Tx) error { // so that no write reads the clock meanwhile
		r.Budgets.SetClock(func() time.Time { return now })
		return nil
	}))
}

func (r rig) admits(action gate.Action) *gate.Ticket {
	r.t.Helper()
	ticket, err := r.Gate.Begin(r.t.Context(), action)
	Must(r.t, err)
	return ticket
}

func (r rig) refuses(action gate.Action, wants ...string) {
	r.t.Helper()
	_, err := r.Gate.Begin(r.t.Context(), action)
	if refusal, ok := errors.AsType[*gate.Refusal](err); !ok || !refusal.Budget {
		r.t.Fatalf("want a budget's refusal, got %v", err)
	}
	says(r.t, err, wants...)
}

func says(t *testing.T, err error, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q in: %v", want, err)
		}
	}
}

// race runs n attempts at once, and counts those that succeed.
func race(n int, attempt func(i int) error) int64 {
	var succeeded atomic.Int64
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() {
			if attempt(i) == nil {
				succeeded.Add(1)
			}
		})
	}
	all.Wait()
	return succeeded.Load()
}

// call is a hook's action that the rules allow.
func call(server string) gate.Action {
	return gate.Action{
		Caller: journal.Caller{Route: journal.RouteHook}, Name: server + "__search", Decide: gate.AllowedByArea,
		Subject: policy.Action{Category: policy.MCP, Name: server, Tool: "search"},
	}
}

func line(text string) gate.Action {
	return gate.Action{Caller: journal.Caller{Route: journal.RouteHook}, Subject: policy.Action{Category: policy.Shell, Line: text}, Decide: func(stack policy.Stack, a policy.Action) policy.Verdict {
		verdict := stack.Decide(a)
		verdict.Decision = policy.Allow
		return verdict
	}}
}

func request(mostTokens, mostMicros int64) gate.Action {
	return gate.Action{
		Caller: journal.Caller{Route: journal.RouteModel}, Name: "a model", Decide: gate.AllowedByArea,
		Cost: gate.Cost{Tokens: gate.Bound{Most: mostTokens}, Micros: gate.Bound{Most: mostMicros}},
	}
}

func ended(result journal.Result) journal.Outcome { return journal.Outcome{Result: result} }

func used(tokens, micros int64) journal.Outcome {
	return journal.Outcome{Result: journal.Success, Tokens: journal.Tokens{Output: tokens}, CostMicros: micros}
}
