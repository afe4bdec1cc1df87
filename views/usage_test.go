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
