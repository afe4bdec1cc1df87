package web

import (
	"interlock/handlers"
	"interlock/internal/account"
)

func projectRoutes(h *handlers.Handlers) []route {
	return []route{
		{get, "/projects", account.Read, h.Projects},
		{post, "/projects", account.ManageAgent, h.ProjectAdd},
		{get, "/projects/:id", account.Read, h.Project},
		{get, "/projects/:id/url", account.ManageAgent, h.ProjectURL},
		{post, "/projects/:id/name", account.ManageAgent, h.ProjectRename},
		{post, "/projects/:id/wants", account.ManageAgent, h.ProjectWant},
		{post, "/projects/:id/folder", account.Administer, h.ProjectMove},
		{post, "/projects/:id/remove", account.Administer, h.ProjectRemove},
	}
}
