// Package journal records what happened. Rows are appended and never changed,
// and each is hashed with the one before it. Its indexes and totals are derived.
package journal

import (
	"time"

	"interlock/internal/amount"
	"interlock/internal/capability"
	"interlock/internal/policy"
)

// Area groups events on the Events page.
type Area string

// The areas. Agent holds what agents did at either door, and the Agent page's switches.
const (
	AreaAgent       Area = "agent"
	AreaCatalog     Area = "catalog"
	AreaGovernance  Area = "governance"
	AreaTasks       Area = "tasks"
	AreaEnvironment Area = "environment"
	AreaBudgets     Area = "budgets"
	AreaBroker      Area = "broker"
	AreaSnapshots   Area = "snapshots"
	AreaHosts       Area = "hosts"
	AreaAccounts    Area = "accounts"
	AreaStation     Area = "station"
)

// Areas lists the areas.
var Areas = []Area{
	AreaAgent, AreaCatalog, AreaGovernance, AreaTasks, AreaEnvironment, AreaBudgets, AreaBroker, AreaSnapshots, AreaHosts,
	AreaAccounts, AreaStation,
}

// Kind is the sort of an event.
type Kind string

// The kinds.
const (
	KindCall        Kind = "call"        // one action, admitted or not
	KindRefusal     Kind = "refusal"     // requests turned away before they became actions
	KindAsk         Kind = "ask"         // an action began to wait for a person
	KindAnswer      Kind = "answer"      // a person answered an Ask
	KindChange      Kind = "change"      // somebody changed settings, the catalog or an account
	KindSignIn      Kind = "sign-in"     // somebody signed in or out, or failed to
	KindObservation Kind = "observation" // Interlock noticed something
)

// Kinds lists the kinds.
var Kinds = []Kind{KindCall, KindRefusal, KindAsk, KindAnswer, KindChange, KindSignIn, KindObservation}

// Route is the way by which an action reached the gate.
type Route string

// The routes. A run and its model requests report the same tokens, so the two are
// never summed.
const (
	RouteEndpoint Route = "endpoint"
	RouteHook     Route = "hook"
	RouteTest     Route = "test"  // a person's test call
	RouteTask     Route = "task"  // one run of a provider; its outcome has what the provider reported
	RouteModel    Route = "model" // one request on the model route
)

// Routes lists the routes.
var Routes = []Route{RouteEndpoint, RouteHook, RouteTest, RouteTask, RouteModel}

// Caller says where an action came from, as far as that is known.
type Caller struct {
	Route     Route               `json:"route,omitzero"`
	Provider  capability.Provider `json:"provider,omitzero"`
	Client    string              `json:"client,omitzero"` // as the client claims
	Session   string              `json:"session,omitzero"`
	Project   string              `json:"project,omitzero"` // the project's id
	Task      string              `json:"task,omitzero"`
	Execution string              `json:"execution,omitzero"`
	Message   string              `json:"message,omitzero"` // the one that the execution was working on
}

// Identity is a capability that an action uses.
type Identity struct {
	Kind   capability.Kind   `json:"kind"`
	Name   string            `json:"name"`
	Digest capability.Digest `json:"digest,omitzero"`
}

// Event is what a row says. The journal redacts and bounds its text.
type Event struct {
	Area    Area   `json:"area"`
	Kind    Kind   `json:"kind"`
	Name    string `json:"name"`
	Preview string `json:"preview"`        // the start of an action's arguments, or details in words
	Actor   string `json:"actor,omitzero"` // who did it; for a call, the person who answered or tested
	Count   int    `json:"count,omitzero"` // how many refusals the event stands for

	Caller
	Uses     []Identity      `json:"uses,omitempty"`
	Targets  []string        `json:"targets,omitempty"` // the files or hosts of an edit or a fetch that has several
	Category policy.Category `json:"category,omitzero"`
	Tool     string          `json:"tool,omitzero"`
	Dir      string          `json:"dir,omitzero"`
	Size     int             `json:"size,omitzero"` // of the whole arguments
	Hash     string          `json:"hash,omitzero"` // their keyed hash
	Key      string          `json:"key,omitzero"`  // matches a provider's later report to this call

	// Decision is Allow or Deny, or Ask for a call that was told that approval is
	// pending or was left to the provider's own prompt.
	Decision policy.Decision `json:"decision,omitzero"`
	Asked    bool            `json:"asked,omitzero"`
	Reason   string          `json:"reason,omitzero"`
	Revision int64           `json:"revision,omitzero"` // of the settings

	Reservation *Reservation `json:"reservation,omitzero"`
}

// Result is what became of an action.
type Result string

// The results.
const (
	Success      Result = "success"
	Error        Result = "error"  // it ran and reported a failure
	Ran          Result = "ran"    // its provider does not say how that went
	Failed       Result = "failed" // it was admitted, but did not reach what would run it
	Cancelled    Result = "cancelled"
	Unknown      Result = "unknown"
	NotRun       Result = "not run" // the gate did not admit it
	DeniedButRan Result = "denied but ran"
	RanUnchecked Result = "ran unchecked"
)

// Results lists the results.
var Results = []Result{Success, Error, Ran, Failed, Cancelled, Unknown, NotRun, DeniedButRan, RanUnchecked}

// Confirmed reports whether the result is evidence of use.
func (r Result) Confirmed() bool {
	return r == Success || r == Error || r == Ran || r.Unadmitted()
}

// Unadmitted reports whether the action ran although the gate had not admitted it, and so with no reservation.
func (r Result) Unadmitted() bool { return r == RanUnchecked || r == DeniedButRan }

// Tokens counts what a model read and wrote. No token is in two of the counts.
type Tokens struct {
	Input      int64 `json:"input,omitzero"`
	Output     int64 `json:"output,omitzero"`
	CacheRead  int64 `json:"cache_read,omitzero"`
	CacheWrite int64 `json:"cache_write,omitzero"`
}

// Total is the number of all the tokens.
func (t Tokens) Total() int64 { return t.Input + t.Output + t.CacheRead + t.CacheWrite }

// Plus returns the sum of both.
func (t Tokens) Plus(u Tokens) Tokens {
	return Tokens{t.Input + u.Input, t.Output + u.Output, t.CacheRead + u.CacheRead, t.CacheWrite + u.CacheWrite}
}

// Basis says how a measure was come by.
type Basis string

// The bases, from the strongest to the weakest.
const (
	Measured   Basis = "measured"   // taken of this action alone
	Attributed Basis = "attributed" // taken of a process, or a span of time, that may have served others too
	Estimated  Basis = "estimated"  // worked out, or assumed
)

// Outcome is the row that follows an action's. A zero measure was not reported.
type Outcome struct {
	Result     Result           `json:"outcome,omitzero"`
	Layer      capability.Layer `json:"layer,omitzero"`
	Detail     string           `json:"detail,omitzero"`
	Micros     int64            `json:"duration_us,omitzero"`
	CPUMicros  int64            `json:"cpu_us,omitzero"`
	PeakMemory int64            `json:"peak_memory,omitzero"` // bytes
	Tokens     Tokens           `json:"tokens,omitzero"`
	CostMicros int64            `json:"cost_micros,omitzero"` // millionths of a dollar
	// Basis is that of the duration, CPU and memory; empty means Measured. Tokens and
	// cost are as the provider reported them, unless it is Estimated.
	Basis Basis `json:"basis,omitzero"`
	// Priced says that the cost was worked out from the tokens, and so is Estimated.
	Priced bool `json:"priced,omitzero"`
	// Partial says that the action was cut short, so that its tokens and cost are lower bounds.
	Partial bool `json:"partial,omitzero"`
}

// bound keeps an outcome's text short, and its measures fit to be summed.
func (o *Outcome) bound(shorten func(text string, limit int) string) {
	o.Detail = shorten(o.Detail, maxText)
	t := &o.Tokens
	for _, n := range [...]*int64{&o.Micros, &o.CPUMicros, &o.PeakMemory, &o.CostMicros, &t.Input, &t.Output, &t.CacheRead, &t.CacheWrite} {
		*n = min(max(*n, 0), amount.Max)
	}
}

// Entry is a stored event with its outcome, if it is a call.
type Entry struct {
	ID   int64     `json:"id"` // its place in this database
	Host string    `json:"host"`
	Seq  int64     `json:"seq"`
	Time time.Time `json:"time"`
	Event
	Outcome
}
