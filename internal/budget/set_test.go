package budget_test

import (
	"fmt"
	"strings"
	"testing"

	"interlock/internal/account"
	"interlock/internal/amount"
	"interlock/internal/budget"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/settings"
	. "interlock/internal/station/stationtest"
)

func TestAWrongBudgetIsRefusedBesideItsField(t *testing.T) {
	r := newRig(t)
	r.set("taken", calls, "1")
	command := func(name string) func(*budget.Spec) {
		return func(s *budget.Spec) { s.Kind, s.Capability = capability.Shell, name }
	}
	for _, c := range []struct {
		field, want string
		spoil       func(*budget.Spec)
	}{
		{"name", "1 to 64", func(s *budget.Spec) { s.Name = " " }},
		{"name", "visible", func(s *budget.Spec) { s.Name = "a\u202eb" }},
		{"name", "already", func(s *budget.Spec) { s.Name, s.OnlyNew = "Taken", true }},
		{"unit", "calls, tokens or dollars", func(s *budget.Spec) { s.Unit = "euros" }},
		{"unit", "Count its calls", func(s *budget.Spec) { s.Unit = amount.Tokens }},
		{"limit", "negative", func(s *budget.Spec) { s.Limit = "-5" }},
		{"period", "no period", func(s *budget.Spec) { s.Period = "year" }},
		{"project", "no project", func(s *budget.Spec) { s.Project = "absent" }},
		{"task", "no Task", func(s *budget.Spec) { s.Task = "absent" }},
		{"kind", "Say whether", func(s *budget.Spec) { s.Kind = "" }},
		{"capability", "Name the server", func(s *budget.Spec) { s.Capability = " " }},
		{"capability", `is "git push"`, command("git push --force")},
		{"capability", `is "ls"`, command("ls; pwd")},
		{"capability", "Name a program", command("./deploy.sh")},
		{"capability", "Name a program", command("'")},
		{"tool", "Only an MCP server", func(s *budget.Spec) { s.Kind, s.Tool = capability.Skill, "x" }},
		{"price", "needs the price", func(s *budget.Spec) { s.Unit = amount.Dollars }},
		{"price", "Only a budget in dollars", func(s *budget.Spec) { s.Price = "1" }},
	} {
		spec := budget.Spec{Name: "b", Meter: docs, Limit: "5"}
		c.spoil(&spec)
		_, _, err := r.Budgets.Set(t.Context(), Admin, spec)
		if got := fault.Public(err); got.Field != c.field || !strings.Contains(got.Message, c.want) {
			t.Errorf("%+v: got %+v (%v), want %q beside %s", spec, got, err, c.want, c.field)
		}
	}
	if _, _, err := r.Budgets.Set(t.Context(), Manager, budget.Spec{Name: "b", Meter: docs, Limit: "5"}); !fault.Is(err, fault.Forbidden) {
		t.Errorf("a manager sets one: %v", err)
	}
}

func TestNeitherANewLimitNorARestoreRewindsSpending(t *testing.T) {
	r := newRig(t)
	r.set("docs", docs, "5")
	taken, err := r.Snapshots.Take(t.Context(), Admin, "before")
	Must(t, err)
	r.admits(call("docs")).Finish(ended(journal.Success))
	if summary := r.set("Docs", docs, "1"); summary != "Lowered Docs from 5 to 1 call in all for the server docs" {
		t.Error(summary)
	}
	r.refuses(call("docs"))
	_, err = r.Budgets.SetLimit(t.Context(), Admin, "docs", "2")
	Must(t, err)
	flying := r.admits(call("docs"))
	if summary := r.set("docs", calls, "2"); !strings.Contains(summary, "It counts from zero") {
		t.Error(summary)
	}
	r.expect("docs", budget.Tally{})
	flying.Finish(ended(journal.Success))

	preview, err := r.Snapshots.Preview(t.Context(), Admin, taken.ID)
	if Must(t, err); !strings.Contains(strings.Join(preview.Diff.Lines(), "\n"), "Budgets: docs: added (5 calls in all for the server docs)") {
		t.Errorf("the preview: %q", preview.Diff.Lines())
	}
	Must(t, r.Snapshots.Restore(t.Context(), Admin, taken.ID, preview.Seen))
	r.expect("docs", budget.Tally{Spent: 2})
}

func TestAnAgentCanOnlyTighten(t *testing.T) {
	r := newRig(t)
	project, err := r.Settings.AddProject(t.Context(), Admin, "app", t.TempDir())
	Must(t, err)
	agent := account.Actor{Name: "client", Role: account.Agent, Project: project.ID}
	set := func(name string, meter settings.Meter, limit string) error {
		_, _, err := r.Budgets.Set(t.Context(), agent, budget.Spec{Name: name, Meter: meter, Limit: limit})
		return err
	}
	r.set("station", calls, "10")
	r.set("own", settings.Meter{Unit: amount.Calls, Project: "app"}, "10")
	before := r.get("own")
	says(t, set("own", settings.Meter{}, "11"), "only lower")
	says(t, set("own", docs, "1"), "only lower")
	says(t, set("OWN", settings.Meter{Unit: amount.Calls, Period: settings.Minute}, "1"), "only lower")
	says(t, set("station", settings.Meter{}, "1"), "outside this project")
	Must(t, set("OWN", settings.Meter{}, "9"))
	if after := r.get("own"); after.Limit != 9 || after.ID != before.ID || after.Name != "own" || after.ByAgent {
		t.Errorf("lowered, it is %+v", after.Budget)
	}
	Must(t, set(before.ID, calls, "99")) // a name is never taken for an id
	if added := r.get("own"); added.Limit != 9 {
		t.Errorf("it became %+v", added.Budget)
	}

	_, removeErr := r.Budgets.Remove(t.Context(), agent, "own")
	_, limitErr := r.Budgets.SetLimit(t.Context(), agent, "own", "1")
	_, settleErr := r.Budgets.Settle(t.Context(), agent, "own", "x", "0")
	for _, err := range []error{removeErr, limitErr, settleErr} {
		says(t, err, "may not administer")
	}
	for i := 0; err == nil; i++ {
		err = set(fmt.Sprint("flood", i), calls, "1")
	}
	says(t, err, "30 budgets an hour")
}

func TestABudgetOnAnOperationIsCalledThatAndTakesNoTool(t *testing.T) {
	r := newRig(t)
	_, err := r.Settings.Commit(t.Context(), Admin, settings.Change{Edit: func(c *settings.Config) (string, error) {
		c.Broker.Operations = []settings.Operation{{Name: "ping"}}
		return "Added", nil
	}})
	Must(t, err)
	meter := docs
	meter.Capability = "broker_ping"
	if got := r.set("pings", meter, "2"); got != "Added pings: 2 calls in all for the operation broker_ping" || r.get("pings").Remark != "" {
		t.Errorf("got %q, with the remark %q", got, r.get("pings").Remark)
	}
	meter.Tool = "ping"
	_, _, err = r.Budgets.Set(t.Context(), Admin, budget.Spec{Name: "never", Meter: meter, Limit: "2"})
	says(t, err, "Leave the tool empty")
}
