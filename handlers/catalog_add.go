package handlers

import (
	"errors"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/clip"
	"interlock/internal/fault"
	"interlock/views"
)

// ServerForm shows the form that adds a server.
func (h *Handlers) ServerForm(c echo.Context) error {
	return h.page(c, "Add a server", views.AddServer(h.names()))
}

// ServerAdd registers the servers that the form describes, and leads to their review.
func (h *Handlers) ServerAdd(c echo.Context) error {
	servers, err := describedServers(c)
	if err != nil {
		return err
	}
	for i := range servers {
		s := &servers[i]
		s.Project, s.Reason, s.Replace = c.FormValue("project"), c.FormValue("reason"), c.FormValue("replace") == "true"
	}
	added, err := h.station.Catalog.AddServer(ctx(c), actor(c), servers...)
	if refusal, ok := errors.AsType[*fault.Error](err); ok && c.FormValue("way") == views.AddBySnippet &&
		slices.Contains([]string{"command", "url", "transport", "env", "headers"}, refusal.Field) {
		return fault.Field("snippet", "%s", refusal.Message)
	}
	if err != nil {
		return err
	}
	if len(added) > 1 {
		return goTo(c, views.Link("/catalog", "view", "review", "provider", string(capability.Interlock)), "Added "+views.Plural(len(added), "server")+".")
	}
	return goTo(c, views.CardURL(added[0].Ref), "Added. Nothing was started.")
}

func describedServers(c echo.Context) (servers []catalog.NewServer, err error) {
	name := strings.TrimSpace(c.FormValue("name"))
	var server capability.Server
	switch c.FormValue("way") {
	case views.AddByCommand:
		server = capability.Server{Transport: capability.Stdio, Command: strings.TrimSpace(c.FormValue("command")), Args: clip.Lines(c.FormValue("args"))}
		server.Env, err = catalog.ParsePairs("env", clip.Lines(c.FormValue("env")))
	case views.AddByURL:
		server = capability.Server{Transport: capability.HTTP, URL: strings.TrimSpace(c.FormValue("url"))}
		server.Headers, err = catalog.ParsePairs("headers", clip.Lines(c.FormValue("headers")))
	default:
		return catalog.ParseSnippet([]byte(c.FormValue("snippet")), name)
	}
	return []catalog.NewServer{{Name: name, Server: server}}, err
}
