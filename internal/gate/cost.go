package gate

import (
	"context"
	"slices"

	"interlock/internal/journal"
	"interlock/internal/policy"
)

// Cost is the most that an action can spend, besides being a call. The zero Cost spends nothing.
//
// Its outcome settles it. One that is Failed, or an Error with no usage, spent nothing. One that
// is Unknown or Cancelled, or reports no usage, keeps the reservation until a later Finish.
type Cost struct {
	Tokens Bound `json:"tokens,omitzero"`
	Micros Bound `json:"micros,omitzero"` // millionths of a dollar
	// Observed marks an action that spends where Interlock cannot hold it, such as a run on a
	// subscription. It does not start once a budget is used up, and what it reports is counted.
	Observed bool `json:"observed,omitzero"`
}

func (c Cost) covers(outcome journal.Outcome) bool {
	return outcome.Tokens.Total() <= c.Tokens.Most && outcome.CostMicros <= c.Micros.Most
}

// Bound is an upper bound, or the lack of one.
type Bound struct {
	Most int64 `json:"most,omitzero"`
	// Unknown says, in whole sentences, why there is none. A budget in that unit then refuses the action.
	Unknown string `json:"unknown,omitzero"`
}

// Claim is all that budgets need to know of an action.
type Claim struct {
	Caller journal.Caller     `json:"caller"`
	Name   string             `json:"name"`
	Uses   []journal.Identity `json:"uses,omitempty"`
	Tool   string             `json:"tool,omitzero"`
	// Computed names the commands with a word that is only known when they run, and may be a subcommand.
	Computed []string `json:"computed,omitempty"`
	// Call is false for a run and a model request, and for Interlock's own tools that
	// Governance does not judge: an agent with nothing left can still learn why.
	Call bool `json:"call,omitzero"`
	Cost Cost `json:"cost,omitzero"`
}

// ClaimOf returns the claim of the action that the event describes.
func ClaimOf(event *journal.Event, cost Cost) Claim {
	call := event.Category != "" && event.Route != journal.RouteTask && event.Route != journal.RouteModel
	return Claim{Caller: event.Caller, Name: event.Name, Uses: event.Uses, Tool: event.Tool, Call: call, Cost: cost}
}

func (a *Action) claim(event *journal.Event, verdict policy.Verdict) Claim {
	claim := ClaimOf(event, a.Cost)
	for _, step := range verdict.Steps {
		if step.Computed && len(claim.Computed) < journal.MaxUses && !slices.Contains(claim.Computed, step.Name) {
			claim.Computed = append(claim.Computed, step.Name)
		}
	}
	return claim
}

// Reserver holds actions to the budgets. An error that is written for people is a
// refusal, and says why.
type Reserver interface {
	// Check foresees a refusal, so that nobody is asked in vain. It promises nothing.
	Check(ctx context.Context, claim Claim) error
	// Reserve takes the claim's worst case and appends the event. After a refusal it has
	// appended nothing, and the event is what the Deny must be recorded with.
	Reserve(ctx context.Context, claim Claim, event *journal.Event) (*journal.Entry, error)
}
