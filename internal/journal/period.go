package journal

import (
	"time"

	"interlock/internal/fault"
)

// Period is a day (2027-01-04), a month (2027-01) or all time, in UTC.
type Period string

// AllTime is the period that has every other.
const AllTime Period = ""

const monthLayout = "2006-01"

// DayOf returns the day that has the time.
func DayOf(t time.Time) Period { return Period(t.UTC().Format(time.DateOnly)) }

// MonthOf returns the month that has the time.
func MonthOf(t time.Time) Period { return Period(t.UTC().Format(monthLayout)) }

// IsDay reports whether the period is a day.
func (p Period) IsDay() bool { return len(p) > len(monthLayout) }

// Month returns the month that has a day. Any other period it returns as it is.
func (p Period) Month() Period { return p[:min(len(p), len(monthLayout))] }

// Start returns when a day or a month begins, or the zero time.
func (p Period) Start() time.Time {
	layout := monthLayout
	if p.IsDay() {
		layout = time.DateOnly
	}
	start, _ := time.Parse(layout, string(p))
	return start
}

// Plus returns the day, or the month, that comes n after this one.
func (p Period) Plus(n int) Period {
	if p.IsDay() {
		return DayOf(p.Start().AddDate(0, 0, n))
	}
	return MonthOf(p.Start().AddDate(0, n, 0))
}

func (p Period) check() error {
	if p != AllTime && p.Start().IsZero() {
		return fault.Field("period", "%.32q is not a period. Write a month like 2027-01, or a day like 2027-01-04.", p)
	}
	return nil
}
