package governance

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"interlock/internal/account"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/store"
	"interlock/store/db"
)

// fork is an edited policy with the one that it was made from.
type fork struct {
	Base policy.Policy `json:"base"`
	Mine policy.Policy `json:"mine"`
}

// onto returns the fork's changes on top of whatever was saved meanwhile.
func (f fork) onto(saved policy.Policy) (policy.Policy, []policy.Conflict) {
	if len(policy.Diff(f.Base, saved)) == 0 {
		return f.Mine, nil
	}
	return policy.Merge(f.Base, f.Mine, saved)
}

// draft is a person's unsaved work on one level.
type draft struct {
	Fork      fork              `json:"fork"`
	Conflicts []policy.Conflict `json:"conflicts,omitempty"` // those not yet settled
	// Parked holds a category as it was before it left Custom, until it returns.
	Parked map[policy.Category]fork `json:"parked,omitempty"`
}

// Editor is one level's policy as one person sees it: with their draft on top.
type Editor struct {
	Level     Level
	Levels    []Level       // the station, then every project
	Station   policy.Policy // as saved
	Around    []string      // the names of the enclosing projects that have a policy
	Saved     policy.Policy
	Policy    policy.Policy     // Saved with the draft
	Changes   []policy.Change   // from Saved to Policy
	Conflicts []policy.Conflict // changes of what somebody else has changed since
	// Version identifies Changes and Conflicts. A save names the one that was reviewed.
	Version string
	// Leaving lists, for each category that the draft takes out of Custom, the rules that go.
	Leaving map[policy.Category][]policy.Rule
}

// workspace is an Editor with what operations need.
type workspace struct {
	Editor
	view   *settings.View
	parked map[policy.Category]fork
}

func (w *workspace) stack() policy.Stack { return w.Level.stack(w.view, w.Policy) }

// custom returns the section that the category has, or would have, in Custom.
func (w *workspace) custom(category policy.Category) policy.Section {
	if section := w.Policy.Sections[category]; section.Custom {
		return section
	}
	section := w.Saved.Sections[category]
	if parked, ok := w.parked[category]; ok {
		back, _ := parked.onto(only(w.Saved, category)) // the review shows what this replaces
		section = back.Sections[category]
	}
	section.Custom = true
	return section
}

func only(p policy.Policy, category policy.Category) policy.Policy {
	return policy.Policy{}.WithSection(category, p.Sections[category])
}

// Open returns a level's policy with the actor's draft.
func (s *Service) Open(ctx context.Context, actor account.Actor, project string) (Editor, error) {
	w, err := s.open(ctx, actor, project)
	if err != nil {
		return Editor{}, err
	}
	return w.Editor, nil
}

func (s *Service) open(ctx context.Context, actor account.Actor, project string) (*workspace, error) {
	if err := actor.Need(account.Read); err != nil {
		return nil, err
	}
	w, err := s.blank(project)
	if err != nil || !actor.Can(account.Administer) {
		return w, err
	}
	body, err := s.config.Store.Read.Draft(ctx, db.DraftParams{UserID: actor.ID, Project: w.Level.ID})
	if errors.Is(err, sql.ErrNoRows) {
		return w, nil
	} else if err != nil {
		return nil, err
	}
	var stored draft
	if err := json.Unmarshal(body, &stored); err != nil {
		return nil, err
	}
	w.lay(stored)
	reviewed, err := json.Marshal(struct {
		Changes   []policy.Change
		Conflicts []policy.Conflict
	}{w.Changes, w.Conflicts})
	w.Version = s.config.Vault.Fingerprint(reviewed)
	return w, err
}

// blank returns a level's workspace with no draft.
func (s *Service) blank(project string) (*workspace, error) {
	view := s.config.Settings.View()
	level, saved, err := levelOf(view, project)
	if err != nil {
		return nil, err
	}
	w := &workspace{Editor: Editor{Level: level, Station: view.Policy, Saved: saved, Policy: saved}, view: view}
	w.Levels, w.parked = []Level{stationLevel}, map[policy.Category]fork{}
	for _, outer := range view.Stack(level.ID).Around {
		w.Around = append(w.Around, outer.Name)
	}
	for i := range view.Projects {
		w.Levels = append(w.Levels, projectLevel(view, &view.Projects[i]))
	}
	return w, nil
}

// lay puts a draft on top of what is saved now.
func (w *workspace) lay(d draft) {
	merged, fresh := d.Fork.onto(w.Saved)
	w.Policy, w.Changes = merged, policy.Diff(w.Saved, merged)
	conflicts := map[Subject]policy.Conflict{}
	for _, conflict := range slices.Concat(d.Conflicts, fresh) {
		conflicts[SubjectOf(conflict.Mine)] = conflict
	}
	for _, change := range w.Changes {
		if conflict, ok := conflicts[SubjectOf(change)]; ok {
			w.Conflicts = append(w.Conflicts, policy.Conflict{Mine: change, Theirs: conflict.Theirs})
		}
	}
	maps.Copy(w.parked, d.Parked)
	w.Leaving = map[policy.Category][]policy.Rule{}
	for _, category := range policy.Categories {
		if !w.Policy.Sections[category].Custom {
			w.Leaving[category] = w.custom(category).Rules
		}
	}
}

// edit stores what change makes of the actor's workspace as their draft.
func (s *Service) edit(ctx context.Context, actor account.Actor, project string, change func(*workspace) error) error {
	if err := actor.Need(account.Administer); err != nil {
		return err
	}
	s.drafting.Lock()
	defer s.drafting.Unlock()
	w, err := s.open(ctx, actor, project)
	if err != nil {
		return err
	}
	if err := change(w); err != nil {
		return err
	}
	var body []byte
	if len(w.parked) > 0 || len(policy.Diff(w.Saved, w.Policy)) > 0 {
		if body, err = json.Marshal(draft{fork{w.Saved, w.Policy}, w.Conflicts, w.parked}); err != nil {
			return err
		}
	}
	return s.config.Store.Write(ctx, func(tx *store.Tx) error {
		if tx.Signal(store.TopicSettings); body == nil {
			return tx.DeleteDraft(ctx, db.DeleteDraftParams{UserID: actor.ID, Project: w.Level.ID})
		}
		return tx.PutDraft(ctx, db.PutDraftParams{UserID: actor.ID, Project: w.Level.ID, Body: body})
	})
}

// Discard drops the actor's draft.
func (s *Service) Discard(ctx context.Context, actor account.Actor, project string) error {
	return s.edit(ctx, actor, project, func(w *workspace) error {
		w.Policy, w.parked = w.Saved, nil
		return nil
	})
}

// Settle ends a conflict: with the draft's change if mine, or else with what is saved.
func (s *Service) Settle(ctx context.Context, actor account.Actor, project, version string, conflict int, mine bool) error {
	return s.edit(ctx, actor, project, func(w *workspace) error {
		if version != w.Version || conflict < 0 || conflict >= len(w.Conflicts) {
			return moved()
		}
		if !mine {
			w.restore(SubjectOf(w.Conflicts[conflict].Mine))
		}
		w.Conflicts = slices.Delete(w.Conflicts, conflict, conflict+1)
		return nil
	})
}

// Unsaved returns the levels at which the actor has changes that are not saved.
func (s *Service) Unsaved(ctx context.Context, actor account.Actor) ([]Level, error) {
	projects, err := s.config.Store.Read.DraftedProjects(ctx, actor.ID)
	var levels []Level
	for _, project := range projects {
		// A project that is gone has taken its draft's meaning with it.
		if w, err := s.open(ctx, actor, project); err == nil && len(w.Changes) > 0 {
			levels = append(levels, w.Level)
		}
	}
	return levels, err
}
