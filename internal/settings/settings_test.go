package settings_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
	. "interlock/internal/station/stationtest"
	"interlock/store"
)

func TestSwitchesKeepTheirValuesWhileAccessIsOff(t *testing.T) {
	config := Config(t)
	s := Open(t, config)
	if access := s.Settings.View().Access; access.On || len(access.Areas) != 6 || access.Opens("") {
		t.Fatalf("a new station has %+v", access)
	}
	_, err := s.Settings.OpenAt(t.Context(), Manager, 20000)
	Must(t, err)
	open, err := s.Settings.SetAreas(t.Context(), Manager, true, capability.AreaShell)
	Must(t, err)
	_, err = s.Settings.SetAccess(t.Context(), Manager, false)
	Must(t, err)

	_, areaErr := s.Settings.SetAreas(t.Context(), Manager, false, capability.AreaShell)
	_, portErr := s.Settings.SetPort(t.Context(), Manager, 20001)
	for _, err := range []error{areaErr, portErr} {
		if err == nil || err.Error() != "Agent access is disabled: enable it in Access first." {
			t.Errorf("a change while off gave %v", err)
		}
	}
	Must(t, s.Close())
	again, err := Open(t, config).Settings.SetAccess(t.Context(), Manager, true)
	if err != nil || !reflect.DeepEqual(again, open) {
		t.Errorf("reopened as %+v, %v; want %+v", again, err, open)
	}
}

func TestRefusedChangeLeavesNoTrace(t *testing.T) {
	s := New(t)
	_, err := s.Settings.SetAccess(t.Context(), Admin, true)
	Must(t, err)
	before, aborted := s.Settings.View(), 0
	s.Settings.Subscribe(settings.Subscriber{
		Prepare: func(*settings.View) (func(), error) { return func() { aborted++ }, nil },
		Apply:   func(_, _ *settings.View) { t.Error("a refused change was applied") },
	})
	_, role := s.Settings.SetAccess(t.Context(), Reviewer, false)
	_, port := s.Settings.SetPort(t.Context(), Admin, 70000)
	_, area := s.Settings.SetAreas(t.Context(), Admin, true, capability.AreaShell, "shel")
	_, write := s.Settings.Commit(t.Context(), Admin, settings.Change{
		Edit: func(c *settings.Config) (string, error) { c.Access.Areas[0] = capability.AreaShell; return "", nil },
		Also: func(*store.Tx) error { return errors.New("no") },
	})
	if !fault.Is(role, fault.Forbidden) || !fault.Is(port, fault.Invalid) || !fault.Is(area, fault.Invalid) || write == nil || aborted != 1 {
		t.Errorf("errors %v, %v, %v, %v; aborted %d", role, port, area, write, aborted)
	}
	page, err := s.Journal.Query(t.Context(), journal.Filter{Area: journal.AreaAgent})
	Must(t, err)
	if s.Settings.View() != before || before.Access.Has(capability.AreaShell) || len(page.Entries) != 1 || page.Entries[0].Actor != "admin" {
		t.Errorf("view %+v, events %+v", s.Settings.View().Access, page.Entries)
	}
}

func TestEveryRevisionCanBeReadAgain(t *testing.T) {
	s := New(t)
	views := []*settings.View{s.Settings.View()}
	for i := range 40 {
		rule := policy.Rule{Name: fmt.Sprint("tool", i%7), Decision: []policy.Decision{policy.Allow, policy.Ask, policy.Deny}[i%3]}
		view, err := s.Settings.EditPolicy(t.Context(), Admin, "", settings.Granting([]policy.Grant{{Category: policy.Categories[i%5], Rule: rule}}))
		Must(t, err)
		views = append(views, view)
	}
	for _, want := range views {
		got, err := s.Settings.At(t.Context(), want.Revision)
		if err != nil || !reflect.DeepEqual(got.Policy, want.Policy) {
			t.Fatalf("revision %d reads %+v, %v", want.Revision, got, err)
		}
	}
	revisions, err := s.Settings.Revisions(t.Context(), journal.AreaGovernance, "", 3, 10)
	if err != nil || len(revisions) != 2 || revisions[1].Summary != "MCP: Allow tool0" || revisions[1].Author != "admin" {
		t.Errorf("revisions %+v, %v", revisions, err)
	}
}

func TestProjects(t *testing.T) {
	s := New(t)
	folder := func(path string) string {
		path = filepath.Join(s.Machine.Home, path)
		Must(t, os.MkdirAll(path, 0o700))
		return path
	}
	outer, err := s.Settings.AddProject(t.Context(), Manager, "", folder("app"))
	Must(t, err)
	view, err := s.Settings.AdoptFolders(t.Context(), []string{folder("app"), folder("app/lib/app"), filepath.Join(s.Machine.Home, "gone")})
	Must(t, err)
	for dir, want := range map[string]string{"app/src": "app", "app/lib/app/x": "app 2", "apple": ""} {
		got := ""
		if project := view.ProjectAt(folder(dir)); project != nil {
			got = project.Name
		}
		if got != want {
			t.Errorf("%s is in project %q, want %q", dir, got, want)
		}
	}
	_, key, _ := strings.Cut(view.ProjectURL(outer.ID), "?project=")
	stored, err := s.Store.Read.SettingsInForce(t.Context())
	Must(t, err)
	if view.ProjectByKey(key).ID != outer.ID || view.ProjectByKey("") != nil || strings.Contains(string(stored.Document), key) {
		t.Errorf("key %q", key)
	}
	for _, bad := range [][2]string{{"", folder("app")}, {"APP", folder("other")}, {"", "relative"}, {"", folder("a") + "x"}} {
		if _, err := s.Settings.AddProject(t.Context(), Manager, bad[0], bad[1]); !fault.Is(err, fault.Invalid) {
			t.Errorf("AddProject(%q) gave %v", bad, err)
		}
	}
	if projects := s.Settings.View().Projects; len(projects) != 2 {
		t.Errorf("projects %+v", projects)
	}
}

func TestAProjectInsideAnotherShedsNoneOfItsRules(t *testing.T) {
	s := New(t)
	folder := filepath.Join(s.Machine.Home, "shop", "db")
	Must(t, os.MkdirAll(folder, 0o700))
	grant := func(project string, grants ...policy.Grant) {
		_, err := s.Settings.EditPolicy(t.Context(), Admin, project, settings.Granting(grants))
		Must(t, err)
	}
	rule := func(category policy.Category, name string, decision policy.Decision) policy.Grant {
		return policy.Grant{Category: category, Rule: policy.Rule{Name: name, Decision: decision}}
	}
	_, err := s.Settings.AddProject(t.Context(), Admin, "", filepath.Dir(folder))
	Must(t, err)
	grant("shop", rule(policy.Shell, "psql", policy.Deny), rule(policy.Shell, "env", policy.Deny), rule(policy.Shell, "make", policy.Ask),
		rule(policy.FileWrites, "db/migrations", policy.Deny), rule(policy.Deploy, "git push", policy.Allow))
	inner, err := s.Settings.AddProject(t.Context(), Manager, "", folder)
	Must(t, err)
	grant("db", rule(policy.Shell, "psql", policy.Allow))
	decide := func(line string) policy.Verdict {
		env := policy.Env{Dir: filepath.ToSlash(inner.Folders[s.Store.Host]), Project: filepath.ToSlash(inner.Folders[s.Store.Host])}
		return s.Settings.View().Stack(inner.ID).Decide(policy.Action{Category: policy.Shell, Line: line, Env: env})
	}
	for line, want := range map[string]policy.Decision{
		"psql shop": policy.Deny, "env A=1 ls": policy.Deny, "touch migrations/2.sql": policy.Deny,
		"make test": policy.Ask, "git push": policy.Ask, "touch seed.sql": policy.Allow,
	} {
		if got := decide(line); got.Decision != want {
			t.Errorf("%s: %s (%s), want %s", line, got.Decision, got.Reason, want)
		}
	}
	grant("db", decide("make test").Narrowest()...)
	if got := decide("make test"); got.Decision != policy.Allow {
		t.Errorf(`after an answer of "always": %s`, got.Reason)
	}
}
