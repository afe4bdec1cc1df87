package budget_test

import (
	"context"
	"errors"
	"testing"

	"interlock/internal/budget"
	"interlock/internal/journal"
	"interlock/internal/station"
	. "interlock/internal/station/stationtest"
)

// badLink delivers each request twice, and may lose the reply.
type badLink struct {
	budget.Station
	at   *budget.Service
	host string
	loss error
}

func (l *badLink) Reserve(ctx context.Context, request budget.Request) error {
	return errors.Join(l.at.ReserveFor(ctx, l.host, request), l.at.ReserveFor(ctx, l.host, request), l.loss)
}

func TestAJoinedHostOnABadLinkNeitherOverspendsNorLosesAnything(t *testing.T) {
	r, host := newRig(t), newRig(t)
	r.set("docs", docs, "5")
	Must(t, host.Settings.Adopt(t.Context(), r.Settings.View().Shared(), FreePort(t), nil))
	link := &badLink{at: r.Budgets, host: host.Store.Host}
	host.Budgets.SetStation(link)
	host.admits(call("docs")).Finish(ended(journal.Success))
	link.loss = errors.New("timed out")
	host.refuses(call("docs"), "cannot reach")
	r.expect("docs", budget.Tally{Reserved: 2})

	Must(t, host.Journal.Flush(t.Context()))
	rows, err := host.Journal.Rows(t.Context(), 0, 100)
	Must(t, err)
	for range 2 {
		_, err = r.Journal.Import(t.Context(), host.Store.Host, rows)
		Must(t, err)
		r.expect("docs", budget.Tally{Spent: 1})
	}

	hook, err := station.OpenExisting(t.Context(), host.Config)
	Must(t, err)
	rig{hook, t}.admits(call("other"))
	rig{hook, t}.refuses(call("docs"), "cannot reach")
	Must(t, hook.Close())
}
