package main

import (
	"net"

	"github.com/spf13/cobra"

	"interlock/internal/fault"
	"interlock/internal/fleet"
	"interlock/internal/fleet/embedded"
	"interlock/internal/proc"
	"interlock/internal/station"
	"interlock/web/endpoint"
)

// openEndpoint starts the endpoint, unless the station is to run nothing, and
// returns what the link needs to follow that setting.
func openEndpoint(s *station.Station) (*endpoint.Endpoint, fleet.Runtime) {
	door := endpoint.New(s.Settings, s.Journal, s.Areas)
	runNothing := func(nothing bool) {
		var why error
		if nothing {
			why = fault.New(fault.Conflict, "The station is set to run nothing itself: agents' commands and servers run on its hosts, and reach their host's endpoint.")
		}
		proc.Forbid(why)
		door.KeepClosed(why)
	}
	runNothing(s.Fleet.Link().RunsNothing)
	return door, fleet.Runtime{StartServer: embedded.Start, RunNothing: runNothing}
}

func greetHost(cmd *cobra.Command, s *station.Station, listener net.Listener) error {
	return say(cmd, "Interlock is running as %s, a host of %s, with its data in %s.\nIts state is at\n\n  http://%s/\n",
		s.Fleet.Self().Name, s.Fleet.Link().Station, s.Data, listener.Addr())
}
