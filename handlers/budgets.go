package handlers

import (
	"time"

	"github.com/labstack/echo/v4"

	"interlock/internal/account"
	"interlock/internal/amount"
	"interlock/internal/budget"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/settings"
	"interlock/internal/task"
	"interlock/views"
)

// recentTasks is how many Tasks the form chooses from.
const recentTasks = 200

// Budgets lists the budgets.
func (h *Handlers) Budgets(c echo.Context) error {
	budgets, err := h.station.Budgets.List(ctx(c), actor(c))
	if err != nil {
		return err
	}
	page := views.BudgetsPage{Budgets: budgets, Projects: h.station.Settings.View().Projects}
	if IsNavigation(c) && actor(c).Can(account.Administer) { // only the form needs them, and it is not live
		tasks, err := h.station.Tasks.List(ctx(c), actor(c), task.Filter{Limit: recentTasks})
		if err != nil {
			return err
		}
		page.Tasks = tasks.Tasks
	}
	return h.page(c, "Budgets", views.Budgets(page))
}

// Budget shows one budget with its routes and its unknown outcomes.
func (h *Handlers) Budget(c echo.Context) error {
	detail, err := h.station.Budgets.Get(ctx(c), actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	return h.page(c, detail.Name, views.Budget(detail))
}

// BudgetAdd adds a budget. What the form hides for the chosen kind and unit is left out.
func (h *Handlers) BudgetAdd(c echo.Context) error {
	spec := budget.Spec{Name: c.FormValue("name"), Limit: c.FormValue("limit"), OnlyNew: true, Meter: settings.Meter{
		Unit: amount.Unit(c.FormValue("unit")), Period: settings.Period(c.FormValue("period")),
		Project: c.FormValue("project"), Task: c.FormValue("task"), Kind: capability.Kind(c.FormValue("kind")),
	}}
	if spec.Kind != "" {
		spec.Capability = c.FormValue("capability")
	}
	if spec.Kind == capability.MCP {
		spec.Tool = c.FormValue("tool")
	}
	if spec.Kind != "" && spec.Unit == amount.Dollars {
		spec.Price = c.FormValue("price")
	}
	_, _, err := h.station.Budgets.Set(ctx(c), actor(c), spec)
	return outcome(c, err, "Budget added.")
}

// BudgetLimit changes a budget's limit.
func (h *Handlers) BudgetLimit(c echo.Context) error {
	_, err := h.station.Budgets.SetLimit(ctx(c), actor(c), c.Param("id"), c.FormValue("limit"))
	return outcome(c, err, "Limit changed.")
}

// BudgetRemove removes a budget.
func (h *Handlers) BudgetRemove(c echo.Context) error {
	if _, err := h.station.Budgets.Remove(ctx(c), actor(c), c.Param("id")); err != nil {
		return err
	}
	return goTo(c, "/budgets", "Budget removed.")
}

// BudgetSettle settles one unknown outcome.
func (h *Handlers) BudgetSettle(c echo.Context) error {
	summary, err := h.station.Budgets.Settle(ctx(c), actor(c), c.Param("id"), c.FormValue("outcome"), c.FormValue("used"))
	return outcome(c, err, summary+".")
}

// BudgetSettleAll settles the unknown outcomes that the page showed.
func (h *Handlers) BudgetSettleAll(c echo.Context) error {
	seen, err := time.Parse(time.RFC3339Nano, c.FormValue("seen"))
	if err != nil {
		return fault.New(fault.Invalid, "Load the page again, then settle what it shows.")
	}
	summary, err := h.station.Budgets.SettleAll(ctx(c), actor(c), c.Param("id"), seen, c.FormValue("used"))
	return outcome(c, err, summary+".")
}
