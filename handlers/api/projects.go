package api

import (
	"context"

	"interlock/internal/account"
	"interlock/internal/settings"
	"interlock/internal/station"
)

// Project is a project on this host.
type Project struct {
	ID     string `json:"id,omitzero"`
	Name   string `json:"name"`
	Folder string `json:"folder"`
}

func projectOf(view *settings.View, p *settings.Project) Project {
	return Project{p.ID, p.Name, view.Folder(p)}
}

// ListProjects returns the projects.
var ListProjects = Operation[None, []Project]{"/api/projects",
	func(_ context.Context, s *station.Station, _ account.Actor, _ None) ([]Project, error) {
		view := s.Settings.View()
		projects := make([]Project, len(view.Projects))
		for i := range view.Projects {
			projects[i] = projectOf(view, &view.Projects[i])
		}
		return projects, nil
	}}

// AddProject makes a project of a folder.
var AddProject = Operation[Project, Project]{"/api/projects/add",
	func(ctx context.Context, s *station.Station, actor account.Actor, in Project) (Project, error) {
		added, err := s.Settings.AddProject(ctx, actor, in.Name, in.Folder)
		if err != nil {
			return Project{}, err
		}
		return projectOf(s.Settings.View(), added), nil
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
