package provider

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
	"interlock/internal/configfile"
)

// inertKeys change nothing about what a server is or may do. Any other key that
// is not understood counts as a permission, and so towards the digest.
var inertKeys = []string{"name", "title", "icon", "gallery", "required", "timeout", "startup_timeout_sec", "startup_timeout_ms",
	"tool_timeout_sec", "$schema", "//", "_comment", "comment", "note"}

// servers reads a table of servers by name. One that is malformed is reported and left out.
func (r *reader) servers(table configfile.Node, at Entry, vars map[string]string) []Server {
	if r.want&wantServers == 0 {
		return nil
	}
	var servers []Server
	for _, node := range r.members(table) {
		if server, ok := r.server(at, vars, node); ok {
			servers = append(servers, server)
		}
	}
	return servers
}

func (r *reader) members(table configfile.Node) []configfile.Node {
	if kind := table.Raw().Kind(); table.Exists() && kind != '{' && kind != 'n' {
		r.report(table.File(), table.Errorf("must be a set of servers by name"))
		return nil
	}
	return slices.DeleteFunc(table.Items(), func(node configfile.Node) bool {
		return node.Raw().Kind() == '"' && slices.Contains(inertKeys, node.Name()) ||
			r.spelled != "" && !strings.Contains(r.spelled, ToolSpelling(r.provider, node.Name()))
	})
}

// server reads one server from its definitions, each laid over those before it.
func (r *reader) server(at Entry, vars map[string]string, definitions ...configfile.Node) (Server, bool) {
	last := definitions[len(definitions)-1]
	at.Kind, at.Name, at.Source, at.Line = capability.MCP, last.Name(), last.File(), last.Line()
	s := Server{Entry: at, Key: last.Path(), Vars: vars}
	for _, definition := range definitions {
		fields := definition.Items()
		slices.SortFunc(fields, func(a, b configfile.Node) int { return strings.Compare(b.Name(), a.Name()) }) // the order of keys decides nothing
		for _, field := range fields {
			if s.outspoken(field.Name(), fields) {
				s.setPermission(field)
			} else if problem := s.set(field); problem != nil {
				r.report(at.Source, problem)
				r.malformed = append(r.malformed, Server{Entry: at, malformed: true})
				return s, false
			}
		}
	}
	switch config := &s.Config; {
	case config.Command == "" && config.URL == "":
		r.report(at.Source, last.Errorf(`has neither a "command" nor a "url"`))
		return s, false
	case config.Transport != "":
	case config.Command != "":
		config.Transport = capability.Stdio
	case r.provider == capability.Claude:
		config.Transport, s.Off = capability.HTTP, `It has a "url" but no "type", which Claude Code requires.`
	default:
		config.Transport = capability.HTTP
	}
	s.Own = s.Name == hookName && isEndpoint(s.Config)
	return s, true
}

// outspoken reports whether a key has a rival spelling beside it that the provider
// obeys. It then counts as a permission, so that neither hides the other's value.
func (s *Server) outspoken(key string, fields []configfile.Node) bool {
	var rivals []string
	switch gemini := s.Provider == capability.Gemini; {
	case key == "transport":
		rivals = []string{"type"}
	case key == "serverUrl":
		rivals = []string{"url", "httpUrl"}
	case key == "url" && gemini:
		rivals = []string{"httpUrl"}
	case key == "httpUrl" && !gemini:
		rivals = []string{"url"}
	case key == "http_headers", key == "env_http_headers", key == "bearer_token_env_var":
		rivals = []string{"headers"}
	}
	return slices.ContainsFunc(fields, func(f configfile.Node) bool { return slices.Contains(rivals, f.Name()) })
}

// set understands every provider's spelling, so that one configuration has one
// digest in all of their formats.
func (s *Server) set(field configfile.Node) *configfile.Error {
	config, key := &s.Config, field.Name()
	if field.Raw().Kind() == 'n' || slices.Contains(inertKeys, key) {
		return nil
	}
	switch key {
	case "type", "transport":
		return setTransport(&config.Transport, field)
	case "command":
		return setText(&config.Command, field)
	case "httpUrl":
		config.Transport = capability.HTTP
		return setText(&config.URL, field)
	case "url", "serverUrl":
		return setText(&config.URL, field)
	case "cwd":
		return setText(&config.Dir, field)
	case "args":
		return setList(&config.Args, field)
	case "env":
		return setTable(&config.Env, field, "", "")
	case "headers", "http_headers":
		return setTable(&config.Headers, field, "", "")
	case "env_http_headers":
		return setTable(&config.Headers, field, "${", "}")
	case "bearer_token_env_var":
		put(&config.Headers, "Authorization", "Bearer ${"+field.Text()+"}")
	case "description":
		s.Description = capability.MaskText(field.Text())
	case "version":
		s.Version = capability.MaskText(field.Text())
	case "enabled", "disabled":
		s.setSwitch(field)
	default:
		s.setPermission(field)
	}
	return nil
}

// setSwitch believes only Codex's "enabled". Claude Code and Gemini CLI start the
// server whatever these keys say, and the others document none.
func (s *Server) setSwitch(field configfile.Node) {
	switch off := field.Is(field.Name() == "disabled"); {
	case s.Provider == capability.Codex && field.Name() == "enabled":
		if s.Off = ""; off {
			s.Off = switchedOffIn(field.File())
		}
	case off:
		s.Warnings = append(slices.Clip(s.Warnings), "It is marked as off, but "+s.Provider.Title()+` is not known to obey the key "`+field.Name()+`".`)
	}
}

func (s *Server) setPermission(field configfile.Node) {
	switch key := field.Name(); {
	case key == "tools" && slices.Equal(field.Texts(), []string{"*"}):
		return // all of them, as without the key
	case key == "includeTools", key == "enabled_tools", key == "tools" && field.Raw().Kind() == '[':
		s.Tools.Only = append([]string{}, field.Texts()...)
	case key == "excludeTools", key == "disabled_tools", key == "disabledTools":
		s.Tools.Denied = field.Texts()
	}
	put(&s.Config.Permissions, field.Name(), canonical(field))
}

// canonical returns a value as JSON that is the same whatever its key order and white space.
func canonical(node configfile.Node) string {
	value := node.Raw().Clone()
	_ = value.Canonicalize(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) // it is valid
	return string(value)
}

func setTransport(transport *capability.Transport, field configfile.Node) *configfile.Error {
	switch strings.ToLower(field.Text()) {
	case "stdio", "local":
		*transport = capability.Stdio
	case "http", "streamable-http", "streamable_http", "streamablehttp":
		*transport = capability.HTTP
	case "sse":
		*transport = capability.SSE
	case "ws":
		*transport = capability.WebSocket
	default:
		return field.Errorf("must be stdio, http, sse or ws")
	}
	return nil
}

func setText(text *string, field configfile.Node) *configfile.Error {
	if kind := field.Raw().Kind(); kind == '{' || kind == '[' {
		return field.Errorf("must be a string")
	}
	*text = field.Text()
	return nil
}

func setList(list *[]string, field configfile.Node) *configfile.Error {
	if field.Raw().Kind() != '[' {
		return field.Errorf("must be a list of strings")
	}
	items := field.Items()
	*list = make([]string, len(items))
	for i, item := range items {
		if problem := setText(&(*list)[i], item); problem != nil {
			return problem
		}
	}
	return nil
}

func setTable(table *map[string]string, field configfile.Node, before, after string) *configfile.Error {
	if field.Raw().Kind() != '{' {
		return field.Errorf("must be a set of names with values")
	}
	for _, item := range field.Items() {
		var value string
		if problem := setText(&value, item); problem != nil {
			return problem
		}
		put(table, item.Name(), before+value+after)
	}
	return nil
}

func put(table *map[string]string, key, value string) {
	if *table == nil {
		*table = map[string]string{}
	}
	(*table)[key] = value
}

// editorVars returns the placeholders that editors fill in for a project, or for none.
func (r *reader) editorVars(project string) map[string]string {
	separator := string(filepath.Separator)
	vars := map[string]string{"userHome": r.Machine.Home, "pathSeparator": separator, "/": separator}
	if project != "" {
		maps.Copy(vars, map[string]string{"workspaceFolder": project, "workspacePath": project, "workspaceFolderBasename": filepath.Base(project)})
	}
	return vars
}

// wrapped returns a file's table of servers, which plugins and Copilot's files
// may give without the "mcpServers" around it.
func wrapped(doc *configfile.Document) configfile.Node {
	for _, key := range []string{"mcpServers", "mcp_servers", "servers"} {
		if table := doc.Get(key); table.Exists() && cmp.Or(table.Get("command").Text(), table.Get("url").Text()) == "" {
			return table
		}
	}
	return doc.Get()
}
