package gate_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/internal/station"
	. "interlock/internal/station/stationtest"
)

var digest = capability.Digest("sha256:" + strings.Repeat("1", 64))

// bench is a station with access on, whose MCP category asks.
type bench struct {
	*station.Station
	t *testing.T
}

func newBench(t *testing.T) bench {
	b := bench{New(t), t}
	_, err := b.Settings.SetAccess(t.Context(), Admin, true)
	Must(t, err)
	return b
}

func search(session, arguments string) gate.Action {
	return gate.Action{
		Caller: journal.Caller{Route: journal.RouteEndpoint, Client: "client", Session: session},
		Name:   "docs__search", Area: capability.AreaConnectedReads, Arguments: []byte(arguments),
		Subject: policy.Action{Category: policy.MCP, Name: "docs", Tool: "search", Digest: digest},
	}
}

// unheld returns the action with a hold that is over at once.
func unheld(action gate.Action) gate.Action {
	action.Hold = time.Nanosecond
	return action
}

func hooked(action gate.Action) gate.Action {
	action.Caller = journal.Caller{Route: journal.RouteHook, Provider: capability.Claude, Session: "s"}
	return action
}

// begin starts the action, and delivers "allowed", "pending" or the refusal's reason.
func (b bench) begin(ctx context.Context, action gate.Action) chan string {
	said := make(chan string, 1)
	go func() {
		ticket, err := b.Gate.Begin(ctx, action)
		switch refusal, _ := errors.AsType[*gate.Refusal](err); {
		case err == nil:
			ticket.Finish(journal.Outcome{Result: journal.Success})
			said <- "allowed"
		case refusal.Pending:
			said <- "pending"
		default:
			said <- refusal.Reason
		}
	}()
	return said
}

func (b bench) start(action gate.Action) chan string { return b.begin(b.t.Context(), action) }

func (b bench) expect(said chan string, want string) {
	b.t.Helper()
	if got := <-said; got != want && (want == "allowed" || !strings.Contains(got, want)) {
		b.t.Fatalf("the caller heard %q, want %q", got, want)
	}
}

func (b bench) answer(choice gate.Choice, note string) {
	b.t.Helper()
	Must(b.t, b.Asks.Answer(b.t.Context(), Admin, NextAsk(b.t, b.Station).ID, choice, note))
}

func (b bench) rule(project string, decision policy.Decision) {
	b.t.Helper()
	grant := policy.Grant{Category: policy.MCP, Rule: policy.Rule{Name: "docs", Digest: digest, Decision: decision}}
	_, err := b.Settings.EditPolicy(b.t.Context(), Admin, project, settings.Granting([]policy.Grant{grant}))
	Must(b.t, err)
}

func (b bench) events(kind journal.Kind) []journal.Entry {
	b.t.Helper()
	page, err := b.Journal.Query(b.t.Context(), journal.Filter{Kind: kind})
	Must(b.t, err)
	return page.Entries
}

func TestRowIsOnDiskBeforeTheActionRuns(t *testing.T) {
	b := newBench(t)
	b.rule("", policy.Allow)
	ticket, err := b.Gate.Begin(t.Context(), search("s", `{"q":"x"}`))
	Must(t, err)
	other := bench{Open(t, b.Config), t}
	if calls := other.events(journal.KindCall); len(calls) != 1 || calls[0].Result != journal.Unknown || calls[0].Uses[0].Digest != digest || ticket.Settled {
		t.Errorf("calls %+v, ticket %+v", calls, ticket)
	}
}

func TestNoJournalMeansDeny(t *testing.T) {
	b := newBench(t)
	b.rule("", policy.Allow)
	Must(t, b.Store.Close())
	b.expect(b.start(search("s", "{}")), "cannot write its journal")
}

func TestIdenticalAsksShowAsOneAndOnceAdmitsOne(t *testing.T) {
	b := newBench(t)
	first := b.start(search("a", `{"password":"hunter2"}`))
	ask := NextAsk(t, b.Station)
	second := b.start(search("b", `{"password":"hunter2"}`))
	Eventually(t, "both wait", func() bool { return NextAsk(t, b.Station).Held == 2 })
	if b.Asks.Count() != 1 || ask.Preview != `{"password":"[secret]"}` || len(b.events(journal.KindAsk)) != 1 {
		t.Fatalf("%d Asks: %+v", b.Asks.Count(), ask)
	}
	Must(t, b.Asks.Answer(t.Context(), Manager, ask.ID, gate.Once, ""))
	b.expect(first, "allowed")
	NextAsk(t, b.Station)
	if err := b.Asks.Answer(t.Context(), Manager, ask.ID, gate.Once, ""); !fault.Is(err, fault.NotFound) {
		t.Errorf("a second click gave %v", err)
	}
	b.answer(gate.Deny, "Use the index.")
	b.expect(second, "Denied by admin. Their note: Use the index.")
	if calls := b.events(journal.KindCall); len(calls) != 2 || calls[1].Actor != "manager" || !calls[1].Asked || calls[0].Result != journal.NotRun {
		t.Errorf("calls %+v", calls)
	}
}

func TestLateYesAdmitsTheSameCallOnce(t *testing.T) {
	b := newBench(t)
	action := unheld(search("a", `{"q":1}`))
	b.expect(b.start(action), "pending")
	b.expect(b.start(action), "pending")
	b.answer(gate.Once, "")
	if b.Asks.Count() != 0 || slices.ContainsFunc(b.events(journal.KindCall), func(e journal.Entry) bool { return e.Result != journal.NotRun }) {
		t.Fatal("the yes itself must run nothing, and close the Ask")
	}
	b.expect(b.start(unheld(search("b", `{"q":1}`))), "pending")
	b.expect(b.start(unheld(search("a", `{"q":2}`))), "pending")
	b.expect(b.start(action), "allowed")
	b.expect(b.start(action), "pending")
}

func TestSessionAnswerStaysInItsSessionAndYieldsToDeny(t *testing.T) {
	b := newBench(t)
	said := b.start(search("a", `{"q":1}`))
	b.answer(gate.Session, "")
	b.expect(said, "allowed")
	b.expect(b.start(unheld(search("a", `{"q":2}`))), "allowed")
	b.expect(b.start(unheld(search("b", `{"q":2}`))), "pending")
	otherTool := unheld(search("a", "{}"))
	otherTool.Subject.Tool = "delete"
	b.expect(b.start(otherTool), "pending")
	b.rule("", policy.Deny)
	b.expect(b.start(search("a", `{"q":2}`)), "is denied")
}

func TestAlwaysSavesTheShownRuleForAdminsOnly(t *testing.T) {
	b := newBench(t)
	said := b.start(search("a", "{}"))
	ask := NextAsk(t, b.Station)
	if err := b.Asks.Answer(t.Context(), Manager, ask.ID, gate.Always, ""); !fault.Is(err, fault.Forbidden) {
		t.Errorf("a manager's always gave %v", err)
	}
	if err := b.Asks.Answer(t.Context(), Reviewer, ask.ID, gate.Once, ""); !fault.Is(err, fault.Forbidden) {
		t.Errorf("a reviewer's answer gave %v", err)
	}
	b.answer(gate.Always, "")
	b.expect(said, "allowed")
	b.expect(b.start(unheld(search("b", `{"q":2}`))), "allowed")
	if rules := b.Settings.View().Policy.Sections[policy.MCP].Rules; len(rules) != 1 || rules[0] != ask.Always[0].Rule || rules[0].Tool != "search" {
		t.Errorf("rules %+v", rules)
	}
}

func TestYesDoesNotCoverWhatChangedMeanwhile(t *testing.T) {
	b := newBench(t)
	action := search("a", "{}")
	action.Recheck = func() (policy.Action, error) {
		changed := action.Subject
		changed.Digest = "sha256:2"
		return changed, nil
	}
	said := b.start(action)
	b.answer(gate.Once, "")
	b.expect(said, "It changed while it waited")
}

func TestSettingsDecideWaitingAsks(t *testing.T) {
	for decision, want := range map[policy.Decision]string{policy.Allow: "allowed", policy.Deny: "is denied"} {
		b := newBench(t)
		said := b.start(search("a", "{}"))
		NextAsk(t, b.Station)
		b.rule("", decision)
		b.expect(said, want)
	}
}

func TestSwitchingOffWithdrawsTheEndpointsAsksAndAnswers(t *testing.T) {
	b := newBench(t)
	answered := unheld(search("a", `{"q":1}`))
	b.expect(b.start(answered), "pending")
	b.answer(gate.Once, "")
	held, hook := b.start(search("a", `{"q":2}`)), b.start(hooked(search("", "{}")))
	Eventually(t, "both wait", func() bool { return b.Asks.Count() == 2 })
	for _, on := range []bool{false, true} {
		_, err := b.Settings.SetAccess(t.Context(), Admin, on)
		Must(t, err)
		if !on {
			b.expect(held, "closed")
		}
	}
	b.answer(gate.Once, "")
	b.expect(hook, "allowed")
	b.expect(b.start(answered), "pending")
}

func TestUnansweredOrWithdrawnAskIsDeniedAndLeaves(t *testing.T) {
	b := newBench(t)
	b.expect(b.start(unheld(hooked(search("", "{}")))), "Nobody answered in time")
	ctx, cancel := context.WithCancel(t.Context())
	said := b.begin(ctx, search("a", "{}"))
	NextAsk(t, b.Station)
	cancel()
	b.expect(said, "withdrawn")
	if b.Asks.Count() != 0 || len(b.events(journal.KindCall)) != 2 {
		t.Errorf("%d Asks are left", b.Asks.Count())
	}
}

func TestAsksAreLimited(t *testing.T) {
	b := newBench(t)
	for i := range 100 {
		b.expect(b.start(unheld(search("a", fmt.Sprint(i)))), "pending")
	}
	b.expect(b.start(search("a", "{}")), "100 Asks are waiting")
}

func TestHookAndEndpointAskAndCountOnce(t *testing.T) {
	b := newBench(t)
	project, err := b.Settings.AddProject(t.Context(), Admin, "app", b.Machine.Home)
	Must(t, err)
	hook := hooked(search("", `{"a":1,"b":2}`))
	hook.Project, hook.HandOver = project.ID, true
	admit := func() {
		done := make(chan error)
		go func() { _, err := b.Gate.Begin(t.Context(), hook); done <- err }()
		b.answer(gate.Once, "")
		Must(t, <-done)
	}
	same := unheld(search("a", `{ "b":2, "a":1 }`))

	admit()
	b.expect(b.start(same), "allowed")
	if calls := b.events(journal.KindCall); len(calls) != 1 || calls[0].Result != journal.Success || calls[0].Project != project.ID {
		t.Fatalf("calls %+v", calls)
	}
	admit()
	b.rule(project.ID, policy.Deny)
	b.expect(b.start(same), "denied by the project's")
	b.expect(b.start(same), "pending")
}

func TestReports(t *testing.T) {
	b := newBench(t)
	report := func(key string, decision policy.Decision) {
		action := hooked(search("", "{}"))
		if action.Key = key; decision != policy.Inherit {
			b.rule("", decision)
			if _, err := b.Gate.Begin(t.Context(), action); (err == nil) != (decision == policy.Allow) {
				t.Fatalf("%s gave %v", decision, err)
			}
		}
		for range 2 {
			Must(t, b.Gate.Report(t.Context(), action, journal.Outcome{Result: journal.Success}))
		}
	}
	report("1", policy.Allow)
	report("2", policy.Deny)
	report("3", policy.Inherit)
	var results []journal.Result
	for _, call := range b.events(journal.KindCall) {
		results = append(results, call.Result)
	}
	totals, err := b.Journal.TotalsOf(t.Context(), capability.MCP, digest)
	Must(t, err)
	if !slices.Equal(results, []journal.Result{journal.RanUnchecked, journal.DeniedButRan, journal.Success}) || totals[0].Calls != 3 {
		t.Errorf("results %q, totals %+v", results, totals)
	}
}
