package station

import (
	"context"
	"slices"

	"interlock/internal/areas"
	"interlock/internal/broker"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/journal"
	"interlock/internal/provider"
	"interlock/internal/settings"
	"interlock/internal/task"
)

func (s *Station) newBroker() *broker.Service {
	s.Settings.Subscribe(settings.Subscriber{Apply: func(previous, next *settings.View) {
		if !slices.EqualFunc(previous.Broker.Operations, next.Broker.Operations, func(a, b settings.Operation) bool { return a.Name == b.Name }) {
			s.Relay.Rename()
		}
	}})
	return broker.New(broker.Config{Host: s.Store.Host, Settings: s.Settings, Journal: s.Journal, Vault: s.Vault, Gate: s.Gate, Environment: s.Environment})
}

func (s *Station) operations() (refs []catalog.Ref) {
	for _, tool := range s.Broker.Tools() {
		refs = append(refs, catalog.Ref{Kind: capability.MCP, Name: tool.Name, Digest: tool.Digest})
	}
	return refs
}

// ownsTool reports whether the name is that of one of the endpoint's own tools, which no connected server can have.
func (s *Station) ownsTool(name string) bool {
	_, isOperation := s.Broker.Tool(name)
	return isOperation || slices.ContainsFunc(s.Areas.BuiltIn(), func(t areas.Tool) bool { return t.Name == name })
}

// openModelRoute returns a run's lease, or nil if its provider has no model route.
func (s *Station) openModelRoute(ctx context.Context, run journal.Caller) (*task.Lease, error) {
	lease, err := s.Broker.Open(ctx, run)
	if lease == nil {
		return nil, err
	}
	return &task.Lease{ModelRoute: provider.ModelRoute{URL: lease.URL, Token: lease.Token}, Refusal: lease.Refusal, Close: lease.Close}, nil
}
