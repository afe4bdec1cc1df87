package handlers

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/views"
)

// Approvals shows the waiting Asks, and in full the one that the URL names or else the oldest.
func (h *Handlers) Approvals(c echo.Context) error {
	asks, err := h.station.Asks.List(actor(c))
	if err != nil {
		return err
	}
	page := views.ApprovalsPage{Asks: asks, Chosen: c.QueryParam("ask")}
	if page.Chosen == "" && len(asks) > 0 {
		page.Chosen = asks[0].ID
	}
	return h.page(c, "Approvals", views.Approvals(page))
}

// ApprovalArguments gives an Ask's arguments as plain text, for those too long for the page.
func (h *Handlers) ApprovalArguments(c echo.Context) error {
	asks, err := h.station.Asks.List(actor(c))
	if err != nil {
		return err
	}
	i := slices.IndexFunc(asks, func(ask gate.Ask) bool { return ask.ID == c.Param("id") })
	if i < 0 {
		return fault.New(fault.NotFound, "This Ask is no longer waiting.")
	}
	return c.String(http.StatusOK, views.PlainText(asks[i].Preview))
}

// ApprovalAnswer answers one Ask and goes on to the next.
func (h *Handlers) ApprovalAnswer(c echo.Context) error {
	choice := gate.Choice(c.FormValue("choice"))
	if err := h.station.Asks.Answer(ctx(c), actor(c), c.Param("id"), choice, c.FormValue("note")); err != nil {
		return err
	}
	if choice == gate.Deny {
		return goTo(c, "/approvals", "Denied.")
	}
	return goTo(c, "/approvals", "Allowed.")
}
