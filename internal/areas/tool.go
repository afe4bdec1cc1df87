package areas

import (
	"context"
	"errors"
	"log/slog"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/wire"
)

// tool is a Tool with the way to run it.
type tool struct {
	Tool
	run func(ctx context.Context, c caller, arguments jsontext.Value) (string, error)
	// admitsItself marks a tool that goes to the gate with what it would really do.
	admitsItself bool
}

// define makes a tool of a function. In's fields are its arguments (see schemaOf).
// An Out of type string is the result's text; any other is sent as JSON. Gemini CLI
// fails on a text that is JSON but no object, so such a result is put into one.
func define[In, Out any](area capability.AreaID, name, description string, run func(context.Context, caller, In) (Out, error)) tool {
	definition := wire.Object{}.
		With("name", wire.Quote(name)).With("description", wire.Quote(description)).With("inputSchema", schemaOf[In]())
	if described, ok := capability.FindArea(area); !ok || described.Tier == capability.TierRead {
		definition = definition.With("annotations", jsontext.Value(`{"readOnlyHint":true}`))
	}
	return tool{Tool: Tool{area, name, description, definition.Encode()}, run: func(ctx context.Context, c caller, arguments jsontext.Value) (string, error) {
		in, err := decode[In](arguments)
		if err != nil {
			return "", err
		}
		out, err := run(ctx, c, in)
		text, isText := any(out).(string)
		if value := jsontext.Value(text); err != nil || isText && (value.Kind() == '{' || !value.IsValid()) {
			return text, err
		}
		encoded, err := json.Marshal(&out, jsontext.AllowInvalidUTF8(true))
		if err == nil && encoded[0] != '{' {
			encoded = wire.Object{}.With("result", encoded).Encode()
		}
		return string(encoded), err
	}}
}

func (t tool) action() gate.Action {
	return gate.Action{Name: t.Name, Area: t.Area, Decide: gate.AllowedByArea}
}

// call runs a tool through the gate. Its failure is a result, which the model reads.
func (s *Service) call(ctx context.Context, t tool, request *wire.Request) (wire.Object, error) {
	c, err := s.identify(request.Caller)
	if err != nil {
		return nil, err
	}
	action, arguments := t.action(), request.Params.Get("arguments")
	action.Caller, action.Arguments = c.origin, arguments
	finish := func(journal.Outcome) {}
	if !t.admitsItself {
		ticket, err := s.Gate.Begin(ctx, action)
		if refusal, refused := errors.AsType[*gate.Refusal](err); refused {
			return wire.ErrorResult(refusal.Reason), nil
		}
		finish = ticket.Finish
	}
	text, err := s.run(ctx, t, c, arguments)
	if err != nil {
		public := fault.Public(err)
		if public.Kind == fault.Internal {
			slog.Error("a tool failed", "tool", t.Name, "error", err)
		}
		finish(journal.Outcome{Result: journal.Error, Layer: capability.LayerExecution, Detail: public.Message})
		return wire.ErrorResult(public.Message), nil
	}
	finish(journal.Outcome{Result: journal.Success})
	return wire.TextResult(s.Vault.RedactWithheld(text)), nil
}
