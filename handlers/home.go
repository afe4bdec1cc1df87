package handlers

import (
	"github.com/labstack/echo/v4"

	"interlock/internal/account"
	"interlock/internal/journal"
	"interlock/views"
)

const latestCalls = 8

// Home lists what needs attention.
func (h *Handlers) Home(c echo.Context) error {
	calls, err := h.station.Journal.Query(ctx(c), journal.Filter{Kind: journal.KindCall, Limit: latestCalls})
	if err != nil {
		return err
	}
	page := views.HomePage{Agent: views.AgentPage{Access: h.station.Settings.View().Access}, Calls: calls.Entries}
	if waiting := h.station.Asks.Count(); waiting > 0 {
		page.Concerns = append(page.Concerns, views.Concern{
			Tone: views.Accent, Glyph: views.IconInbox, Title: views.Plural(waiting, "Ask") + " waiting",
			Text: "An agent cannot go on until somebody answers.",
			Step: views.Step{Label: "Answer", URL: "/approvals"}, Need: account.ManageAgent,
		})
	}
	return h.page(c, "Home", views.Home(page))
}
