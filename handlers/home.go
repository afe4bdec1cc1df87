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
	changed, catalogErr := s.Catalog.List(ctx(c), actor(c), catalog.Filter{State: catalog.StateChanged, Limit: firstChanged})
	servers, serversErr := s.Relay.Processes(actor(c))
	standings, hooksErr := s.Hooks.Enforcement(ctx(c), actor(c), "")
	calls, callsErr := s.Journal.Query(ctx(c), journal.Filter{Kind: journal.KindCall, Limit: latestCalls})
	if err := errors.Join(catalogErr, serversErr, hooksErr, callsErr); err != nil {
		return err
	}
	return h.page(c, "Home", views.Home(views.HomePage{
		Agent: h.access(), Asks: s.Asks.Count(), Changed: changed, Servers: servers, Standings: standings, Calls: calls.Entries,
	}))
}
