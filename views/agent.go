package views

import (
	"fmt"
	"slices"

	"interlock/internal/capability"
	"interlock/internal/policy"
	"interlock/internal/relay"
	"interlock/internal/settings"
)

// AgentPage is what the Agent page shows.
type AgentPage struct {
	Access  settings.Access
	Tools   []relay.Tool // the areas' own and the connected ones; the guide's have no area
	Problem string       // why the endpoint is not listening although access is on
}

// reason says why the controls below the master switch are unavailable, if they are.
func (p AgentPage) reason() string {
	if p.Access.On {
		return ""
	}
	return settings.AccessDisabled
}

// open counts the switches that are on among the areas of the tiers that match.
func (p AgentPage) open(match func(capability.Tier) bool) int {
	count := 0
	for _, area := range capability.Areas {
		if match(area.Tier) && p.Access.Has(area.ID) {
			count++
		}
	}
	return count
}

func (p AgentPage) openIn(tier capability.Tier) int {
	return p.open(func(t capability.Tier) bool { return t == tier })
}

func (p AgentPage) sum() string {
	sum := fmt.Sprintf("%d of %d capability groups open", len(p.Access.Areas), len(capability.Areas))
	if writing := p.open(capability.Tier.LiveWrite); writing > 0 {
		sum += fmt.Sprintf(" · %d with live write", writing)
	}
	return sum
}

// toolsOf returns the tools of the areas, less those that a rule denies and that are therefore not listed.
func (p AgentPage) toolsOf(areas ...capability.AreaID) []relay.Tool {
	return slices.DeleteFunc(slices.Clone(p.Tools), func(t relay.Tool) bool {
		return t.Decision == policy.Deny || !slices.Contains(areas, t.Area)
	})
}

// announced returns the tools that agents see while access is on.
func (p AgentPage) announced() []relay.Tool {
	return p.toolsOf(append([]capability.AreaID{""}, p.Access.Areas...)...)
}

// contextCost says how many tools there are, and roughly how much of a model's context they take.
func contextCost(tools []relay.Tool) string {
	tokens := relay.Cost(tools, func(relay.Tool) bool { return true })
	return Plural(len(tools), "tool") + " · " + aboutTokens(tokens)
}

func aboutTokens(tokens int) string { return fmt.Sprintf("about %d tokens", (tokens+9)/10*10) }

// roughTokens is aboutTokens for a definition of that many bytes.
func roughTokens(size int) string { return aboutTokens(relay.Tokens(size)) }

func tierPurpose(tier capability.Tier) string {
	switch tier {
	case capability.TierRead:
		return "Changes nothing"
	case capability.TierConfigure:
		return "Changes Interlock, but never widens access"
	case capability.TierCommand:
		return "Live write: acts on this computer and beyond"
	default:
		return "Live write: replaces the configuration"
	}
}

// connection is what to paste into one client.
type connection struct{ client, where, text, note string }

func connections(url string) []connection {
	const run = "Run in a terminal:"
	entry := func(list, fields string) string {
		return fmt.Sprintf("{\n  %q: {\n    \"interlock\": {\n      %s\n    }\n  }\n}", list, fields)
	}
	return []connection{
		{"Claude Code", run, "claude mcp add -s user -t http interlock " + url, ""},
		{"Codex", run, "codex mcp add interlock --url " + url, "Codex looks at the list of tools again only in a new session."},
		{"Gemini CLI", run, "gemini mcp add -s user -t http interlock " + url, ""},
		{"Cursor", "Add to ~/.cursor/mcp.json:", entry("mcpServers", fmt.Sprintf(`"url": %q`, url)), ""},
		{"VS Code", "Add to .vscode/mcp.json:", entry("servers", fmt.Sprintf("\"type\": \"http\",\n      \"url\": %q", url)), ""},
		{
			"Clients that only start programs", "Add to the client's MCP settings:",
			entry("mcpServers", "\"command\": \"interlock\",\n      \"args\": [\"stdio\"]"),
			"Give the program's full path if it is not on the client's PATH.",
		},
	}
}
