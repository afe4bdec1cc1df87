//go:build e2e

package e2e

import (
	"errors"
	"strings"
	"testing"
	"time"

	"interlock/internal/bench/rig"
	"interlock/internal/capability"
	"interlock/internal/journal"
	"interlock/internal/provider"
	"interlock/internal/station"
)

// giveHistory puts a past into the journal of a station that is not running.
func (s *Station) giveHistory(history rig.History, keep journal.Retention) {
	ctx := s.t.Context()
	open, err := station.OpenExisting(ctx, station.Config{Data: s.Data, Machine: provider.MachineAt(s.Root)})
	must(s.t, err)
	must(s.t, errors.Join(history.Record(ctx, open.Journal, func(int) {}), open.Journal.Expire(ctx, keep), open.Close()))
}

func TestUsageIsTheSameAfterExpiry(t *testing.T) {
	s := start(t)
	p := s.SignIn("admin")
	p.Go("/usage")
	p.WaitText("Nothing was observed")
	p.Review("usage-empty")

	s.Stop()
	used := []journal.Identity{
		{Kind: capability.MCP, Name: "docs", Digest: capability.Digest("sha256:" + strings.Repeat("a", 64))},
		{Kind: capability.Skill, Name: "notes", Digest: capability.Digest("sha256:" + strings.Repeat("b", 64))},
	}
	s.giveHistory(rig.History{Calls: 6000, Days: 50, Identities: used}, journal.Retention{Bytes: 3 << 20})
	s.Serve()
	p.Go("/")
	p.WaitText("The journal is full")

	// The month in which the history begins has days on which nothing was observed.
	first := string(journal.MonthOf(time.Now().AddDate(0, 0, -50)))
	p.Go("/usage?period=" + first)
	p.WaitText("Calls by capability")
	p.Review("usage")
	p.Press("All time")
	p.WaitFor(".chart .gap")
	p.Press("Task runs")
	p.WaitText("Task runs by provider")
	p.WaitText("observed, not a limit")
	p.Review("usage-runs")

	p.Go("/usage?period=all")
	p.Press("git status")
	p.WaitText("Calls by project")
	p.Press("Card")
	p.WaitText("measured, over")
	p.Review("usage-card")

	p.Go("/usage?period=all")
	const export = `fetch(document.querySelector('a[href*="export.csv"]').href, {headers: {"Interlock-Proof": localStorage["Interlock-Proof"], "HX-Request": "true"}}).then((r) => r.text())`
	figures, sheet, rows := p.Text(".totals"), evaluate[string](p, "the export", export), s.Run("usage", "--json")
	if !strings.Contains(sheet, "shell,git status,") {
		t.Fatalf("the export is\n%s", sheet)
	}
	p.Press("Change")
	p.Type("#field-detail_days", "soon")
	p.Press("Save")
	p.WaitText("Give a whole number of days")
	p.Type("#field-detail_days", "1")
	p.Type("#field-daily_days", "1")
	p.Press("Save")
	p.WaitText("Calls are kept for 1 day")
	p.Wait(`fetch("/usage?period="+%s, {headers: {"Interlock-Proof": localStorage["Interlock-Proof"]}}).then((r) => r.text()).then((t) => t.includes("no longer kept apart"))`, first)
	p.Go("/usage?period=all")
	if p.Text(".totals") != figures || evaluate[string](p, "the export", export) != sheet || s.Run("usage", "--json") != rows {
		t.Errorf("the totals were %q, and are %q", figures, p.Text(".totals"))
	}
	if calls := strings.Count(s.Run("events", "--kind", "call", "--limit", "1000", "--json"), `"kind":"call"`); calls > 130 {
		t.Errorf("%d calls are left", calls)
	}
	p.Press("Verify")
	p.WaitText("The journal is intact")
	p.Review("usage-verify")
}
