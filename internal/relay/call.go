package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/provider"
	"interlock/internal/upstream"
	"interlock/internal/wire"
)

var (
	errToolChanged = errors.New("the server no longer lists the tool as it was approved")
	errWithdrawn   = fault.New(fault.Conflict, "Its approval was withdrawn or replaced while it waited. Try again.")
)

// Origin is how the journal names a caller of the endpoint.
func Origin(caller wire.Caller) journal.Caller {
	return journal.Caller{
		Route: journal.RouteEndpoint, Client: caller.Client, Session: caller.Session, Project: caller.Project,
		Provider: caller.Run.Provider, Task: caller.Run.Task, Execution: caller.Run.Execution, Message: caller.Run.Message,
	}
}

// Action returns what a call of that endpoint tool puts before the gate, less
// its caller and arguments. It reports false if no connected tool has the name,
// or if the tool's area is closed. The name may be as Codex tells it to a hook.
func (r *Relay) Action(name string) (gate.Action, bool) {
	tools := r.index.Load().tools()
	t := tools.byName[name]
	for i := 0; t == nil && i < len(tools.ordered); i++ {
		if other := tools.ordered[i]; len(other.exposed) == len(name) && provider.ToolSpelling(capability.Codex, other.exposed) == name {
			t = other
		}
	}
	if t == nil || !r.Settings.View().Access.Opens(t.area) {
		return gate.Action{}, false
	}
	return r.toolAction(t), true
}

// Elsewhere reports whether the endpoint tool of that name belongs to another project.
func (r *Relay) Elsewhere(name, project string) bool {
	t := r.index.Load().tools().byName[name]
	return t != nil && !t.server.serves(project)
}

func (r *Relay) toolAction(t *tool) gate.Action {
	return r.action(t.server, t.exposed, t.Name, t.area, func(x *index) bool {
		now := x.tools().byName[t.exposed]
		return now != nil && now.Digest == t.Digest && now.area == t.area
	})
}

// action describes a use of a server. same, if set, says whether a later index still holds the thing used.
func (r *Relay) action(s *server, name, tool string, area capability.AreaID, same func(*index) bool) gate.Action {
	subject := s.subject(tool)
	return gate.Action{Name: name, Area: area, Subject: subject, Recheck: func() (policy.Action, error) {
		x := r.index.Load()
		if now := x.server(s.Name); now == nil || now.process != s.process || same != nil && !same(x) {
			return subject, errWithdrawn
		}
		if changed := s.Changed(); changed != "" {
			return subject, fault.New(fault.Conflict, "%s", changed)
		}
		return subject, nil
	}}
}

func (r *Relay) callTool(ctx context.Context, request *wire.Request) (wire.Object, error) {
	name := request.Params.Text("name")
	t := r.index.Load().tools().byName[name]
	action := gate.Action{Name: name}
	if t != nil {
		action = r.toolAction(t)
	}
	action.Caller, action.Arguments = Origin(request.Caller), request.Params.Get("arguments")
	if why := r.absence(t, request.Caller); why != "" {
		return nil, r.absent(ctx, action, why, wire.UnknownTool(name))
	}
	if request.Header != nil {
		if err := t.mirrors.Check(request.Header, request.Params); err != nil {
			return nil, err
		}
	}
	result, err := r.forward(ctx, t.server, action, request, t.call(request.Params))
	if errors.Is(err, errToolChanged) {
		return nil, wire.UnknownTool(name)
	}
	return result, err
}

// absence says, for the journal, why a tool does not exist for the caller.
func (r *Relay) absence(t *tool, caller wire.Caller) string {
	switch {
	case t == nil:
		return "No open area and no approved server has a tool of that name."
	case !t.server.serves(caller.Project):
		return "Its server belongs to another project."
	case !t.present(r.Settings.View(), caller.Project):
		return "Its area is closed."
	}
	return t.server.Changed()
}

// absent records a request for something that is not there, and returns the client's error, which never says why.
func (r *Relay) absent(ctx context.Context, action gate.Action, why string, unknown *wire.Error) error {
	if err := r.Gate.Reject(ctx, action, why); err != nil {
		slog.Error("cannot record a request for something absent", "error", err)
	}
	return unknown
}

// call is built from the tool that was judged, and checks it against the process that gets the call.
func (t *tool) call(params wire.Object) *upstream.Call {
	return &upstream.Call{Method: wire.CallTool, Params: params.With("name", wire.Quote(t.Name)), Admit: func(now *upstream.Listing) error {
		if now.Digest(t.Name) != t.Digest {
			return errToolChanged
		}
		return nil
	}}
}

// forward passes the gate, makes the call and records its outcome.
func (r *Relay) forward(ctx context.Context, s *server, action gate.Action, request *wire.Request, call *upstream.Call) (wire.Object, error) {
	ticket, err := r.Gate.Begin(ctx, action)
	if err != nil {
		return nil, err
	}
	request.Running.Store(true)
	call.Peer, call.Session = discreet{request.Peer, r.Vault}, request.Caller.Session
	result, err := s.process.Call(s.inEraOf(ctx, request.Caller), call)
	ticket.Finish(outcome(result, err))
	return r.maskFailure(result), r.explain(s, err)
}

func outcome(result wire.Object, err error) journal.Outcome {
	if err == nil && !result.Bool("isError") {
		return journal.Outcome{Result: journal.Success}
	}
	if err == nil {
		detail := "The tool reported an error."
		if content := result.Array("content"); len(content) > 0 {
			block, _ := wire.ParseObject(content[0]) // one that is no object has no text
			detail = cmp.Or(block.Text("text"), detail)
		}
		return journal.Outcome{Result: journal.Error, Layer: capability.LayerExecution, Detail: detail}
	}
	ended := journal.Outcome{Result: journal.Cancelled, Detail: err.Error()}
	if failure, ok := errors.AsType[*upstream.Failure](err); ok {
		if ended.Result, ended.Layer = journal.Failed, failure.Layer; failure.Unknown {
			ended.Result = journal.Unknown
		}
	} else if _, ok := errors.AsType[*wire.Error](err); ok {
		ended.Result, ended.Layer = journal.Error, capability.LayerExecution
	} else if errors.Is(err, errToolChanged) {
		ended = journal.Outcome{Result: journal.Failed, Layer: capability.LayerPolicy, Detail: "The server no longer lists the tool as it was approved, so it is withheld."}
	}
	return ended
}

// explain words a server's failure for the client. The server's output stays out of it.
func (r *Relay) explain(s *server, err error) error {
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return &wire.Error{Code: refusal.Code, Message: r.Vault.RedactKnown(refusal.Message), Data: wire.MapText(refusal.Data, r.Vault.RedactKnown)}
	}
	failure, ok := errors.AsType[*upstream.Failure](err)
	if !ok {
		return err
	}
	message := fmt.Sprintf("The connected server %s failed (%s). %s", s.Name, failure.Layer, failure.Message)
	if failure.Unknown {
		message += " The outcome is unknown: the call may have taken effect, so Interlock did not repeat it."
	}
	return fault.New(fault.Unavailable, "%s", message)
}
