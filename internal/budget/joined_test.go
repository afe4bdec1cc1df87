package budget_test

import (
	"context"
	"errors"
	"testing"

	"interlock/internal/budget"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/settings"
	. "interlock/internal/station/stationtest"
)

// join returns a host with the station's budgets. Its every request arrives twice, and the reply passes through link.
func (r rig) join(link func(error) error) rig {
	host := newRig(r.t)
	_, err := host.Settings.Commit(r.t.Context(), Admin, settings.Change{Area: journal.AreaHosts, Edit: func(c *settings.Config) (string, error) {
		c.Budgets = r.Settings.View().Budgets
		return "Adopted", nil
	}})
	Must(r.t, err)
	joined := budget.Joined{Journal: host.Journal, Settings: host.Settings, Ask: func(ctx context.Context, request budget.Request) error {
		_ = r.Budgets.ReserveFor(ctx, host.Store.Host, request) // only the second reply arrives
		return link(r.Budgets.ReserveFor(ctx, host.Store.Host, request))
	}}
	host.Gate = gate.New(host.Settings, host.Journal, gate.Nobody{}, joined)
	return host
}

func (r rig) importFrom(host rig) {
	r.t.Helper()
	Must(r.t, host.Journal.Flush(r.t.Context()))
	rows, err := host.Journal.Rows(r.t.Context(), 0, 1000)
	Must(r.t, err)
	_, err = r.Journal.Import(r.t.Context(), host.Store.Host, rows)
	Must(r.t, err)
}

func TestHostsShareTheStationsBudget(t *testing.T) {
	r := newRig(t)
	r.set("docs", docs, "20")
	faithful := func(err error) error { return err }
	all := []rig{r, r.join(faithful), r.join(faithful)}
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
	for range 2 {
		r.importFrom(all[1])
		r.importFrom(all[2])
		r.expect("docs", budget.Tally{Spent: 20})
	}
}

func TestAHostThatHearsNoAnswerRefusesAndLosesNothing(t *testing.T) {
	r := newRig(t)
	r.set("docs", docs, "5")
	host := r.join(func(error) error { return errors.New("timed out") })
	host.admits(call("other"))
	host.refuses(call("docs"), "cannot reach")
	r.expect("docs", budget.Tally{Reserved: 1})
	r.importFrom(host)
	r.expect("docs", budget.Tally{})

	host.Gate = gate.New(host.Settings, host.Journal, gate.Nobody{}, budget.Joined{Journal: host.Journal, Settings: host.Settings})
	host.admits(call("other"))
	host.refuses(call("docs"), "cannot reach")
}
