package api

import (
	"context"

	"interlock/internal/account"
	"interlock/internal/journal"
	"interlock/internal/station"
)

// ListEvents returns one page of the journal. The host may be given by its name.
var ListEvents = Operation[journal.Filter, journal.Page]{"/api/events",
	func(ctx context.Context, s *station.Station, _ account.Actor, in journal.Filter) (journal.Page, error) {
		if err := resolveHost(s, &in.Host); err != nil {
			return journal.Page{}, err
		}
		return s.Journal.Query(ctx, in)
	}}
