package governance

import (
	"context"
	"slices"

	"interlock/internal/account"
	"interlock/internal/policy"
)

// Subject is what a change is about: a rule, a test or else a category's mode.
type Subject struct {
	Category policy.Category
	Rule     policy.Rule // without its decision
	Test     string      // its command
}

// SubjectOf returns what a change is about.
func SubjectOf(c policy.Change) Subject {
	if c.Rule == nil {
		return Subject{Category: c.Category, Test: c.Test}
	}
	return ruleSubject(c.Category, *c.Rule)
}

func ruleSubject(category policy.Category, r policy.Rule) Subject {
	return Subject{Category: category, Rule: policy.Rule{Name: r.Name, Tool: r.Tool, Digest: r.Digest}}
}

// Status is what a change does to a rule or a test.
type Status string

// The statuses. What is as saved has none.
const (
	Added   Status = "added"
	Changed Status = "changed"
	Removed Status = "removed"
)

// StatusOf returns what a change does. A category is only ever changed.
func StatusOf(c policy.Change) Status {
	switch {
	case c.Rule == nil && c.Test == "":
	case c.From == policy.Inherit:
		return Added
	case c.To == policy.Inherit:
		return Removed
	}
	return Changed
}

func (s Subject) isTest(t policy.Test) bool { return t.Command == s.Test }

func (w *workspace) remove(subject Subject) {
	if subject.Test == "" {
		w.Policy = w.Policy.Without(subject.Category, subject.Rule)
		return
	}
	w.Policy.Tests = slices.DeleteFunc(slices.Clone(w.Policy.Tests), subject.isTest)
}

func (w *workspace) putTest(test policy.Test) {
	w.Policy.Tests = slices.Clone(w.Policy.Tests)
	if i := slices.IndexFunc(w.Policy.Tests, Subject{Test: test.Command}.isTest); i >= 0 {
		w.Policy.Tests[i] = test
	} else {
		w.Policy.Tests = append(w.Policy.Tests, test)
	}
}

// restore makes the subject what it is in the saved policy.
func (w *workspace) restore(subject Subject) {
	saved := w.Saved.Sections[subject.Category]
	if subject == (Subject{Category: subject.Category}) {
		section := w.Policy.Sections[subject.Category]
		if !section.Custom && saved.Custom {
			section = w.custom(subject.Category)
		}
		section.Default, section.Custom = saved.Default, saved.Custom || len(section.Rules) > 0
		w.Policy = w.Policy.WithSection(subject.Category, section)
	} else if i := slices.IndexFunc(w.Saved.Tests, subject.isTest); i >= 0 {
		w.putTest(w.Saved.Tests[i])
	} else if i := slices.IndexFunc(saved.Rules, subject.Rule.Same); i >= 0 {
		w.Policy = w.Policy.With(subject.Category, saved.Rules[i])
	} else {
		w.remove(subject)
	}
}

// Remove drafts the removal of a rule or a test.
func (s *Service) Remove(ctx context.Context, actor account.Actor, project string, subject Subject) error {
	return s.edit(ctx, actor, project, func(w *workspace) error {
		w.remove(subject)
		return nil
	})
}

// Restore takes back one of the draft's changes.
func (s *Service) Restore(ctx context.Context, actor account.Actor, project string, subject Subject) error {
	return s.edit(ctx, actor, project, func(w *workspace) error {
		w.restore(subject)
		return nil
	})
}
