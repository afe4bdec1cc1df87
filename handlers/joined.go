package handlers

import (
	"github.com/labstack/echo/v4"

	"interlock/internal/fault"
	"interlock/views"
)

// Joined is a joined host's only page.
func (h *Handlers) Joined(c echo.Context) error {
	state := views.JoinedState{Host: h.station.Fleet.Self(), Link: h.station.Fleet.Link(), Access: h.station.Settings.View().Access}
	if endpoint := h.station.Endpoint; endpoint != nil {
		state.EndpointProblem = endpoint.Problem()
	}
	return fragment(c, views.Door(state.Host.Name, views.Joined(state)))
}

// JoinedRefusal answers a command that needs a station.
func (h *Handlers) JoinedRefusal(echo.Context) error {
	return fault.New(fault.Conflict, "This computer is a host of %s. Do this at the station.", h.station.Fleet.Link().Station)
}
