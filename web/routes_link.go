package web

import (
	"interlock/handlers"
	"interlock/handlers/api"
	"interlock/internal/account"
	"interlock/internal/station"
)

func linkRoutes(s *station.Station) []route {
	return []route{
		operation(s, api.LinkStatus, account.Read),
		operation(s, api.OpenLink, account.Administer),
		operation(s, api.CloseLink, account.Administer),
		operation(s, api.ClusterConfig, account.Administer),
		operation(s, api.RunNothing, account.Administer),
		operation(s, api.ListHosts, account.Read),
		operation(s, api.InviteHost, account.Administer),
		operation(s, api.RevokeHost, account.Administer),
	}
}

// joinedRoutes are all that a joined host serves. Nobody signs in there, and nothing is changed there.
func joinedRoutes(h *handlers.Handlers) []route {
	return []route{
		{get, "/healthz", public, health},
		{get, "/static/:version/*", public, asset},
		{get, "/*", public, h.Joined},
		{post, "/*", public, h.JoinedRefusal},
	}
}
