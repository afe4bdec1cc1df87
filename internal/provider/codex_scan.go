package provider

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/configfile"
)

type codexApp struct {
	*reader
	defined map[string][]configfile.Node // each server's definitions so far: Codex lays one file over another
	trusted map[string]bool              // by project folder
}

func (c *codexApp) user() layer {
	var l layer
	c.defined, c.trusted = map[string][]configfile.Node{}, map[string]bool{}
	c.config(&l, c.at(ScopeManaged, "", rankDefault), c.defined, c.systemDir("config.toml"))
	config := c.config(&l, c.at(ScopeUser, "", rankUser), c.defined, c.userDir("config.toml"))
	c.config(&l, c.at(ScopeManaged, "", rankManaged), c.defined, c.systemDir("managed_config.toml"))
	for _, project := range config.Get("projects").Items() {
		c.trusted[filepath.Clean(project.Name())] = project.Get("trust_level").Text() == "trusted"
	}
	c.profiles(&l)
	c.requirements(&l)
	c.rules(&l, c.userDir("rules"))
	c.rules(&l, c.systemDir("rules"))

	// Skills of one name coexist, so all have one rank.
	at := c.at(ScopeUser, "", 0)
	for _, dir := range []string{c.Machine.home(".agents", "skills"), c.userDir("skills"), c.userDir("skills", ".system")} {
		l.skills = append(l.skills, c.skills(at, nested, dir)...)
	}
	l.skills = append(l.skills, c.skills(c.at(ScopeManaged, "", 0), nested, c.systemDir("skills"))...)

	c.cachedPlugins(&l, c.userDir("plugins", "cache"))
	for _, server := range l.servers {
		l.pluginOff(server.Plugin, c.userDir("config.toml"))
	}
	for _, skill := range l.skills {
		l.pluginOff(skill.Plugin, c.userDir("config.toml"))
	}
	return l
}

func (c *codexApp) folders() []string { return slices.Collect(maps.Keys(c.trusted)) }

func (c *codexApp) project(dir string) layer {
	var l layer
	at := c.at(ScopeProject, dir, rankProject)
	trusted := slices.ContainsFunc(lineage(dir), func(dir string) bool { return c.trusted[dir] })
	if !trusted {
		at.Waiting = "Codex reads a project's settings only once the folder is trusted."
	}
	c.config(&l, at, maps.Clone(c.defined), filepath.Join(dir, ".codex", "config.toml"))
	if trusted {
		c.rules(&l, filepath.Join(dir, ".codex", "rules"))
	} else {
		l.switches, l.sandbox = nil, Sandbox{}
	}
	at.rank = 0
	for _, folder := range []string{".agents", ".codex"} {
		l.skills = append(l.skills, c.skills(at, nested, dir, folder, "skills")...)
	}
	return l
}

func (c *codexApp) config(l *layer, at Entry, defined map[string][]configfile.Node, file string) *configfile.Document {
	doc := c.read(withAnything, file)
	if c.want&wantServers != 0 {
		for _, node := range c.members(doc.Get("mcp_servers")) {
			defined[node.Name()] = append(slices.Clip(defined[node.Name()]), node)
			if server, ok := c.server(at, nil, defined[node.Name()]...); ok {
				l.servers = append(l.servers, server)
			}
		}
	}
	for _, plugin := range doc.Get("plugins").Items() {
		l.switches = append(l.switches, toggle{subject{aPlugin, plugin.Name()}, !plugin.Get("enabled").Is(false), at.rank, file})
	}
	for _, skill := range doc.Get("skills", "config").Items() {
		about := subject{string(capability.Skill), skill.Get("name").Text()}
		if path := skill.Get("path").Text(); path != "" {
			about = subject{aSkillFolder, filepath.Clean(strings.TrimSuffix(path, skillFile))}
		}
		l.switches = append(l.switches, toggle{about, !skill.Get("enabled").Is(false), at.rank, file})
	}
	l.sandbox = sandboxAt(doc.Get("sandbox_mode"), l.sandbox)
	return doc
}

// profiles lists the servers of each profile, which only a flag selects.
func (c *codexApp) profiles(l *layer) {
	if c.want&wantServers == 0 {
		return
	}
	const suffix = ".config.toml"
	c.looked[c.userDir("*"+suffix)] = true
	entries, _ := os.ReadDir(c.userDir()) // a failure shows when config.toml is read
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), suffix); ok {
			at := c.at(ScopeUser, "", rankPlugin)
			at.Waiting = "Codex uses it only when started with --profile " + name + "."
			var profile layer
			c.config(&profile, at, maps.Clone(c.defined), c.userDir(entry.Name()))
			l.servers = append(l.servers, profile.servers...)
		}
	}
}

func (c *codexApp) requirements(l *layer) {
	doc := c.read(withAnything, c.systemDir("requirements.toml"))
	if allowed := doc.Get("mcp_servers"); allowed.Exists() {
		l.allowOnly(doc.Path, func(s *Server) bool {
			identity := allowed.Get(s.Name, "identity")
			fits := func(key, value string) bool { return slices.Contains([]string{"", value}, identity.Get(key).Text()) }
			return identity.Exists() && fits("command", s.Config.Command) && fits("url", s.Config.URL)
		})
	}
	for _, rule := range doc.Get("rules", "prefix_rules").Items() {
		if rule.Get("decision").Text() != "forbidden" {
			continue
		}
		var pattern [][]string
		for _, word := range rule.Get("pattern").Items() {
			pattern = append(pattern, append(word.Get("token").Texts(), word.Get("any_of").Texts()...))
		}
		l.deny(doc.Path, prefixDenies(pattern)...)
	}
}

func (c *codexApp) rules(l *layer, dir string) {
	if !c.fresh(dir) {
		return
	}
	for _, file := range c.list(dir, ".rules") {
		raw, err := configfile.ReadBytes(file)
		c.report(file, err)
		l.deny(file, codexDenies(string(configfile.Text(raw)))...)
	}
}
