// Package policy turns an action and rules into a decision with its reasons.
// It keeps no state and performs no I/O of its own.
package policy

import "interlock/internal/capability"

// Decision is an answer to an action.
type Decision string

// The answers. Inherit is the absence of one.
const (
	Inherit Decision = ""
	Allow   Decision = "allow"
	Ask     Decision = "ask"
	Deny    Decision = "deny"
)

// Category is one of the eight things that Governance decides separately.
type Category string

// The categories, spelled as in a policy file.
const (
	MCP        Category = "mcp"
	Skills     Category = "skills"
	Shell      Category = "shell"
	Scripts    Category = "scripts"
	FileWrites Category = "file_writes"
	Deploy     Category = "deploy"
	Network    Category = "network"
	Agents     Category = "agents"
)

// Categories lists the categories in the order in which pages show them.
var Categories = []Category{MCP, Skills, Shell, Scripts, FileWrites, Deploy, Network, Agents}

// Rule gives one named thing its own decision. An Allow or Ask with a Digest is
// an approval of that identity. A Deny matches by its name or by its digest, so
// that it outlives both a change and a renaming.
type Rule struct {
	Name       string            `json:"name,omitempty"`
	Tool       string            `json:"tool,omitempty"` // one tool of an MCP server
	Digest     capability.Digest `json:"digest,omitempty"`
	Decision   Decision          `json:"decision"`
	SkipPrompt bool              `json:"skip_prompt,omitempty"` // an Allow that also settles the provider's prompt
	Rejection  bool              `json:"rejection,omitzero"`    // a reviewer's Deny of a digest, which an approval lifts
}

// Section is what one level says about one category.
type Section struct {
	Default Decision `json:"default,omitempty"`
	Custom  bool     `json:"custom,omitempty"`
	Rules   []Rule   `json:"rules,omitempty"`
}

// Test is a shell line with the decision that a policy must give it.
type Test struct {
	Command string   `json:"command"`
	Expect  Decision `json:"expect"`
}

// Policy is one level: the station's, or a project's. A missing category inherits.
type Policy struct {
	Sections map[Category]Section `json:"sections,omitempty"`
	Tests    []Test               `json:"tests,omitempty"`
}
