package governance

import (
	"context"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
)

const revisionsPerPage = 25

// History is a run of one level's revisions, newest first.
type History struct {
	Editor
	Revisions []settings.Revision
	Next      int64 // continues it; 0 at its end
}

// History lists the revisions before the one given, or the newest if that is 0.
func (s *Service) History(ctx context.Context, actor account.Actor, project string, before int64) (History, error) {
	editor, err := s.Open(ctx, actor, project)
	if err != nil {
		return History{}, err
	}
	h := History{Editor: editor}
	h.Revisions, err = s.config.Settings.Revisions(ctx, journal.AreaGovernance, editor.Level.ID, before, revisionsPerPage+1)
	if len(h.Revisions) > revisionsPerPage {
		h.Revisions = h.Revisions[:revisionsPerPage]
		h.Next = h.Revisions[revisionsPerPage-1].ID
	}
	return h, err
}

// Revision is a saved change of one level's policy.
type Revision struct {
	settings.Revision
	Level   Level
	Changes []policy.Change

	undo fork
}

// Revision returns one of a level's revisions with what it changed.
func (s *Service) Revision(ctx context.Context, actor account.Actor, project string, id int64) (Revision, error) {
	if err := actor.Need(account.Read); err != nil {
		return Revision{}, err
	}
	level, _, err := levelOf(s.config.Settings.View(), project)
	if err != nil {
		return Revision{}, err
	}
	found, err := s.config.Settings.Revisions(ctx, journal.AreaGovernance, level.ID, id+1, 1)
	if err != nil {
		return Revision{}, err
	}
	if len(found) == 0 || found[0].ID != id {
		return Revision{}, fault.New(fault.NotFound, "This policy has no revision %d.", id)
	}
	var sides [2]policy.Policy
	for i := range sides {
		view, err := s.config.Settings.At(ctx, id-1+int64(i))
		if err != nil {
			return Revision{}, err
		}
		if _, sides[i], err = levelOf(view, level.ID); err != nil {
			return Revision{}, err
		}
	}
	return Revision{found[0], level, policy.Diff(sides[0], sides[1]), fork{sides[1], sides[0]}}, nil
}

// Revert drafts the opposite of one revision. Later revisions stay, and where one of
// them changed the same thing again, that is a conflict for the person to settle.
func (s *Service) Revert(ctx context.Context, actor account.Actor, project string, id int64) error {
	revision, err := s.Revision(ctx, actor, project, id)
	if err != nil {
		return err
	}
	return s.edit(ctx, actor, project, func(w *workspace) error {
		reverted, conflicts := revision.undo.onto(w.Policy)
		w.Policy, w.Conflicts = reverted, append(w.Conflicts, conflicts...)
		return nil
	})
}
