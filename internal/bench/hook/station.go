package main

import (
	"context"
	"fmt"
	"strconv"

	"interlock/internal/account"
	"interlock/internal/bench/rig"
	"interlock/internal/policy"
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
	return &bench{r}, r.Prepare(ctx, history, func(s *station.Station) error {
		_, err := s.Settings.EditPolicy(ctx, account.System, "", func(p policy.Policy) (policy.Policy, string, error) {
			for i := range rules { // three in four are read for a command, and the rest for a write
				category, name := policy.Shell, fmt.Sprintf([]string{"tool%d", "git task%d", "go task%d --force", "secret%d/**"}[i%4], i)
				if i%4 == 3 {
					category = policy.FileWrites
				}
				p = p.With(category, policy.Rule{Name: name, Decision: policy.Deny})
			}
			return p, "Added rules.", nil
		})
		return err
	})
}
