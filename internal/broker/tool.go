package broker

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/internal/wire"
)

// ListTool is the Broker area's own tool, whose name no operation can take.
const ListTool = "broker_operations"

func toolName(operation string) string { return settings.OperationPrefix + operation }

// Tool is an operation as agents and Governance know it.
type Tool struct {
	Operation  settings.Operation `json:"operation"`
	Name       string             `json:"tool"`
	Digest     capability.Digest  `json:"digest"` // of the whole operation, with the name of its secret but not the value
	Definition jsontext.Value     `json:"-"`
}

func newTool(o settings.Operation) Tool {
	encoded, _ := json.Marshal(o) // the settings hold it so
	t := Tool{Operation: o, Name: toolName(o.Name), Digest: capability.Sum(append([]byte("interlock operation\n"), encoded...))}
	t.Definition = wire.Object{}.
		With("name", wire.Quote(t.Name)).With("description", wire.Quote(o.Description)).With("inputSchema", inputSchema(o.Parameters)).Encode()
	return t
}

// subject is judged as an MCP server is, by its name and its digest.
func (t Tool) subject() policy.Action {
	return policy.Action{Category: policy.MCP, Name: t.Name, Digest: t.Digest}
}

// Serves reports whether the tool exists for callers in the project with that id.
func (t Tool) Serves(project string) bool {
	return t.Operation.Project == "" || t.Operation.Project == project
}

// toolTable holds the tools of one revision.
type toolTable struct {
	view  *settings.View
	tools []Tool
}

// Tools returns the tool of every operation. The slice is shared.
func (s *Service) Tools() []Tool {
	view, table := s.Settings.View(), s.tools.Load()
	if len(view.Broker.Operations) == 0 {
		return nil
	}
	if table == nil || table.view != view {
		table = &toolTable{view: view}
		for _, o := range view.Broker.Operations {
			table.tools = append(table.tools, newTool(o))
		}
		s.tools.Store(table)
	}
	return table.tools
}

// Tool returns the tool that has that name at the endpoint.
func (s *Service) Tool(name string) (Tool, bool) {
	tools := s.Tools()
	i := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == name })
	if i < 0 {
		return Tool{}, false
	}
	return tools[i], true
}

// Decision returns Governance's answer to a call of the tool from the project.
func (s *Service) Decision(t Tool, project string) policy.Verdict {
	return s.Settings.View().Stack(project).Decide(t.subject())
}

// Action returns what a call of the tool puts before the gate, less its caller and arguments.
func (s *Service) Action(t Tool) gate.Action {
	return gate.Action{Name: t.Name, Area: capability.AreaBroker, Subject: t.subject(), Referred: s.joined(), Recheck: func() (policy.Action, error) {
		now, ok := s.Tool(t.Name)
		if !ok {
			return policy.Action{}, fault.New(fault.NotFound, "The operation was removed while it waited.")
		}
		return now.subject(), nil
	}}
}
