package budget_test

import (
	"context"
	"errors"
	"testing"

	"interlock/internal/account"
	"interlock/internal/budget"
	"interlock/internal/capability"
	"interlock/internal/fleet/fleettest"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/station"
	. "interlock/internal/station/stationtest"
)

var docsClaim = gate.Claim{Call: true, Uses: []journal.Identity{{Kind: capability.MCP, Name: "docs"}}}

// unheard is a link on which each request arrives twice, and no reply at all.
type unheard struct {
	budget.Station
	at   *budget.Service
	host string
}

func (u unheard) Reserve(ctx context.Context, request budget.Request) error {
	return errors.Join(u.at.ReserveFor(ctx, u.host, request), u.at.ReserveFor(ctx, u.host, request), errors.New("timed out"))
}

func TestJoinedHostsReserveAtTheStation(t *testing.T) {
	f := fleettest.New(t)
	r := rig{f.Station, t}
	r.set("docs", docs, "20")
	a, b := f.Join(t, "a"), f.Join(t, "b")
	all := []*station.Station{r.Station, a.Station, b.Station}
	admitted := race(60, func(i int) error {
		ticket, err := all[i%len(all)].Gate.Begin(t.Context(), call("docs"))
		if err == nil {
			ticket.Finish(ended(journal.Success))
		}
		return err
	})
	if admitted != 20 {
		t.Errorf("%d were admitted", admitted)
	}
	rig{a.Station, t}.refuses(call("docs"), "0 calls left")
	a.Sync()
	b.Sync()
	r.expect("docs", budget.Tally{Spent: 20})
	listed, err := a.Budgets.List(t.Context(), account.Actor{Role: account.Agent})
	if Must(t, err); len(listed) != 1 || listed[0].Spent != 20 {
		t.Errorf("a host's agent is shown %+v", listed)
	}

	r.set("docs", docs, "21")
	Must(t, errors.Join(
		r.Budgets.ReserveFor(t.Context(), b.ID, budget.Request{ID: "twice", Claim: docsClaim}),
		r.Budgets.ReserveFor(t.Context(), b.ID, budget.Request{ID: "twice", Claim: docsClaim})))
	r.expect("docs", budget.Tally{Spent: 20, Reserved: 1})
	_, err = r.Budgets.Settle(t.Context(), Admin, "docs", "twice", "0")
	Must(t, err)

	a.Budgets.SetStation(unheard{at: r.Budgets, host: a.ID})
	rig{a.Station, t}.refuses(call("docs"), "cannot reach")
	a.Sync()
	r.expect("docs", budget.Tally{Spent: 20})

	f.Stop()
	hook, err := station.OpenExisting(t.Context(), b.Config)
	Must(t, err)
	for _, cut := range []rig{{b.Station, t}, {hook, t}} {
		cut.admits(call("other"))
		cut.refuses(call("docs"), "cannot reach")
	}
	Must(t, hook.Close())
}
