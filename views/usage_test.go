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
