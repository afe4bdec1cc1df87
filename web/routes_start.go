package web

import (
	"interlock/handlers"
	"interlock/internal/account"
	"interlock/views"
)

// startRoutes are the first run. Its changes are made by the handlers of the pages that it borrows from.
func startRoutes(h *handlers.Handlers) []route {
	return []route{
		{get, "/start", account.ManageAgent, h.Start},
		{get, views.StartFound, account.ManageAgent, h.StartFound},
		{get, views.StartReview, account.ManageAgent, h.StartReview},
		{get, views.StartProviders, account.ManageAgent, h.StartProviders},
		{get, views.StartProviders + "/:provider/connect", account.ManageAgent, h.StartConnect},
		{post, views.StartProviders + "/:provider/connect", account.ManageAgent, h.ProviderConnect},
		{get, views.StartService, account.ManageAgent, h.StartService},
		{post, views.StartService, account.Administer, h.StartServiceInstall},
		{get, views.StartCall, account.ManageAgent, h.StartCall},
	}
}
