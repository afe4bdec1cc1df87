package provider

import (
	"strings"

	"interlock/internal/capability"
	"interlock/internal/configfile"
	"interlock/internal/fault"
)

// ParseSnippet reads the servers in a piece of configuration as a README gives
// it: for any provider, in a code fence or not, whole or cut out of a larger
// file. A lone definition may have no name.
func ParseSnippet(raw []byte) ([]Server, error) {
	text := unfenced(string(configfile.Text(raw)))
	file := "The snippet"
	switch start := firstStatement(text); {
	case strings.HasPrefix(start, "[mcp_servers"):
		file += ".toml"
	case strings.HasPrefix(start, `"`):
		text = "{" + text + "\n}"
	case !strings.HasPrefix(start, "{"):
		return nil, fault.Field("snippet", `Paste the JSON that the server's README gives, such as {"mcpServers": {"docs": {"command": "npx", "args": ["docs-server"]}}}.`)
	default:
		text = strings.TrimSuffix(strings.TrimRight(text, " \t\r\n"), ",")
	}
	doc, err := configfile.Parse(file, []byte(text))
	r := &reader{disk: NewScanner(Machine{}).newDisk(scope{want: wantServers}), provider: capability.Interlock}
	r.report(file, err)
	var servers []Server
	if err == nil {
		servers = r.snippet(doc)
	}
	switch {
	case len(r.problems) > 0 && strings.ContainsAny(text, "“”\u00a0"):
		return nil, fault.Field("snippet", "The snippet cannot be read: %s. It has curly quotes or no-break spaces; copy it from the README's source.", r.problems[0].Message)
	case len(r.problems) > 0:
		return nil, fault.Field("snippet", "The snippet cannot be read: %s.", r.problems[0].Message)
	case len(servers) == 0:
		return nil, fault.Field("snippet", "The snippet defines no server.")
	}
	return servers, nil
}

func (r *reader) snippet(doc *configfile.Document) []Server {
	for _, key := range []string{"command", "url", "httpUrl", "serverUrl"} {
		if value := doc.Get(key); value.Exists() && value.Raw().Kind() != '{' {
			server, _ := r.server(Entry{}, nil, doc.Get())
			server.Name = doc.Get("name").Text()
			return []Server{server}
		}
	}
	for _, table := range []configfile.Node{doc.Get("mcp", "servers"), doc.Get("mcp.servers"), doc.Get("context_servers")} {
		if table.Exists() {
			return r.servers(table, Entry{}, nil)
		}
	}
	return r.servers(wrapped(doc), Entry{}, nil)
}

// unfenced returns what is inside a Markdown code fence, on the same line numbers.
func unfenced(text string) string {
	if !strings.HasPrefix(strings.TrimSpace(text), "```") {
		return text
	}
	before, rest, _ := strings.Cut(text, "```")
	_, rest, _ = strings.Cut(rest, "\n")
	rest, _, _ = strings.Cut(rest, "```")
	return before + "\n" + rest
}

// firstStatement returns the first line that is neither blank nor a comment.
func firstStatement(text string) string {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && line[0] != '/' && line[0] != '*' {
			return line
		}
	}
	return ""
}
