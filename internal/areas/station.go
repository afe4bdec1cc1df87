package areas

import (
	"context"
	"slices"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fleet"
	"interlock/internal/version"
)

func (s *Service) stationTools() []tool {
	return []tool{
		define(capability.AreaStation, "station_status", "Show the hosts, their coding apps and which areas are open.", s.status),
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
	MoreHosts int                 `json:"more_hosts,omitzero"`
}

// maxHosts is how many hosts station_status lists.
const maxHosts = 50

// host says nothing of a server or a hook by being online.
type host struct {
	ID        string              `json:"id"`
	Name      string              `json:"name"`
	OS        string              `json:"os"`
	Here      bool                `json:"here,omitzero"` // the agent runs on it
	Online    bool                `json:"online"`
	Settings  fleet.Stage         `json:"settings"`
	Providers []catalog.Installed `json:"providers"`
}

func (s *Service) status(ctx context.Context, c caller, _ struct{}) (status, error) {
	view := s.Settings.View()
	result := status{Version: version.String(), OpenAreas: view.Access.Areas}
	for _, each := range s.Fleet.Hosts() {
		if !each.Revoked.IsZero() {
			continue
		}
		if len(result.Hosts) == maxHosts {
			result.MoreHosts++
			continue
		}
		providers, err := s.Catalog.Providers(ctx, each.ID)
		if err != nil {
			return status{}, err
		}
		// A host's own words would reach the agent unreviewed, so its system is one of those that Interlock runs on.
		if !slices.Contains([]string{"linux", "darwin", "windows"}, each.OS) {
			each.OS = ""
		}
		result.Hosts = append(result.Hosts, host{each.ID, each.Name, each.OS, each.Self, each.Online, each.Settings.Stage(), providers})
	}
	result.Project = view.ProjectName(c.Project)
	return result, nil
}
