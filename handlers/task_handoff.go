package handlers

import (
	"strings"

	"github.com/labstack/echo/v4"

	"interlock/internal/fault"
	"interlock/views"
)

// TaskHandoffPreview says what a Task would lack at a destination.
func (h *Handlers) TaskHandoffPreview(c echo.Context) error {
	ready, err := h.station.Tasks.PreviewHandoff(ctx(c), actor(c), c.Param("id"), destinationOf(c))
	if err != nil {
		return err
	}
	return fragment(c, views.TaskReadiness(ready, h.names()))
}

// TaskHandoff moves a Task, if its destination is ready now.
func (h *Handlers) TaskHandoff(c echo.Context) error {
	ready, err := h.station.Tasks.Handoff(ctx(c), actor(c), c.Param("id"), destinationOf(c))
	if err == nil && !ready.Ready() {
		missing := make([]string, len(ready.Missing))
		for i, cause := range ready.Missing {
			missing[i] = cause.Text
		}
		err = fault.New(fault.Conflict, "The Task stays where it is. %s", strings.Join(missing, " "))
	}
	return outcome(c, err, "The next message runs there.")
}
