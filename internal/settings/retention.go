package settings

import (
	"cmp"
	"context"
	"fmt"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/journal"
)

// Retention says how long the journal keeps what. A zero is the default.
type Retention struct {
	DetailDays int `json:"detail_days,omitzero"` // each call's own row
	DailyDays  int `json:"daily_days,omitzero"`  // totals by day; those by month stay
	GiB        int `json:"gib,omitzero"`         // the size past which the oldest calls go early
}

// The largest settings.
const (
	maxDays = 36500
	maxGiB  = 10000
)

// Filled returns the retention with the default in place of each zero.
func (r Retention) Filled() Retention {
	return Retention{cmp.Or(r.DetailDays, 90), cmp.Or(r.DailyDays, 400), cmp.Or(r.GiB, 5)}
}

// String describes the retention.
func (r Retention) String() string {
	r = r.Filled()
	return fmt.Sprintf("Calls are kept for %s or up to %d GiB, and totals by day for %s.", days(r.DetailDays), r.GiB, days(r.DailyDays))
}

func days(n int) string {
	if n == 1 {
		return "1 day"
	}
	return fmt.Sprintf("%d days", n)
}

// SetRetention changes all three settings. What they no longer keep is gone within moments.
func (s *Settings) SetRetention(ctx context.Context, actor account.Actor, r Retention) error {
	err := cmp.Or(actor.Need(account.Administer),
		within("detail_days", "days", r.DetailDays, maxDays), within("daily_days", "days", r.DailyDays, maxDays), within("gib", "GiB", r.GiB, maxGiB))
	if err != nil {
		return err
	}
	_, err = s.Commit(ctx, actor, Change{Area: journal.AreaStation, Name: "Retention", Edit: func(c *Config) (string, error) {
		if c.Retention.Filled() != r {
			c.Retention = r
		}
		return r.String(), nil
	}})
	return err
}

func within(field, unit string, n, most int) error {
	if n < 1 || n > most {
		return fault.Field(field, "Give a whole number of %s from 1 to %d.", unit, most)
	}
	return nil
}
