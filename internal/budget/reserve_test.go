package budget_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"interlock/internal/amount"
	"interlock/internal/budget"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/internal/station"
	. "interlock/internal/station/stationtest"
	"interlock/internal/task"
)

func TestConcurrentCallsOfSeveralProcessesGetExactlyTheLimit(t *testing.T) {
	r := newRig(t)
	r.set("docs", docs, "50")
	stations := []*station.Station{r.Station, Open(t, r.Config)}
	hook, err := station.OpenExisting(t.Context(), r.Config)
	Must(t, err)
	stations = append(stations, hook)
	admitted := race(200, func(i int) error {
		s := stations[i%len(stations)]
		if _, err := s.Gate.Begin(t.Context(), call("other")); err != nil {
			t.Error(err)
		}
		ticket, err := s.Gate.Begin(t.Context(), call("docs"))
		if err == nil {
			ticket.Finish(ended(journal.Success))
		}
		return err
	})
	Must(t, hook.Close())
	Must(t, stations[1].Journal.Flush(t.Context()))
	if admitted != 50 {
		t.Errorf("%d were admitted", admitted)
	}
	r.expect("docs", budget.Tally{Spent: 50})
}

func TestTheServerNoticesWhatAHookProcessReserved(t *testing.T) {
	r := newRig(t)
	r.set("docs", docs, "2")
	r.admits(call("docs"))
	hook, err := station.OpenExisting(t.Context(), r.Config)
	Must(t, err)
	rig{hook, t}.admits(call("docs"))
	Must(t, hook.Close())
	r.admits(call("other")) // it is this one that finds the other's row
	r.refuses(call("docs"), "0 calls left", "holds 2 calls", "does not reset")
}

func TestOutcomesSettle(t *testing.T) {
	r := newRig(t)
	type tally = budget.Tally
	run := gate.Action{Caller: journal.Caller{Route: journal.RouteTask}, Name: "a run", Decide: gate.AllowedByArea, Cost: gate.Cost{Observed: true}}
	cancelled, huge := used(5, 1), used(math.MaxInt64, math.MaxInt64)
	cancelled.Result, huge.Tokens.Input = journal.Cancelled, math.MaxInt64
	for i, c := range []struct {
		meter    settings.Meter
		action   gate.Action
		outcome  journal.Outcome
		want     tally
		unknowns int64
	}{
		{calls, call("docs"), ended(journal.Error), tally{Spent: 1}, 0},
		{calls, call("docs"), ended(journal.Cancelled), tally{Spent: 1}, 0},
		{calls, call("docs"), ended(journal.Failed), tally{}, 0},
		{calls, call("docs"), ended(journal.Unknown), tally{Reserved: 1}, 1},
		{calls, request(80, 9), used(5, 1), tally{}, 0},
		{tokens, call("docs"), used(5, 1), tally{}, 0},
		{tokens, request(80, 9), used(5, 1), tally{Spent: 5}, 0},
		{tokens, request(80, 9), used(120, 1), tally{Spent: 120}, 0},
		{tokens, request(80, 9), huge, tally{Spent: amount.Max}, 0},
		{tokens, request(80, 9), ended(journal.Error), tally{}, 0},
		{tokens, request(80, 9), ended(journal.Failed), tally{}, 0},
		{tokens, request(80, 9), ended(journal.Success), tally{Reserved: 80}, 1},
		{tokens, request(80, 9), used(-5, 0), tally{Reserved: 80}, 1},
		{tokens, request(80, 9), cancelled, tally{Reserved: 80}, 1},
		{dollars, request(80, 9), used(5, 2), tally{Spent: 2}, 0},
		{dollars, request(80, 9), used(5, 0), tally{}, 0},
		{tokens, run, used(500, 0), tally{Observed: 500}, 0},
		{tokens, run, cancelled, tally{Observed: 5}, 0},
		{tokens, run, ended(journal.Error), tally{}, 1},
		{dollars, run, used(500, 0), tally{}, 1},
	} {
		for _, stored := range []bool{false, true} {
			r.set("b", c.meter, "100")
			ticket := r.admits(c.action)
			if stored {
				Must(t, r.Journal.Flush(t.Context()))
			}
			ticket.Finish(c.outcome)
			if got := r.get("b"); got.Tally != c.want || got.Unknowns != c.unknowns {
				t.Errorf("case %d: got %+v with %d unknown, want %+v with %d", i, got.Tally, got.Unknowns, c.want, c.unknowns)
			}
			_, err := r.Budgets.Remove(t.Context(), Admin, "b")
			Must(t, err)
		}
	}
}

func TestWorkInFlightCountsAndWhatItLeavesIsFreeAtOnce(t *testing.T) {
	r := newRig(t)
	r.set("tokens", tokens, "100")
	r.set("money", dollars, "1")
	first := r.admits(request(80, 10))
	r.refuses(request(80, 10), "“tokens” (100 tokens in all for the whole station) has 20 tokens left, and this could take 80 tokens")
	r.expect("money", budget.Tally{Reserved: 10})
	first.Finish(used(20, 1))
	r.admits(request(80, 10))

	page, err := r.Journal.Query(t.Context(), journal.Filter{Decision: policy.Deny})
	Must(t, err)
	if len(page.Entries) != 1 || page.Entries[0].Reservation != nil || !strings.Contains(page.Entries[0].Reason, "20 tokens left") {
		t.Errorf("the refusal was recorded as %+v", page.Entries)
	}
}

func TestWhatHasNoBoundIsRefusedOnlyUnderABudgetInThatUnit(t *testing.T) {
	r := newRig(t)
	unpriced := request(10, 0)
	unpriced.Cost.Micros.Unknown = "The model has no price."
	r.set("tokens", tokens, "100")
	r.admits(unpriced)
	r.refuses(request(-1, 0), "out of range")
	r.refuses(request(math.MaxInt64, 0), "out of range")
	r.set("money", dollars, "5")
	r.refuses(unpriced, "“money”", "The model has no price.")
	r.expect("tokens", budget.Tally{Reserved: 10})
}

func TestWhatIsOnlyObservedLeavesLessForTheRest(t *testing.T) {
	r := newRig(t)
	r.set("docs", docs, "2")
	r.admits(call("docs")).Finish(ended(journal.Success))
	Must(t, r.Gate.Report(t.Context(), call("docs"), ended(journal.Success)))
	r.expect("docs", budget.Tally{Spent: 1, Observed: 1})
	disobeyed := call("docs")
	disobeyed.Key = "third"
	r.refuses(disobeyed)
	for range 2 {
		Must(t, r.Gate.Report(t.Context(), disobeyed, ended(journal.Success)))
	}
	r.expect("docs", budget.Tally{Spent: 1, Observed: 2})

	r.set("tokens", tokens, "100")
	run := gate.Action{Caller: journal.Caller{Route: journal.RouteTask}, Decide: gate.AllowedByArea, Cost: gate.Cost{Observed: true}}
	r.admits(run).Finish(used(100, 0))
	r.refuses(run, "0 tokens left")
}

func TestPeriods(t *testing.T) {
	r := newRig(t)
	for period, want := range map[settings.Period]string{
		settings.Minute: "2040-01-29 23:31", settings.Hour: "2040-01-30 00:00", settings.Day: "2040-01-30 00:00",
		settings.Week: "2040-01-30 00:00", settings.Month: "2040-02-01 00:00",
	} {
		const sunday = "2040-01-30T05:00:10+05:30"
		r.at(sunday)
		r.set("b", settings.Meter{Unit: amount.Calls, Period: period}, "1")
		early := r.admits(call("docs"))
		r.refuses(call("docs"), "It resets at "+want+" UTC.")
		r.at(strings.Replace(want, " ", "T", 1) + ":00Z")
		r.admits(call("docs"))
		early.Finish(ended(journal.Success))
		r.expect("b", budget.Tally{Reserved: 1})
		r.at(sunday) // a clock that is set back gains nothing
		r.refuses(call("docs"))
	}
	monday := time.Date(2040, 12, 31, 0, 0, 0, 0, time.UTC)
	if week, month := settings.Week.End(monday), settings.Month.End(monday); week.Format(time.DateOnly) != "2041-01-07" || month.Format(time.DateOnly) != "2041-01-01" {
		t.Errorf("from Monday the 31st, the week ends on %s and the month on %s", week, month)
	}
}

func TestWhatABudgetCovers(t *testing.T) {
	r := newRig(t)
	folder := t.TempDir()
	in := func(name, folder string) gate.Action {
		Must(t, os.MkdirAll(folder, 0o700))
		project, err := r.Settings.AddProject(t.Context(), Admin, name, folder)
		Must(t, err)
		action := call("docs")
		action.Project = project.ID
		return action
	}
	app, inner, beside := in("app", folder+"/app"), in("inner", folder+"/app/inner"), in("beside", folder+"/app2")
	own := gate.Action{Caller: journal.Caller{Route: journal.RouteHook}, Name: "guide_read", Decide: gate.AllowedByArea}
	created, err := r.Tasks.Create(t.Context(), Admin, task.New{Project: "app", Provider: capability.Claude})
	Must(t, err)
	inTask, inAnother := app, app
	inTask.Task, inAnother.Task = created.ID, "another"
	otherTool, skill := call("docs"), call("docs")
	otherTool.Subject.Tool, skill.Subject.Category = "fetch", policy.Skills
	var crowd strings.Builder
	for i := range journal.MaxUses {
		fmt.Fprintf(&crowd, "tool%d; ", i)
	}
	type actions = []gate.Action
	for _, c := range []struct {
		meter         settings.Meter
		covered, free actions
	}{
		{settings.Meter{}, actions{app, call("x"), line("ls")}, actions{own, request(1, 1)}},
		{settings.Meter{Task: created.ID}, actions{inTask}, actions{inAnother, app}},
		{settings.Meter{Project: "App"}, actions{app, inner}, actions{beside, call("docs")}},
		{settings.Meter{Kind: capability.MCP, Capability: "Docs"}, actions{app, otherTool}, actions{call("docs2"), skill, line("docs")}},
		{settings.Meter{Kind: capability.MCP, Capability: "docs", Tool: "search", Project: "inner"}, actions{inner}, actions{app, otherTool}},
		{settings.Meter{Kind: capability.Skill, Capability: "docs"}, actions{skill}, actions{app}},
		{settings.Meter{Kind: capability.Shell, Capability: "git"}, actions{line("git status"), line("git")}, actions{line("gitk"), line("echo git")}},
		{settings.Meter{Kind: capability.Shell, Capability: "curl"}, actions{line("curl https://example.com"), line("curl $URL")}, actions{line("wget example.com")}},
		{settings.Meter{Kind: capability.Shell, Capability: "/usr/bin/git  push"},
			actions{line("git -C app push -f"), line("ls && env A=1 bash -c 'git push'"), line(crowd.String() + "git push"), line("git $WORD"), line("echo push | xargs git")},
			actions{line("git pull"), line("git pull $REMOTE"), line("git --version"), line("echo $WORD")}},
	} {
		c.meter.Unit = amount.Calls
		r.set("b", c.meter, "0")
		for i, action := range append(c.covered, c.free...) {
			if _, err := r.Gate.Begin(t.Context(), action); (err != nil) != (i < len(c.covered)) {
				t.Errorf("%+v, action %d: %v", c.meter, i, err)
			}
		}
	}
}

func TestAServerCountsUnderAnotherNameAndAtItsPrice(t *testing.T) {
	r := newRig(t)
	priced := budget.Spec{Name: "docs", Limit: "0.012", Price: "0.005", Meter: docs}
	priced.Unit = amount.Dollars
	status, _, err := r.Budgets.Set(t.Context(), Admin, priced)
	if Must(t, err); !strings.Contains(status.Remark, "no server named docs") {
		t.Errorf("of a server that is not there: %q", status.Remark)
	}
	_, err = r.Catalog.AddServer(t.Context(), Admin, catalog.NewServer{Name: "docs", Server: capability.Server{Transport: capability.Stdio, Command: "docs-server"}})
	Must(t, err)
	status, _, err = r.Budgets.Set(t.Context(), Admin, priced)
	if Must(t, err); status.Remark != "" || len(status.Digests) != 1 {
		t.Fatalf("of a server that is there: %+v", status)
	}
	renamed := call("manuals")
	renamed.Subject.Digest = status.Digests[0]
	r.admits(call("docs")).Finish(ended(journal.Success))
	r.admits(renamed).Finish(ended(journal.Success))
	r.refuses(renamed, "$0.002 left, and this could take $0.005")

	Must(t, r.Catalog.RemoveServer(t.Context(), Admin, "docs"))
	priced.Limit = "0.016"
	_, _, err = r.Budgets.Set(t.Context(), Admin, priced)
	Must(t, err)
	r.admits(renamed).Finish(ended(journal.Success))
	r.refuses(renamed, "$0.001 left")
}

func TestNobodyIsAskedInVainAndAYesDoesNotOverrideABudget(t *testing.T) {
	r := newRig(t)
	r.set("docs", docs, "1")
	asking := call("docs")
	asking.Decide = nil
	refused := make(chan error)
	go func() {
		_, err := r.Gate.Begin(t.Context(), asking)
		refused <- err
	}()
	ask := NextAsk(t, r.Station)
	r.admits(call("docs")) // a waiting Ask reserves nothing
	Must(t, r.Asks.Answer(t.Context(), Admin, ask.ID, gate.Once, ""))
	says(t, <-refused, "0 calls left")
	r.refuses(asking, "0 calls left")
}

func TestACallThatAHookHandsToTheEndpointCountsOnce(t *testing.T) {
	r := newRig(t)
	_, err := r.Settings.SetAccess(t.Context(), Admin, true)
	Must(t, err)
	hooked, arrived := call("docs"), call("docs")
	hooked.HandOver, arrived.Route = true, journal.RouteEndpoint
	r.set("docs", docs, "2")
	r.admits(hooked)
	r.admits(arrived).Finish(ended(journal.Success))
	r.expect("docs", budget.Tally{Spent: 1})

	r.admits(hooked)
	r.set("stop", calls, "0")
	r.refuses(arrived, "“stop”")
	r.expect("docs", budget.Tally{Spent: 1})
}

func TestACallThatNeverReachesTheEndpointIsGivenBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		_, err := r.Settings.SetAccess(t.Context(), Admin, true)
		Must(t, err)
		r.set("docs", docs, "2")
		hooked, arrived := call("docs"), call("docs")
		hooked.HandOver, arrived.Route = true, journal.RouteEndpoint
		r.admits(hooked)
		r.admits(hooked)
		r.admits(arrived)
		time.Sleep(11 * time.Minute)
		r.expect("docs", budget.Tally{Reserved: 1})
		r.admits(arrived)
		r.refuses(arrived)
	})
}

// The model admits a request if and only if it fits beside what is spent and reserved.
func TestTheLedgerAgreesWithPlainArithmetic(t *testing.T) {
	r := newRig(t)
	type flight struct {
		ticket *gate.Ticket
		most   int64
	}
	rapid.Check(t, func(rt *rapid.T) {
		limit := rapid.Int64Range(0, 60).Draw(rt, "limit")
		_, _ = r.Budgets.Remove(t.Context(), Admin, "b") // the first round has none
		r.set("b", tokens, fmt.Sprint(limit))
		var want budget.Tally
		var flying []flight
		for range rapid.IntRange(1, 16).Draw(rt, "steps") {
			step, n := rapid.IntRange(0, 5).Draw(rt, "step"), rapid.Int64Range(1, 30).Draw(rt, "amount")
			switch {
			case step == 0:
				Must(t, r.Journal.Flush(t.Context()))
			case step <= 3 || len(flying) == 0:
				ticket, err := r.Gate.Begin(t.Context(), request(n, 0))
				if (err == nil) != (want.Used()+n <= limit) {
					rt.Fatalf("%d beside %+v: %v", n, want, err)
				} else if err == nil {
					flying, want.Reserved = append(flying, flight{ticket, n}), want.Reserved+n
				}
			case step == 4:
				flying[0].ticket.Finish(ended(journal.Unknown))
			default:
				flying[0].ticket.Finish(used(n, 0))
				flying[0].ticket.Finish(used(n+1, 0))
				flying, want.Spent, want.Reserved = flying[1:], want.Spent+n, want.Reserved-flying[0].most
			}
		}
		if got := r.get("b").Tally; got != want {
			rt.Fatalf("got %+v, want %+v", got, want)
		}
	})
}
