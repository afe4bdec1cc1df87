package policy

import (
	"slices"
	"strconv"
	"strings"
)

// Change is one difference between two policies: of a rule, of a test, or else
// of a category's mode. Inherit in From or To means that it is absent there.
type Change struct {
	Category Category `json:"category,omitempty"` // empty for a test
	Rule     *Rule    `json:"rule,omitempty"`     // as it is afterwards, or was if it is removed
	Test     string   `json:"test,omitempty"`     // the test's command
	From     Decision `json:"from,omitempty"`
	To       Decision `json:"to,omitempty"`
	Custom   bool     `json:"custom,omitempty"` // a mode: whether it is Custom afterwards
}

// String describes the change in one line.
func (c Change) String() string {
	subject := c.Category.Title() + ": "
	switch {
	case c.Test != "":
		subject = "Test " + strconv.Quote(c.Test) + ": "
	case c.Rule != nil:
		subject += strconv.Quote(c.Rule.Label()) + " "
	case c.Custom && c.From == c.To:
		return subject + "Custom, with the default " + c.To.Title()
	case c.From == c.To:
		return subject + c.To.Title() + ", no longer Custom"
	default:
		return subject + "default " + c.From.Title() + " → " + c.To.Title()
	}
	to := c.To.Title()
	if c.Rule != nil && c.Rule.SkipPrompt {
		to += ", skipping the provider's prompt"
	}
	if c.Rule != nil && c.Rule.Rejection {
		to += ", which a reviewer can lift"
	}
	switch {
	case c.From == Inherit:
		return subject + "added as " + to
	case c.To == Inherit:
		return subject + "removed (was " + c.From.Title() + ")"
	}
	return subject + c.From.Title() + " → " + to
}

// Summarize describes changes in one line, for a revision.
func Summarize(changes []Change) string {
	const shown = 5
	var lines []string
	for _, change := range changes[:min(shown, len(changes))] {
		lines = append(lines, change.String())
	}
	if len(changes) > shown {
		lines = append(lines, "and "+strconv.Itoa(len(changes)-shown)+" more")
	}
	return strings.Join(lines, "; ")
}

// Diff lists what turns one policy into another. The order of rules means
// nothing, and is no difference.
func Diff(from, to Policy) []Change {
	var changes []Change
	for _, category := range Categories {
		a, b := from.Sections[category], to.Sections[category]
		if a.Default != b.Default || a.Custom != b.Custom {
			changes = append(changes, Change{Category: category, From: a.Default, To: b.Default, Custom: b.Custom})
		}
		compare(a.Rules, b.Rules, Rule.target, func(was, is Rule) {
			change := Change{Category: category, Rule: &is, From: was.Decision, To: is.Decision}
			if is == (Rule{}) {
				change.Rule = &was
			}
			changes = append(changes, change)
		})
	}
	compare(from.Tests, to.Tests, func(t Test) string { return t.Command }, func(was, is Test) {
		change := Change{Test: is.Command, From: was.Expect, To: is.Expect}
		if is == (Test{}) {
			change.Test = was.Command
		}
		changes = append(changes, change)
	})
	return changes
}

// compare reports the items that differ; one that is absent is the zero T.
func compare[T, K comparable](from, to []T, key func(T) K, differ func(was, is T)) {
	before := make(map[K]T, len(from))
	for _, item := range from {
		before[key(item)] = item
	}
	kept := make(map[K]bool, len(to))
	for _, item := range to {
		if kept[key(item)] = true; before[key(item)] != item {
			differ(before[key(item)], item)
		}
	}
	for _, item := range from {
		if !kept[key(item)] {
			differ(item, *new(T))
		}
	}
}

// Conflict is one thing that two edits changed in different ways.
type Conflict struct{ Mine, Theirs Change }

// Merge applies what mine changed since base to theirs, the policy that was
// saved meanwhile. Where both changed the same thing differently, the result
// has mine and the conflict is listed.
func Merge(base, mine, theirs Policy) (Policy, []Conflict) {
	type key struct {
		category Category
		rule     Rule
		test     string
	}
	keyOf := func(c Change) key {
		k := key{category: c.Category, test: c.Test}
		if c.Rule != nil {
			k.rule = c.Rule.target()
		}
		return k
	}
	saved := map[key]Change{}
	for _, change := range Diff(base, theirs) {
		saved[keyOf(change)] = change
	}
	var conflicts []Conflict
	merged := theirs
	for _, change := range Diff(base, mine) {
		other, both := saved[keyOf(change)]
		if change.keepsDefault() {
			change.To = theirs.Sections[change.Category].Default
		} else if both && !other.keepsDefault() && (other.To != change.To || change.Rule != nil && *other.Rule != *change.Rule) {
			conflicts = append(conflicts, Conflict{change, other})
		}
		merged = merged.apply(change)
	}
	for category, section := range merged.Sections {
		if len(section.Rules) > 0 && !section.Custom {
			section.Custom = true
			merged = merged.WithSection(category, section)
		}
	}
	return merged, conflicts
}

// keepsDefault reports whether a category only enters or leaves Custom, as adding
// its first rule implies. That is no choice of a default.
func (c Change) keepsDefault() bool { return c.Rule == nil && c.Test == "" && c.From == c.To }

func (p Policy) apply(c Change) Policy {
	section := p.Sections[c.Category]
	switch {
	case c.Test != "":
		p.Tests = slices.DeleteFunc(slices.Clone(p.Tests), func(t Test) bool { return t.Command == c.Test })
		if c.To != Inherit {
			p.Tests = append(p.Tests, Test{c.Test, c.To})
		}
		return p
	case c.Rule == nil:
		section.Default, section.Custom = c.To, c.Custom
	case c.To == Inherit:
		section.Rules = slices.DeleteFunc(slices.Clone(section.Rules), c.Rule.Same)
	default:
		return p.With(c.Category, *c.Rule)
	}
	return p.WithSection(c.Category, section)
}
