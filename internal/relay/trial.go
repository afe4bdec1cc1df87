package relay

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/wire"
)

// maxShown is how much of a test call's result is kept.
const maxShown = 64 << 10

// Trial is what a test call gave.
type Trial struct {
	journal.Outcome
	Reply string `json:"reply,omitzero"` // the result as indented JSON, redacted
	Cut   bool   `json:"cut,omitzero"`   // it is longer than Reply
}

// TestCall calls a tool, by its server's name for it, for a person. The switches
// do not govern it and the person's wish answers an Ask, but a Deny holds.
func (r *Relay) TestCall(ctx context.Context, actor account.Actor, server, tool string, arguments []byte) (Trial, error) {
	if err := actor.Need(account.ManageAgent); err != nil {
		return Trial{}, err
	}
	if arguments = bytes.TrimSpace(arguments); len(arguments) == 0 {
		arguments = []byte("{}")
	}
	if value := jsontext.Value(arguments); value.Kind() != '{' || !value.IsValid() {
		return Trial{}, fault.Field("arguments", `The arguments must be one JSON object that repeats no key, such as {"path": "README.md"}.`)
	}
	t, err := r.find(server, tool)
	if err != nil {
		return Trial{}, err
	}
	action := r.toolAction(t)
	action.Caller, action.Actor = journal.Caller{Route: journal.RouteTest, Project: t.server.Project}, actor.Label()
	action.Arguments, action.Decide = arguments, gate.AnsweredByTester
	ticket, err := r.Gate.Begin(ctx, action)
	if refusal, refused := errors.AsType[*gate.Refusal](err); refused {
		return Trial{Outcome: journal.Outcome{Result: journal.NotRun, Layer: capability.LayerPolicy, Detail: refusal.Reason}}, nil
	}
	began := time.Now()
	result, err := t.server.process.Call(ctx, t.call(wire.Object{{Name: "arguments", Value: arguments}}))
	trial := Trial{Outcome: outcome(result, err)}
	trial.Micros = time.Since(began).Microseconds()
	ticket.Finish(trial.Outcome)
	trial.Detail = r.Vault.Preview([]byte(trial.Detail), journal.MaxPreview)
	if err == nil {
		reply := result.Encode()
		if len(reply) <= maxShown {
			_ = reply.Indent(jsontext.WithIndent("  ")) // what cannot be indented is shown as it came
		}
		trial.Reply, trial.Cut = r.Vault.Preview(reply, maxShown), len(reply) > maxShown
	}
	return trial, nil
}

func (r *Relay) find(server, name string) (*tool, error) {
	tools := r.index.Load().tools().ordered
	i := slices.IndexFunc(tools, func(t *tool) bool { return t.server.Name == server && t.Name == name })
	if i < 0 {
		return nil, fault.Field("tool", "%.64s has no approved tool %.128q. If the tool has changed, approve the server again.", server, name)
	}
	if changed := tools[i].server.Changed(); changed != "" {
		return nil, fault.New(fault.Conflict, "%s", changed)
	}
	return tools[i], nil
}
