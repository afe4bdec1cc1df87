package budget

import (
	"fmt"
	"time"

	"interlock/internal/fault"
	"interlock/internal/settings"
)

// ResetLayout is how the end of a period is written.
const ResetLayout = "2006-01-02 15:04 MST"

// shortfall is a budget that has no room for an action.
type shortfall struct {
	want
	Tally
	view *settings.View
}

// shortOf returns, of the budgets that have no room, the one that resets last.
func shortOf(view *settings.View, wants []want, tallies []Tally) *shortfall {
	var short *shortfall
	for i, w := range wants {
		if !w.fits(tallies[i].Used()) && (short == nil || short.Ends != 0 && (w.Ends == 0 || w.Ends > short.Ends)) {
			short = &shortfall{w, tallies[i], view}
		}
	}
	return short
}

func (s *shortfall) refusal() error {
	left := s.left(s.of.Limit)
	text := fmt.Sprintf("%s has %s left", title(s.view, s.of), s.Unit.Format(left))
	if left > 0 {
		text += ", and this could take " + s.Unit.Format(s.Amount)
	}
	text += ", so nothing has run."
	if s.Reserved > 0 {
		text += fmt.Sprintf(" Work that is in flight, or whose outcome is unknown, holds %s of it.", s.Unit.Format(s.Reserved))
	}
	switch {
	case s.Ends == 0:
		text += " It does not reset."
	case max(s.Amount, 1) > s.of.Limit:
		text += fmt.Sprintf(" It resets at %s, but even the whole of it is too little.", s.resets())
	default:
		text += fmt.Sprintf(" It resets at %s.", s.resets())
	}
	return fault.New(fault.Limit, "%s An admin can raise it on Interlock's Budgets page.", text)
}

func (s *shortfall) resets() string { return time.Unix(s.Ends, 0).UTC().Format(ResetLayout) }
