package main

import (
	"context"
	"fmt"
	"strconv"

	"interlock/internal/bench/rig"
	"interlock/internal/station"
)

// bench is a station with a connected provider, rules and a past.
type bench struct{ *rig.Rig }

func prepare(ctx context.Context, programs string, rules, history int) (*bench, error) {
	r, err := rig.New(programs, strconv.Itoa(rules))
	if err != nil {
		return nil, err
	}
	if output, err := r.Command(ctx, "interlock", "connect", "claude", "--yes", "--data", r.Data).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("connect: %w: %s", err, output)
	}
	return &bench{r}, r.Prepare(ctx, history, func(s *station.Station) error { return rig.AddRules(ctx, s, rules) })
}
