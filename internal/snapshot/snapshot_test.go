package snapshot_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"interlock/internal/account"
	"interlock/internal/amount"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/internal/snapshot"
	"interlock/internal/station"
	. "interlock/internal/station/stationtest"
)

type fixture struct {
	*station.Station
	t *testing.T
}

func open(t *testing.T) fixture { return fixture{New(t), t} }

func (f fixture) edit(actor account.Actor, edit func(*settings.Config)) {
	f.t.Helper()
	_, err := f.Settings.Commit(f.t.Context(), actor, settings.Change{Area: journal.AreaStation, Edit: func(c *settings.Config) (string, error) {
		edit(c)
		return "an edit", nil
	}})
	Must(f.t, err)
}

func (f fixture) rule(project, name string, decision policy.Decision) {
	f.t.Helper()
	_, err := f.Settings.EditPolicy(f.t.Context(), Admin, project, settings.Granting([]policy.Grant{{Category: policy.Shell, Rule: policy.Rule{Name: name, Decision: decision}}}))
	Must(f.t, err)
}

func (f fixture) project(name, folder string) *settings.Project {
	f.t.Helper()
	project, err := f.Settings.AddProject(f.t.Context(), Admin, name, folder)
	Must(f.t, err)
	return project
}

func (f fixture) take() int64 {
	f.t.Helper()
	taken, err := f.Snapshots.Take(f.t.Context(), Admin, "good")
	Must(f.t, err)
	return taken.ID
}

func (f fixture) list() []snapshot.Snapshot {
	f.t.Helper()
	all, err := f.Snapshots.List(f.t.Context(), Reviewer)
	Must(f.t, err)
	return all
}

func (f fixture) preview(id int64) snapshot.Preview {
	f.t.Helper()
	preview, err := f.Snapshots.Preview(f.t.Context(), Reviewer, id)
	Must(f.t, err)
	return preview
}

func (f fixture) restore(id int64) {
	f.t.Helper()
	Must(f.t, f.Snapshots.Restore(f.t.Context(), Admin, id, f.preview(id).Seen))
}

func (f fixture) onMake(project string) policy.Decision {
	return f.Settings.View().Stack(project).Decide(policy.Action{Category: policy.Shell, Line: "make", Env: f.Governance.Env(f.Machine.Home, "")}).Decision
}

func TestRestoreBringsBackRulesAndRewindsNothingElse(t *testing.T) {
	f := open(t)
	f.rule("", "make", policy.Deny)
	id := f.take()
	f.rule("", "make", policy.Allow)
	Must(t, f.Accounts.AddUser(t.Context(), Admin, account.NewUser{Name: "later", Role: account.Admin, Password: "a password for tests"}))
	revision := f.Settings.View().Revision

	if got, want := f.preview(id).Diff.Lines(), []string{`Station policy: Shell: "make" Allow → Deny`}; !slices.Equal(got, want) {
		t.Errorf("the diff is %q, want %q", got, want)
	}
	f.restore(id)
	users, err := f.Accounts.Users(t.Context(), Admin)
	Must(t, err)
	events, err := f.Journal.Query(t.Context(), journal.Filter{Area: journal.AreaGovernance, Limit: 10})
	Must(t, err)
	if f.onMake("") != policy.Deny || f.Settings.View().Revision != revision+1 || len(users) != 1 || len(events.Entries) != 2 {
		t.Errorf("make is %s at revision %d, with %d users and %d events", f.onMake(""), f.Settings.View().Revision, len(users), len(events.Entries))
	}
	f.restore(f.list()[0].ID)
	if f.onMake("") != policy.Allow {
		t.Error("the newest snapshot does not undo the restore")
	}
}

func TestRestoreMakesOnlyTheChangesThatWereShownAndOnlyForAnAdmin(t *testing.T) {
	f := open(t)
	id := f.take()
	f.rule("", "make", policy.Deny)
	seen := f.preview(id).Seen
	for _, actor := range []account.Actor{Manager, Reviewer, {Role: account.Agent}} {
		_, taking := f.Snapshots.Take(t.Context(), actor, "mine")
		for _, err := range []error{taking, f.Snapshots.Restore(t.Context(), actor, id, seen), f.Snapshots.Delete(t.Context(), actor, id)} {
			if !fault.Is(err, fault.Forbidden) {
				t.Errorf("%s got %v", actor.Role, err)
			}
		}
	}
	f.rule("", "curl", policy.Deny)
	if err := f.Snapshots.Restore(t.Context(), Admin, id, seen); !fault.Is(err, fault.Conflict) || f.onMake("") != policy.Deny {
		t.Errorf("a stale restore gave %v", err)
	}
}

func TestRestoreKeepsLaterProjectsAndNames(t *testing.T) {
	f, folder := open(t), t.TempDir()
	removed, renamed := f.project("shop", folder), f.project("blog", t.TempDir())
	f.rule("shop", "make", policy.Deny)
	id := f.take()
	Must(t, f.Settings.RemoveProject(t.Context(), Admin, "shop"))
	Must(t, f.Settings.RenameProject(t.Context(), Admin, "blog", "news"))
	f.project("successor", folder)
	later := f.project("later", t.TempDir())
	f.rule("later", "make", policy.Deny)

	f.restore(id)
	view := f.Settings.View()
	byNewName, err := view.Project("news")
	Must(t, err)
	if len(view.Projects) != 3 || view.ProjectAt(folder).ID != removed.ID || byNewName.ID != renamed.ID || byNewName.Name != "blog" {
		t.Errorf("the projects are %+v", view.Projects)
	}
	if f.onMake(removed.ID) != policy.Deny || f.onMake(later.ID) != policy.Allow {
		t.Error("the policies are not the snapshot's")
	}
}

func TestRiskyChangesAreSnapshottedAndTheListIsBounded(t *testing.T) {
	f := open(t)
	f.rule("", "make", policy.Deny)
	f.project("shop", t.TempDir())
	f.edit(Admin, func(c *settings.Config) { c.Access.Port++ })
	f.edit(account.Actor{Role: account.Agent}, func(c *settings.Config) {
		c.Policy = c.Policy.With(policy.Shell, policy.Rule{Name: "make", Decision: policy.Ask})
	})
	if got := f.list(); len(got) != 0 {
		t.Fatalf("harmless changes left %+v", got)
	}
	f.edit(Admin, func(c *settings.Config) {
		for i := range 10 {
			c.Policy = c.Policy.With(policy.Shell, policy.Rule{Name: fmt.Sprint("tool", i), Decision: policy.Allow})
		}
	})
	if got := f.list(); len(got) != 1 || got[0].Name != "Before: an edit" || f.preview(got[0].ID).Diff.Len() != 10 {
		t.Fatalf("ten additions left %+v", got)
	}
	byHand := f.take()
	for i := range snapshot.MaxAutomatic + 3 {
		f.rule("", "make", []policy.Decision{policy.Allow, policy.Deny}[i%2])
	}
	if got := f.list(); len(got) != snapshot.MaxAutomatic+1 || got[len(got)-1].ID != byHand {
		t.Errorf("%d are kept, the oldest being %+v", len(got), got[len(got)-1])
	}
	for _, name := range []string{" ", strings.Repeat("é", snapshot.MaxName+1)} {
		if _, err := f.Snapshots.Take(t.Context(), Admin, name); !fault.Is(err, fault.Invalid) {
			t.Errorf("the name %q gave %v", name, err)
		}
	}
}

// A new part of the settings must be given a place in the diff, or be named here as left alone.
func TestEveryPartOfTheSettingsIsRestoredOrKnownToStay(t *testing.T) {
	restored := map[string]func(*settings.Config){
		"Access": func(c *settings.Config) { c.Access.Areas = nil },
		"Policy": func(c *settings.Config) {
			c.Policy = c.Policy.With(policy.Shell, policy.Rule{Name: "x", Decision: policy.Deny})
		},
		"Projects": func(c *settings.Config) { c.Projects = nil },
		"Broker":   func(c *settings.Config) { c.Broker.Prices = []settings.Price{{Model: "m", Input: 1}} },
		"Budgets": func(c *settings.Config) {
			c.Budgets = []settings.Budget{{ID: "b", Name: "calls", Meter: settings.Meter{Unit: amount.Calls}, Limit: 1}}
		},
	}
	stays := []string{"Dismissed", "Retention"}
	f := open(t)
	f.project("shop", t.TempDir())
	id, then := f.take(), f.Settings.View().Config
	for field := range reflect.TypeFor[settings.Config]().Fields() {
		if change := restored[field.Name]; change != nil {
			f.edit(Admin, change)
			f.restore(id)
			if now := f.Settings.View().Config; fmt.Sprint(now) != fmt.Sprint(then) {
				t.Errorf("%s: restored to\n%+v, want\n%+v", field.Name, now, then)
			}
		} else if !slices.Contains(stays, field.Name) {
			t.Errorf("what does a restore do with %s?", field.Name)
		}
	}
}

func TestAfterARestoreNothingIsLeftToRestore(t *testing.T) {
	f, folders := open(t), []string{t.TempDir(), t.TempDir(), t.TempDir()}
	names := rapid.SampledFrom([]string{"a", "b", "c", "d"})
	ids := []int64{f.take()}
	rapid.Check(t, func(r *rapid.T) {
		// Some of these are refused, as they would be for a person.
		switch name := names.Draw(r, "project"); rapid.IntRange(0, 4).Draw(r, "step") {
		case 0:
			_, _ = f.Settings.AddProject(t.Context(), Admin, name, rapid.SampledFrom(folders).Draw(r, "folder"))
		case 1:
			_ = f.Settings.RemoveProject(t.Context(), Admin, name)
		case 2:
			_ = f.Settings.RenameProject(t.Context(), Admin, name, names.Draw(r, "name"))
		case 3:
			ids = append(ids, f.take())
		case 4:
			id := rapid.SampledFrom(ids).Draw(r, "snapshot")
			if f.restore(id); f.preview(id).Diff.Len() > 0 {
				r.Fatalf("still to restore: %q", f.preview(id).Diff.Lines())
			}
		}
		view := f.Settings.View()
		for i, p := range view.Projects {
			if byName, _ := view.Project(p.Name); byName != &view.Projects[i] || view.ProjectAt(view.Folder(&p)) != byName {
				r.Fatalf("two projects share a name or a folder: %+v", view.Projects)
			}
		}
	})
}

func TestAHostHasNoSnapshots(t *testing.T) {
	f := open(t)
	id := f.take()
	Must(t, f.Settings.Adopt(t.Context(), f.Settings.View().Shared(), FreePort(t), nil))
	_, taking := f.Snapshots.Take(t.Context(), Admin, "another")
	if _, looking := f.Snapshots.Preview(t.Context(), Admin, id); !fault.Is(taking, fault.Conflict) || !fault.Is(looking, fault.Conflict) {
		t.Errorf("taking one: %v; comparing one: %v", taking, looking)
	}
}
