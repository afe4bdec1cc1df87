package handlers

import (
	"github.com/labstack/echo/v4"

	"interlock/internal/settings"
	"interlock/views"
)

// JournalVerify checks the journal, and shows what that found.
func (h *Handlers) JournalVerify(c echo.Context) error {
	check, err := h.station.Journal.Verify(ctx(c), nil)
	if err != nil {
		return err
	}
	return fragment(c, views.JournalCheck(check))
}

// JournalRetention sets what the journal keeps.
func (h *Handlers) JournalRetention(c echo.Context) error {
	keep := settings.Retention{DetailDays: formNumber(c, "detail_days"), DailyDays: formNumber(c, "daily_days"), GiB: formNumber(c, "gib")}
	return outcome(c, h.station.Settings.SetRetention(ctx(c), actor(c), keep), "Saved.")
}
