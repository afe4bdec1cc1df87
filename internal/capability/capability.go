// Package capability defines what an agent can use and how it is identified:
// kinds, digests, diffs, observations and areas.
package capability

// Kind is a family of capabilities.
type Kind string

// The kinds of capability.
const (
	MCP   Kind = "mcp"
	Skill Kind = "skill"
	Shell Kind = "shell"
)

// Digest identifies one exact configuration, definition or bundle, as
// "sha256:<hex>". It is empty where there is none.
type Digest string

// Short returns enough of the digest for a person to tell two apart.
func (d Digest) Short() string {
	const prefix, digits = len("sha256:"), 12
	if len(d) < prefix+digits {
		return string(d)
	}
	return string(d[prefix : prefix+digits])
}

// Provider names the program through which a capability is reached.
type Provider string

// The providers. Interlock itself is the provider of the servers behind its endpoint.
const (
	Interlock     Provider = "interlock"
	Claude        Provider = "claude"
	Codex         Provider = "codex"
	Gemini        Provider = "gemini"
	Cursor        Provider = "cursor"
	Copilot       Provider = "copilot"
	ClaudeDesktop Provider = "claude-desktop"
)

var providerTitles = map[Provider]string{
	Interlock:     "Interlock",
	Claude:        "Claude Code",
	Codex:         "Codex",
	Gemini:        "Gemini CLI",
	Cursor:        "Cursor",
	Copilot:       "VS Code / Copilot",
	ClaudeDesktop: "Claude Desktop",
}

// Title returns the provider's name as its makers write it.
func (p Provider) Title() string {
	if title, ok := providerTitles[p]; ok {
		return title
	}
	return string(p)
}

// Layer names the place where something failed.
type Layer string

// The layers, in the order in which an action passes them.
const (
	LayerPolicy         Layer = "policy"
	LayerInitialization Layer = "initialization"
	LayerTransport      Layer = "transport"
	LayerProvider       Layer = "provider integration"
	LayerExecution      Layer = "execution"
)
