package settings_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/settings"
	"interlock/internal/station"
	. "interlock/internal/station/stationtest"
)

func addProject(t *testing.T, s *station.Station, name string) *settings.Project {
	t.Helper()
	folder := filepath.Join(s.Machine.Home, name)
	Must(t, os.MkdirAll(folder, 0o700))
	project, err := s.Settings.AddProject(t.Context(), Manager, "", folder)
	Must(t, err)
	return project
}

func TestAFormerNameSelectsOnlyItsProject(t *testing.T) {
	s := New(t)
	shop, blog := addProject(t, s, "shop"), addProject(t, s, "blog")
	url := s.Settings.View().ProjectURL(shop.ID)
	Must(t, s.Settings.RenameProject(t.Context(), Manager, "shop", "  web   shop "))
	if found, err := s.Settings.View().Project("shop"); err != nil || found.Name != "web shop" || s.Settings.View().ProjectURL(shop.ID) != url {
		t.Errorf("the old name gave %+v, %v", found, err)
	}
	for _, bad := range []string{"shop", "WEB SHOP", shop.ID, " ", strings.Repeat("n", 65)} {
		if err := s.Settings.RenameProject(t.Context(), Manager, blog.ID, bad); !fault.Is(err, fault.Invalid) {
			t.Errorf("renaming to %q gave %v", bad, err)
		}
	}
	Must(t, s.Settings.RenameProject(t.Context(), Manager, shop.ID, "Shop"))
	if found, _ := s.Settings.View().Project(shop.ID); found.Name != "Shop" || len(found.Former) != 1 {
		t.Errorf("after taking its name back: %+v", found)
	}
}

func TestARemovedProjectStaysRemoved(t *testing.T) {
	s := New(t)
	shop := addProject(t, s, "shop")
	_, key, _ := strings.Cut(s.Settings.View().ProjectURL(shop.ID), "?project=")
	if err := s.Settings.RemoveProject(t.Context(), Manager, "shop"); !fault.Is(err, fault.Forbidden) {
		t.Errorf("a manager's removal gave %v", err)
	}
	Must(t, s.Settings.RemoveProject(t.Context(), Admin, "shop"))
	view, err := s.Settings.AdoptFolders(t.Context(), []string{shop.Folders[s.Store.Host]})
	if Must(t, err); len(view.Projects) != 0 {
		t.Errorf("it was adopted again: %+v", view.Projects)
	}
	again := addProject(t, s, "shop")
	if view = s.Settings.View(); again.ID == shop.ID || view.ProjectByKey(key) != nil || len(view.Dismissed) != 0 {
		t.Errorf("added again as %+v, with %+v dismissed", again, view.Dismissed)
	}
}

func TestAFolderBelongsToOneProject(t *testing.T) {
	s := New(t)
	addProject(t, s, "shop")
	addProject(t, s, "blog")
	set := func(project, path string) error {
		return s.Settings.SetProjectFolder(t.Context(), Admin, project, settings.HostFolder{Host: "other", Path: path}, "laptop")
	}
	Must(t, set("shop", "/work/shop"))
	if err := set("blog", "/work/shop"); !fault.Is(err, fault.Invalid) {
		t.Errorf("sharing a folder gave %v", err)
	}
	Must(t, set("shop", ""))
	Must(t, set("blog", "/work/shop"))
	if projects := s.Settings.View().Projects; len(projects[0].Folders) != 1 || projects[1].Folders["other"] != "/work/shop" {
		t.Errorf("projects %+v", projects)
	}
}

func TestWantsLeaveEarlierViewsAlone(t *testing.T) {
	s := New(t)
	addProject(t, s, "shop")
	notes, db := settings.Want{Kind: capability.Skill, Name: "notes"}, settings.Want{Kind: capability.MCP, Name: "db"}
	for _, want := range []settings.Want{notes, db, notes} {
		Must(t, s.Settings.SetWant(t.Context(), Manager, "shop", want, true))
	}
	before := s.Settings.View()
	Must(t, s.Settings.SetWant(t.Context(), Manager, "shop", notes, false))
	if was, now := before.Projects[0].Wants, s.Settings.View().Projects[0].Wants; len(was) != 2 || was[0] != notes || len(now) != 1 || now[0] != db {
		t.Errorf("wants were %v and are %v", was, now)
	}
	for _, bad := range []settings.Want{{Kind: capability.Shell, Name: "git"}, {Kind: capability.MCP, Name: " "}, {Kind: capability.MCP, Name: "\xff"}} {
		if err := s.Settings.SetWant(t.Context(), Manager, "shop", bad, true); !fault.Is(err, fault.Invalid) {
			t.Errorf("wanting %q gave %v", bad, err)
		}
	}
}
