package provider

import (
	"cmp"
	"slices"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/policy"
)

// Ranks order the entries of one name, and the switches of one thing.
const (
	rankPlugin = iota * 1000
	rankDefault
	rankUser
	rankProject // plus the folder's depth, so that the nearest wins
	rankLocal
	rankPersonal // Claude Code prefers a user's skill to a project's
	rankManaged
)

// layer is what one provider's settings say for every folder, or add for one.
type layer struct {
	servers  []Server
	skills   []Skill
	denies   []policy.NativeDeny
	switches []toggle
	bans     []func(*Server) string // each gives a reason why a server is off, whatever the switches say
	sandbox  Sandbox
}

// Sandbox is what a provider's settings say of its own sandbox.
type Sandbox struct {
	Mode   string // empty if no file says
	Source string
}

// subject is what a switch governs.
type subject struct {
	what string // a kind of capability, or one of the constants below
	name string
}

const (
	aPlugin        = "plugin"
	aSkillFolder   = "skill folder"
	aProjectServer = "project server"
)

type toggle struct {
	subject
	on     bool
	rank   int
	source string
}

func (l *layer) empty() bool {
	return len(l.servers)+len(l.skills)+len(l.denies)+len(l.switches)+len(l.bans) == 0
}

func (l *layer) switchOff(what string, names []string, source string) {
	for _, name := range names {
		l.switches = append(l.switches, toggle{subject{what, name}, false, rankManaged, source})
	}
}

// resolve joins layers, the most general first, and gives a copy of each entry its
// state under all of them. Entries keep their order.
func resolve(layers ...layer) layer {
	var all layer
	for _, l := range layers {
		all.servers, all.skills = append(all.servers, l.servers...), append(all.skills, l.skills...)
		all.denies, all.switches, all.bans = append(all.denies, l.denies...), append(all.switches, l.switches...), append(all.bans, l.bans...)
		if l.sandbox.Mode != "" {
			all.sandbox = l.sandbox
		}
	}
	deciding := map[subject]toggle{}
	for _, t := range all.switches {
		if old, ok := deciding[t.subject]; !ok || t.rank >= old.rank {
			deciding[t.subject] = t
		}
	}
	var loaded []*Entry
	for i := range all.servers {
		server := &all.servers[i]
		loaded = server.load(loaded, cmp.Or(server.switchedOff(deciding), server.banned(&all)))
	}
	for i := range all.skills {
		skill := &all.skills[i]
		loaded = skill.load(loaded, cmp.Or(skill.switchedOff(deciding), skill.denied(all.denies)))
	}
	shadow(loaded)
	return all
}

// load adds the entry to those that compete for a name, unless it has a reason to be off.
func (e *Entry) load(loaded []*Entry, off string) []*Entry {
	if off != "" {
		e.Off = off
		return loaded
	}
	return append(loaded, e)
}

func shadow(entries []*Entry) {
	winners := make(map[subject]*Entry, len(entries))
	for _, e := range entries {
		if winner := winners[e.subject()]; winner == nil || e.rank > winner.rank {
			winners[e.subject()] = e
		}
	}
	for _, e := range entries {
		if winner := winners[e.subject()]; winner.rank > e.rank {
			e.ShadowedBy = winner.Source
		}
	}
}

func (e *Entry) subject() subject { return subject{string(e.Kind), e.NativeName()} }

func (e *Entry) switchedOff(deciding map[subject]toggle) string {
	if t, ok := deciding[subject{aPlugin, e.Plugin}]; ok && !t.on {
		return "Its plugin is not switched on in " + t.source + "."
	}
	subjects := []subject{e.subject(), {aSkillFolder, e.Source}}
	if e.Kind == capability.MCP && e.Scope == ScopeProject {
		subjects[1] = subject{aProjectServer, e.Name}
	}
	for _, s := range subjects {
		if t, ok := deciding[s]; ok && !t.on {
			return switchedOffIn(t.source)
		}
	}
	return ""
}

func switchedOffIn(source string) string { return "Switched off in " + source + "." }

func deniedIn(source string) string { return "Denied in " + source + "." }

// banned also adds to the server's filter the tools that the provider denies.
func (s *Server) banned(l *layer) string {
	for _, ban := range l.bans {
		if reason := ban(s); reason != "" {
			return reason
		}
	}
	for _, deny := range l.denies {
		if deny.Category != policy.MCP || deny.Name != "" && !s.Called(deny.Name) {
			continue
		}
		if deny.Tool == "" || deny.Tool == "*" {
			return deniedIn(deny.Source)
		}
		s.Tools.Denied = append(slices.Clip(s.Tools.Denied), deny.Tool)
	}
	return ""
}

func (s *Skill) denied(denies []policy.NativeDeny) string {
	for _, deny := range denies {
		if deny.Category == policy.Skills && (deny.Name == "" || policy.Wildcard(deny.Name, s.NativeName())) {
			return deniedIn(deny.Source)
		}
	}
	return ""
}

// Called reports whether a name or pattern means this server, as written or as
// its provider rewrites it inside the names of tools.
func (s *Server) Called(name string) bool {
	return policy.Wildcard(name, s.NativeName()) || policy.Wildcard(name, ToolSpelling(s.Provider, s.NativeName()))
}

// ToolSpelling returns a server's or a tool's name as a provider writes it inside
// the name that it gives the model.
func ToolSpelling(p capability.Provider, name string) string {
	kept := "_-."
	switch p {
	case capability.Claude:
		kept = "_-"
	case capability.Codex:
		kept = "_"
	default:
	}
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune(kept, r) {
			return r
		}
		return '_'
	}, name)
}

// Hides reports whether the filter of a server under provider p takes the tool away.
func (f ToolFilter) Hides(p capability.Provider, tool string) bool {
	names := func(pattern string) bool {
		return policy.Wildcard(pattern, tool) || policy.Wildcard(pattern, ToolSpelling(p, tool))
	}
	return f.Only != nil && !slices.ContainsFunc(f.Only, names) || slices.ContainsFunc(f.Denied, names)
}

func (l *layer) deny(source string, denies ...policy.NativeDeny) {
	for _, deny := range denies {
		deny.Source = source
		l.denies = append(l.denies, deny)
	}
}

// allowOnly switches off every server that a list in source leaves out.
func (l *layer) allowOnly(source string, listed func(*Server) bool) {
	l.bans = append(l.bans, func(s *Server) string {
		if listed(s) {
			return ""
		}
		return "It is not among the servers that " + source + " allows."
	})
}

// pluginOff makes a plugin off unless a switch says otherwise; source is where one would.
func (l *layer) pluginOff(id, source string) {
	if id != "" {
		l.switches = append(l.switches, toggle{subject{aPlugin, id}, false, rankPlugin, source})
	}
}
