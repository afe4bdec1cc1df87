package api

import (
	"context"
	"time"

	"interlock/internal/account"
	"interlock/internal/budget"
	"interlock/internal/station"
)

// ListBudgets returns the budgets as they stand.
var ListBudgets = Operation[None, []budget.Status]{"/api/budgets",
	func(ctx context.Context, s *station.Station, actor account.Actor, _ None) ([]budget.Status, error) {
		return s.Budgets.List(ctx, actor)
	}}

// ShowBudget returns the budget with that name.
var ShowBudget = Operation[string, budget.Detail]{"/api/budgets/show",
	func(ctx context.Context, s *station.Station, actor account.Actor, name string) (budget.Detail, error) {
		return s.Budgets.Get(ctx, actor, name)
	}}

// BudgetSet is a budget that was just set.
type BudgetSet struct {
	Summary string        `json:"summary"`
	Budget  budget.Status `json:"budget"`
}

// SetBudget adds or replaces a budget.
var SetBudget = Operation[budget.Spec, BudgetSet]{"/api/budgets/set",
	func(ctx context.Context, s *station.Station, actor account.Actor, in budget.Spec) (out BudgetSet, err error) {
		out.Budget, out.Summary, err = s.Budgets.Set(ctx, actor, in)
		return out, err
	}}

// RemoveBudget removes the budget with that name, and says what it was.
var RemoveBudget = Operation[string, string]{"/api/budgets/remove",
	func(ctx context.Context, s *station.Station, actor account.Actor, name string) (string, error) {
		return s.Budgets.Remove(ctx, actor, name)
	}}

// Settlement says what an unknown outcome used. With no ID, it is about all of the budget's.
type Settlement struct {
	Budget string `json:"budget"`
	ID     string `json:"id,omitzero"`
	Used   string `json:"used"`
}

// SettleBudget settles unknown outcomes, and says what it did.
var SettleBudget = Operation[Settlement, string]{"/api/budgets/settle",
	func(ctx context.Context, s *station.Station, actor account.Actor, in Settlement) (string, error) {
		if in.ID == "" {
			return s.Budgets.SettleAll(ctx, actor, in.Budget, time.Now(), in.Used)
		}
		return s.Budgets.Settle(ctx, actor, in.Budget, in.ID, in.Used)
	}}
