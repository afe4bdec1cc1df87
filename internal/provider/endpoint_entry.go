package provider

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/configfile"
	"interlock/internal/loopback"
)

// endpointPath returns the place of the endpoint's entry in a provider's file of servers.
func endpointPath(p capability.Provider) []string {
	if p == capability.Codex {
		return []string{"mcp_servers", hookName}
	}
	return []string{"mcpServers", hookName}
}

// localEndpoint reports whether a URL has the shape of the endpoint's, on whatever port.
func localEndpoint(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Path == "/mcp" && loopback.IsHost(u.Host)
}

func (e *editor) addEndpoint(file *configfile.Edit, p capability.Provider, key []string, address string) error {
	switch present := file.Get(key...); {
	case present.Get("url").Text() == address:
		return nil
	case present.Exists() && !localEndpoint(present.Get("url").Text()):
		e.notes = append(e.notes, present.File()+` has a server called "interlock" that is not this endpoint's address, so it is left as it is.`)
		return nil
	case present.Exists() && p != capability.Codex:
		return file.Set(address, append(present.Path(), "url")...)
	}
	entry := struct {
		Type string `json:"type,omitzero" toml:"-"`
		URL  string `json:"url" toml:"url"`
	}{URL: address}
	if p != capability.Codex && p != capability.Cursor {
		entry.Type = "http"
	}
	return file.Set(entry, key...)
}

func (e *editor) addBridge(file *configfile.Edit, p capability.Provider, key, command []string) error {
	present := file.Get(key...)
	config := capability.Server{Command: present.Get("command").Text(), Args: present.Get("args").Texts(), URL: present.Get("url").Text()}
	switch {
	case config.Command == command[0] && slices.Equal(config.Args, command[1:]):
		return nil
	case present.Exists() && !isEndpoint(config):
		e.notes = append(e.notes, present.File()+` has another server called "interlock".`)
		return nil
	}
	entry := struct {
		Type    capability.Transport `json:"type,omitzero" toml:"-"`
		Command string               `json:"command" toml:"command"`
		Args    []string             `json:"args" toml:"args"`
	}{Command: command[0], Args: command[1:]}
	if p != capability.Codex && p != capability.Gemini && p != capability.ClaudeDesktop {
		entry.Type = capability.Stdio
	}
	file.Show(command...)
	return file.Set(entry, key...)
}

func isEndpoint(config capability.Server) bool {
	if config.Command != "" {
		return strings.TrimSuffix(filepath.Base(config.Command), ".exe") == "interlock" && slices.Contains(config.Args, "stdio")
	}
	return localEndpoint(config.URL)
}
