package handlers

import (
	"strings"
	"unicode"

	"github.com/labstack/echo/v4"

	"interlock/views"
)

// LoginPage asks for a name and a password.
func (h *Handlers) LoginPage(c echo.Context) error {
	key, err := h.station.Accounts.SetupKey(ctx(c))
	if err != nil {
		return err
	}
	if key != "" {
		return fragment(c, views.Door("Set up", views.NotSetUp()))
	}
	return fragment(c, views.Door("Sign in", views.Login(c.QueryParam("next"))))
}

// Login signs in and goes on to the page that was asked for.
func (h *Handlers) Login(c echo.Context) error { return h.signIn(c, localPath(c.FormValue("next"))) }

// localPath returns path if a browser would take it to be on this server, and else the home page.
func localPath(path string) string {
	// Browsers read a backslash as a slash, and skip tabs and line ends.
	if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.Contains(path, `\`) || strings.ContainsFunc(path, unicode.IsControl) {
		return "/"
	}
	return path
}

// SetupPage is where the link of a first run leads.
func (h *Handlers) SetupPage(c echo.Context) error {
	key := c.QueryParam("key")
	if err := h.station.Accounts.CheckSetupKey(ctx(c), key); err != nil {
		return err
	}
	return fragment(c, views.Door("Create the admin", views.Setup(key)))
}

// Setup creates the first admin and signs them in, at the start of the first run.
func (h *Handlers) Setup(c echo.Context) error {
	if err := h.station.Accounts.CheckSetupKey(ctx(c), c.FormValue("key")); err != nil {
		return err
	}
	if _, err := h.station.Accounts.Setup(ctx(c), c.FormValue("name"), c.FormValue("password")); err != nil {
		return err
	}
	return h.signIn(c, views.StartFound)
}
