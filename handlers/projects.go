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

// ProjectURL shows a project's endpoint address. No page holds it until it is asked for.
func (h *Handlers) ProjectURL(c echo.Context) error {
	view := h.station.Settings.View()
	project, err := view.Project(c.Param("id"))
	if err != nil {
		return err
	}
	return fragment(c, views.ProjectURL(view.ProjectURL(project.ID), view.Access.On))
}
