package handlers

import (
	"github.com/labstack/echo/v4"

	"interlock/internal/account"
	"interlock/views"
)

// Account shows a person their own sessions and tokens.
func (h *Handlers) Account(c echo.Context) error {
	credentials, err := h.station.Accounts.Credentials(ctx(c), actor(c))
	if err != nil {
		return err
	}
	return h.page(c, "Account", views.Account(credentials))
}

// AccountPassword changes their password.
func (h *Handlers) AccountPassword(c echo.Context) error {
	err := h.station.Accounts.ChangePassword(ctx(c), account.BearerIn(ctx(c)), c.FormValue("present"), c.FormValue("password"))
	return outcome(c, err, "Password changed.")
}

// AccountToken creates an API token and shows it.
func (h *Handlers) AccountToken(c echo.Context) error {
	secret, err := h.station.Accounts.NewToken(ctx(c), actor(c), c.FormValue("label"))
	if err != nil {
		return err
	}
	return fragment(c, views.NewToken(secret))
}

// AccountRevoke ends one of their sessions or tokens.
func (h *Handlers) AccountRevoke(c echo.Context) error {
	id, err := pathID(c)
	if err != nil {
		return err
	}
	return outcome(c, h.station.Accounts.Revoke(ctx(c), actor(c), id), "It no longer works.")
}
