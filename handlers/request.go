package handlers

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"interlock/internal/account"
	"interlock/internal/fault"
)

func ctx(c echo.Context) context.Context { return c.Request().Context() }

func actor(c echo.Context) account.Actor { return account.ActorIn(ctx(c)) }

// IsNavigation reports whether a browser is loading a whole page, and not a script a part of one.
func IsNavigation(c echo.Context) bool {
	return c.Request().Method == http.MethodGet && c.Request().Header.Get("HX-Request") == ""
}

// pathID returns the number in the route's :id.
func pathID(c echo.Context) (int64, error) {
	id, err := strconv.ParseInt(c.Param("id"), 10, 64)
	if err != nil {
		return 0, fault.New(fault.NotFound, "There is nothing at this address.")
	}
	return id, nil
}

// pageOffset returns how many rows lie before the page that the query numbers. Anything but a number is the first.
func pageOffset(c echo.Context, size int) int {
	page, _ := strconv.ParseInt(c.QueryParam("page"), 10, 24)
	return int(max(page-1, 0)) * size
}

// lastPageOffset is pageOffset for the last page of that many rows.
func lastPageOffset(total, size int) int { return max(total-1, 0) / size * size }

// switchedOn returns the position that a views.Switch asks for.
func switchedOn(c echo.Context) (bool, error) {
	on, err := strconv.ParseBool(c.FormValue("on"))
	if err != nil {
		return false, fault.Field("on", "A switch is either true or false.")
	}
	return on, nil
}

// formNumber turns what is not a number into 0, which the operation refuses as out of range.
func formNumber(c echo.Context, field string) int {
	n, _ := strconv.Atoi(strings.TrimSpace(c.FormValue(field)))
	return n
}
