package web

import (
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"

	"github.com/labstack/echo/v4"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/loopback"
)

// The sizes of a request's body.
const (
	maxBody       = 8 << 20
	maxPublicBody = 16 << 10 // from somebody who is not signed in
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func secureHeaders(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		header := c.Response().Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		return next(c)
	}
}

// requireLocal turns away a page whose own name was pointed at this computer,
// and a change sent by any other origin, which another local port is too.
func requireLocal(next echo.HandlerFunc) echo.HandlerFunc {
	origins := http.NewCrossOriginProtection()
	return func(c echo.Context) error {
		if !loopback.IsHost(c.Request().Host) {
			return c.String(http.StatusForbidden, "Interlock answers only at 127.0.0.1, localhost and [::1].\n")
		}
		if origins.Check(c.Request()) != nil {
			return fault.New(fault.Forbidden, "This request came from another site's page, so nothing was changed.")
		}
		return next(c)
	}
}

// limitBody also parses a form, so that a handler never takes one that was cut short for an empty one.
func limitBody(need account.Permission) echo.MiddlewareFunc {
	limit := int64(maxBody)
	if need == public {
		limit = maxPublicBody
	}
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			request := c.Request()
			if request.ContentLength > limit {
				return &http.MaxBytesError{Limit: limit}
			}
			request.Body = http.MaxBytesReader(c.Response().Writer, request.Body, limit)
			if isAPI(c) {
				return next(c)
			}
			if err := request.ParseForm(); err != nil {
				return errors.Join(err, fault.New(fault.Invalid, "The request's fields cannot be read: %v.", err))
			}
			return next(c)
		}
	}
}

func recoverPanic(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		return next(c)
	}
}
