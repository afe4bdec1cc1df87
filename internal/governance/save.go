package governance

import (
	"context"
	"slices"
	"strings"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/policy"
	"interlock/store"
	"interlock/store/db"
)

const maxNote = 500 // bytes

// Tests runs a level's tests on the actor's draft.
func (s *Service) Tests(ctx context.Context, actor account.Actor, project string) (Editor, []policy.TestResult, error) {
	w, err := s.open(ctx, actor, project)
	if err != nil {
		return Editor{}, nil, err
	}
	return w.Editor, w.stack().RunTests(w.Policy.Tests), nil
}

// Review is what a person sees before a save.
type Review struct {
	Editor
	Failing []policy.TestResult
	Replay  Replay
}

// Review tests the actor's draft, and tries it on recent calls.
func (s *Service) Review(ctx context.Context, actor account.Actor, project string) (Review, error) {
	w, err := s.open(ctx, actor, project)
	if err != nil {
		return Review{}, err
	}
	review := Review{Editor: w.Editor, Failing: slices.DeleteFunc(w.stack().RunTests(w.Policy.Tests), policy.TestResult.Passed)}
	if len(w.Changes) > 0 {
		review.Replay, err = s.replay(ctx, w)
	}
	return review, err
}

func moved() error {
	return fault.New(fault.Conflict, "The policy or your draft has changed since you looked. Nothing was saved and your draft is kept: look at it again.")
}

// Save makes the actor's draft a revision, if it is still the version that they
// reviewed, has no conflict and passes its tests. Otherwise the draft is kept.
func (s *Service) Save(ctx context.Context, actor account.Actor, project, version, note string) error {
	if err := actor.Need(account.Administer); err != nil {
		return err
	}
	if len(note) > maxNote {
		return fault.Field("note", "A note has at most %d bytes.", maxNote)
	}
	s.drafting.Lock()
	defer s.drafting.Unlock()
	w, err := s.open(ctx, actor, project)
	switch {
	case err != nil:
		return err
	case len(w.Changes) == 0:
		return fault.New(fault.Conflict, "There is nothing to save.")
	case version != w.Version:
		return moved()
	case len(w.Conflicts) > 0:
		return fault.New(fault.Conflict, "Somebody else has changed the same things. Choose for each whose change stays.")
	}
	if err := w.stack().Passes(w.Policy.Tests); err != nil {
		return err
	}
	return s.commit(ctx, actor, w, note, func(tx *store.Tx) error {
		return tx.DeleteDraft(ctx, db.DeleteDraftParams{UserID: actor.ID, Project: w.Level.ID})
	})
}

// commit saves the workspace's policy, unless the one that it was made from has been replaced.
func (s *Service) commit(ctx context.Context, actor account.Actor, w *workspace, note string, also func(*store.Tx) error) error {
	change, err := w.view.PolicyChange(w.Level.ID, func(present policy.Policy) (policy.Policy, string, error) {
		if len(policy.Diff(w.Saved, present)) > 0 {
			return present, "", fault.New(fault.Conflict, "The policy was changed at the same moment, so nothing was saved. Try again.")
		}
		return w.Policy, summary(note, w.Changes), nil
	})
	if err != nil {
		return err
	}
	change.Also = also
	_, err = s.config.Settings.Commit(ctx, actor, change)
	return err
}

func summary(note string, changes []policy.Change) string {
	if note = strings.Join(strings.Fields(note), " "); note != "" {
		note += " — "
	}
	return note + policy.Summarize(changes)
}

// grant saves one rule with no draft, if it breaks no test that passed and check agrees.
func (s *Service) grant(ctx context.Context, actor account.Actor, project string, g policy.Grant, note string, also func(*store.Tx) error, check func(*workspace) error) error {
	w, err := s.blank(project)
	if err != nil {
		return err
	}
	before := w.stack().RunTests(w.Policy.Tests)
	w.Policy = w.Saved.With(g.Category, g.Rule)
	w.Changes = policy.Diff(w.Saved, w.Policy)
	for i, result := range w.stack().RunTests(w.Policy.Tests) {
		if !result.Passed() && before[i].Passed() {
			return fault.New(fault.Conflict, "The rule was not saved, because the policy's own test would fail: %s", result)
		}
	}
	if err := check(w); err != nil {
		return err
	}
	return s.commit(ctx, actor, w, note, also)
}

func describe(g policy.Grant) string {
	return g.Category.Title() + ": " + g.Rule.Decision.Title() + " " + g.Rule.Label()
}
