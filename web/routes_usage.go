package web

import (
	"interlock/handlers"
	"interlock/internal/account"
)

func usageRoutes(h *handlers.Handlers) []route {
	return []route{
		{get, "/usage", account.Read, h.Usage},
		{get, "/usage/export.csv", account.Read, h.UsageCSV},
		{get, "/usage/export.json", account.Read, h.UsageJSON},
		{post, "/usage/verify", account.Read, h.JournalVerify},
		{post, "/usage/retention", account.Administer, h.JournalRetention},
	}
}
