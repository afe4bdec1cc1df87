package web

import (
	"interlock/handlers"
	"interlock/internal/account"
)

// catalogRoutes name an identity by :kind, and by the name and digest in the query.
func catalogRoutes(h *handlers.Handlers) []route {
	return []route{
		{get, "/catalog", account.Read, h.Catalog},
		{post, "/catalog/approve", account.Review, h.CatalogApprove},
		{get, "/catalog/add", account.ManageAgent, h.ServerForm},
		{post, "/catalog/add", account.ManageAgent, h.ServerAdd},

		{get, "/catalog/:kind", account.Read, h.Card},
		{get, "/catalog/:kind/changes", account.Read, h.CardChanges},
		{get, "/catalog/:kind/file", account.Read, h.CardFile},
		{post, "/catalog/:kind/check", account.Read, h.CardCheck},
		{post, "/catalog/:kind/request", account.Read, h.CardRequest},
		{post, "/catalog/:kind/inspect", account.Review, h.CardInspect},
		{post, "/catalog/:kind/approve", account.Review, h.CardApprove},
		{post, "/catalog/:kind/reject", account.Review, h.CardReject},
		{post, "/catalog/:kind/revoke", account.Review, h.CardRevoke},
		{post, "/catalog/:kind/remove", account.ManageAgent, h.CardRemove},

		{get, "/projects", account.Read, h.Projects},
		{post, "/projects", account.ManageAgent, h.ProjectAdd},
		{get, "/projects/:id/url", account.ManageAgent, h.ProjectURL},
	}
}
