package stationtest

import (
	"interlock/internal/station"
	"interlock/web/endpoint"
)

// Endpoint gives a station its endpoint, which follows the settings until it is closed.
func Endpoint(s *station.Station) *endpoint.Endpoint {
	door := endpoint.New(s.Settings, s.Journal, s.Areas)
	door.KeepClosed(nil)
	return door
}
