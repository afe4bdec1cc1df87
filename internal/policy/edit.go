package policy

import (
	"maps"
	"slices"
)

// Same reports whether two rules are about the same thing, whatever they decide.
func (r Rule) Same(other Rule) bool { return r.target() == other.target() }

// target is the rule without its decision: a key for what it is about.
func (r Rule) target() Rule { return Rule{Name: r.Name, Tool: r.Tool, Digest: r.Digest} }

// Label returns what the rule names, for people.
func (r Rule) Label() string {
	label := r.Name
	if r.Tool != "" {
		label += " / " + r.Tool
	}
	switch {
	case r.Digest == "":
		return label
	case label == "":
		return r.Digest.Short()
	}
	return label + " @" + r.Digest.Short()
}

// With returns a copy of p in which the category is Custom and has the rule,
// in place of any rule about the same thing.
func (p Policy) With(category Category, rule Rule) Policy {
	section := p.Sections[category]
	section.Custom, section.Rules = true, slices.Clone(section.Rules)
	if i := slices.IndexFunc(section.Rules, rule.Same); i >= 0 {
		section.Rules[i] = rule
	} else {
		section.Rules = append(section.Rules, rule)
	}
	return p.WithSection(category, section)
}

// Without returns a copy of p that has no rule about the same thing as rule.
func (p Policy) Without(category Category, rule Rule) Policy {
	section := p.Sections[category]
	section.Rules = slices.DeleteFunc(slices.Clone(section.Rules), rule.Same)
	if len(section.Rules) == 0 && section.Default == Inherit {
		section = Section{}
	}
	return p.WithSection(category, section)
}

// WithSection returns a copy of p with the category's section replaced. The
// zero Section makes it inherit.
func (p Policy) WithSection(category Category, section Section) Policy {
	sections := make(map[Category]Section, len(p.Sections)+1)
	maps.Copy(sections, p.Sections)
	if len(section.Rules) == 0 {
		section.Rules = nil
	}
	sections[category] = section
	if !section.Custom && section.Default == Inherit && section.Rules == nil {
		delete(sections, category)
	}
	if len(sections) == 0 {
		sections = nil
	}
	p.Sections = sections
	return p
}
