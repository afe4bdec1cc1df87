package fleet_test

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"interlock/internal/account"
	"interlock/internal/amount"
	"interlock/internal/budget"
	"interlock/internal/fleet/fleettest"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/internal/station"
)

func TestHostsShareTheStationsBudget(t *testing.T) {
	f := fleettest.New(t)
	_, _, err := f.Budgets.Set(t.Context(), admin, budget.Spec{Name: "all", Meter: settings.Meter{Unit: amount.Calls}, Limit: "20"})
	must(t, err)
	a, b := f.Join(t, "a"), f.Join(t, "b")
	action := gate.Action{Caller: journal.Caller{Route: journal.RouteHook}, Subject: policy.Action{Category: policy.Shell, Line: "ls"}}
	var admitted atomic.Int64
	var calls sync.WaitGroup
	for range 20 {
		for _, s := range []*station.Station{f.Station, a.Station, b.Station} {
			calls.Go(func() {
				if ticket, err := s.Gate.Begin(t.Context(), action); err == nil {
					admitted.Add(1)
					ticket.Finish(journal.Outcome{Result: journal.Success})
				} else if !strings.Contains(err.Error(), "0 calls left") {
					t.Error(err)
				}
			})
		}
	}
	calls.Wait()
	a.Sync()
	b.Sync()
	listed, err := a.Budgets.List(t.Context(), account.Actor{Role: account.Agent})
	if must(t, err); admitted.Load() != 20 || len(listed) != 1 || listed[0].Tally != (budget.Tally{Spent: 20}) {
		t.Errorf("%d were admitted, and a host's agent is shown %+v", admitted.Load(), listed)
	}
	f.Stop()
	if _, err := b.Gate.Begin(t.Context(), action); err == nil || !strings.Contains(err.Error(), "cannot reach") {
		t.Errorf("with the station away: %v", err)
	}
}
