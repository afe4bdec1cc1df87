package relay

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/internal/upstream"
	"interlock/internal/wire"
)

// server is an approved server with its process.
type server struct {
	*catalog.Server
	process *upstream.Server
	offered atomic.Pointer[[]capability.Tool]
	late    atomic.Int32 // its lists that a client has stopped waiting for
}

// serves reports whether a caller of that project may see the server at all.
func (s *server) serves(project string) bool { return s.Project == "" || s.Project == project }

// subject is what Governance judges: one tool, another method, or with "" the server as a whole.
func (s *server) subject(tool string) policy.Action {
	return policy.Action{Category: policy.MCP, Name: s.Name, Tool: tool, Digest: s.Digest}
}

// inEraOf has a local server of both eras started as this caller would start it.
func (s *server) inEraOf(ctx context.Context, caller wire.Caller) context.Context {
	if caller.Modern || s.Info.Protocol != wire.Modern || s.Spec.Config.Transport != capability.Stdio {
		return ctx
	}
	return upstream.PreferLegacy(ctx, func(listing *upstream.Listing) bool {
		return len(listing.Tools) == len(s.Tools) &&
			!slices.ContainsFunc(listing.Tools, func(t capability.Tool) bool { return s.Tools[t.Name].Digest != t.Digest })
	})
}

// tool is an approved tool under its name at the endpoint.
type tool struct {
	capability.Tool // as its server has it
	server          *server
	exposed         string
	area            capability.AreaID
	mirrors         wire.Mirrors
	modern, legacy  jsontext.Value // its definition for clients of each era
}

// index is the approved servers at one moment.
type index struct {
	servers []*server
	tools   func() *toolTable

	mu    sync.Mutex
	view  *settings.View // under which lists were made
	lists map[listKey][]jsontext.Value
}

type toolTable struct {
	ordered []*tool
	byName  map[string]*tool
}

type listKey struct {
	project string
	modern  bool
}

// newIndex reads no tool before one is wanted: a hook process rarely wants any.
func (r *Relay) newIndex(servers []*server) *index {
	return &index{servers: servers, tools: sync.OnceValue(func() *toolTable { return newToolTable(servers, r.Reserved) })}
}

func (x *index) server(name string) *server {
	for _, s := range x.servers {
		if s.Name == name {
			return s
		}
	}
	return nil
}

// offeredTools returns none if the approved copy cannot be read, which withholds them all.
func (s *server) offeredTools() []capability.Tool {
	if tools := s.offered.Load(); tools != nil {
		return *tools
	}
	tools, err := s.Offered(context.Background())
	if err != nil {
		slog.Error("cannot read a server's approved tools", "server", s.Name, "error", err)
		return nil
	}
	s.offered.Store(&tools)
	return tools
}

func newToolTable(servers []*server, reserved func(string) bool) *toolTable {
	var offers []offer
	var tools []capability.Tool
	for _, s := range servers {
		for _, t := range s.offeredTools() {
			offers, tools = append(offers, offer{s, t.Name}), append(tools, t)
		}
	}
	table := &toolTable{byName: make(map[string]*tool, len(tools))}
	for i, name := range assignNames(offers, reserved) {
		if name != "" {
			t := newTool(offers[i].server, tools[i], name)
			table.ordered, table.byName[name] = append(table.ordered, t), t
		}
	}
	return table
}

func newTool(s *server, approved capability.Tool, name string) *tool {
	t := &tool{Tool: approved, server: s, exposed: name, area: capability.AreaConnectedActions}
	if s.Tools[approved.Name].ReadOnly {
		t.area = capability.AreaConnectedReads
	}
	definition, _ := wire.ParseObject(approved.Definition) // it was read when it was approved
	definition = definition.With("name", wire.Quote(name))
	// Clients refuse a whole list, every other server's tools too, for one schema that is not an object's.
	if input := definition.Object("inputSchema"); input.Text("type") != "object" {
		definition = definition.With("inputSchema", input.With("type", wire.Quote("object")).Encode())
	}
	if mirrors, err := wire.ParseMirrors(definition); err == nil {
		t.mirrors = mirrors
	}
	t.modern = definition.Encode()
	t.legacy = t.modern
	if definition.Get("outputSchema") != nil && definition.Object("outputSchema").Text("type") != "object" {
		t.legacy = definition.Without("outputSchema").Encode()
	}
	return t
}

// Tools returns the tools of open areas that no rule denies, from their approved
// copies. It starts no server and waits for none.
func (r *Relay) Tools(_ context.Context, caller wire.Caller) ([]jsontext.Value, error) {
	x, view, key := r.index.Load(), r.Settings.View(), listKey{caller.Project, caller.Modern}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.view != view {
		x.view, x.lists = view, map[listKey][]jsontext.Value{}
	}
	list, made := x.lists[key]
	if made {
		return list, nil
	}
	for _, t := range x.tools().ordered {
		switch {
		case !t.listed(view, caller.Project):
		case caller.Modern:
			list = append(list, withholdInDefinition(t.modern, r.Vault))
		default:
			list = append(list, withholdInDefinition(t.legacy, r.Vault))
		}
	}
	x.lists[key] = list
	return list, nil
}

// present reports whether the tool exists for a caller of that project.
func (t *tool) present(view *settings.View, project string) bool {
	return t != nil && t.server.serves(project) && view.Access.Opens(t.area)
}

// listed reports whether the tool is present, and no rule denies it.
func (t *tool) listed(view *settings.View, project string) bool {
	return t.present(view, project) && view.Stack(project).Decide(t.server.subject(t.Name)).Decision != policy.Deny
}
