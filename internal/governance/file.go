package governance

import (
	"cmp"
	"context"

	"interlock/internal/account"
	"interlock/internal/policy"
	"interlock/internal/policy/policyfile"
)

// Export returns a level's saved policy as a file.
func (s *Service) Export(actor account.Actor, project string) ([]byte, error) {
	if err := actor.Need(account.Read); err != nil {
		return nil, err
	}
	_, saved, err := levelOf(s.config.Settings.View(), project)
	if err != nil {
		return nil, err
	}
	return policyfile.Format(saved)
}

// Import makes a policy file the actor's draft, in place of any that they had.
func (s *Service) Import(ctx context.Context, actor account.Actor, project string, content []byte) error {
	return s.edit(ctx, actor, project, func(w *workspace) error { return s.load(w, content) })
}

// Apply saves a policy file at once, if it passes its own tests, and returns what it
// changes. It leaves drafts alone.
func (s *Service) Apply(ctx context.Context, actor account.Actor, project string, content []byte, dryRun bool) ([]policy.Change, error) {
	if err := actor.Need(account.Administer); err != nil {
		return nil, err
	}
	w, err := s.blank(project)
	if err != nil {
		return nil, err
	}
	if err := s.load(w, content); err != nil {
		return nil, err
	}
	if err := w.stack().Passes(w.Policy.Tests); err != nil {
		return nil, err
	}
	if dryRun || len(w.Changes) == 0 {
		return w.Changes, nil
	}
	return w.Changes, s.commit(ctx, actor, w, "From a file", nil)
}

// load makes a file the workspace's policy. A category that the file does not
// mention keeps its approvals.
func (s *Service) load(w *workspace, content []byte) error {
	file, err := policyfile.Parse(content)
	if err != nil {
		return err
	}
	w.Policy, w.Conflicts, w.parked = file.Over(w.Saved), nil, nil
	w.Changes = policy.Diff(w.Saved, w.Policy)
	for _, change := range w.Changes {
		if change.To == policy.Inherit {
			continue
		}
		subject := SubjectOf(change)
		if err := cmp.Or(s.checkText("file", subject.Test), s.checkText("file", subject.Rule.Name), s.checkText("file", subject.Rule.Tool)); err != nil {
			return err
		}
	}
	return nil
}
