package areas

import (
	"context"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/provider"
	"interlock/internal/version"
)

func (s *Service) stationTools() []tool {
	return []tool{
		define(capability.AreaStation, "station_status", "Show this computer, its coding apps and which areas are open.", s.status),
		define(capability.AreaStation, "station_diagnose", "Find out why a server or a skill does not work, and the narrow fix.",
			func(ctx context.Context, c caller, in named) ([]catalog.Diagnosis, error) {
				return s.Catalog.Diagnose(ctx, c.Actor, in.ref())
			}),
	}
}

type status struct {
	Version   string              `json:"version"`
	Project   string              `json:"project,omitzero"`
	OpenAreas []capability.AreaID `json:"open_areas"`
	Hosts     []host              `json:"hosts"`
}

type host struct {
	ID        string      `json:"id"`
	OS        string      `json:"os"`
	Providers []installed `json:"providers"`
}

// installed leaves out where the evidence lies: those paths lead to credentials.
type installed struct {
	Provider  capability.Provider `json:"provider"`
	Installed capability.Finding  `json:"installed"`
	SignedIn  capability.Finding  `json:"signed_in"`
}

func (s *Service) status(_ context.Context, c caller, _ struct{}) (status, error) {
	here, scanner := host{ID: s.Host, OS: s.Machine.OS}, provider.NewScanner(s.Machine)
	for _, p := range provider.All {
		install := scanner.Install(p)
		here.Providers = append(here.Providers, installed{p, install.Installed, install.SignedIn})
	}
	view := s.Settings.View()
	result := status{Version: version.String(), OpenAreas: view.Access.Areas, Hosts: []host{here}}
	if project, err := view.Project(c.Project); err == nil {
		result.Project = project.Name
	}
	return result, nil
}
