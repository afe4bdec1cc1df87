package catalog

import (
	"context"
	"slices"
	"strings"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/policy"
	"interlock/internal/provider"
)

// Movable reports whether this is a server in a file that Serve may edit.
func (p Place) Movable() bool { return p.Kind == capability.MCP && !p.Connected() && p.Scope.Movable() }

// ServePreview is what moving a server behind the endpoint would do. It holds no secret.
type ServePreview struct {
	Ref
	Place   Place        `json:"place"`
	Project string       `json:"project,omitzero"` // the name of the only project that will have it
	Edits   []FileEdit   `json:"edits"`
	Listed  bool         `json:"listed"` // its tools are known
	Tools   []ServedTool `json:"tools"`
	Notes   []string     `json:"notes"`
	Seen    string       `json:"seen"` // stands for this preview in Serve
}

// FileEdit is the change of one file, as a unified diff with values masked.
type FileEdit struct {
	Path string `json:"path"`
	Diff string `json:"diff"`
}

// ServedTool is what becomes of one tool.
type ServedTool struct {
	Name    string            `json:"name"`
	Lost    string            `json:"lost,omitzero"`    // why agents would not have it; empty if they would
	Restore string            `json:"restore,omitzero"` // everything that it takes to bring it back
	Area    capability.AreaID `json:"area,omitzero"`    // the area to switch on, if that is part of it
}

// serving is a move that is worked out but not made.
type serving struct {
	ServePreview
	server provider.Server
	place  *place // behind the endpoint
	limit  toolLimit
	move   provider.Move
}

// toolLimit keeps behind the endpoint the filters that a provider had on a server's tools.
type toolLimit struct {
	Move     int64                 `json:"move"`
	Provider capability.Provider   `json:"provider"`
	Filters  []provider.ToolFilter `json:"filters"`
}

func (l toolLimit) hides(tool string) bool {
	return slices.ContainsFunc(l.Filters, func(f provider.ToolFilter) bool { return f.Hides(l.Provider, tool) })
}

func (p *place) hides(tool string) bool {
	return slices.ContainsFunc(p.Limits, func(l toolLimit) bool { return l.hides(tool) })
}

// PreviewServe says what Serve would do to the server at a place, and changes nothing.
func (c *Catalog) PreviewServe(ctx context.Context, actor account.Actor, placeID string) (ServePreview, error) {
	s, err := c.planServe(ctx, actor, placeID)
	return s.ServePreview, err
}

func (c *Catalog) planServe(ctx context.Context, actor account.Actor, placeID string) (serving, error) {
	if err := actor.Need(account.ManageAgent); err != nil {
		return serving{}, err
	}
	present, err := c.loaded(ctx)
	if err != nil {
		return serving{}, err
	}
	var only []Ref
	if p := present.places[placeID]; p != nil {
		only = []Ref{p.Ref}
	}
	findings, err := c.Scan(ctx, only...)
	if err != nil {
		return serving{}, err
	}
	x, err := c.indexed(ctx)
	if err != nil {
		return serving{}, err
	}
	from := x.places[placeID]
	i := slices.IndexFunc(findings.Servers, func(s provider.Server) bool { return from != nil && from.holds(s) })
	if i < 0 || from.Host != x.host {
		return serving{}, fault.New(fault.NotFound, "No provider on this host has that server there now. Look at the catalog again.")
	}
	if err := from.checkMovable(); err != nil {
		return serving{}, err
	}
	s := serving{ServePreview: ServePreview{Ref: from.Ref, Place: from.Place}, server: findings.Servers[i]}
	if s.place, err = c.newPlace(x.view, s.newServer()); err != nil {
		return serving{}, fault.New(fault.Conflict, "%s cannot be served as it is written. %s", from.Name, fault.Public(err).Message)
	}
	s.place.Fingerprint = from.Fingerprint
	if was := x.places[s.place.ID]; was != nil {
		if was.Digest != s.place.Digest || was.Project != from.Project || was.Fingerprint != from.Fingerprint || was.NoPrefix {
			return serving{}, fault.New(fault.Conflict, "The endpoint has a server named %s already, with another configuration or project. Rename one of them.", from.Name)
		}
		s.place = was
	}
	door := provider.Door{URL: x.view.Access.URL(), Bridge: []string{c.program.StableProgram(), "stdio", "--data", c.store.Dir}}
	if from.Project != "" {
		project, err := x.view.Project(from.Project)
		if err != nil {
			return serving{}, err
		}
		s.Project, door.URL = project.Name, x.view.ProjectURL(project.ID)
		// By name, since not every provider starts a server in the project's folder.
		door.Bridge = append(door.Bridge, "--project", project.Name)
	}
	if s.move, err = c.machine.PlanMove(&s.server, door); err != nil {
		return serving{}, err
	}
	s.limit = c.limitOf(x, from, s.server)
	return s, c.describeServing(ctx, x, &s, findings)
}

func (p *place) holds(s provider.Server) bool {
	return p.Provider == s.Provider && p.Scope == s.Scope && p.Source == s.Source && p.Folder == s.Project && p.Name == s.Name
}

func (s *serving) newServer() NewServer {
	return NewServer{Name: s.Name, Server: s.server.Config, Project: s.Place.Project, Vars: s.server.Vars,
		Wish: Wish{Reason: "It was moved here from " + s.Place.Provider.Title() + "."}}
}

// checkMovable refuses a move that would offer the server where its provider does not.
func (p *place) checkMovable() error {
	switch {
	case !p.Movable():
		return fault.New(fault.Conflict, "%s belongs to a plugin or to an administrator's settings, which Interlock does not edit.", p.Name)
	case p.Off != "":
		return fault.New(fault.Conflict, "%s does not use %s, and serving it would switch it on. %s", p.Provider.Title(), p.Name, p.Off)
	case p.Folder != "" && p.Project == "":
		return fault.New(fault.Conflict, "%s applies only in %s, which is not a project. Add that folder as a project first.", p.Name, p.Folder)
	}
	for _, except := range p.Except {
		if !except.Shadowed {
			return fault.New(fault.Conflict, "%s is off in %s, and serving it would switch it on there. %s", p.Name, except.Project, except.Reason)
		}
	}
	return nil
}

// limitOf gathers the provider's filters. A server for all projects takes those of
// every project, since the bare URL does not tell them apart.
func (c *Catalog) limitOf(x *index, from *place, server provider.Server) toolLimit {
	limit := toolLimit{Provider: from.Provider, Filters: []provider.ToolFilter{server.Tools}}
	for i := 0; i < len(x.view.Projects) && from.Folder == ""; i++ {
		for _, there := range c.scanner.In(from.Provider, x.view.Folder(&x.view.Projects[i])).Named(server.Name) {
			if from.holds(there) && len(there.Tools.Denied) > len(server.Tools.Denied) {
				limit.Filters = append(limit.Filters, there.Tools)
			}
		}
	}
	return limit
}

func (c *Catalog) describeServing(ctx context.Context, x *index, s *serving, findings provider.Findings) error {
	seen := [][]byte{[]byte("serve"), []byte(s.Place.ID), []byte(s.Digest), []byte(s.place.Fingerprint), encode(s.limit)}
	for _, plan := range s.move.Plans {
		s.Edits = append(s.Edits, FileEdit{plan.Path, c.vault.Redact(plan.Diff())})
		if plan.Path != c.machine.ServersFile(capability.Claude) { // Claude Code rewrites that one every few seconds
			seen = append(seen, plan.Before.Bytes)
		}
	}
	s.Seen = c.vault.Fingerprint(seen...)
	if r := x.receipt(s.Ref); r != nil && r.Listed {
		tools, err := c.receiptTools(ctx, r)
		if err != nil {
			return err
		}
		s.Listed = true
		for _, tool := range tools {
			s.Tools = append(s.Tools, x.served(s, tool))
		}
	}
	s.Notes = append(x.servingBlocks(s), c.servingChanges(s, findings)...)
	return nil
}

// standing returns the approval under which the endpoint offers a place's tools, or nil.
func (x *index) standing(p *place) *approval {
	if !x.pins.has(p.Ref) {
		return nil
	}
	return toolApproval(x.approvals[p.Digest], p)
}

func (x *index) served(s *serving, tool capability.Tool) ServedTool {
	served := ServedTool{Name: tool.Name}
	if s.limit.hides(tool.Name) || s.place.hides(tool.Name) {
		served.Lost, served.Restore = "A provider's own settings deny it, and the move keeps that.", "Take that rule out before moving the server."
		return served
	}
	lose := func(why, restore string) {
		served.Lost, served.Restore = strings.TrimSpace(served.Lost+" "+why), strings.TrimSpace(served.Restore+" "+restore)
	}
	pinned, approved := PinnedTool{Name: tool.Name, Digest: tool.Digest}, x.standing(s.place)
	action := policy.Action{Category: policy.MCP, Name: s.Name, Tool: tool.Name, Digest: s.place.Digest}
	if verdict := x.view.Stack(s.Place.Project).Decide(action); verdict.Decision == policy.Deny {
		lose(verdict.Reason, "Change that rule in Governance.")
	}
	if approved == nil || !approved.hasTool(tool.Digest) {
		lose("It is not approved.", "Approve the server.")
	} else {
		pinned.ReadOnly = !slices.Contains(approved.Tools, pinned)
	}
	if area := pinned.area(); !x.view.Access.Has(area.ID) {
		served.Area = area.ID
		lose(area.Title+" is off.", "Switch on "+area.Title+" on the Agent page.")
	}
	if !x.view.Access.On {
		lose("Agent access is off.", "Switch on agent access on the Agent page.")
	}
	return served
}

func (t PinnedTool) area() capability.Area {
	id := capability.AreaConnectedActions
	if t.ReadOnly {
		id = capability.AreaConnectedReads
	}
	area, _ := capability.FindArea(id)
	return area
}

// servingBlocks says what would keep the whole server from agents.
func (x *index) servingBlocks(s *serving) (notes []string) {
	if !s.Listed {
		notes = append(notes, "Its tools are not known. Inspect it first, to see what becomes of each.")
	}
	if x.standing(s.place) == nil {
		notes = append(notes, "Agents get none of its tools until a reviewer approves it with them.")
	}
	if !x.view.Access.On {
		notes = append(notes, "Agent access is off, so agents get none of its tools until it is switched on.")
	}
	return notes
}

// servingChanges says what else differs after the move.
func (c *Catalog) servingChanges(s *serving, findings provider.Findings) (notes []string) {
	from, config, title := s.Place, s.server.Config, s.Place.Provider.Title()
	note := func(holds bool, text string) {
		if holds {
			notes = append(notes, text)
		}
	}
	if _, err := config.Expand(c.site(s.place).Lookup); err != nil {
		notes = append(notes, fault.Public(err).Message)
	}
	for _, key := range []string{"envFile", "headersHelper", "http_headers_helper", "oauth", "auth", "authProviderType"} {
		note(config.Permissions[key] != "", "Interlock does not act on its "+key+" setting, so it may not start or sign in.")
	}
	note(from.Scope == provider.ScopeProject, from.Source+" may be shared with other people and apps, which lose this server too.")
	note(from.Folder == "" && config.Command != "" && config.Dir == "", "It will start in your home folder, not in the folder where the agent works.")
	note(len(from.Except) > 0, "Some projects have their own server of this name. Their agents will have this one as well.")
	for _, other := range findings.Servers {
		uncovered := other.ShadowedBy == from.Source || slices.ContainsFunc(other.Except, func(e provider.Exception) bool { return e.Shadowed && e.Project == from.Folder })
		note(uncovered && other.Provider == from.Provider && other.Name == from.Name, title+" will use the server of this name in "+other.Source+" again.")
	}
	return append(notes, "Its tools get new names under interlock, so "+title+"'s own allow and ask rules for them no longer match. Start a new session of "+title+" afterwards.")
}
