package provider

import (
	"crypto/sha256"
	"maps"
	"path/filepath"
	"slices"

	"interlock/internal/capability"
	"interlock/internal/configfile"
	"interlock/internal/policy"
)

const claudeAsksFirst = "Claude Code asks before it first uses a project's server, except in headless runs."

type claudeApp struct {
	*reader
	projects   map[string]configfile.Node // of .claude.json, by folder
	plugins    []configfile.Node
	everywhere []*configfile.Document // the user's and the managed settings
}

func (c *claudeApp) user() layer {
	var l layer
	c.projects = map[string]configfile.Node{}
	if c.want&wantServers != 0 { // the file can be megabytes long
		state := c.read(plainJSON, c.Machine.ServersFile(capability.Claude))
		l.servers = c.servers(state.Get("mcpServers"), c.at(ScopeUser, "", rankUser), nil)
		for _, project := range state.Get("projects").Items() {
			c.projects[filepath.Clean(project.Name())] = project
		}
		c.managedServers(&l)
	}
	c.ownSkills(&l, c.at(ScopeUser, "", rankPersonal), c.userDir())
	l.skills = append(l.skills, c.skills(c.at(ScopeUser, "", rankDefault), flat+1, c.userDir("skills", "synced"))...)
	c.ownSkills(&l, c.at(ScopeManaged, "", rankManaged), c.systemDir(".claude"))
	if c.want != 0 {
		c.plugins = c.read(plainJSON, c.userDir("plugins", "installed_plugins.json")).Get("plugins").Items()
	}
	c.addPlugins(&l, "")

	c.everywhere = append(c.everywhere, c.settings(&l, c.userDir("settings.json"), c.userDir(), rankUser))
	for _, file := range append([]string{c.systemDir("managed-settings.json")}, c.list(c.systemDir(claudeDropIns), ".json")...) {
		c.everywhere = append(c.everywhere, c.settings(&l, file, c.systemDir(), rankManaged))
	}
	claudeAllowlist(&l, c.everywhere)
	return l
}

func (c *claudeApp) folders() []string { return slices.Collect(maps.Keys(c.projects)) }

// local returns what the user's own files say about one project.
func (c *claudeApp) local(dir string) layer {
	var l layer
	if project := c.projects[dir]; project.Exists() {
		l.servers = c.servers(project.Get("mcpServers"), c.at(ScopeLocal, dir, rankLocal), claudeVars(dir))
		l.switchOff(string(capability.MCP), project.Get("disabledMcpServers").Texts(), project.File())
		l.switchOff(aProjectServer, project.Get("disabledMcpjsonServers").Texts(), project.File())
	}
	c.addPlugins(&l, dir)
	return l
}

func (c *claudeApp) project(dir string) layer {
	l, at := c.local(dir), c.at(ScopeProject, dir, rankProject)
	approvals := []configfile.Node{c.projects[dir]}
	for _, doc := range append(slices.Clip(c.everywhere),
		c.settings(&l, filepath.Join(dir, ".claude", "settings.json"), dir, rankProject),
		c.settings(&l, filepath.Join(dir, ".claude", "settings.local.json"), dir, rankLocal)) {
		approvals = append(approvals, doc.Get())
	}
	if c.want&wantServers != 0 {
		for _, server := range c.sharedServers(dir) {
			if !slices.ContainsFunc(approvals, func(n configfile.Node) bool {
				return n.Get("enableAllProjectMcpServers").Is(true) || slices.Contains(n.Get("enabledMcpjsonServers").Texts(), server.Name)
			}) {
				server.Waiting = claudeAsksFirst
			}
			l.servers = append(l.servers, server)
		}
	}
	c.ownSkills(&l, at, filepath.Join(dir, ".claude"))
	return l
}

// around prepares to read the folders of one project, the innermost first. Only one
// of them has its local settings used, and above them only .mcp.json counts.
func (c *claudeApp) around(project, above []string) layer {
	nearest := slices.IndexFunc(project, func(dir string) bool { return c.projects[dir].Exists() })
	maps.DeleteFunc(c.projects, func(dir string, _ configfile.Node) bool { return nearest < 0 || dir != project[nearest] })
	var l layer
	for _, dir := range above {
		for _, server := range c.sharedServers(dir) {
			server.Waiting = claudeAsksFirst
			l.servers = append(l.servers, server)
		}
	}
	return l
}

func (c *claudeApp) sharedServers(dir string) []Server {
	return c.servers(c.read(plainJSON, dir, ".mcp.json").Get("mcpServers"), c.at(ScopeProject, dir, rankProject), claudeVars(dir))
}

func claudeVars(dir string) map[string]string { return map[string]string{"CLAUDE_PROJECT_DIR": dir} }

// ownSkills reads one .claude folder, where a skill outranks a command of its name.
func (c *claudeApp) ownSkills(l *layer, at Entry, dir string) {
	l.skills = append(l.skills, c.commands(at, nested, dir, "commands")...)
	at.rank++
	l.skills = append(l.skills, c.skills(at, flat, dir, "skills")...)
}

// addPlugins adds the plugins installed for a project, or for the user. Each is off
// until some settings switch it on.
func (c *claudeApp) addPlugins(l *layer, dir string) {
	for _, plugin := range c.plugins {
		installs := plugin.Items()
		if plugin.Raw().Kind() == '{' {
			installs = []configfile.Node{plugin}
		}
		for _, install := range installs {
			root, project := install.Get("installPath").Text(), install.Get("projectPath").Text()
			if !filepath.IsAbs(root) || filepath.Clean(project) != filepath.Clean(dir) {
				continue
			}
			c.plugin(l, root, plugin.Name(), dir)
			at := c.at(ScopePlugin, dir, rankPlugin)
			at.Plugin = plugin.Name()
			l.skills = append(l.skills, c.commands(at, nested, root, "commands")...)
			l.pluginOff(plugin.Name(), c.userDir("settings.json"))
		}
	}
}

// managedServers reads the file that, once it exists, is the only source of servers.
func (c *claudeApp) managedServers(l *layer) {
	managed := c.read(plainJSON, c.systemDir("managed-mcp.json"))
	if managed == nil {
		return
	}
	l.servers = append(l.servers, c.servers(managed.Get("mcpServers"), c.at(ScopeManaged, "", rankManaged), nil)...)
	l.bans = append(l.bans, func(s *Server) string {
		if s.Scope == ScopeManaged {
			return ""
		}
		return "Only the servers in " + managed.Path + " are used."
	})
}

// settings reads one settings file, in which a path rule's single "/" means root.
func (c *claudeApp) settings(l *layer, file, root string, rank int) *configfile.Document {
	doc := c.read(plainJSON, file)
	for _, setting := range doc.Get().Items() {
		switch setting.Name() {
		case "permissions":
			for _, rule := range setting.Get("deny").Texts() {
				l.deny(file, claudeDeny(rule, root)...)
			}
		case "enabledPlugins":
			for _, plugin := range setting.Items() {
				l.switches = append(l.switches, toggle{subject{aPlugin, plugin.Name()}, !plugin.Is(false), rank, file})
			}
		case "skillOverrides":
			for _, skill := range setting.Items() {
				l.switches = append(l.switches, toggle{subject{string(capability.Skill), skill.Name()}, skill.Text() != "off", rank, file})
			}
		case "disabledMcpjsonServers":
			l.switchOff(aProjectServer, setting.Texts(), file)
		case "deniedMcpServers":
			l.bans = append(l.bans, func(s *Server) string {
				if slices.ContainsFunc(setting.Items(), s.listedAs) {
					return deniedIn(file)
				}
				return ""
			})
		case "sandbox":
			l.sandbox = sandboxAt(setting.Get("enabled"), l.sandbox)
		}
	}
	return doc
}

func claudeAllowlist(l *layer, settings []*configfile.Document) {
	var allowed []configfile.Node
	var source string
	for _, doc := range settings {
		if list := doc.Get("allowedMcpServers"); list.Exists() {
			allowed, source = append(allowed, list.Items()...), doc.Path
		}
	}
	if source != "" {
		l.allowOnly(source, func(s *Server) bool { return slices.ContainsFunc(allowed, s.listedAs) })
	}
}

// listedAs reports whether an item of Claude Code's lists of servers means s.
func (s *Server) listedAs(item configfile.Node) bool {
	pattern := item.Get("serverUrl").Text()
	return item.Get("serverName").Text() == s.NativeName() ||
		pattern != "" && policy.Wildcard(pattern, s.Config.URL) ||
		slices.Equal(item.Get("serverCommand").Texts(), append([]string{s.Config.Command}, s.Config.Args...))
}

// ClaudeStateSum returns a checksum of what a scan reads in .claude.json, which
// Claude Code rewrites every few seconds for other reasons.
func ClaudeStateSum(m Machine) [sha256.Size]byte {
	state, err := configfile.Read(m.ServersFile(capability.Claude))
	if err != nil {
		return sha256.Sum256([]byte(err.Error()))
	}
	read := append([]byte(state.Get("oauthAccount").Raw().Kind().String()), state.Get("mcpServers").Raw()...)
	for _, project := range state.Get("projects").Items() {
		read = append(read, project.Name()...)
		for _, member := range project.Items() {
			switch member.Name() {
			case "mcpServers", "disabledMcpServers", "disabledMcpjsonServers", "enabledMcpjsonServers", "enableAllProjectMcpServers":
				read = append(append(read, member.Name()...), member.Raw()...)
			}
		}
	}
	return sha256.Sum256(read)
}
