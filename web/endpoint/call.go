package endpoint

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/wire"
)

const maxCalls = 256

// Why a call is cancelled. The client is told, if it still listens.
var (
	errAreaClosed = fault.New(fault.Conflict, "The call was cancelled: its area was closed on Interlock's Agent page.")
	errClosed     = fault.New(fault.Unavailable, "The call was cancelled: Interlock's endpoint is closing.")
	errCancelled  = fault.New(fault.Conflict, "The client cancelled the call.")
	errLeft       = fault.New(fault.Conflict, "The client left before the call ended.")
)

// capabilities are the same whatever is connected, since clients read them once.
const capabilities = `{"tools":{"listChanged":true},"prompts":{"listChanged":true},` +
	`"resources":{"listChanged":true,"subscribe":true},"completions":{},"logging":{}}`

// withInstructions completes the result of either era's opening.
func (e *Endpoint) withInstructions(caller wire.Caller, result wire.Object) wire.Object {
	if text := e.service.Instructions(caller); text != "" {
		return result.With("instructions", wire.Quote(text))
	}
	return result
}

// call is a request that the service is working on.
type call struct {
	wire.Request
	ctx     context.Context
	cancel  context.CancelCauseFunc
	area    capability.AreaID
	session string         // the id of a legacy client's session
	id      jsontext.Value // as the client knows the call
}

// calls are those in flight.
type calls struct {
	mu     sync.Mutex
	active map[*call]struct{}
	parked map[string]*roundTrip // by the state that their clients were given
}

// served reports whether the service answers the method.
func served(method string) bool {
	_, hasSubject := wire.Subject(method, nil)
	return hasSubject || method == wire.Complete || wire.ListMember(method) != ""
}

func unknownMethod(method string) *wire.Error {
	return wire.Errorf(wire.CodeUnknownMethod, "Method not found: %.128s", method)
}

// admit counts the call before the service sees it, so that a change of the
// settings either cancels it or is seen by it.
func (e *Endpoint) admit(c *call) *wire.Error {
	c.area = e.service.Area(&c.Request)
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	e.calls.mu.Lock()
	defer e.calls.mu.Unlock()
	if len(e.calls.active) >= maxCalls {
		return wire.Errorf(wire.CodeInternal, "Interlock's limit of %d calls in flight is reached. Nothing was run; try again shortly.", maxCalls)
	}
	if e.calls.active == nil {
		e.calls.active = map[*call]struct{}{}
	}
	e.calls.active[c] = struct{}{}
	return nil
}

func (cs *calls) release(c *call) {
	c.cancel(nil)
	cs.mu.Lock()
	defer cs.mu.Unlock()
	delete(cs.active, c)
}

func (cs *calls) cancelWhere(cause error, matches func(*call) bool) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for c := range cs.active {
		if matches(c) {
			c.cancel(cause)
		}
	}
}

// serve has the service answer an admitted call.
func (e *Endpoint) serve(c *call) (result wire.Object, failure *wire.Error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			slog.Error("a request to the endpoint panicked", "method", c.Method, "panic", panicked, "stack", string(debug.Stack()))
			result, failure = nil, wire.Errorf(wire.CodeInternal, "%s", fault.Public(nil).Message)
		}
	}()
	var err error
	switch {
	case wire.ListMember(c.Method) != "" && c.Params.Text("cursor") != "":
		err = wire.Errorf(wire.CodeInvalidParams, "Interlock's lists come whole, so no cursor is valid.")
	case c.Method == wire.ListTools:
		var tools []jsontext.Value
		tools, err = e.service.Tools(c.ctx, c.Caller)
		result = wire.Object{{Name: "tools", Value: wire.Array(tools)}}
	default:
		if err = checkParams(c.Method, c.Params); err == nil {
			result, err = e.service.Handle(c.ctx, &c.Request)
		}
	}
	if err == nil {
		return result, nil
	}
	if errors.Is(err, context.Canceled) && c.ctx.Err() != nil {
		err = context.Cause(c.ctx)
	}
	if _, protocol := errors.AsType[*wire.Error](err); !protocol && c.Method == wire.CallTool {
		return wire.ErrorResult(explain(err).Message), nil
	}
	return nil, explain(err)
}

// subscribe counts as a call until the server has accepted, so that closing its area cancels it.
func (e *Endpoint) subscribe(connection context.Context, caller wire.Caller, uri string, tell func(*wire.Message)) (stop func(), refusal *wire.Error) {
	c := &call{Request: wire.Request{Method: wire.Subscribe}}
	if refusal := e.admit(c); refusal != nil {
		return nil, refusal
	}
	defer e.calls.release(c)
	defer context.AfterFunc(connection, func() { c.cancel(errLeft) })()
	stop, err := e.service.Subscribe(c.ctx, caller, uri, func(params wire.Object) {
		tell(&wire.Message{Method: wire.ResourceUpdated, Params: params})
	})
	if err != nil {
		return nil, explain(err)
	}
	return stop, nil
}

func checkParams(method string, params wire.Object) error {
	if subject, has := wire.Subject(method, params); has && subject == "" {
		return wire.Errorf(wire.CodeInvalidParams, "%s must name what it is for.", method)
	}
	if arguments := params.Get("arguments"); arguments != nil && arguments.Kind() != '{' && arguments.Kind() != 'n' {
		return wire.Errorf(wire.CodeInvalidParams, "The arguments must be an object.")
	}
	return nil
}

// explain returns what a client may see of err.
func explain(err error) *wire.Error {
	if failure, ok := errors.AsType[*wire.Error](err); ok {
		return failure
	}
	if refusal, ok := errors.AsType[*gate.Refusal](err); ok {
		return wire.Errorf(wire.CodeInternal, "%s", refusal.Reason)
	}
	public := fault.Public(err)
	if public.Kind == fault.Internal {
		slog.Error("a request to the endpoint failed", "error", err)
	}
	return wire.Errorf(wire.CodeInternal, "%s", public.Message)
}
