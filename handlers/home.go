package handlers

import (
	"errors"

	"github.com/labstack/echo/v4"

	"interlock/internal/catalog"
	"interlock/internal/journal"
	"interlock/views"
)

const latestCalls, firstChanged = 8, 5

// Home lists what needs attention.
func (h *Handlers) Home(c echo.Context) error {
	s := h.station
	progress, progressErr := h.progress(c)
	changed, catalogErr := s.Catalog.List(ctx(c), actor(c), catalog.Filter{State: catalog.StateChanged, Limit: firstChanged})
	servers, serversErr := s.Relay.Processes(actor(c))
	proposals, proposalsErr := s.Governance.Proposals(ctx(c), actor(c))
	budgets, budgetsErr := s.Budgets.List(ctx(c), actor(c))
	values, valuesErr := h.environmentPage(c)
	calls, callsErr := s.Journal.Query(ctx(c), journal.Filter{Kind: journal.KindCall, Limit: latestCalls})
	storage, storageErr := s.Journal.Storage(ctx(c))
	if err := errors.Join(progressErr, valuesErr, catalogErr, serversErr, proposalsErr, budgetsErr, callsErr, storageErr); err != nil {
		return err
	}
	return h.page(c, "Home", views.Home(views.HomePage{
		Progress: progress, Agent: h.access(), Asks: s.Asks.Count(), Changed: changed, Servers: servers, Budgets: budgets, Environment: values, Proposals: proposals, Calls: calls.Entries, Storage: storage,
		Link: s.Fleet.Link(), Hosts: s.Fleet.Hosts(),
	}))
}
