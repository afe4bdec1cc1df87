package views

import (
	"cmp"
	"strings"
	"time"

	"interlock/internal/account"
	"interlock/internal/amount"
	"interlock/internal/budget"
	"interlock/internal/capability"
	"interlock/internal/settings"
	"interlock/internal/task"
)

// BudgetsPage is the budgets, with what a new one can be limited to.
type BudgetsPage struct {
	Budgets  []budget.Status
	Projects []settings.Project
	Tasks    []task.Task
}

func budgetURL(b budget.Status) string { return "/budgets/" + b.ID }

func (p BudgetsPage) projectOptions() []Option {
	return append([]Option{{Label: "The whole station"}}, ProjectOptions(p.Projects)...)
}

// taskOptions leaves out terminal sessions, whose calls name no Task.
func (p BudgetsPage) taskOptions() []Option {
	options := []Option{{Label: "Any, or none"}}
	for _, t := range p.Tasks {
		if t.Origin != task.FromTerminal {
			options = append(options, Option{Value: t.ID, Label: PlainText(cmp.Or(t.Title, t.ID))})
		}
	}
	return options
}

func unitOptions() []Option {
	return Options(func(u amount.Unit) string { return string(u) }, amount.Units...)
}

func periodOptions() []Option {
	return Options(settings.Period.Words, append([]settings.Period{""}, settings.Periods...)...)
}

func budgetKindOptions() []Option {
	return []Option{
		{Label: "Everything"},
		{Value: string(capability.MCP), Label: "One MCP server or broker operation"},
		{Value: string(capability.Skill), Label: "One skill"},
		{Value: string(capability.Shell), Label: "One command"},
	}
}

// share is one part of a budget's bar.
type share struct {
	class, label string
	amount       int64
	x, width     string
}

// sharesOf lays the parts of what is used along the limit, or along their sum once that is more.
func sharesOf(b budget.Status) []share {
	shares := []share{
		{class: "spent", label: "Spent", amount: b.Spent},
		{class: "observed", label: "Observed", amount: b.Observed},
		{class: "flying", label: "In flight", amount: b.InFlight()},
		{class: "unsettled", label: "Unknown", amount: b.Unknown},
	}
	whole := float64(max(b.Limit, b.Used(), 1))
	var before int64
	for i := range shares {
		shares[i].x, shares[i].width = percent(float64(before)/whole), percent(float64(shares[i].amount)/whole)
		before += shares[i].amount
	}
	return shares
}

// budgetState has no label while plenty is left.
func budgetState(b budget.Status) Option {
	switch {
	case b.Used() > b.Limit:
		return Option{Label: "Over by " + b.Unit.Number(b.Used()-b.Limit), Tone: Bad}
	case b.Left < max(b.Price, 1):
		return Option{Label: "Used up", Tone: Bad}
	case b.Left <= b.Limit/10:
		return Option{Label: "Running low", Tone: Warn}
	}
	return Option{}
}

func forceTone(force budget.Force) Tone {
	return map[budget.Force]Tone{budget.Strict: Good, budget.Observed: Warn, budget.Unseen: Unsure}[force]
}

func routeList(b budget.Status, force budget.Force) string {
	return cmp.Or(strings.Join(b.RoutesWith(force), ", "), "Nowhere")
}

// settleAllURL covers the outcomes that the page shows and those before them, and none that comes later.
func settleAllURL(d budget.Detail, used string) string {
	return Link(budgetURL(d.Status)+"/settle-all", "used", used, "seen", d.Outcomes[0].Time.UTC().Format(time.RFC3339Nano))
}

// budgetConcerns are the budgets that refuse whatever they cover.
func (p HomePage) budgetConcerns() []concern {
	var all []concern
	for _, b := range p.Budgets {
		if budgetState(b).Tone != Bad || b.Limit == 0 {
			continue
		}
		text := "It allows " + b.Description + ", and does not reset."
		if !b.Resets.IsZero() {
			text = "It allows " + b.Description + ", and resets at " + b.Resets.Format(budget.ResetLayout) + "."
		}
		all = append(all, concern{Warn, IconGauge, "The budget " + b.Name + " is used up", text, Step{"Open it", budgetURL(b)}, account.Administer})
	}
	return all
}
