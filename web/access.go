package web

import (
	"strings"

	"github.com/labstack/echo/v4"

	"interlock/handlers"
	"interlock/internal/account"
	"interlock/internal/fault"
)

// access finds out who sent a request: by cookie for a page, and by its
// Authorization header for the API. Neither is accepted for the other.
type access struct {
	accounts *account.Service
	pages    *handlers.Handlers
}

func isAPI(c echo.Context) bool { return strings.HasPrefix(c.Request().URL.Path, "/api/") }

func (a access) require(need account.Permission) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		if need == public {
			return next
		}
		return func(c echo.Context) error {
			bearer, err := a.identify(c)
			if err != nil {
				return err
			}
			c.SetRequest(c.Request().WithContext(account.WithBearer(c.Request().Context(), bearer)))
			if err := bearer.Need(need); err != nil {
				return err
			}
			return next(c)
		}
	}
}

func (a access) identify(c echo.Context) (account.Bearer, error) {
	if !isAPI(c) {
		return a.pages.Session(c)
	}
	request := c.Request()
	if name, password, ok := request.BasicAuth(); ok {
		actor, err := a.accounts.Verify(request.Context(), name, password)
		return account.Bearer{Actor: actor}, err
	}
	if scheme, token, _ := strings.Cut(request.Header.Get(echo.HeaderAuthorization), " "); strings.EqualFold(scheme, "Bearer") {
		return a.accounts.Authenticate(request.Context(), account.Token, strings.TrimSpace(token))
	}
	return account.Bearer{}, fault.New(fault.Unauthenticated, "This needs an API token. Create one on your Account page, and set INTERLOCK_TOKEN.")
}
