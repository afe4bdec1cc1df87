package budget

import (
	"slices"
	"strings"
	"time"

	"interlock/internal/amount"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/settings"
)

// want is what an action asks of one budget.
type want struct {
	journal.Hold
	of *settings.Budget
}

// wantsOf returns what the claim asks of each budget that covers it. It refuses
// a claim that has no bound in the unit of one of them.
func wantsOf(view *settings.View, claim gate.Claim, at time.Time) ([]want, error) {
	var wants []want
	for i := range view.Budgets {
		b := &view.Budgets[i]
		hold, spends := journal.Hold{Budget: b.ID, Unit: b.Unit}, true
		bound := claim.Cost.Tokens
		if b.Unit == amount.Dollars {
			bound = claim.Cost.Micros
		}
		switch {
		case perCall(b) > 0:
			hold.Amount, hold.Basis, spends, bound = perCall(b), journal.HoldFixed, claim.Call, gate.Bound{}
		case claim.Cost.Observed:
			hold.Basis, bound = journal.HoldObserved, gate.Bound{}
		default:
			hold.Amount, hold.Basis, spends = bound.Most, journal.HoldBound, bound != gate.Bound{}
		}
		if !spends || !holdsFor(view, b, claim.Caller) || !concerns(b, claim) {
			continue
		}
		if bound.Most < 0 || bound.Most > amount.Max {
			bound.Unknown = "Its worst case is out of range."
		}
		if bound.Unknown != "" {
			return nil, fault.New(fault.Limit, "%s is strict, and nothing bounds what this could cost. %s", title(view, b), bound.Unknown)
		}
		hold.Ends = ends(b, at)
		wants = append(wants, want{hold, b})
	}
	return wants, nil
}

// Bounds reports whether a budget holds the caller's model requests to a number of tokens or dollars.
func Bounds(view *settings.View, caller journal.Caller) bool {
	return slices.ContainsFunc(view.Budgets, func(b settings.Budget) bool { return perCall(&b) == 0 && holdsFor(view, &b, caller) })
}

// perCall is what each call takes from the budget, or 0 if it counts what models use.
func perCall(b *settings.Budget) int64 {
	if b.Unit == amount.Calls {
		return 1
	}
	return b.Price
}

// ends names the budget's period at that time.
func ends(b *settings.Budget, at time.Time) int64 {
	if b.Period == "" {
		return 0
	}
	return b.Period.End(at).Unix()
}

func holdsFor(view *settings.View, b *settings.Budget, caller journal.Caller) bool {
	return (b.Task == "" || b.Task == caller.Task) && (b.Project == "" || view.Within(caller.Project, b.Project))
}

// concerns reports whether the claim uses the budget's capability, if it has one.
func concerns(b *settings.Budget, claim gate.Claim) bool {
	switch {
	case b.Kind == "":
		return true
	case b.Tool != "" && !strings.EqualFold(b.Tool, claim.Tool):
		return false
	case b.Kind != capability.MCP && len(claim.Uses) >= journal.MaxUses:
		return true // the list is cut, and the line may hold it further on
	case b.Kind == capability.Shell && slices.ContainsFunc(claim.Computed, func(name string) bool { return strings.HasPrefix(b.Capability, name+" ") }):
		return true // "git $WORD" may be "git push"
	}
	return slices.ContainsFunc(claim.Uses, func(used journal.Identity) bool {
		return used.Kind == b.Kind && (strings.EqualFold(used.Name, b.Capability) || slices.Contains(b.Digests, used.Digest) ||
			b.Kind == capability.Shell && strings.HasPrefix(used.Name, b.Capability+" "))
	})
}

func title(view *settings.View, b *settings.Budget) string {
	return "The budget “" + b.Name + "” (" + b.Describe(&view.Config) + ")"
}
