package environment

import (
	"context"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/store"
	"interlock/store/db"
)

// draft is a change in the making: the next state, and the writes that store it.
type draft struct {
	*Service
	state
	actor  account.Actor
	writes []func(context.Context, *store.Tx) error
	// commit, if set, stores the draft in place of a plain write.
	commit func(write func(*store.Tx) error) error
}

// change lets edit draft a change, stores it and makes it current. Changes run one at a time.
func (s *Service) change(ctx context.Context, actor account.Actor, edit func(*draft) error) error {
	changed := false
	defer func() {
		if changed {
			s.announce()
		}
	}()
	s.changing.Lock()
	defer s.changing.Unlock()
	present := s.state.Load()
	d := &draft{Service: s, actor: actor, state: state{map[string]*entry{}, slices.Clone(present.requests)}}
	maps.Copy(d.entries, present.entries)
	if err := edit(d); err != nil || len(d.writes) == 0 {
		return err
	}
	if len(d.entries) > max(maxEntries, len(present.entries)) || d.size() > max(maxTotal, present.size()) {
		return fault.New(fault.Limit, "A station keeps %d variables and secrets at most, of 2 MiB together. Remove some first.", maxEntries)
	}
	if d.commit == nil {
		d.commit = func(write func(*store.Tx) error) error { return s.config.Store.Write(ctx, write) }
	}
	return d.commit(func(tx *store.Tx) error {
		for _, write := range d.writes {
			if err := write(ctx, tx); err != nil {
				return err
			}
		}
		tx.Then(func(committed bool) {
			if changed = committed; committed {
				s.install(&state{d.entries, d.requests})
			}
		})
		return nil
	})
}

func (st *state) size() (bytes int) {
	for _, e := range st.entries {
		bytes += len(e.sealed)
	}
	return bytes
}

// administer is change for an admin.
func (s *Service) administer(ctx context.Context, actor account.Actor, edit func(*draft) error) error {
	if err := actor.Need(account.Administer); err != nil {
		return err
	}
	return s.change(ctx, actor, edit)
}

// edit lets an admin change a copy of one entry. That of a removed project is named by the project's id.
func (s *Service) edit(ctx context.Context, actor account.Actor, ref Ref, edit func(*draft, entry) error) error {
	return s.administer(ctx, actor, func(d *draft) error {
		e := d.find(ref)
		if e == nil {
			var err error
			if ref.Project, err = s.projectID(ref.Project); err != nil {
				return err
			}
			e = d.find(ref)
		}
		if e == nil {
			return fault.New(fault.NotFound, "%s has no variable or secret of that name. `interlock secret list` shows those that there are.", s.scopeName(ref.Project))
		}
		return edit(d, *e)
	})
}

func (s *Service) scopeName(project string) string {
	if project == "" {
		return "The station"
	}
	return s.projectName(project)
}

// find returns this computer's own entry, or nil.
func (st *state) find(ref Ref) *entry { return st.entries[record{Ref: ref}.id()] }

func (d *draft) put(e *entry) {
	d.entries[e.id()] = e
	d.writes = append(d.writes, func(ctx context.Context, tx *store.Tx) (err error) {
		row := db.PutEnvironmentEntryParams{ID: e.id(), Sealed: e.sealed}
		if row.Body, err = json.Marshal(e.record); err == nil && len(e.marks) > 0 {
			row.Marks, err = json.Marshal(e.marks)
		}
		if err != nil {
			return err
		}
		return tx.PutEnvironmentEntry(ctx, row)
	})
}

func (d *draft) remove(id string) {
	delete(d.entries, id)
	d.writes = append(d.writes, func(ctx context.Context, tx *store.Tx) error { return tx.DeleteEnvironmentEntry(ctx, id) })
}

// tell journals a part of the change. No summary has a value in it.
func (d *draft) tell(ref Ref, summary string, concerned ...Grant) {
	event := journal.Event{
		Area: journal.AreaEnvironment, Kind: journal.KindChange, Name: ref.Name, Preview: summary, Actor: d.actor.Label(),
		Caller: journal.Caller{Project: ref.Project},
	}
	for _, g := range concerned {
		if !g.Tasks {
			event.Uses = append(event.Uses, journal.Identity{Kind: capability.MCP, Name: g.Name, Digest: g.Digest})
		}
	}
	d.writes = append(d.writes, func(_ context.Context, tx *store.Tx) error { return d.config.Journal.Add(tx, event) })
}
