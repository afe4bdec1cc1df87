package provider

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/configfile"
)

// copilotApp is VS Code and Copilot CLI, which read many of the same files.
type copilotApp struct{ *reader }

var vsCodeEditions = []string{"Code", "Code - Insiders"}

func (c copilotApp) user() layer {
	var l layer
	at, vars := c.at(ScopeUser, "", rankUser), c.editorVars("")
	l.servers = c.servers(c.read(withAnything, c.Machine.ServersFile(capability.Copilot)).Get("mcpServers"), at, vars)
	for _, edition := range vsCodeEditions {
		user := filepath.Join(c.Machine.appDir(edition), "User")
		for _, profile := range append([]string{user}, c.list(filepath.Join(user, "profiles"), "")...) {
			l.servers = append(l.servers, c.vsCode(at, profile)...)
		}
	}
	l.skills = append(c.skills(at, flat, c.userDir("skills")), c.othersSkills(at, c.Machine.Home)...)
	for _, market := range c.list(c.userDir("installed-plugins"), "") {
		for _, root := range c.list(market, "") {
			c.plugin(&l, root, filepath.Base(root)+"@"+filepath.Base(market), "")
		}
	}
	return l
}

func (c copilotApp) folders() []string {
	dirs := c.document(c.userDir("config.json")).Get("trusted_folders").Texts()
	for _, edition := range vsCodeEditions {
		dirs = append(dirs, c.editorFolders(edition)...)
	}
	return dirs
}

func (c copilotApp) project(dir string) layer {
	at := c.at(ScopeProject, dir, rankProject)
	l := layer{servers: c.vsCode(at, filepath.Join(dir, ".vscode"))}
	files := []string{filepath.Join(".github", "mcp.json")}
	if c.present {
		files = append(files, ".mcp.json")
	}
	for _, file := range files {
		l.servers = append(l.servers, c.servers(wrapped(c.read(withAnything, dir, file)), at, c.editorVars(dir))...)
	}
	l.skills = append(c.skills(at, flat, dir, ".github", "skills"), c.othersSkills(at, dir)...)
	return l
}

// vsCode reads a profile's or a workspace's servers, which older versions kept in settings.json.
func (c copilotApp) vsCode(at Entry, dir string) []Server {
	vars := c.editorVars(at.Project)
	servers := slices.Concat(
		c.servers(c.read(withAnything, dir, "mcp.json").Get("servers"), at, vars),
		c.servers(c.read(withAnything, dir, "settings.json").Get("mcp", "servers"), at, vars))
	if access := c.document(filepath.Join(dir, "settings.json")).Get("chat.mcp.access"); access.Text() == "none" {
		for i := range servers {
			servers[i].Off = switchedOffIn(access.File())
		}
	}
	return servers
}

func (c copilotApp) othersSkills(at Entry, dir string) []Skill {
	return append(c.sharedSkills(at, flat, dir, ".agents", "skills"), c.sharedSkills(at, flat, dir, ".claude", "skills")...)
}

// editorFolders returns the local folders that VS Code or one of its forks has opened.
func (r *reader) editorFolders(edition string) []string {
	var dirs []string
	for _, workspace := range r.list(filepath.Join(r.Machine.appDir(edition), "User", "workspaceStorage"), "") {
		// These records never change, and a broken one is nothing that a person could mend.
		record, _ := configfile.Read(filepath.Join(workspace, "workspace.json"))
		if u, err := url.Parse(record.Get("folder").Text()); err == nil && u.Scheme == "file" && u.Host == "" {
			if len(u.Path) > 2 && u.Path[2] == ':' {
				u.Path = strings.ToUpper(u.Path[1:2]) + u.Path[2:]
			}
			dirs = append(dirs, filepath.FromSlash(u.Path))
		}
	}
	return dirs
}
