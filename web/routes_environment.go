package web

import (
	"interlock/handlers"
	"interlock/handlers/api"
	"interlock/internal/account"
	"interlock/internal/station"
)

// environmentRoutes name an entry by the project and the name in the query.
func environmentRoutes(h *handlers.Handlers) []route {
	return []route{
		{get, "/environment", account.Read, h.Environment},
		{post, "/environment", account.Administer, h.EnvironmentAdd},
		{post, "/environment/import", account.Administer, h.EnvironmentImport},
		{post, "/environment/move", account.Administer, h.EnvironmentMove},
		{post, "/environment/requests/:id/accept", account.Administer, h.EnvironmentAccept},
		{post, "/environment/requests/:id/decline", account.Administer, h.EnvironmentDecline},
		{post, "/environment/key/unlock", account.Administer, h.EnvironmentUnlock},
		{post, "/environment/key/new", account.Administer, h.EnvironmentNewKey},
		{post, "/environment/key/move", account.Administer, h.EnvironmentMoveKey},

		{get, "/environment/entry", account.Read, h.Entry},
		{post, "/environment/entry", account.Administer, h.EntrySet},
		{post, "/environment/entry/grant", account.Administer, h.EntryGrant},
		{post, "/environment/entry/revoke", account.Administer, h.EntryRevoke},
		{post, "/environment/entry/remove", account.Administer, h.EntryRemove},
	}
}

func environmentOperations(s *station.Station) []route {
	return []route{
		operation(s, api.ListEnvironment, account.Read),
		operation(s, api.SetValue, account.Administer),
		operation(s, api.RemoveValue, account.Administer),
		operation(s, api.GrantValue, account.Administer),
		operation(s, api.RevokeValue, account.Administer),
		operation(s, api.ImportEnvironment, account.Administer),
		operation(s, api.MoveSecrets, account.Administer),
		operation(s, api.SecretKey, account.Read),
		operation(s, api.UnlockSecrets, account.Administer),
		operation(s, api.NewSecretKey, account.Administer),
		operation(s, api.MoveSecretKey, account.Administer),
	}
}
