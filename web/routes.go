package web

import (
	"io/fs"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"interlock/handlers"
	"interlock/internal/account"
	"interlock/static"
)

// route is one line of the table. A GET changes nothing, but for the end of a server's sign-in.
type route struct {
	method, path string
	need         account.Permission
	handle       echo.HandlerFunc
}

const (
	get  = http.MethodGet
	post = http.MethodPost

	// public marks a route that needs no sign-in. It is not the zero value, so a route cannot be public by omission.
	public account.Permission = "nothing"
)

func pageRoutes(h *handlers.Handlers) []route {
	return slices.Concat(catalogRoutes(h), projectRoutes(h), taskRoutes(h), governanceRoutes(h), hostRoutes(h), environmentRoutes(h), budgetRoutes(h), brokerRoutes(h), startRoutes(h), snapshotRoutes(h), usageRoutes(h), []route{
		{get, "/healthz", public, health},
		{get, "/static/:version/*", public, asset},
		{get, "/setup", public, h.SetupPage},
		{post, "/setup", public, h.Setup},
		{get, "/login", public, h.LoginPage},
		{post, "/login", public, h.Login},
		{post, "/logout", account.Read, h.Logout},
		{get, "/live", account.Read, h.Live},
		{get, "/nav", account.Read, h.Nav},
		{get, "/", account.Read, h.Home},
		{get, "/guide", account.Read, h.Guide},
		{get, "/guide/:page", account.Read, h.Guide},
		{get, "/*", account.Read, notFound},

		{get, "/agent", account.ManageAgent, h.Agent},
		{post, "/agent/access", account.ManageAgent, h.AgentAccess},
		{post, "/agent/open", account.ManageAgent, h.AgentOpen},
		{post, "/agent/port", account.ManageAgent, h.AgentPort},
		{post, "/agent/areas/:area", account.ManageAgent, h.AgentArea},

		{get, "/approvals", account.ManageAgent, h.Approvals},
		{get, "/approvals/:id/arguments", account.ManageAgent, h.ApprovalArguments},
		{post, "/approvals/:id", account.ManageAgent, h.ApprovalAnswer},

		{get, "/events", account.Read, h.Events},
		{get, "/events/:id", account.Read, h.Event},

		{get, "/providers", account.Read, h.Providers},
		{get, "/providers/:provider/connect", account.ManageAgent, h.ProviderConnectPage},
		{post, "/providers/:provider/connect", account.ManageAgent, h.ProviderConnect},
		{get, "/providers/:provider/disconnect", account.ManageAgent, h.ProviderDisconnectPage},
		{post, "/providers/:provider/disconnect", account.ManageAgent, h.ProviderDisconnect},

		{get, "/users", account.Administer, h.Users},
		{post, "/users", account.Administer, h.UserAdd},
		{post, "/users/:name/role", account.Administer, h.UserRole},
		{post, "/users/:name/password", account.Administer, h.UserPassword},
		{post, "/users/:name/remove", account.Administer, h.UserRemove},

		{get, "/account", account.Read, h.Account},
		{post, "/account/password", account.Read, h.AccountPassword},
		{post, "/account/tokens", account.Read, h.AccountToken},
		{post, "/account/credentials/:id/revoke", account.Read, h.AccountRevoke},
	})
}

// notFound is a route so that somebody who is signed in gets its page with the navigation.
func notFound(echo.Context) error { return echo.ErrNotFound }

func health(c echo.Context) error { return c.String(http.StatusOK, "ok\n") }

func asset(c echo.Context) error {
	name := c.Param("*")
	content, err := fs.ReadFile(static.Files, name)
	if err != nil || c.Param("version") != static.Version() {
		return echo.ErrNotFound
	}
	c.Response().Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	return c.Blob(http.StatusOK, static.ContentType(name), content)
}
