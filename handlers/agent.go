package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/relay"
	"interlock/views"
)

// Agent shows the master switch and the areas.
func (h *Handlers) Agent(c echo.Context) error {
	page := h.access()
	for _, tool := range h.station.Areas.BuiltIn() {
		page.Tools = append(page.Tools, relay.Tool{Name: tool.Name, Description: tool.Description, Area: tool.Area, Tokens: relay.Tokens(len(tool.Definition))})
	}
	for _, tool := range h.station.Broker.Tools() {
		page.Tools = append(page.Tools, relay.Tool{Name: tool.Name, Description: tool.Operation.Description, Area: capability.AreaBroker, Tokens: relay.Tokens(len(tool.Definition))})
	}
	connected, err := h.station.Relay.Offered(actor(c))
	if err != nil {
		return err
	}
	page.Tools = append(page.Tools, connected...)
	return h.page(c, "Agent", views.Agent(page))
}

// access returns the switches, and why the endpoint does not follow them if it does not.
func (h *Handlers) access() views.AgentPage {
	page := views.AgentPage{Access: h.station.Settings.View().Access}
	if h.station.Endpoint == nil {
		return page
	}
	if err := h.station.Endpoint.Problem(); err != nil {
		page.Problem = fault.Public(err).Message
	}
	return page
}

// AgentAccess turns the master switch.
func (h *Handlers) AgentAccess(c echo.Context) error {
	on, err := switchedOn(c)
	if err != nil {
		return err
	}
	_, err = h.station.Settings.SetAccess(ctx(c), actor(c), on)
	if refusal := fault.Public(err); refusal.Field == "port" {
		c.Response().Header().Set("HX-Retarget", "#port-taken")
		c.Response().Header().Set("HX-Reswap", "outerHTML")
		c.Response().Status = http.StatusConflict
		return fragment(c, views.PortTaken(refusal.Message, h.station.Settings.View().Access.Port+1))
	}
	return outcome(c, err, "")
}

// AgentOpen turns access on at another port than the saved one.
func (h *Handlers) AgentOpen(c echo.Context) error {
	_, err := h.station.Settings.OpenAt(ctx(c), actor(c), formNumber(c, "port"))
	return outcome(c, err, "")
}

// AgentPort moves the endpoint.
func (h *Handlers) AgentPort(c echo.Context) error {
	_, err := h.station.Settings.SetPort(ctx(c), actor(c), formNumber(c, "port"))
	return outcome(c, err, "The endpoint has moved. Give your clients its new URL.")
}

// AgentArea turns the switch of one area.
func (h *Handlers) AgentArea(c echo.Context) error {
	on, err := switchedOn(c)
	if err != nil {
		return err
	}
	_, err = h.station.Settings.SetAreas(ctx(c), actor(c), on, capability.AreaID(c.Param("area")))
	return outcome(c, err, "")
}
