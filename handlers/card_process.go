package handlers

import (
	"slices"

	"github.com/labstack/echo/v4"

	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/relay"
	"interlock/views"
)

// connectedCard returns the card of the server behind the endpoint. The
// operations on one take only its name, which may be another version's by now.
func (h *Handlers) connectedCard(c echo.Context) (catalog.Card, error) {
	card, err := h.card(c)
	if err == nil && !card.Connected {
		err = notServed(card)
	}
	return card, err
}

// servedCard returns the card of a server that is behind some host's endpoint.
func (h *Handlers) servedCard(c echo.Context) (catalog.Card, error) {
	card, err := h.card(c)
	if err == nil && card.ServedOn() == "" {
		err = notServed(card)
	}
	return card, err
}

func notServed(card catalog.Card) error {
	return fault.New(fault.Conflict, "This version of %s is not behind the endpoint.", card.Name)
}

// CardTestForm shows the form for a test call.
func (h *Handlers) CardTestForm(c echo.Context) error {
	card, err := h.servedCard(c)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(card.Tools, func(tool catalog.CardTool) bool { return tool.Name == c.QueryParam("tool") })
	if i < 0 {
		return fault.New(fault.NotFound, "%s does not list that tool now.", card.Name)
	}
	return fragment(c, views.TestCall(card.Ref, card.Tools[i], card.ServedOn(), h.names()))
}

// CardTest makes one real call through the gate.
func (h *Handlers) CardTest(c echo.Context) error {
	card, err := h.servedCard(c)
	if err != nil {
		return err
	}
	order := relay.TrialOrder{Server: card.Ref, Tool: c.QueryParam("tool"), Arguments: []byte(c.FormValue("arguments"))}
	trial, err := h.station.Relay.TestCallOn(ctx(c), actor(c), card.ServedOn(), order)
	if err != nil {
		return err
	}
	return fragment(c, views.Trial(trial))
}

// CardProcess starts, stops or restarts a connected server. The card then shows its state.
func (h *Handlers) CardProcess(c echo.Context) error {
	card, err := h.connectedCard(c)
	if err == nil {
		_, err = h.station.Relay.Control(ctx(c), actor(c), card.Name, relay.Order(c.QueryParam("order")))
	}
	return outcome(c, err, "")
}

// CardRemove takes a server from behind the endpoint.
func (h *Handlers) CardRemove(c echo.Context) error {
	if host := cardHost(c); host != "" && host != h.station.Store.Host {
		return outcome(c, h.station.Catalog.RemoveServerOn(ctx(c), actor(c), cardRef(c), host), "Removed.")
	}
	card, err := h.connectedCard(c)
	if err == nil {
		err = h.station.Catalog.RemoveServer(ctx(c), actor(c), card.Name)
	}
	if err != nil {
		return err
	}
	return goTo(c, "/catalog", "Removed.")
}
