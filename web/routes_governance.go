package web

import (
	"interlock/handlers"
	"interlock/internal/account"
)

func governanceRoutes(h *handlers.Handlers) []route {
	return []route{
		{get, "/governance", account.Read, h.Governance},
		{get, "/governance/:category", account.Read, h.GovernanceRules},
		{get, "/governance/tests", account.Read, h.GovernanceTests},
		{get, "/governance/history", account.Read, h.GovernanceHistory},
		{get, "/governance/history/:id", account.Read, h.GovernanceRevision},
		{get, "/governance/enforcement", account.Read, h.GovernanceEnforcement},
		{get, "/governance/export", account.Read, h.GovernanceExport},
		{get, "/governance/try", account.Read, h.GovernanceTry},

		{get, "/governance/review", account.Administer, h.GovernanceReview},
		{post, "/governance/draft/mode", account.Administer, h.GovernanceMode},
		{post, "/governance/draft/default", account.Administer, h.GovernanceDefault},
		{post, "/governance/draft/rule", account.Administer, h.GovernanceRule},
		{post, "/governance/draft/test", account.Administer, h.GovernanceTest},
		{post, "/governance/draft/remove", account.Administer, h.GovernanceRemove},
		{post, "/governance/draft/restore", account.Administer, h.GovernanceRestore},
		{post, "/governance/draft/settle", account.Administer, h.GovernanceSettle},
		{post, "/governance/draft/import", account.Administer, h.GovernanceImport},
		{post, "/governance/draft/discard", account.Administer, h.GovernanceDiscard},
		{post, "/governance/draft/save", account.Administer, h.GovernanceSave},
		{post, "/governance/history/:id/revert", account.Administer, h.GovernanceRevert},
		{post, "/governance/proposals/:id", account.Administer, h.GovernanceAnswer},
	}
}
