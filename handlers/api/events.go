package api

import (
	"context"

	"interlock/internal/account"
	"interlock/internal/journal"
	"interlock/internal/station"
)

// ListEvents returns one page of the journal.
var ListEvents = Operation[journal.Filter, journal.Page]{"/api/events",
	func(ctx context.Context, s *station.Station, _ account.Actor, in journal.Filter) (journal.Page, error) {
		return s.Journal.Query(ctx, in)
	}}
