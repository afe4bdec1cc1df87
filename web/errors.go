package web

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"interlock/handlers"
	"interlock/handlers/api"
	"interlock/internal/fault"
)

var statusOfKind = [...]int{
	fault.Internal:        http.StatusInternalServerError,
	fault.Invalid:         http.StatusBadRequest,
	fault.Unauthenticated: http.StatusUnauthorized,
	fault.Forbidden:       http.StatusForbidden,
	fault.NotFound:        http.StatusNotFound,
	fault.Conflict:        http.StatusConflict,
	fault.Limit:           http.StatusTooManyRequests,
	fault.Unavailable:     http.StatusServiceUnavailable,
}

func describe(err error) (int, api.Failure) {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return http.StatusRequestEntityTooLarge, api.Failure{Message: fmt.Sprintf("The request is larger than the limit of %d KiB.", tooLarge.Limit>>10)}
	}
	if routing, ok := errors.AsType[*echo.HTTPError](err); ok {
		return routing.Code, api.Failure{Message: "There is nothing at this address."}
	}
	public := fault.Public(err)
	return statusOfKind[public.Kind], api.Failure{Message: public.Message, Field: public.Field}
}

// answerError answers a navigation with a page, and everything else with JSON.
func answerError(c echo.Context, pages *handlers.Handlers, err error) {
	request := c.Request()
	if c.Response().Committed || request.Context().Err() != nil {
		return
	}
	status, answer := describe(err)
	if status == http.StatusInternalServerError {
		slog.Error("serving a request", "route", request.Method+" "+c.Path(), "error", err)
	}
	if handlers.IsNavigation(c) && !isAPI(c) {
		err = pages.Failure(c, status, answer.Message)
	} else {
		c.Response().Header().Set(echo.HeaderContentType, echo.MIMEApplicationJSON)
		c.Response().WriteHeader(status)
		err = json.MarshalWrite(c.Response(), answer, jsontext.AllowInvalidUTF8(true))
	}
	if err != nil {
		slog.Warn("reporting an error", "error", err)
	}
}
