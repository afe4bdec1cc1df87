// Package gate admits actions. Every door passes its actions to [Gate.Begin],
// which decides, asks, reserves and records before anything runs.
package gate

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
)

// Gate is safe for concurrent use.
type Gate struct {
	settings  *settings.Settings
	journal   *journal.Journal
	asker     Asker
	reserver  Reserver
	handovers handovers
}

// New returns a gate that puts its Asks to asker, and has reserver record what it admits.
func New(s *settings.Settings, j *journal.Journal, asker Asker, reserver Reserver) *Gate {
	g := &Gate{settings: s, journal: j, asker: asker, reserver: reserver}
	s.Subscribe(settings.Subscriber{Apply: g.handovers.follow})
	return g
}

// Refusal is the error of an action that must not run.
type Refusal struct {
	Pending bool   // a person may still say yes, and the same call then goes through once
	Budget  bool   // the rules allow it, and a budget does not
	Reason  string // for the agent; it holds no secret
}

func (r *Refusal) Error() string { return r.Reason }

// Ticket is an admitted action. Its row is on disk.
type Ticket struct {
	Decision policy.Decision // Allow, or Ask for an action with LeaveAsk
	Reason   string
	// Settled is true when the provider's own prompt is answered too: by a
	// person, or by rules marked to skip it.
	Settled bool
	By      string // who said yes, if a person was asked

	journal *journal.Journal
	entry   *journal.Entry
	began   time.Time
	cost    Cost
	budgets []settings.Budget // as they were before it reserved
}

// Finish records the outcome, which settles the reservation. Only an Unknown one may be
// followed by another. If it has no duration, it gets the time since Begin.
func (t *Ticket) Finish(outcome journal.Outcome) {
	if outcome.Micros == 0 {
		outcome.Micros = time.Since(t.began).Microseconds()
	}
	t.journal.Finish(t.entry, outcome)
	// What a reservation does not cover must count before the next action is admitted.
	if t.entry.Reservation != nil && !t.cost.covers(outcome) {
		countNow(context.Background(), t.journal)
	}
}

// countNow writes the waiting outcomes. If it cannot, the journal tries again by itself.
func countNow(ctx context.Context, j *journal.Journal) {
	if err := j.Flush(ctx); err != nil {
		slog.Error("cannot count an outcome against the budgets yet", "error", err)
	}
}

// ruling is the gate's last word on an action.
type ruling struct {
	policy.Verdict
	revision int64
	asked    bool
	by       string // who answered
	budget   bool   // a budget has refused it
}

// overBudget is the ruling after a Reserver's error.
func (r ruling) overBudget(err error) ruling {
	r.budget = true
	return r.become(policy.Deny, explain(err))
}

func (r ruling) admits(action *Action) bool {
	return r.Decision == policy.Allow || r.Decision == policy.Ask && action.LeaveAsk
}

func (r ruling) become(decision policy.Decision, reason string) ruling {
	r.Decision, r.Reason, r.SkipPrompt = decision, reason, false
	return r
}

// Begin decides the action, waits for a person if it must, reserves, and records the result.
// Its only error is a *Refusal: whatever goes wrong, the action must not run.
func (g *Gate) Begin(ctx context.Context, action Action) (*Ticket, error) {
	if ticket := g.takeOver(&action); ticket != nil {
		return ticket, nil
	}
	ruled := g.decide(&action)
	if action.Referred && action.HandOver && ruled.Decision != policy.Deny {
		return g.refer(&action, ruled), nil
	}
	if ruled.Decision == policy.Ask && !action.LeaveAsk {
		ruled = g.ask(ctx, &action, ruled)
	}
	budgets := g.settings.View().Budgets
	// A refusal is recorded even if its caller has left.
	entry, ruled, err := g.admit(context.WithoutCancel(ctx), &action, ruled)
	if err != nil {
		slog.Error("cannot record an action, so it is denied", "error", err)
		return nil, &Refusal{Reason: "Interlock cannot write its journal, so it lets nothing run. Tell the person: the disk may be full, and Interlock's log has the cause."}
	}
	if !ruled.admits(&action) {
		return nil, &Refusal{Pending: ruled.Decision == policy.Ask, Budget: ruled.budget, Reason: entry.Reason}
	}
	ticket := &Ticket{
		Decision: ruled.Decision, Reason: entry.Reason, Settled: ruled.SkipPrompt || ruled.by != "", By: ruled.by,
		journal: g.journal, entry: entry, began: time.Now(), cost: action.Cost, budgets: budgets,
	}
	if action.HandOver {
		g.handovers.put(&action, ticket)
	}
	return ticket, nil
}

func (g *Gate) decide(action *Action) ruling {
	view := g.settings.View()
	ruled := ruling{Verdict: action.Judge(view), revision: view.Revision}
	if ruled.Decision != policy.Deny && action.writesBack() {
		return ruled.become(policy.Deny, "It holds "+capability.Withheld+", which Interlock showed you in place of a real value. "+
			"Writing that back would destroy the value. Change only the other lines, or leave the marker out.")
	}
	return ruled
}

// ask waits for an answer and, after a yes, decides again on how things then stand.
func (g *Gate) ask(ctx context.Context, action *Action, first ruling) ruling {
	if err := g.reserver.Check(ctx, action.claim(new(action.event(journal.KindCall, first.Verdict, first.revision)), first.Verdict)); err != nil {
		return first.overBudget(err)
	}
	first.asked = true
	asked := action.identity(first.Verdict)
	answer, err := g.asker.Ask(ctx, Question{*action, first.Verdict, first.revision})
	if err != nil {
		return first.become(policy.Deny, first.Reason+" "+explain(err))
	}
	first.by = answer.By
	action.Name = cmp.Or(action.Name, first.Deciding().Name) // after "always", another step would name it
	switch answer.Choice {
	case pending:
		return first.become(policy.Ask, first.Reason+" Approval is pending in Interlock's Approvals, and nothing has run. Once a person has allowed it, make the same call again within two minutes.")
	case Deny:
		return first.become(policy.Deny, answer.describe())
	}

	if action.Recheck != nil {
		subject, err := action.Recheck()
		if err != nil {
			return first.become(policy.Deny, explain(err))
		}
		action.Subject = subject
	}
	now := g.decide(action)
	now.asked, now.by = true, answer.By
	switch {
	case now.Decision == policy.Deny:
		return now
	case !slices.Equal(asked, action.identity(now.Verdict)):
		return now.become(policy.Deny, "It changed while it waited for an answer. Try again, and the person will be asked about it as it is now.")
	case answer.Choice != overtaken:
		return now.become(policy.Allow, answer.describe())
	case now.Decision == policy.Ask:
		return now.become(policy.Deny, "The settings changed while it waited for an answer. Try again.")
	}
	return now
}

func explain(err error) string {
	public := fault.Public(err)
	if public.Kind == fault.Internal {
		slog.Error("cannot decide an action, so it is denied", "error", err)
	}
	return public.Message
}

// admit records the ruling and, if the action may run, reserves for it. A budget can turn it into a Deny.
func (g *Gate) admit(ctx context.Context, action *Action, ruled ruling) (*journal.Entry, ruling, error) {
	event := g.describe(action, ruled)
	if ruled.admits(action) {
		entry, err := g.reserver.Reserve(ctx, action.claim(&event, ruled.Verdict), &event)
		if err == nil || fault.Is(err, fault.Internal) {
			return entry, ruled, err
		}
		ruled = ruled.overBudget(err)
		event.Decision, event.Reason = ruled.Decision, ruled.Reason
	}
	entry, err := g.journal.Append(ctx, event)
	return entry, ruled, err
}

func (g *Gate) record(ctx context.Context, action *Action, ruled ruling) (*journal.Entry, error) {
	return g.journal.Append(ctx, g.describe(action, ruled))
}

func (g *Gate) describe(action *Action, ruled ruling) journal.Event {
	event := action.event(journal.KindCall, ruled.Verdict, ruled.revision)
	if event.Asked = ruled.asked; ruled.by != "" {
		event.Actor = ruled.by
	}
	g.journal.Describe(&event, action.Arguments)
	return event
}

// Reject records an action that its door refuses before any rule is read, such
// as the call of a tool that is absent.
func (g *Gate) Reject(ctx context.Context, action Action, reason string) error {
	ruled := ruling{revision: g.settings.View().Revision}.become(policy.Deny, reason)
	_, err := g.record(context.WithoutCancel(ctx), &action, ruled)
	return err
}

// Report records a provider's word that an action ran. It completes the call with
// the same Key; after a Deny that reads "denied but ran", and with no such call
// the action is recorded as having run unchecked.
func (g *Gate) Report(ctx context.Context, action Action, outcome journal.Outcome) error {
	call, err := g.reported(ctx, action.Key)
	if err != nil {
		return err
	}
	switch {
	case action.Referred:
		return nil // the station has its outcome, and performs nothing that it has not admitted
	case call == nil:
		unchecked := g.decide(&action).become(policy.Inherit, "The provider ran it without asking Interlock.")
		if call, err = g.record(ctx, &action, unchecked); err != nil {
			return err
		}
		outcome.Result, outcome.Layer = journal.RanUnchecked, capability.LayerProvider
	case call.Result == journal.NotRun:
		outcome.Result, outcome.Layer = journal.DeniedButRan, capability.LayerProvider
	case call.Result != journal.Unknown:
		return nil // the endpoint, or an earlier report, has said it
	}
	g.journal.Finish(call, outcome)
	if outcome.Result.Unadmitted() && len(g.settings.View().Budgets) > 0 {
		countNow(ctx, g.journal)
	}
	return nil
}

// reported finds the call that a report is about. A provider that has no call ids
// gives equal calls one key, so an admitted call that awaits its outcome comes first.
func (g *Gate) reported(ctx context.Context, key string) (*journal.Entry, error) {
	if key == "" {
		return nil, nil
	}
	for _, result := range []journal.Result{journal.Unknown, ""} {
		page, err := g.journal.Query(ctx, journal.Filter{Key: key, Result: result, Limit: 1})
		if err != nil {
			return nil, err
		}
		if len(page.Entries) > 0 {
			return &page.Entries[0], nil
		}
	}
	return nil, nil
}
