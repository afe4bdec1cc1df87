package api

import (
	"cmp"
	"context"

	"interlock/internal/account"
	"interlock/internal/catalog"
	"interlock/internal/settings"
	"interlock/internal/station"
)

// Project is a project on this host.
type Project struct {
	ID     string `json:"id,omitzero"`
	Name   string `json:"name"`
	Folder string `json:"folder"`
	Host   string `json:"host,omitzero"` // when adding: the id or name of another that has the folder
	// Elsewhere has its folders on the other hosts, by their names.
	Elsewhere map[string]string `json:"elsewhere,omitempty"`
}

func projectOf(view *settings.View, p *settings.Project) Project {
	return Project{ID: p.ID, Name: p.Name, Folder: view.Folder(p)}
}

// ListProjects returns the projects.
var ListProjects = Operation[None, []Project]{"/api/projects",
	func(_ context.Context, s *station.Station, _ account.Actor, _ None) ([]Project, error) {
		view := s.Settings.View()
		projects := make([]Project, len(view.Projects))
		for i := range view.Projects {
			projects[i] = projectOf(view, &view.Projects[i])
			projects[i].Elsewhere = map[string]string{}
			for id, folder := range view.Projects[i].Folders {
				if host, err := s.Fleet.Host(id); err == nil && !host.Self && host.Revoked.IsZero() {
					projects[i].Elsewhere[host.Name] = folder
				}
			}
		}
		return projects, nil
	}}

// AddProject makes a project of a folder.
var AddProject = Operation[Project, Project]{"/api/projects/add",
	func(ctx context.Context, s *station.Station, actor account.Actor, in Project) (Project, error) {
		added, err := s.Catalog.AddProject(ctx, actor, in.Name, settings.HostFolder{Host: in.Host, Path: in.Folder})
		if err != nil {
			return Project{}, err
		}
		out := Project{ID: added.ID, Name: added.Name}
		for _, only := range added.Folders {
			out.Folder = only
		}
		return out, nil
	}}

// ProjectURL returns the endpoint address, a secret, of the project with that name.
var ProjectURL = Operation[string, string]{"/api/projects/url",
	func(_ context.Context, s *station.Station, _ account.Actor, name string) (string, error) {
		view := s.Settings.View()
		project, err := view.Project(name)
		if err != nil {
			return "", err
		}
		return view.ProjectURL(project.ID), nil
	}}

// ProjectRename names a project, and its new name.
type ProjectRename struct {
	Project string `json:"project"`
	To      string `json:"to"`
}

// RenameProject gives a project another name.
var RenameProject = Operation[ProjectRename, None]{"/api/projects/rename",
	func(ctx context.Context, s *station.Station, actor account.Actor, in ProjectRename) (None, error) {
		return None{}, s.Settings.RenameProject(ctx, actor, in.Project, in.To)
	}}

// ProjectFolder says where a project is on a host.
type ProjectFolder struct {
	Project string `json:"project"`
	Host    string `json:"host,omitzero"` // its id or name; empty for this one
	Path    string `json:"path,omitzero"` // empty for no folder
}

// MoveProject gives a project another folder on a host, or none.
var MoveProject = Operation[ProjectFolder, None]{"/api/projects/folder",
	func(ctx context.Context, s *station.Station, actor account.Actor, in ProjectFolder) (None, error) {
		return None{}, s.Catalog.SetFolder(ctx, actor, in.Project, settings.HostFolder{Host: cmp.Or(in.Host, s.Store.Host), Path: in.Path})
	}}

// RemoveProject forgets the project with that name.
var RemoveProject = Operation[string, None]{"/api/projects/remove",
	func(ctx context.Context, s *station.Station, actor account.Actor, name string) (None, error) {
		return None{}, s.Settings.RemoveProject(ctx, actor, name)
	}}

// ProjectWant says whether a project wants a capability.
type ProjectWant struct {
	Project string `json:"project"`
	settings.Want
	Wanted bool `json:"wanted"`
}

// SetProjectWant puts a capability on a project's list, or takes it off.
var SetProjectWant = Operation[ProjectWant, None]{"/api/projects/want",
	func(ctx context.Context, s *station.Station, actor account.Actor, in ProjectWant) (None, error) {
		return None{}, s.Settings.SetWant(ctx, actor, in.Project, in.Want, in.Wanted)
	}}

// ProjectWants returns what the project with that name wants, with what the hosts publish under each name.
var ProjectWants = Operation[string, []catalog.Wanted]{"/api/projects/wants",
	func(ctx context.Context, s *station.Station, actor account.Actor, name string) ([]catalog.Wanted, error) {
		list, err := s.Catalog.InProject(ctx, actor, name, catalog.Filter{Limit: 1})
		return list.Wanted, err
	}}
