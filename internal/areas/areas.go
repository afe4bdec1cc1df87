// Package areas is what the endpoint serves: the areas' own tools, each a thin
// call of an operation that the pages use too, and the connected servers' tools.
package areas

import (
	"context"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/account"
	"interlock/internal/broker"
	"interlock/internal/budget"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/environment"
	"interlock/internal/fleet"
	"interlock/internal/gate"
	"interlock/internal/governance"
	"interlock/internal/journal"
	"interlock/internal/provider"
	"interlock/internal/relay"
	"interlock/internal/settings"
	"interlock/internal/snapshot"
	"interlock/internal/task"
	"interlock/internal/usage"
	"interlock/internal/vault"
	"interlock/internal/wire"
)

// Operations are what the tools call.
type Operations struct {
	Fleet       *fleet.Fleet // nil in a process that does not serve
	Host        string
	Machine     provider.Machine
	Journal     *journal.Journal
	Settings    *settings.Settings
	Gate        *gate.Gate
	Catalog     *catalog.Catalog
	Governance  *governance.Service
	Usage       *usage.Service
	Budgets     *budget.Service
	Snapshots   *snapshot.Service
	Environment *environment.Service
	Tasks       *task.Service
	Runner      *task.Runner
	Broker      *broker.Service
	Vault       *vault.Vault
}

// Service adds the areas' tools to the connected servers' service.
type Service struct {
	*relay.Relay
	Operations
	tools func() []tool
}

// New returns the service. Its tools are defined on first use.
func New(connected *relay.Relay, operations Operations) *Service {
	s := &Service{Relay: connected, Operations: operations}
	s.tools = sync.OnceValue(func() []tool {
		return slices.Concat(
			guideTools(),
			s.stationTools(),
			s.catalogTools(),
			s.skillTools(),
			s.activityTools(),
			s.requestTools(),
			s.serverTools(),
			s.processTools(),
			s.governanceTools(),
			s.environmentTools(),
			s.taskTools(),
			s.budgetTools(),
			s.shellTools(),
			s.brokerTools(),
			s.snapshotTools(),
		)
	})
	return s
}

// Tool describes one of an area's own tools.
type Tool struct {
	Area        capability.AreaID // empty for the guide's
	Name        string
	Description string
	Definition  jsontext.Value
}

// BuiltIn returns the areas' own tools, whatever their switches say.
func (s *Service) BuiltIn() []Tool {
	described := make([]Tool, len(s.tools()))
	for i, t := range s.tools() {
		described[i] = t.Tool
	}
	return described
}

// Tools returns the open areas' tools, then the connected ones.
func (s *Service) Tools(ctx context.Context, from wire.Caller) ([]jsontext.Value, error) {
	connected, err := s.Relay.Tools(ctx, from)
	if err != nil {
		return nil, err
	}
	access := s.Settings.View().Access
	definitions := make([]jsontext.Value, 0, len(s.tools())+len(connected))
	for _, t := range s.tools() {
		if access.Opens(t.Area) {
			definitions = append(definitions, t.Definition)
		}
	}
	return append(append(definitions, s.operationTools(from)...), connected...), nil
}

// Handle answers a call of an open area's tool, and passes all else on. A closed
// area's tool is thereby as unknown as a name that never existed.
func (s *Service) Handle(ctx context.Context, request *wire.Request) (wire.Object, error) {
	if t, ok := s.called(request); ok && s.Settings.View().Access.Opens(t.Area) {
		return s.call(ctx, t, request)
	}
	if t, ok := s.calledOperation(request); ok {
		return s.perform(ctx, t, request), nil
	}
	return s.Relay.Handle(ctx, request)
}

// Action returns what a call of the tool puts before the gate, less its caller
// and arguments, or false if no open area has the tool or that depends on its arguments.
func (s *Service) Action(name string) (gate.Action, bool) {
	if t, ok := s.find(name); ok {
		return t.action(), !t.admitsItself && s.Settings.View().Access.Opens(t.Area)
	}
	if t, ok := s.operation(name); ok {
		return s.Broker.Action(t), true
	}
	return s.Relay.Action(name)
}

// Area returns the area of the tool that the request calls.
func (s *Service) Area(request *wire.Request) capability.AreaID {
	if t, ok := s.called(request); ok {
		return t.Area
	}
	if _, ok := s.calledOperation(request); ok {
		return capability.AreaBroker
	}
	return s.Relay.Area(request)
}

// called returns the areas' own tool that the request calls, if it calls one.
func (s *Service) called(request *wire.Request) (tool, bool) {
	if request.Method != wire.CallTool {
		return tool{}, false
	}
	return s.find(request.Params.Text("name"))
}

func (s *Service) find(name string) (tool, bool) {
	for _, t := range s.tools() {
		if t.Name == name {
			return t, true
		}
	}
	return tool{}, false
}

// caller is the agent that a tool works for.
type caller struct {
	account.Actor
	origin journal.Caller
	folder string // its project's, on this host; empty on the bare URL
	host   string // the joined host that it is on, if it is not on this computer
}

func (s *Service) identify(from wire.Caller) (caller, error) {
	c := caller{
		Actor:  account.Actor{Name: from.Client, Role: account.Agent, Project: from.Project},
		origin: relay.Origin(from),
	}
	if from.Project == "" {
		return c, nil
	}
	view := s.Settings.View()
	project, err := view.Project(from.Project)
	if err != nil {
		return caller{}, err
	}
	c.folder = view.Folder(project)
	return c, nil
}
