package provider

import (
	"path/filepath"
	"strings"

	"interlock/internal/policy"
)

type cursorApp struct{ *reader }

func (c cursorApp) user() layer {
	l := c.folder(c.at(ScopeUser, "", rankUser), c.Machine.Home, "cli-config.json")
	c.cachedPlugins(&l, c.userDir("plugins", "cache"))
	for _, root := range c.list(c.userDir("plugins", "local"), "") {
		c.plugin(&l, root, filepath.Base(root), "")
	}
	return l
}

func (c cursorApp) folders() []string { return c.editorFolders("Cursor") }

func (c cursorApp) project(dir string) layer {
	return c.folder(c.at(ScopeProject, dir, rankProject), dir, "cli.json")
}

func (c cursorApp) folder(at Entry, dir, permissions string) layer {
	var l layer
	l.servers = c.servers(c.read(withAnything, dir, ".cursor", "mcp.json").Get("mcpServers"), at, c.editorVars(at.Project))
	for _, folder := range []string{".agents", ".claude", ".codex"} {
		l.skills = append(l.skills, c.sharedSkills(at, nested, dir, folder, "skills")...)
	}
	l.skills = append(l.skills, c.skills(at, nested, dir, ".cursor", "skills")...)
	config := c.read(withAnything, dir, ".cursor", permissions)
	for _, rule := range config.Get("permissions", "deny").Texts() {
		l.deny(config.Path, cursorDeny(rule)...)
	}
	l.sandbox = sandboxAt(config.Get("sandbox", "mode"), l.sandbox)
	return l
}

func cursorDeny(rule string) []policy.NativeDeny {
	tool, argument := cutRule(rule)
	name, detail, _ := strings.Cut(argument, ":")
	switch {
	case argument == "":
	case tool == "Shell":
		return []policy.NativeDeny{{Category: policy.Shell, Name: strings.TrimSuffix(strings.TrimSpace(name+" "+detail), " *")}}
	case tool == "Mcp":
		return []policy.NativeDeny{{Category: policy.MCP, Name: name, Tool: detail}}
	case tool == "Write":
		return []policy.NativeDeny{{Category: policy.FileWrites, Name: argument}}
	case tool == "WebFetch":
		return []policy.NativeDeny{{Category: policy.Network, Name: argument}}
	}
	return nil
}
