package handlers

import (
	"github.com/labstack/echo/v4"

	"interlock/views"
)

// Projects lists the projects.
func (h *Handlers) Projects(c echo.Context) error {
	return h.page(c, "Projects", views.Projects(h.station.Settings.View()))
}

// ProjectAdd makes a project of a folder.
func (h *Handlers) ProjectAdd(c echo.Context) error {
	_, err := h.station.Settings.AddProject(ctx(c), actor(c), c.FormValue("name"), c.FormValue("folder"))
	return outcome(c, err, "Project added.")
}
