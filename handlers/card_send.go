package handlers

import (
	"slices"

	"github.com/labstack/echo/v4"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/views"
)

// CardSendForm shows what a transfer to the host in the address would do.
func (h *Handlers) CardSendForm(c echo.Context) error {
	card, err := h.station.Catalog.Card(ctx(c), actor(c), cardRef(c))
	if err != nil {
		return err
	}
	i := slices.IndexFunc(card.Hosts, func(r catalog.Readiness) bool { return r.Host == cardHost(c) })
	if i < 0 {
		return fault.New(fault.NotFound, "There is no such host, or no host has this version any more.")
	}
	return fragment(c, views.SendForm(card, card.Hosts[i], card.Places[0].Provider))
}

// CardSend orders a transfer.
func (h *Handlers) CardSend(c echo.Context) error {
	form, err := c.FormParams()
	if err != nil {
		return err
	}
	order := catalog.Order{Ref: cardRef(c), Host: cardHost(c), Provider: capability.Provider(form.Get("provider"))}
	for _, digest := range form["replace"] {
		order.Replace = append(order.Replace, capability.Digest(digest))
	}
	_, err = h.station.Catalog.Send(ctx(c), actor(c), order)
	return outcome(c, err, "Saved. It counts once the host's receipt arrives.")
}

// TransferCancel withdraws a transfer.
func (h *Handlers) TransferCancel(c echo.Context) error {
	return outcome(c, h.station.Catalog.CancelTransfer(ctx(c), actor(c), c.Param("transfer")), "Cancelled.")
}
