package provider

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"interlock/internal/configfile"
	"interlock/internal/policy"
)

type geminiRule struct {
	policy.NativeDeny
	priority int
}

// policies adds the denies that always hold: those with no condition on arguments or
// mode, to which no rule of higher priority makes an exception.
func (g *geminiApp) policies(l *layer) {
	const tier = 1000 // priorities run from 0 to 999, and an administrator's outrank a user's
	var denies, exceptions []geminiRule
	for i, dir := range []string{g.userDir("policies"), g.systemDir("policies")} {
		for _, file := range g.list(dir, ".toml") {
			for _, rule := range g.read(withAnything, file).Get("rule").Items() {
				priority, _ := strconv.Atoi(rule.Get("priority").Text()) // 0 if absent
				for _, about := range geminiRuleSubjects(rule) {
					about.Source = file
					if rule.Get("decision").Text() != "deny" {
						exceptions = append(exceptions, geminiRule{about, i*tier + priority})
					} else if !conditional(rule) {
						denies = append(denies, geminiRule{about, i*tier + priority})
					}
				}
			}
		}
	}
	for _, deny := range denies {
		if !slices.ContainsFunc(exceptions, deny.yieldsTo) {
			l.denies = append(l.denies, deny.NativeDeny)
		}
	}
}

func (deny geminiRule) yieldsTo(other geminiRule) bool {
	overlap := func(a, b string) bool {
		a, b = strings.TrimSuffix(a, "*"), strings.TrimSuffix(b, "*")
		return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
	}
	return other.priority > deny.priority && other.Category == deny.Category && overlap(other.Name, deny.Name) && overlap(other.Tool, deny.Tool)
}

func conditional(rule configfile.Node) bool {
	return slices.ContainsFunc(names(rule.Items()), func(key string) bool {
		return slices.Contains([]string{"argsPattern", "commandRegex", "modes", "interactive", "subagent", "toolAnnotations"}, key)
	})
}

func geminiRuleSubjects(rule configfile.Node) []policy.NativeDeny {
	server, prefixes, tools := rule.Get("mcpName").Text(), rule.Get("commandPrefix").Texts(), rule.Get("toolName").Texts()
	switch {
	case len(tools) > 0:
	case server != "":
		tools = []string{"*"}
	case len(prefixes) > 0 || rule.Get("commandRegex").Exists():
		tools = []string{"run_shell_command"}
	}
	if len(prefixes) == 0 {
		prefixes = []string{""}
	}
	var subjects []policy.NativeDeny
	for _, tool := range tools {
		subjects = append(subjects, geminiSubjects(tool, server, prefixes)...)
	}
	return subjects
}

// geminiSubjects says what a tool's name covers.
func geminiSubjects(tool, server string, prefixes []string) []policy.NativeDeny {
	if rest, ok := strings.CutPrefix(tool, "mcp_"); ok && server == "" {
		server, tool, _ = strings.Cut(rest, "_")
	}
	var subjects []policy.NativeDeny
	switch {
	case server != "":
		subjects = append(subjects, policy.NativeDeny{Category: policy.MCP, Name: server, Tool: cmp.Or(tool, "*")})
	case tool == "activate_skill":
		subjects = append(subjects, policy.NativeDeny{Category: policy.Skills})
	case tool == "run_shell_command" || tool == "ShellTool":
		for _, prefix := range prefixes {
			subjects = append(subjects, policy.NativeDeny{Category: policy.Shell, Name: strings.TrimSpace(prefix)})
		}
	case tool == "*":
		for _, every := range []string{"mcp_*", "activate_skill", "run_shell_command"} {
			subjects = append(subjects, geminiSubjects(every, "", prefixes)...)
		}
	}
	return subjects
}
