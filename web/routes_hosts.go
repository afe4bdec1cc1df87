package web

import (
	"interlock/handlers"
	"interlock/internal/account"
)

func hostRoutes(h *handlers.Handlers) []route {
	return []route{
		{get, "/hosts", account.Read, h.Hosts},
		{post, "/hosts/invite", account.Administer, h.HostInvite},
		{get, "/hosts/:host", account.Read, h.Host},
		{get, "/hosts/:host/hooks", account.Read, h.HostHooks},
		{post, "/hosts/:host/revoke", account.Administer, h.HostRevoke},
		{post, "/hosts/:host/folder", account.Administer, h.HostFolder},
		{post, "/link/on", account.Administer, h.LinkOn},
		{post, "/link/off", account.Administer, h.LinkOff},
		{post, "/link/runs-nothing", account.Administer, h.LinkRunsNothing},

		{get, "/catalog/:kind/send", account.ManageAgent, h.CardSendForm},
		{post, "/catalog/:kind/send", account.ManageAgent, h.CardSend},
		{post, "/transfers/:transfer/cancel", account.ManageAgent, h.TransferCancel},
	}
}
