package provider

import (
	"cmp"
	"path/filepath"

	"interlock/internal/capability"
)

// desktopApp is Claude Desktop. Its skills and remote connectors belong to the
// account, and it has no projects on disk.
type desktopApp struct{ *reader }

func (d desktopApp) user() layer {
	var l layer
	config := d.read(plainJSON, d.Machine.ServersFile(capability.ClaudeDesktop))
	l.servers = d.servers(config.Get("mcpServers"), d.at(ScopeUser, "", rankUser), nil)
	for _, root := range d.list(d.userDir("Claude Extensions"), "") {
		manifest := d.read(plainJSON, root, "manifest.json")
		definition := manifest.Get("server", "mcp_config")
		if !definition.Exists() {
			continue
		}
		at, vars := d.at(ScopePlugin, "", rankPlugin), d.editorVars("")
		at.Plugin, at.Version = filepath.Base(root), manifest.Get("version").Text()
		at.Description = capability.MaskText(manifest.Get("description").Text())
		vars["__dirname"] = root
		if state := d.read(plainJSON, d.userDir("Claude Extensions Settings", at.Plugin+".json")); state.Get("isEnabled").Is(false) {
			at.Off = switchedOffIn(state.Path)
		}
		if server, ok := d.server(at, vars, definition); ok {
			server.Name = cmp.Or(manifest.Get("name").Text(), at.Plugin)
			l.servers = append(l.servers, server)
		}
	}
	return l
}

func (desktopApp) folders() []string { return nil }

func (desktopApp) project(string) layer { return layer{} }
