package web

import (
	"io/fs"
	"net/http"

	"github.com/labstack/echo/v4"

	"interlock/handlers"
	"interlock/internal/account"
	"interlock/static"
)

// route is one line of the table. A GET changes nothing.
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
	return []route{
		{get, "/healthz", public, health},
		{get, "/static/:version/*", public, asset},
		{get, "/setup", public, h.SetupPage},
		{post, "/setup", public, h.Setup},
		{get, "/login", public, h.LoginPage},
		{post, "/login", public, h.Login},
		{post, "/logout", account.Read, h.Logout},
		{get, "/live", account.Read, h.Live},
		{get, "/nav", account.Read, h.Nav},

		{get, "/users", account.Administer, h.Users},
		{post, "/users", account.Administer, h.UserAdd},
		{post, "/users/:name/role", account.Administer, h.UserRole},
		{post, "/users/:name/password", account.Administer, h.UserPassword},
		{post, "/users/:name/remove", account.Administer, h.UserRemove},

		{get, "/account", account.Read, h.Account},
		{post, "/account/password", account.Read, h.AccountPassword},
		{post, "/account/tokens", account.Read, h.AccountToken},
		{post, "/account/credentials/:id/revoke", account.Read, h.AccountRevoke},
	}
}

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
