package web

import (
	"interlock/handlers"
	"interlock/internal/account"
)

func budgetRoutes(h *handlers.Handlers) []route {
	return []route{
		{get, "/budgets", account.Read, h.Budgets},
		{get, "/budgets/:id", account.Read, h.Budget},
		{post, "/budgets", account.Administer, h.BudgetAdd},
		{post, "/budgets/:id/limit", account.Administer, h.BudgetLimit},
		{post, "/budgets/:id/remove", account.Administer, h.BudgetRemove},
		{post, "/budgets/:id/settle", account.Administer, h.BudgetSettle},
		{post, "/budgets/:id/settle-all", account.Administer, h.BudgetSettleAll},
	}
}
