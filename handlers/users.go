package handlers

import (
	"github.com/labstack/echo/v4"

	"interlock/internal/account"
	"interlock/views"
)

// Users lists the users.
func (h *Handlers) Users(c echo.Context) error {
	users, err := h.station.Accounts.Users(ctx(c), actor(c))
	if err != nil {
		return err
	}
	return h.page(c, "Users", views.Users(users))
}

// UserAdd creates a user.
func (h *Handlers) UserAdd(c echo.Context) error {
	user := account.NewUser{Name: c.FormValue("name"), Role: account.Role(c.FormValue("role")), Password: c.FormValue("password")}
	return outcome(c, h.station.Accounts.AddUser(ctx(c), actor(c), user), "User added.")
}

// UserRole changes a user's role.
func (h *Handlers) UserRole(c echo.Context) error {
	name, role := c.Param("name"), account.Role(c.FormValue("role"))
	err := h.station.Accounts.SetRole(ctx(c), actor(c), name, role)
	if err == nil && name == actor(c).Name && role != account.Admin {
		return goTo(c, "/", "Your role is now "+role.Title()+".")
	}
	return outcome(c, err, "Role changed.")
}

// UserPassword resets a user's password.
func (h *Handlers) UserPassword(c echo.Context) error {
	return outcome(c, h.station.Accounts.ResetPassword(ctx(c), actor(c), c.Param("name"), c.FormValue("password")), "Password reset.")
}

// UserRemove deletes a user.
func (h *Handlers) UserRemove(c echo.Context) error {
	return outcome(c, h.station.Accounts.RemoveUser(ctx(c), actor(c), c.Param("name")), "User removed.")
}
