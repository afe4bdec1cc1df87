package provider

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/configfile"
)

type geminiApp struct {
	*reader
	trust      []configfile.Node
	enablement *configfile.Document // of extensions
}

func (g *geminiApp) user() layer {
	var l layer
	system, defaults := g.Machine.GeminiSystemFiles()
	g.settings(&l, g.at(ScopeManaged, "", rankDefault), defaults)
	g.settings(&l, g.at(ScopeUser, "", rankUser), g.userDir("settings.json"))
	g.settings(&l, g.at(ScopeManaged, "", rankManaged), system)
	g.policies(&l)
	if g.want == 0 {
		return l
	}
	g.trust = g.read(withComments, cmp.Or(g.Machine.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), g.userDir("trustedFolders.json"))).Get().Items()
	for _, server := range g.read(plainJSON, g.userDir("mcp-server-enablement.json")).Get().Items() {
		if server.Get("enabled").Is(false) {
			l.geminiBan([]string{server.Name()}, switchedOffIn(server.File()))
		}
	}
	g.ownSkills(&l, g.at(ScopeUser, "", rankUser), g.Machine.geminiHome())
	g.extensions(&l)
	return l
}

func (g *geminiApp) folders() []string {
	dirs := names(g.read(plainJSON, g.userDir("projects.json")).Get("projects").Items())
	for _, folder := range g.trust {
		if folder.Text() == "TRUST_FOLDER" {
			dirs = append(dirs, folder.Name())
		}
	}
	return dirs
}

func (g *geminiApp) project(dir string) layer {
	var l layer
	at := g.at(ScopeProject, dir, rankProject)
	if slices.ContainsFunc(g.trust, func(n configfile.Node) bool { return n.Text() == "DO_NOT_TRUST" && filepath.Clean(n.Name()) == dir }) {
		at.Waiting = "Gemini CLI reads a project's settings only once the folder is trusted."
	}
	g.settings(&l, at, filepath.Join(dir, ".gemini", "settings.json"))
	g.ownSkills(&l, at, dir)
	g.extensionSwitches(&l, dir, at.rank)
	return l
}

func (g *geminiApp) ownSkills(l *layer, at Entry, dir string) {
	l.skills = append(l.skills, g.skills(at, flat, dir, ".gemini", "skills")...)
	at.rank++
	l.skills = append(l.skills, g.sharedSkills(at, flat, dir, ".agents", "skills")...)
}

func (g *geminiApp) settings(l *layer, at Entry, file string) {
	doc := g.read(withComments, file)
	l.servers = append(l.servers, g.servers(doc.Get("mcpServers"), at, nil)...)
	if excluded := doc.Get("mcp", "excluded").Texts(); len(excluded) > 0 {
		l.geminiBan(excluded, deniedIn(file))
	}
	if allowed := doc.Get("mcp", "allowed").Texts(); len(allowed) > 0 {
		l.allowOnly(file, func(s *Server) bool { return geminiLists(allowed, s) })
	}
	l.switchOff(string(capability.Skill), doc.Get("skills", "disabled").Texts(), file)
	l.switchOff(aPlugin, doc.Get("extensions", "disabled").Texts(), file)
	for _, rule := range doc.Get("tools", "exclude").Texts() {
		tool, prefix := cutRule(rule)
		l.deny(file, geminiSubjects(tool, "", []string{prefix})...)
	}
	l.sandbox = sandboxAt(doc.Get("tools", "sandbox"), l.sandbox)
}

func (l *layer) geminiBan(list []string, reason string) {
	l.bans = append(l.bans, func(s *Server) string {
		if geminiLists(list, s) {
			return reason
		}
		return ""
	})
}

func geminiLists(list []string, s *Server) bool {
	return slices.ContainsFunc(list, func(name string) bool {
		return strings.EqualFold(strings.TrimPrefix(strings.TrimSpace(name), "ext:"+s.Plugin+":"), s.Name)
	})
}

func (g *geminiApp) extensions(l *layer) {
	for _, root := range g.list(g.userDir("extensions"), "") {
		if install := g.document(filepath.Join(root, ".gemini-extension-install.json")); install.Get("type").Text() == "link" {
			root = install.Get("source").Text()
		}
		manifest := g.read(plainJSON, root, "gemini-extension.json")
		if manifest == nil {
			continue
		}
		at, vars := g.at(ScopePlugin, "", rankPlugin), g.editorVars("")
		at.Plugin, at.Version = cmp.Or(manifest.Get("name").Text(), filepath.Base(root)), manifest.Get("version").Text()
		vars["extensionPath"] = root
		l.servers = append(l.servers, g.servers(manifest.Get("mcpServers"), at, vars)...)
		l.skills = append(l.skills, g.skills(at, flat, root, "skills")...)
	}
	g.enablement = g.read(plainJSON, g.userDir("extensions", "extension-enablement.json"))
	g.extensionSwitches(l, g.Machine.geminiHome(), rankUser)
}

// extensionSwitches applies the overrides that cover dir: "path/" or "path/*",
// with a leading "!" to switch off. The last one wins.
func (g *geminiApp) extensionSwitches(l *layer, dir string, rank int) {
	here := "/" + strings.Trim(filepath.ToSlash(dir), "/") + "/"
	for _, extension := range g.enablement.Get().Items() {
		for _, override := range extension.Get("overrides").Texts() {
			path, off := strings.CutPrefix(override, "!")
			if path, below := strings.CutSuffix(path, "*"); path == here || below && strings.HasPrefix(here, path) {
				l.switches = append(l.switches, toggle{subject{aPlugin, extension.Name()}, !off, rank, extension.File()})
			}
		}
	}
}
