package station

import (
	"cmp"
	"context"

	"interlock/internal/account"
	"interlock/internal/budget"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/fleet"
	"interlock/internal/task"
)

var (
	reserveAtStation = fleet.StationRequest[budget.Request, struct{}]{Name: "budget-reserve"}
	budgetsAtStation = fleet.StationRequest[string, []budget.Status]{Name: "budget-list"}
)

// newBudgets returns the budgets and, in the process that has the link, answers joined hosts from them.
func (s *Station) newBudgets() *budget.Service {
	budgets := budget.New(budget.Config{
		Store: s.Store, Journal: s.Journal, Settings: s.Settings, Vault: s.Vault, Names: budgetNames{s}, Station: budgetLink{s.Fleet}, Serves: s.Fleet != nil,
	})
	if s.Fleet != nil {
		reserveAtStation.Handle(s.Fleet, func(ctx context.Context, host string, request budget.Request) (struct{}, error) {
			return struct{}{}, budgets.ReserveFor(ctx, host, request)
		})
		budgetsAtStation.Handle(s.Fleet, func(ctx context.Context, _, project string) ([]budget.Status, error) {
			return budgets.List(ctx, account.Actor{Role: account.Agent, Project: project})
		})
	}
	return budgets
}

// budgetLink carries a joined host's questions about budgets to the station.
type budgetLink struct{ fleet *fleet.Fleet }

func (l budgetLink) Reserve(ctx context.Context, request budget.Request) error {
	_, err := reserveAtStation.Call(ctx, l.fleet, request)
	return err
}

func (l budgetLink) List(ctx context.Context, project string) ([]budget.Status, error) {
	return budgetsAtStation.Call(ctx, l.fleet, project)
}

// budgetNames tells budgets of the services above them.
type budgetNames struct{ *Station }

func (s budgetNames) Capability(ctx context.Context, kind capability.Kind, name string) (digests []capability.Digest, known bool, err error) {
	digests, known, err = s.Catalog.Digests(ctx, kind, name)
	// An operation's digest covers its name, so the name alone finds all of its calls.
	return digests, known || s.Settings.View().IsOperation(kind, name), err
}

func (s budgetNames) Task(ctx context.Context, id string) (string, error) {
	t, err := s.Tasks.Get(ctx, account.System, id)
	if t.Origin == task.FromTerminal {
		return "", fault.Field("task", "That Task is a terminal session, whose calls name no Task. Set the budget on its project.")
	}
	return cmp.Or(t.Title, t.ID), err
}
