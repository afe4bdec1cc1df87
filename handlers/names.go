package handlers

import "interlock/views"

func (h *Handlers) names() views.Names {
	f, own := h.station.Fleet, h.station.Store.Host
	names := views.Names{HostID: own, HostName: f.Name(own), HostNamed: f.Name, Home: h.station.Machine.Home}
	for _, host := range f.Hosts() {
		if host.Revoked.IsZero() {
			names.Hosts = append(names.Hosts, views.Option{Value: host.ID, Label: host.Name})
		}
	}
	names.Projects = views.ProjectOptions(h.station.Settings.View().Projects)
	return names
}

// otherHost returns the name of the host with that id, or "" for this computer.
func (h *Handlers) otherHost(id string) string {
	if id == h.station.Store.Host {
		return ""
	}
	return h.station.Fleet.Name(id)
}
