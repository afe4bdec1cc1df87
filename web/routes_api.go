package web

import "interlock/internal/station"

// apiRoutes are the command line's. Their paths start with /api/.
func apiRoutes(*station.Station) []route {
	return []route{}
}
