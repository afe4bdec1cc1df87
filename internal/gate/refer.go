package gate

import (
	"cmp"
	"time"

	"interlock/internal/journal"
	"interlock/internal/policy"
)

// refer lets a hook's call go on to the endpoint, and from there to the station. It is
// asked about, reserved and recorded there, so here only who made it is kept.
func (g *Gate) refer(action *Action, ruled ruling) *Ticket {
	ticket := &Ticket{
		Decision: policy.Allow, Reason: "The station decides it.", Settled: ruled.SkipPrompt,
		entry: &journal.Entry{Event: journal.Event{Caller: action.Caller}}, began: time.Now(),
	}
	g.handovers.put(action, ticket)
	return ticket
}

// Referrer returns the caller of an endpoint's Referred action, with what a hook has seen of that call.
func (g *Gate) Referrer(action Action) journal.Caller {
	if ticket := g.handovers.take(&action); ticket != nil {
		action.inherit(ticket.entry)
		action.Session = cmp.Or(ticket.entry.Session, action.Session)
	}
	return action.Caller
}

// inherit takes over what only the hook of an endpoint call knows.
func (a *Action) inherit(hooked *journal.Entry) {
	a.Project, a.Provider = hooked.Project, hooked.Provider
	a.Task, a.Execution, a.Message = hooked.Task, hooked.Execution, hooked.Message
}
