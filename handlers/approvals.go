package handlers

import (
	"github.com/labstack/echo/v4"

	"interlock/internal/capability"
	"interlock/internal/catalog"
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
	ask, _ := page.Ask()
	page.Changed = h.changedCards(c, ask)
	return h.page(c, "Approvals", views.Approvals(page))
}

// changedCards returns the identities of an Ask that differ from their approved copies.
func (h *Handlers) changedCards(c echo.Context, ask gate.Ask) (changed []catalog.Card) {
	for _, used := range ask.Uses {
		if used.Kind == capability.Shell || used.Digest == "" {
			continue
		}
		// An identity that the catalog does not have must not keep its Ask from being answered.
		if card, err := h.station.Catalog.Card(ctx(c), actor(c), catalog.Ref(used)); err == nil && len(card.Changes) > 0 {
			changed = append(changed, card)
		}
	}
	return changed
}

// ApprovalArguments shows an Ask's arguments alone, for those too long for its card.
func (h *Handlers) ApprovalArguments(c echo.Context) error {
	asks, err := h.station.Asks.List(actor(c))
	if err != nil {
		return err
	}
	ask, waits := views.ApprovalsPage{Asks: asks, Chosen: c.Param("id")}.Ask()
	if !waits {
		return fault.New(fault.NotFound, "This Ask is no longer waiting.")
	}
	return h.page(c, "Complete arguments", views.AskArguments(ask))
}

// ApprovalAnswer answers one Ask and, unless told to stay, goes on to the next.
func (h *Handlers) ApprovalAnswer(c echo.Context) error {
	choice := gate.Choice(c.FormValue("choice"))
	if err := h.station.Asks.Answer(ctx(c), actor(c), c.Param("id"), choice, c.FormValue("note")); err != nil {
		return err
	}
	switch {
	case c.FormValue("then") == "stay":
		return done(c, "")
	case choice == gate.Deny:
		return goTo(c, "/approvals", "Denied.")
	}
	return goTo(c, "/approvals", "Allowed.")
}
