package rig

import (
	"context"
	"fmt"

	"interlock/internal/account"
	"interlock/internal/policy"
	"interlock/internal/station"
)

// AddRules adds that many Deny rules to the station's policy.
func AddRules(ctx context.Context, s *station.Station, rules int) error {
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
}
