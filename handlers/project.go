package handlers

import (
	"github.com/labstack/echo/v4"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/settings"
	"interlock/internal/task"
	"interlock/views"
)

// Project shows one project.
func (h *Handlers) Project(c echo.Context) error {
	project, err := h.station.Settings.View().Project(c.Param("id"))
	if err != nil {
		return err
	}
	page := views.ProjectPage{Project: project, Names: h.names(), Online: h.station.Fleet.Online, Filter: catalog.Filter{
		Text: c.QueryParam("q"), Offset: pageOffset(c, views.ProjectPageSize), Limit: views.ProjectPageSize,
	}}
	page.ProjectListing, err = h.station.Catalog.InProject(ctx(c), actor(c), project.ID, page.Filter)
	if err == nil && len(page.Rows) == 0 && page.Filter.Offset > 0 {
		// Wanting the last row of the last page empties it.
		page.Filter.Offset = lastPageOffset(page.Total, views.ProjectPageSize)
		page.ProjectListing, err = h.station.Catalog.InProject(ctx(c), actor(c), project.ID, page.Filter)
	}
	if err == nil && actor(c).Can(account.ManageAgent) {
		page.Tasks, err = h.taskList(c, task.Filter{Project: project.ID, Limit: views.ProjectTasks})
	}
	if err != nil {
		return err
	}
	return h.page(c, views.PlainText(project.Name), views.Project(page))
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

// ProjectRename gives a project another name.
func (h *Handlers) ProjectRename(c echo.Context) error {
	return outcome(c, h.station.Settings.RenameProject(ctx(c), actor(c), c.Param("id"), c.FormValue("name")), "Renamed.")
}

// ProjectMove gives a project another folder on a host, or none.
func (h *Handlers) ProjectMove(c echo.Context) error {
	at := settings.HostFolder{Host: c.FormValue("host"), Path: c.FormValue("folder")}
	return outcome(c, h.station.Catalog.SetFolder(ctx(c), actor(c), c.Param("id"), at), "Saved.")
}

// ProjectWant puts a capability on a project's list, or takes it off.
func (h *Handlers) ProjectWant(c echo.Context) error {
	wanted, err := switchedOn(c)
	if err != nil {
		return err
	}
	want := settings.Want{Kind: capability.Kind(c.FormValue("kind")), Name: c.FormValue("name")}
	return outcome(c, h.station.Settings.SetWant(ctx(c), actor(c), c.Param("id"), want, wanted), "")
}

// ProjectRemove forgets a project.
func (h *Handlers) ProjectRemove(c echo.Context) error {
	if err := h.station.Settings.RemoveProject(ctx(c), actor(c), c.Param("id")); err != nil {
		return err
	}
	return goTo(c, "/projects", "Project removed.")
}
