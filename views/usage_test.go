package views

import (
	"testing"

	"interlock/internal/journal"
)

func TestASumSaysHowManyRunsItLacks(t *testing.T) {
	runs := journal.Tally{Admitted: 3, Calls: 2, Cancelled: 1}
	for reported, want := range map[int64]string{2: "measured, from 2 of 3 runs", 3: "measured"} {
		if got := provenance(journal.Runs, &runs, journal.Measure{Value: 900, Measured: reported}); got != want {
			t.Errorf("%q, want %q", got, want)
		}
	}
}

func TestASumWithARunThatWasCutShortIsALowerBound(t *testing.T) {
	var runs journal.Tally
	for _, partial := range []bool{false, true} {
		run := journal.Entry{Outcome: journal.Outcome{Result: journal.Success, Tokens: journal.Tokens{Input: 600}, Partial: partial}}
		runs.Add(new(run.Tally()))
	}
	if got := sumText(runs.Tokens, counted) + " " + provenance(journal.Runs, &runs, runs.Tokens); got != "≥\u00a01,200 measured, 1 cut short" || runs.Cost.Partial != 0 {
		t.Errorf("it reads %q, and the cost is %+v", got, runs.Cost)
	}
}

func TestAScaleIsRoundInTheUnitOfItsLabels(t *testing.T) {
	for i, c := range []struct {
		value int64
		want  string
	}{{7350, "4,000 8,000"}, {26_000, "$0.02 $0.04"}, {70e6, "1.0 min 2.0 min"}, {1.7e6, "1.0 s 2.0 s"}, {147 << 20, "100.0 MiB 200.0 MiB"}} {
		g := gauges[i]
		drawn := chart{units: g.units, series: []series{{of: func(*journal.Tally) int64 { return c.value }}}}
		drawn.measure(nil, false)
		if got := g.format(drawn.top/2) + " " + g.format(drawn.top); got != c.want {
			t.Errorf("%s: %q, want %q", g.title, got, c.want)
		}
	}
}
