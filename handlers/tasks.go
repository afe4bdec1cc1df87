package handlers

import (
	"github.com/labstack/echo/v4"

	"interlock/internal/capability"
	"interlock/internal/task"
	"interlock/views"
)

// Tasks lists the Tasks that the query selects.
func (h *Handlers) Tasks(c echo.Context) error {
	filter := task.Filter{
		Project: c.QueryParam("project"), Origin: task.Origin(c.QueryParam("origin")), Text: c.QueryParam("q"),
		Offset: pageOffset(c, views.TasksPageSize), Limit: views.TasksPageSize,
	}
	list, err := h.taskList(c, filter)
	if err != nil {
		return err
	}
	return h.page(c, "Tasks", views.Tasks(views.TasksPage{TaskList: list, Filter: filter, Names: h.names()}))
}

func (h *Handlers) taskList(c echo.Context, filter task.Filter) (list views.TaskList, err error) {
	if list.Listing, err = h.station.Tasks.List(ctx(c), actor(c), filter); err == nil {
		list.Asks, err = h.station.Asks.List(actor(c))
	}
	return list, err
}

func destinationOf(c echo.Context) task.Destination {
	return task.Destination{Host: c.FormValue("host"), Provider: capability.Provider(c.FormValue("provider"))}
}

// TaskCheck says what a new Task would lack on a host.
func (h *Handlers) TaskCheck(c echo.Context) error {
	to := destinationOf(c)
	ready, err := h.station.Tasks.Check(ctx(c), actor(c), to.Host, task.Need{Project: c.FormValue("project"), Provider: to.Provider})
	if err != nil {
		return err
	}
	return fragment(c, views.TaskReadiness(ready, h.names()))
}

// TaskCreate makes a Task, and opens its chat.
func (h *Handlers) TaskCreate(c echo.Context) error {
	to := destinationOf(c)
	made, err := h.station.Tasks.Create(ctx(c), actor(c), task.New{
		ID: c.FormValue("task"), Project: c.FormValue("project"), Title: c.FormValue("title"), Host: to.Host, Provider: to.Provider, Model: c.FormValue("model"),
	})
	if err != nil {
		return err
	}
	return goTo(c, views.TaskPath(made.ID), "")
}

// TaskRename gives a Task another title.
func (h *Handlers) TaskRename(c echo.Context) error {
	return outcome(c, h.station.Tasks.Rename(ctx(c), actor(c), c.Param("id"), c.FormValue("title")), "Renamed.")
}

// TaskDelete removes a Task and its conversation.
func (h *Handlers) TaskDelete(c echo.Context) error {
	if err := h.station.Tasks.Delete(ctx(c), actor(c), c.Param("id")); err != nil {
		return err
	}
	return goTo(c, "/tasks", "Task deleted.")
}
