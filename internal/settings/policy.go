package settings

import (
	"context"
	"strings"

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
	change, err := s.View().PolicyChange(project, edit)
	if err != nil {
		return nil, err
	}
	return s.Commit(ctx, actor, change)
}

// PolicyChange returns the change that EditPolicy commits, for a caller that has
// more to commit with it.
func (v *View) PolicyChange(project string, edit PolicyEdit) (Change, error) {
	change := Change{Area: journal.AreaGovernance, Name: "Station policy"}
	if project != "" {
		found, err := v.Project(project)
		if err != nil {
			return Change{}, err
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
	return change, nil
}

// Granting returns the edit that adds the grants' rules.
func Granting(grants []policy.Grant) PolicyEdit {
	return func(p policy.Policy) (policy.Policy, string, error) {
		added := make([]string, len(grants))
		for i, grant := range grants {
			p = p.With(grant.Category, grant.Rule)
			added[i] = grant.Category.Title() + ": " + grant.Rule.Decision.Title() + " " + grant.Rule.Label()
		}
		return p, strings.Join(added, "; "), nil
	}
}
