package provider

import (
	"path/filepath"
	"slices"

	"interlock/internal/capability"
	"interlock/internal/policy"
)

// Lookup answers what applies right now for one provider working in one folder. Each
// call reads the disk afresh, and only the files that its answer rests on.
type Lookup struct {
	scanner  *Scanner
	provider capability.Provider
	dir      string
	spelled  string
}

// In returns a Lookup for p working in dir, which may lie below its project's
// folder. An empty dir stands for no project.
func (s *Scanner) In(p capability.Provider, dir string) Lookup {
	return Lookup{scanner: s, provider: p, dir: dir}
}

// Within returns a Lookup that may pass over each server whose name is no part of text, in any spelling.
func (l Lookup) Within(text string) Lookup {
	l.spelled = ToolSpelling(l.provider, text)
	return l
}

// Denies returns the provider's own denies.
func (l Lookup) Denies() []policy.NativeDeny { return l.read(scope{}).denies }

// Sandbox returns what the provider's settings say of its sandbox.
func (l Lookup) Sandbox() Sandbox { return l.read(scope{}).sandbox }

// Servers returns, identified and by precedence, each server that fits and that the
// provider may be using. One name can have several, where the files do not settle
// which is used; one that cannot be read has no digest. If all that fit are off,
// it returns the first of those.
func (l Lookup) Servers(fits func(*Server) bool) []Server {
	servers := slices.DeleteFunc(l.read(scope{want: wantServers, spelled: l.spelled}).servers, func(s Server) bool { return !fits(&s) })
	slices.SortStableFunc(servers, func(a, b Server) int { return b.rank - a.rank })
	var used []Server
	taken := map[string]int{} // the rank at which each name is surely taken
	for _, server := range servers {
		rank, settled := taken[server.NativeName()]
		profile := server.Scope == ScopeUser && server.Waiting != "" // a flag puts it above the others
		if server.Off != "" || settled && rank > server.rank && !profile {
			continue
		}
		if used = append(used, server); !settled && server.Waiting == "" && !server.malformed && !server.doubted {
			taken[server.NativeName()] = server.rank
		}
	}
	if len(used) == 0 {
		used = servers[:min(len(servers), 1)]
	}
	for i := range used {
		if !used[i].malformed {
			l.scanner.identify(&used[i])
		}
	}
	return used
}

// Located identifies a server for all projects anew, with the scripts that its relative
// paths lead to from this folder or from one above it, where the session may have begun.
func (l Lookup) Located(server Server) (variants []Server) {
	site := server.Site(l.scanner.Machine)
	if server.Digest == "" || site.Adrift(server.Config) == "" {
		return nil
	}
	for _, site.Dir = range lineage(l.dir) {
		variant := server
		if variant.Digest, variant.Programs = l.scanner.Hasher.Server(server.Config, site); variant.Digest != server.Digest {
			variants = append(variants, variant)
		}
	}
	return variants
}

// Named is Servers for a name, which may be in the provider's ToolSpelling.
func (l Lookup) Named(name string) []Server {
	return l.Within(name).Servers(func(s *Server) bool {
		return name == s.NativeName() || name == ToolSpelling(l.provider, s.NativeName())
	})
}

// Skill returns the skill that the provider means by name. A plugin's skill also
// answers to its bare name, if no other does.
func (l Lookup) Skill(name string) (Skill, bool) {
	return l.skill(l.skillsNamed(name), func(s Skill) bool { return s.NativeName() == name }, func(s Skill) bool { return s.Name == name })
}

// Skills returns those of the names that mean a skill. It hashes none.
func (l Lookup) Skills(names []string) []string {
	known := map[string]bool{}
	for _, skill := range l.skillsNamed(names...) {
		known[skill.Name], known[skill.NativeName()] = true, true
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !known[name] })
}

// SkillAt returns the skill that a file belongs to, without saying whether another takes its name. It is cheap for a file that is in none.
func (l Lookup) SkillAt(path string) (Skill, bool) {
	dirs := slices.DeleteFunc(lineage(path), func(dir string) bool { return !exists(filepath.Join(dir, skillFile)) })
	if len(dirs) == 0 {
		return Skill{}, false
	}
	focus := Focus{}
	for i, dir := range dirs {
		dirs[i] = realPath(dir)
		focus.Add(capability.Skill, filepath.Base(dirs[i]))
	}
	there := func(s Skill) bool { return slices.Contains(dirs, realPath(s.Source)) }
	find := func(hasty bool) []Skill {
		return slices.DeleteFunc(l.read(scope{want: wantSkills, focus: focus, linked: true, hasty: hasty}).skills, func(s Skill) bool { return !there(s) })
	}
	// Where a skill's own text names it, any way to its folder will do. Skills may lie in skills, so all must be looked for then.
	hasty := len(dirs) == 1 && !namesByFolder(l.provider)
	found := find(hasty)
	if hasty && len(found) == 0 {
		found = find(false)
	}
	var names []string
	for _, skill := range found {
		names = append(names, skill.Name)
	}
	if len(dirs) > 1 && len(found) > 1 || slices.ContainsFunc(names, func(name string) bool { return name != names[0] }) { // then it matters which of them is in use
		found = l.skillsNamed(names...)
	}
	return l.skill(found, there)
}

// skillsNamed returns at least the skills that have one of the names or compete for one.
func (l Lookup) skillsNamed(names ...string) []Skill {
	return l.read(scope{want: wantSkills, focus: Focus{}.Add(capability.Skill, names...)}).skills
}

func (l Lookup) skill(skills []Skill, matchers ...func(Skill) bool) (Skill, bool) {
	slices.SortStableFunc(skills, func(a, b Skill) int { return a.compare(&b.Entry) })
	for _, matches := range matchers {
		if i := slices.IndexFunc(skills, matches); i >= 0 {
			_ = l.scanner.identifySkill(&skills[i]) // its warnings say why it has no digest
			return skills[i], true
		}
	}
	return Skill{}, false
}

func (e *Entry) compare(other *Entry) int {
	switch used := e.Unused() == ""; {
	case used == (other.Unused() == ""):
		return other.rank - e.rank
	case used:
		return -1
	default:
		return 1
	}
}

// read takes dir and the folders above it as projects: up to the root of its
// repository, or all of them if it is in none. Gemini CLI reads only dir.
func (l Lookup) read(of scope) layer {
	r := &reader{disk: l.scanner.newDisk(of), provider: l.provider, present: true}
	app := newApp(r)
	layers := []layer{r.userLayer(app)}
	dirs := lineage(l.dir)
	reach := len(dirs)
	if l.provider == capability.Gemini {
		reach = min(reach, 1)
	} else if root := slices.IndexFunc(dirs, func(dir string) bool { return exists(filepath.Join(dir, ".git")) }); root >= 0 {
		reach = root + 1
	}
	if claude, ok := app.(*claudeApp); ok && of.want&wantServers != 0 {
		layers = append(layers, claude.around(dirs[:reach], dirs[reach:]))
	}
	for _, dir := range slices.Backward(dirs[:reach]) {
		layers = append(layers, app.project(dir))
	}
	all := resolve(layers...)
	for i := range all.servers {
		all.servers[i].doubted = slices.Contains(r.refused, all.servers[i].Source)
	}
	all.servers = append(all.servers, r.malformed...)
	return all
}

// lineage returns an absolute path and the folders above it, short of the root.
func lineage(path string) []string {
	var all []string
	for path = filepath.Clean(path); filepath.IsAbs(path) && path != filepath.Dir(path); path = filepath.Dir(path) {
		all = append(all, path)
	}
	return all
}

func realPath(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
