package governance

import (
	"context"
	"slices"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/policy"
)

// Mode is a category's setting as a whole: a decision, or Custom.
type Mode string

// Custom is the mode of a category with named rules.
const Custom Mode = "custom"

// ModeOf returns a section's mode.
func ModeOf(section policy.Section) Mode {
	if section.Custom {
		return Custom
	}
	return Mode(section.Default)
}

func (w *workspace) setSection(category policy.Category, section policy.Section) error {
	if err := (policy.Policy{Sections: map[policy.Category]policy.Section{category: {Default: section.Default}}}).Validate(); err != nil {
		return err
	}
	switch was := w.Policy.Sections[category].Custom; {
	case section.Custom:
		delete(w.parked, category)
	case was:
		w.parked[category] = fork{only(w.Saved, category), only(w.Policy, category)}
	}
	w.Policy = w.Policy.WithSection(category, section)
	return nil
}

// SetMode drafts a category's mode. Leaving Custom takes its rules out, and coming
// back before a save brings them back.
func (s *Service) SetMode(ctx context.Context, actor account.Actor, project string, category policy.Category, mode Mode) error {
	return s.edit(ctx, actor, project, func(w *workspace) error {
		if mode == Custom {
			return w.setSection(category, w.custom(category))
		}
		return w.setSection(category, policy.Section{Default: policy.Decision(mode)})
	})
}

// SetDefault drafts the answer of a Custom category to whatever no rule names.
func (s *Service) SetDefault(ctx context.Context, actor account.Actor, project string, category policy.Category, decision policy.Decision) error {
	return s.edit(ctx, actor, project, func(w *workspace) error {
		section := w.custom(category)
		section.Default = decision
		return w.setSection(category, section)
	})
}

// checkRule also keeps secrets out: a policy is shown to every role, and exported.
func (s *Service) checkRule(category policy.Category, rule policy.Rule) error {
	if err := rule.Validate(category); err != nil {
		return err
	}
	if err := s.checkText("name", rule.Name); err != nil {
		return err
	}
	return s.checkText("tool", rule.Tool)
}

func (s *Service) checkText(field, text string) error {
	if masked := s.config.Vault.Redact(text); masked != text {
		return fault.Field(field, "This seems to hold a secret, and a policy is no place for one: %s", masked)
	}
	return nil
}

// PutRule drafts a rule, in place of any about the same thing. It makes the category Custom.
func (s *Service) PutRule(ctx context.Context, actor account.Actor, project string, category policy.Category, rule policy.Rule) error {
	return s.edit(ctx, actor, project, func(w *workspace) error {
		if err := s.checkRule(category, rule); err != nil {
			return err
		}
		if isApprovable(policy.Grant{Category: category, Rule: rule}) && rule.Decision != policy.Deny && !w.approves(category, rule) {
			return fault.New(fault.Conflict, "This version of %s is not approved. Review it on its card in the Catalog first.", rule.Label())
		}
		if err := w.setSection(category, w.custom(category)); err != nil {
			return err
		}
		w.Policy = w.Policy.With(category, rule)
		return nil
	})
}

// approves reports whether a saved approval has the rule's digest. A new one is
// made in the catalog, which shows what it covers and keeps a copy.
func (w *workspace) approves(category policy.Category, rule policy.Rule) bool {
	saved := w.view.Stack(w.Level.ID)
	pinned := append(saved.Station.Pinned(category, rule.Digest), saved.Project.Pinned(category, rule.Digest)...)
	return slices.ContainsFunc(pinned, func(r policy.Rule) bool { return r.Decision != policy.Deny })
}

// PutTest drafts a test, in place of any of the same command.
func (s *Service) PutTest(ctx context.Context, actor account.Actor, project string, test policy.Test) error {
	return s.edit(ctx, actor, project, func(w *workspace) error {
		if err := test.Validate(); err != nil {
			return err
		}
		if err := s.checkText("command", test.Command); err != nil {
			return err
		}
		w.putTest(test)
		return nil
	})
}
