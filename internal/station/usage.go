package station

import "interlock/internal/usage"

func (s *Station) newUsage() *usage.Service {
	return &usage.Service{Store: s.Store, Journal: s.Journal, Settings: s.Settings, Catalog: s.Catalog, TaskTitles: s.Tasks.Titles, HostName: s.Fleet.Name}
}
