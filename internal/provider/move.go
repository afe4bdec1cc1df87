package provider

import (
	"path/filepath"
	"slices"

	"interlock/internal/capability"
	"interlock/internal/configfile"
	"interlock/internal/fault"
)

// Door is how a provider reaches Interlock's endpoint.
type Door struct {
	URL    string   // with the project's key, for a project's server
	Bridge []string // the command that relays standard input to it, which holds no secret
}

// Spot is one entry of one settings file.
type Spot struct {
	File string   `json:"file"`
	Key  []string `json:"key"`
}

// Equal reports whether both are the same entry.
func (s Spot) Equal(other Spot) bool { return s.File == other.File && slices.Equal(s.Key, other.Key) }

// Move replaces a server's entry by the endpoint's. Its plans hold whole files, secrets included.
type Move struct {
	Server   Spot              `json:"server"`
	Endpoint Spot              `json:"endpoint"`
	Added    bool              `json:"added"` // the endpoint's entry is there only because of moves
	Plans    []configfile.Plan `json:"plans"`
}

// Movable reports whether entries of this scope are in files that are the user's to edit.
func (s Scope) Movable() bool { return s == ScopeUser || s == ScopeProject || s == ScopeLocal }

// NeedsBridge reports whether the endpoint's URL cannot take the server's place:
// Claude Desktop only starts programs, and a project's URL holds its key, which
// only Claude Code can keep outside the project's own files.
func (s *Server) NeedsBridge() bool {
	return s.Provider == capability.ClaudeDesktop || s.Project != "" && s.Provider != capability.Claude
}

// PlanMove returns the edits that take a server out of its provider's settings and
// put the endpoint in the same scope. It writes nothing.
func (m Machine) PlanMove(s *Server, door Door) (Move, error) {
	move := Move{Server: Spot{s.Source, s.Key}, Endpoint: Spot{s.Source, append(slices.Clone(s.Key[:len(s.Key)-1]), hookName)}}
	if s.Provider == capability.Claude && s.Scope == ScopeProject { // .mcp.json is shared, and the project's key is a secret
		move.Endpoint = Spot{m.ServersFile(s.Provider), []string{"projects", filepath.ToSlash(s.Project), "mcpServers", hookName}}
	}
	var e editor
	e.edit(move.Endpoint.File, func(file *configfile.Edit) error {
		move.Added = !file.Get(move.Endpoint.Key...).Exists()
		if s.NeedsBridge() {
			return e.addBridge(file, s.Provider, move.Endpoint.Key, door.Bridge)
		}
		return e.addEndpoint(file, s.Provider, move.Endpoint.Key, door.URL)
	})
	e.edit(s.Source, func(file *configfile.Edit) error {
		shown := s.Config.Masked()
		file.Show(append(shown.Args, shown.Command, shown.URL, shown.Dir, string(shown.Transport))...)
		return file.Remove(s.Key...)
	})
	changes, err := e.changes()
	if err == nil && len(changes.Notes) > 0 {
		err = fault.New(fault.Conflict, `%s has another server called "interlock". Rename that one, then try again.`, move.Endpoint.File)
	}
	move.Plans = changes.Plans
	return move, err
}

// PlanUndo returns the edits that put the server back. A file that is as the move
// left it gets its former bytes, and exact reports whether all do. In any other, only
// the two entries change. keepEndpoint leaves the endpoint's entry for other servers.
func (move Move) PlanUndo(keepEndpoint bool) (plans []configfile.Plan, exact bool, err error) {
	var e editor
	if !slices.ContainsFunc(move.Plans, func(p configfile.Plan) bool { return p.Path == move.Endpoint.File }) && move.Added && !keepEndpoint {
		e.edit(move.Endpoint.File, move.retractEndpoint)
	}
	for _, plan := range slices.Backward(move.Plans) {
		holdsEndpoint := plan.Path == move.Endpoint.File && move.Added
		now, err := configfile.ReadContent(plan.Path)
		if err != nil {
			return nil, false, err
		}
		before, err := configfile.Parse(plan.Path, plan.Before.Bytes)
		if err != nil {
			return nil, false, err
		}
		if now.Equal(plan.After) && (!holdsEndpoint || keepEndpoint == before.Get(move.Endpoint.Key...).Exists()) {
			plans = append(plans, plan.Inverse())
			continue
		}
		if plan.Path == move.Server.File {
			e.edit(plan.Path, func(file *configfile.Edit) error { return move.restoreServer(file, before) })
		}
		if holdsEndpoint && !keepEndpoint {
			e.edit(plan.Path, move.retractEndpoint)
		}
	}
	changes, err := e.changes()
	return append(plans, changes.Plans...), len(changes.Plans) == 0, err
}

func (move Move) restoreServer(file *configfile.Edit, before *configfile.Document) error {
	present := file.Get(move.Server.Key...)
	if !present.Exists() {
		return file.Copy(before, move.Server.Key...)
	}
	if canonical(present) != canonical(before.Get(move.Server.Key...)) {
		return present.Errorf("has been added again since, with another configuration. Rename or remove it, then try again.")
	}
	return nil
}

func (move Move) retractEndpoint(file *configfile.Edit) error {
	entry := file.Get(move.Endpoint.Key...)
	if localEndpoint(entry.Get("url").Text()) || slices.Contains(entry.Get("args").Texts(), "stdio") {
		return file.Retract(move.Endpoint.Key...)
	}
	return nil
}
