package web

import (
	"interlock/handlers"
	"interlock/internal/account"
)

func taskRoutes(h *handlers.Handlers) []route {
	return []route{
		{get, "/tasks", account.ManageAgent, h.Tasks},
		{post, "/tasks", account.ManageAgent, h.TaskCreate},
		{get, "/tasks/check", account.ManageAgent, h.TaskCheck},
		{post, "/tasks/:id/title", account.ManageAgent, h.TaskRename},
		{post, "/tasks/:id/delete", account.ManageAgent, h.TaskDelete},
		{get, "/tasks/:id/handoff", account.ManageAgent, h.TaskHandoffPreview},
		{post, "/tasks/:id/handoff", account.ManageAgent, h.TaskHandoff},

		{get, "/tasks/:id", account.ManageAgent, h.Chat},
		{post, "/tasks/:id/messages", account.ManageAgent, h.ChatSend},
		{post, "/tasks/:id/stop", account.ManageAgent, h.ChatStop},
		{post, "/tasks/:id/drafts/:draft/discard", account.ManageAgent, h.ChatDiscard},
		{get, "/tasks/:id/choices", account.ManageAgent, h.ChatChoices},
		{get, "/tasks/:id/choices/:kind", account.ManageAgent, h.ChatChoice},
		{get, "/events/:id/call", account.Read, h.ChatCall},
	}
}
