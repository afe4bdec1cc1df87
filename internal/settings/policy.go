package settings

import (
	"context"

	"interlock/internal/account"
	"interlock/internal/journal"
	"interlock/internal/policy"
)

// PolicyOf returns the policy of the project with that id or name, or the
// station's if project is empty.
func (c *Config) PolicyOf(project string) (*policy.Policy, error) {
	if project == "" {
		return &c.Policy, nil
	}
	found, err := c.Project(project)
	if err != nil {
		return nil, err
	}
	return &found.Policy, nil
}

// PolicyEdit returns a changed copy of a policy, and what it changed, in words.
type PolicyEdit func(present policy.Policy) (changed policy.Policy, summary string, err error)

// EditPolicy saves a change to the policy of a project, or of the station if
// project is empty, as a revision.
func (s *Settings) EditPolicy(ctx context.Context, actor account.Actor, project string, edit PolicyEdit) (*View, error) {
	if err := actor.Need(account.Administer); err != nil {
		return nil, err
	}
	change := Change{Area: journal.AreaGovernance, Name: "Station policy"}
	if project != "" {
		found, err := s.View().Project(project)
		if err != nil {
			return nil, err
		}
		change.Name, change.Project = "Policy of "+found.Name, found.ID
	}
	change.Edit = func(c *Config) (summary string, err error) {
		level, err := c.PolicyOf(change.Project)
		if err != nil {
			return "", err
		}
		*level, summary, err = edit(*level)
		return summary, err
	}
	return s.Commit(ctx, actor, change)
}
