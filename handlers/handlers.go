// Package handlers serves the pages: one file per page, in which each function
// parses a request, calls an operation and renders the result.
//
// A page is a line in web/routes.go, a method here and a component in views:
//
//	func (h *Handlers) Users(c echo.Context) error {
//		users, err := h.station.Accounts.Users(ctx(c), actor(c))
//		if err != nil {
//			return err
//		}
//		return h.page(c, "Users", views.Users(users))
//	}
//
// The component starts with views.PageHeader, and puts what can change into a
// views.Live. A change is a POST, from a views.Form, AutoSave, Action or Switch,
// and ends in one of four ways:
//
//	return err                       the message appears by its field, or as a toast; nothing is swapped
//	return done(c, "Added.")         the form is reset, its dialog closes and every Live region is fetched again
//	return goTo(c, "/users", "")     the browser loads that page
//	return fragment(c, component)    it replaces the hx-target
//
// Only the message of a fault.Error is shown; any other error is logged.
package handlers

import (
	"bytes"
	"net/http"
	"net/url"
	"strings"

	"github.com/a-h/templ"
	"github.com/gorilla/sessions"
	"github.com/labstack/echo/v4"

	"interlock/internal/account"
	"interlock/internal/station"
	"interlock/views"
)

// Handlers serves the pages of one station.
type Handlers struct {
	station *station.Station
	cookies *sessions.CookieStore
}

// New returns the pages of s.
func New(s *station.Station) *Handlers {
	return &Handlers{station: s, cookies: newCookies(s.Vault)}
}

// page renders a page: within the layout for a navigation, and alone for htmx.
func (h *Handlers) page(c echo.Context, title string, content templ.Component) error {
	c.SetRequest(c.Request().WithContext(views.WithHostNames(ctx(c), h.otherHost)))
	if !IsNavigation(c) {
		return fragment(c, content)
	}
	section, _, _ := strings.Cut(strings.TrimPrefix(c.Request().URL.Path, "/"), "/")
	return fragment(c, views.Layout(title, h.nav(c, "/"+section), content))
}

// fragment renders a component as it is, with the status that the response has been given.
func fragment(c echo.Context, component templ.Component) error {
	var html bytes.Buffer
	if err := component.Render(ctx(c), &html); err != nil {
		return err
	}
	return c.HTMLBlob(c.Response().Status, html.Bytes())
}

// done ends a change that succeeded. The toast may be empty.
func done(c echo.Context, toast string) error {
	if toast != "" {
		c.Response().Header().Set("Interlock-Toast", url.PathEscape(toast))
	}
	return c.NoContent(http.StatusNoContent)
}

// outcome ends a change that has no result but its error.
func outcome(c echo.Context, err error, toast string) error {
	if err != nil {
		return err
	}
	return done(c, toast)
}

// goTo sends the browser to a page. One of this server shows the toast.
func goTo(c echo.Context, path, toast string) error {
	if IsNavigation(c) {
		return c.Redirect(http.StatusSeeOther, path)
	}
	c.Response().Header().Set("HX-Redirect", path)
	return done(c, toast)
}

// Failure answers a navigation that failed: with the way to sign in if that is what it lacks.
func (h *Handlers) Failure(c echo.Context, status int, message string) error {
	if status == http.StatusUnauthorized {
		return h.askForProof(c)
	}
	title := "This did not work"
	switch status {
	case http.StatusNotFound:
		title = "Not found"
	case http.StatusForbidden:
		title = "Not permitted"
	}
	c.Response().Status = status
	if !actor(c).Can(account.Read) {
		return fragment(c, views.Door(title, views.Failure(title, message)))
	}
	return h.page(c, title, views.Failure(title, message))
}
