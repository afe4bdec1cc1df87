// Package api has the JSON routes that the command line needs. Each is an
// [Operation], which the server serves and a command calls with the same types.
package api

import (
	"context"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/station"
)

// Operation is a POST of In to Path, answered with Out.
type Operation[In, Out any] struct {
	Path string
	run  func(context.Context, *station.Station, account.Actor, In) (Out, error)
}

// None is the input or output of an operation that has none.
type None struct{}

// Failure is the body of an error.
type Failure struct {
	Message string `json:"message"`
	Field   string `json:"field,omitzero"`
}

// Serve answers the request for an actor that the server has authenticated. The
// server also bounds the body and renders the error.
func (o Operation[In, Out]) Serve(w http.ResponseWriter, r *http.Request, s *station.Station, actor account.Actor) error {
	var in In
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, &in, json.RejectUnknownMembers(true)); err != nil {
		return fault.New(fault.Invalid, "The request is not what this route takes. If Interlock was updated, restart its server.")
	}
	out, err := o.run(r.Context(), s, actor, in)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	return json.MarshalWrite(w, &out, jsontext.AllowInvalidUTF8(true))
}
