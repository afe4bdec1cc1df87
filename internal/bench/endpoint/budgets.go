package main

import (
	"context"
	"errors"

	"interlock/internal/account"
	"interlock/internal/amount"
	"interlock/internal/bench/rig"
	"interlock/internal/budget"
	"interlock/internal/capability"
	"interlock/internal/settings"
	"interlock/internal/station"
)

// compareBudget measures a station whose calls are under a budget against one whose calls are not.
func (o options) compareBudget(ctx context.Context, programs string, free gateway) (err error) {
	r, err := rig.New(programs, "budgeted")
	if err != nil {
		return err
	}
	budgeted, err := o.startInterlock(ctx, r, func(s *station.Station) error {
		_, _, err := s.Budgets.Set(ctx, account.System, budget.Spec{Name: "calls", Limit: "1,000,000,000", Meter: settings.Meter{
			Unit: amount.Calls, Period: settings.Day, Kind: capability.MCP, Capability: serverName(o.servers - 1),
		}})
		return err
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, budgeted.Stop()) }()
	return o.compare(ctx, "NO BUDGET/S\tBUDGET/S", free, budgeted, o.smallCalls())
}
