package provider

import (
	"path/filepath"
	"strings"

	"interlock/internal/policy"
)

// claudeDeny reads one rule of permissions.deny. A rule that only takes one tool
// away, such as a bare Write or WebFetch, does not forbid the deed and gives nothing.
func claudeDeny(rule, root string) []policy.NativeDeny {
	tool, argument := cutRule(rule)
	if rest, ok := strings.CutPrefix(tool, "mcp__"); ok {
		server, tool, _ := strings.Cut(rest, "__")
		return []policy.NativeDeny{{Category: policy.MCP, Name: server, Tool: tool}}
	}
	prefix := strings.TrimSuffix(strings.TrimSuffix(argument, ":*"), " *")
	switch tool {
	case "Bash":
		exact := prefix == argument && argument != "" && !strings.HasSuffix(argument, "*")
		return []policy.NativeDeny{{Category: policy.Shell, Name: prefix, Exact: exact}}
	case "Skill":
		return []policy.NativeDeny{{Category: policy.Skills, Name: strings.TrimPrefix(prefix, "/")}}
	case "Agent", "Task":
		return []policy.NativeDeny{{Category: policy.Agents, Name: argument}}
	case "WebFetch":
		if host, ok := strings.CutPrefix(argument, "domain:"); ok {
			return []policy.NativeDeny{{Category: policy.Network, Name: host}}
		}
	case "Edit", "Write":
		switch {
		case argument == "":
			return nil
		case strings.HasPrefix(argument, "//"):
			argument = argument[1:]
		case strings.HasPrefix(argument, "/"):
			argument = filepath.ToSlash(root) + argument
		}
		return []policy.NativeDeny{{Category: policy.FileWrites, Name: argument}}
	}
	return nil
}

// cutRule splits Tool(argument), whose second part is optional.
func cutRule(rule string) (tool, argument string) {
	tool, argument, _ = strings.Cut(strings.TrimSpace(rule), "(")
	return tool, strings.TrimSuffix(argument, ")")
}
