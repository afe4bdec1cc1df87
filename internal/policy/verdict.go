package policy

import (
	"slices"

	"interlock/internal/capability"
)

// Level says where an answer came from.
type Level string

// The levels, from the most to the least final.
const (
	LevelProtection Level = "self-protection"
	LevelNative     Level = "provider"
	LevelStation    Level = "station"
	LevelDefaults   Level = "defaults" // a new station's, where the station inherits
	LevelProject    Level = "project"
	LevelIdentity   Level = "identity" // it changed since its approval
	LevelReader     Level = "reader"   // it cannot be read
)

// Answer is what one level says.
type Answer struct {
	Decision Decision `json:"decision"`
	Reason   string   `json:"reason"`
	Level    Level    `json:"level"`
	Rule     *Rule    `json:"rule,omitempty"` // nil unless a named rule gave it
}

// Step is the decision on one part of an action: a command, a written file, a
// host, a skill or a call.
type Step struct {
	Name     string            `json:"name"`
	Category Category          `json:"category"`
	Text     string            `json:"text,omitempty"`   // the command, as the line has it
	Digest   capability.Digest `json:"digest,omitempty"` // of a server, skill or script
	Answer                     // the one that decided
	Trace    []Answer          `json:"trace,omitempty"` // every answer weighed, in order
	// Computed is true for a command with a word that is only known when it runs.
	Computed bool `json:"-"`

	narrowest Rule // the least rule that names this step; zero if none can
}

// Verdict is the decision on a whole action: the strictest of its steps.
type Verdict struct {
	Decision Decision `json:"decision"`
	Reason   string   `json:"reason"`
	// Named is true when a named Allow covers every command or call.
	Named bool `json:"named,omitempty"`
	// SkipPrompt is true when those rules also settle the provider's own prompt.
	SkipPrompt bool   `json:"skip_prompt,omitempty"`
	Steps      []Step `json:"commands"`
}

// Grant is a rule with the place where it must be saved to take effect.
type Grant struct {
	Category Category `json:"category"`
	Rule     Rule     `json:"rule"`
	// Station is true when the rule would be powerless in a project's policy.
	Station bool `json:"station,omitempty"`
}

// Deciding returns the first of the strictest steps, whatever a person has answered
// since. It is the zero Step for a line that runs nothing.
func (v Verdict) Deciding() Step {
	var deciding Step
	for i, step := range v.Steps {
		if i == 0 || step.Decision.Stricter(deciding.Decision) {
			deciding = step
		}
	}
	return deciding
}

// Narrowest returns the least rules that turn this Ask into Allow. It returns
// none when no rule can: the action is denied, cannot be read, or has changed
// in a way that needs a new review.
func (v Verdict) Narrowest() []Grant {
	var grants []Grant
	for _, step := range v.Steps {
		if step.Decision == Allow {
			continue
		}
		grant, ok := step.Draft(Allow)
		if !ok || step.Decision == Deny {
			return nil
		}
		if !slices.Contains(grants, grant) {
			grants = append(grants, grant)
		}
	}
	return grants
}

// Draft returns the least rule that gives this step the decision, if a rule
// can name the step.
func (s Step) Draft(decision Decision) (Grant, bool) {
	grant := Grant{Category: s.Category, Rule: s.narrowest}
	grant.Rule.Decision = decision
	for _, a := range s.Trace {
		if a.Decision == Allow || decision != Allow {
			continue
		}
		switch a.Level {
		case LevelProtection, LevelNative, LevelReader:
			return Grant{}, false
		case LevelStation, LevelDefaults:
			grant.Station = grant.Station || a.Rule != nil || a.Decision == Deny
		}
	}
	return grant, s.narrowest != Rule{}
}

// weigh records an answer, which decides if it is stricter than the step's.
func (s *Step) weigh(a Answer) {
	s.Trace = append(s.Trace, a)
	if a.Decision.Stricter(s.Decision) {
		s.Answer = a
	}
}

// Stricter reports whether d is stricter than other.
func (d Decision) Stricter(other Decision) bool { return d.rank() > other.rank() }

func (d Decision) rank() int {
	return slices.Index([]Decision{Allow, Ask, Deny}, d)
}

// Title returns the decision as pages show it.
func (d Decision) Title() string {
	return [...]string{"Inherit", "Allow", "Ask", "Deny"}[d.rank()+1]
}

// Title returns the category as pages show it, or "" if c is none.
func (c Category) Title() string {
	return [...]string{"", "MCP", "Skills", "Shell", "Scripts", "File writes", "Deploy", "Network", "Agents"}[c.position()+1]
}

func (c Category) position() int { return slices.Index(Categories, c) }

// conclude joins steps into a verdict. The files that a line writes need no
// named Allow of their own for it to count as Named, but do to skip a prompt.
func conclude(category Category, steps []Step) Verdict {
	v := Verdict{Decision: Allow, Reason: "It runs nothing.", Steps: steps}
	if len(steps) == 0 {
		return v
	}
	v.Reason, v.SkipPrompt = steps[0].Reason, true
	named, unnamed := false, false
	for _, step := range steps {
		if step.Decision.Stricter(v.Decision) {
			v.Decision, v.Reason = step.Decision, step.Reason
		}
		byRule := step.Decision == Allow && step.Rule != nil && step.Level != LevelDefaults
		if step.Category != FileWrites || category == FileWrites {
			named, unnamed = named || byRule, unnamed || !byRule
		}
		v.SkipPrompt = v.SkipPrompt && byRule && step.Rule.SkipPrompt
	}
	v.Named = v.Decision == Allow && named && !unnamed
	return v
}
