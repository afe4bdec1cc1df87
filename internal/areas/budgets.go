package areas

import (
	"context"
	"time"

	"interlock/internal/amount"
	"interlock/internal/budget"
	"interlock/internal/capability"
	"interlock/internal/settings"
)

func (s *Service) budgetTools() []tool {
	return []tool{
		define(capability.AreaBudgets, "budgets_list", "List the budgets that hold here, with what is left and when each resets.", s.listBudgets),
		define(capability.AreaBudgets, "budgets_set", "Add a budget to this project, or to the station on the bare URL, or lower one there. Only a person can raise or remove it.", s.setBudget),
	}
}

type budgetLine struct {
	Name     string    `json:"name"`
	Allows   string    `json:"allows"`
	Left     string    `json:"left"`
	Reserved string    `json:"reserved,omitzero"`
	Resets   time.Time `json:"resets,omitzero"`
	Strict   []string  `json:"strict_on"`
	Observed []string  `json:"only_observed_on"`
}

func lineOfBudget(b budget.Status) budgetLine {
	line := budgetLine{
		Name: b.Name, Allows: b.Description, Left: b.Unit.Format(b.Left), Resets: b.Resets,
		Strict: b.RoutesWith(budget.Strict), Observed: b.RoutesWith(budget.Observed),
	}
	if b.Reserved > 0 {
		line.Reserved = b.Unit.Format(b.Reserved)
	}
	return line
}

func (s *Service) listBudgets(ctx context.Context, c caller, _ struct{}) ([]budgetLine, error) {
	budgets, err := s.Budgets.List(ctx, c.Actor)
	lines := make([]budgetLine, len(budgets))
	for i, b := range budgets {
		lines[i] = lineOfBudget(b)
	}
	return lines, err
}

type budgetWish struct {
	Name       string          `json:"name"`
	Limit      string          `json:"limit" help:"Such as 50, or 2.50 in dollars"`
	Unit       amount.Unit     `json:"unit,omitzero" enum:"calls,tokens,dollars" help:"For a new budget. To lower one, give only its name and limit"`
	Period     settings.Period `json:"period,omitzero" enum:"minute,hour,day,week,month"`
	Kind       capability.Kind `json:"kind,omitzero" enum:"mcp,skill,shell"`
	Capability string          `json:"capability,omitzero" help:"The server, skill or command whose calls count"`
}

func (s *Service) setBudget(ctx context.Context, c caller, in budgetWish) (budgetLine, error) {
	meter := settings.Meter{Unit: in.Unit, Period: in.Period, Kind: in.Kind, Capability: in.Capability}
	status, _, err := s.Budgets.Set(ctx, c.Actor, budget.Spec{Name: in.Name, Limit: in.Limit, Meter: meter})
	return lineOfBudget(status), err
}
