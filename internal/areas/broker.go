package areas

import (
	"context"
	"errors"
	"log/slog"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/broker"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/policy"
	"interlock/internal/relay"
	"interlock/internal/wire"
)

func (s *Service) brokerTools() []tool {
	type operation struct {
		Tool        string          `json:"tool"`
		Description string          `json:"description"`
		Decision    policy.Decision `json:"decision"`
		Problem     string          `json:"problem,omitzero"`
	}
	return []tool{
		define(capability.AreaBroker, broker.ListTool, "List the tools that make a request with a credential that you never see, and whether each asks a person first.",
			func(_ context.Context, c caller, _ struct{}) ([]operation, error) {
				all, err := s.Broker.Operations(c.Actor)
				listed := make([]operation, len(all))
				for i, o := range all {
					listed[i] = operation{o.Name, o.Operation.Description, o.Decision, o.Problem}
				}
				return listed, err
			}),
	}
}

// operationTools returns the definitions of the broker's operations that no rule denies the caller.
func (s *Service) operationTools(from wire.Caller) (definitions []jsontext.Value) {
	if !s.Settings.View().Access.Opens(capability.AreaBroker) {
		return nil
	}
	for _, t := range s.Broker.Tools() {
		if t.Serves(from.Project) && s.Broker.Decision(t, from.Project).Decision != policy.Deny {
			definitions = append(definitions, t.Definition)
		}
	}
	return definitions
}

// operation returns the broker's tool of that name, while its area is open.
func (s *Service) operation(name string) (broker.Tool, bool) {
	if !s.Settings.View().Access.Opens(capability.AreaBroker) {
		return broker.Tool{}, false
	}
	return s.Broker.Tool(name)
}

// Elsewhere reports whether the endpoint tool of that name belongs to another project.
func (s *Service) Elsewhere(name, project string) bool {
	if t, ok := s.operation(name); ok {
		return !t.Serves(project)
	}
	return s.Relay.Elsewhere(name, project)
}

// calledOperation returns the operation that the request calls, if it calls one that its caller has.
func (s *Service) calledOperation(request *wire.Request) (broker.Tool, bool) {
	if request.Method != wire.CallTool || len(s.Broker.Tools()) == 0 {
		return broker.Tool{}, false
	}
	t, ok := s.operation(request.Params.Text("name"))
	return t, ok && t.Serves(request.Caller.Project)
}

func (s *Service) perform(ctx context.Context, t broker.Tool, request *wire.Request) wire.Object {
	reply, err := s.Broker.Perform(ctx, broker.Call{
		Caller: relay.Origin(request.Caller), Operation: t.Operation.Name, Arguments: request.Params.Get("arguments"),
		Running: func() { request.Running.Store(true) },
	})
	refusal, refused := errors.AsType[*gate.Refusal](err)
	switch {
	case refused:
		return wire.ErrorResult(refusal.Reason)
	case fault.Is(err, fault.Internal):
		slog.Error("an operation failed", "tool", t.Name, "error", err)
		fallthrough
	case err != nil:
		return wire.ErrorResult(fault.Public(err).Message)
	case !reply.OK():
		return wire.ErrorResult(reply.String())
	}
	return wire.TextResult(reply.String())
}
