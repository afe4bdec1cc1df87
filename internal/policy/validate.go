package policy

import (
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"interlock/internal/fault"
)

const maxName = 4096

// Validate refuses a rule that could never match as its author means it to.
// The error's field is name, tool, digest, decision or skip_prompt.
func (r Rule) Validate(category Category) error {
	pinnable := category == MCP || category == Skills || category == Scripts
	switch {
	case category.position() < 0:
		return fault.Field("category", "%q is not a category.", category)
	case r.Decision.rank() < 0:
		return fault.Field("decision", "A rule's decision is allow, ask or deny.")
	case r.SkipPrompt && r.Decision != Allow:
		return fault.Field("skip_prompt", "Only an Allow can skip the provider's prompt.")
	case r.Rejection && r != Rule{Digest: r.Digest, Decision: Deny, Rejection: true}:
		return fault.Field("decision", "A rejection is a Deny with only a digest.")
	case r.Tool != "" && category != MCP:
		return fault.Field("tool", "Only an MCP rule names a tool.")
	case r.Digest != "" && !pinnable:
		return fault.Field("digest", "Only MCP, Skills and Scripts rules have a digest.")
	case r.Digest != "" && !r.Digest.Valid():
		return fault.Field("digest", "A digest is sha256: followed by 64 lower-case hexadecimal digits.")
	case r.Name == "" && r.Digest != "":
		return nil
	case strings.TrimSpace(r.Name) == "":
		return fault.Field("name", "A rule needs a name.")
	case len(r.Name) > maxName:
		return fault.Field("name", "A rule's name has at most %d bytes.", maxName)
	case strings.TrimSpace(r.Name) != r.Name || strings.ContainsFunc(r.Name, invisible):
		return fault.Field("name", "%+q has an invisible character, or a space at one end. Remove it.", r.Name)
	}
	return validateName(category, r.Name)
}

func validateName(category Category, name string) error {
	switch category {
	case FileWrites:
		if !doublestar.ValidatePattern(name) {
			return fault.Field("name", "%q is not a path glob: a bracket or brace is not closed.", name)
		}
		if strings.Contains(name, "$") {
			return fault.Field("name", "%q has a variable. Write ~/ for the home folder, or a path relative to the project.", name)
		}
	case Shell, Deploy, Network, Scripts:
		return validateCommand(category, name)
	}
	return nil
}

func invisible(r rune) bool { return !unicode.IsPrint(r) }

// Validate refuses a policy with an unknown category or word, or an invalid rule or test.
func (p Policy) Validate() error {
	for category, section := range p.Sections {
		if category.position() < 0 {
			return fault.Field("category", "%q is not a category.", category)
		}
		if section.Default != Inherit && section.Default.rank() < 0 {
			return fault.Field("default", "The default of %s is inherit, allow, ask or deny.", category.Title())
		}
		for _, rule := range section.Rules {
			if err := rule.Validate(category); err != nil {
				return err
			}
		}
	}
	for _, test := range p.Tests {
		if err := test.Validate(); err != nil {
			return err
		}
	}
	return nil
}

// Validate refuses an incomplete test. The error's field is command or expect.
func (t Test) Validate() error {
	if strings.TrimSpace(t.Command) == "" {
		return fault.Field("command", "A test needs a command.")
	}
	if t.Expect.rank() < 0 {
		return fault.Field("expect", "A test expects allow, ask or deny.")
	}
	return nil
}
