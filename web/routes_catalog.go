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
		{post, "/catalog/:kind/process", account.ManageAgent, h.CardProcess},
		{get, "/catalog/:kind/test", account.ManageAgent, h.CardTestForm},
		{post, "/catalog/:kind/test", account.ManageAgent, h.CardTest},
		{post, "/catalog/:kind/sign-in", account.ManageAgent, h.CardSignIn},
		{post, "/catalog/:kind/sign-out", account.ManageAgent, h.CardSignOut},
		{get, "/oauth/callback", account.ManageAgent, h.CardSignedIn},
		{post, "/catalog/:kind/diagnose", account.Read, h.CardDiagnose},
		{post, "/catalog/places/:place/preview", account.ManageAgent, h.ServePreview},
		{post, "/catalog/places/:place/serve", account.ManageAgent, h.Serve},
		{post, "/catalog/moves/:id/undo", account.ManageAgent, h.ServeUndo},
	}
}
