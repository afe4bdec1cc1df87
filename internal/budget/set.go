package budget

import (
	"context"
	"slices"
	"strings"
	"time"

	"interlock/internal/account"
	"interlock/internal/amount"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/settings"
)

// Limits on the budgets themselves.
const (
	maxBudgets      = 200
	maxByAgents     = 50
	maxAgentChanges = 30 // in an hour
)

// Set adds a budget or replaces the one of that name, and says what it did. One that
// counts the same as before keeps its spending. An agent may only add a budget, or
// lower one, in its own project; on the bare URL, at the station.
func (s *Service) Set(ctx context.Context, actor account.Actor, spec Spec) (status Status, summary string, err error) {
	if err := actor.NeedOrAgent(account.Administer); err != nil {
		return Status{}, "", err
	}
	view := s.config.Settings.View()
	if old := named(&view.Config, tidy(spec.Name)); old != nil && spec.Meter == (settings.Meter{}) && sees(view, actor, old) {
		spec.Meter, spec.Price = old.Meter, amount.Dollars.Text(old.Price)
	}
	if actor.IsAgent() {
		spec.Project = actor.Project
		// The settings are stored and shown in clear.
		if said := spec.Name + "\n" + spec.Capability; s.config.Vault.RedactKnown(said) != said {
			return Status{}, "", fault.Field("name", "A name must not hold a secret.")
		}
	}
	b, err := s.resolve(ctx, spec)
	if err != nil {
		return Status{}, "", err
	}
	b.ByAgent = actor.IsAgent()
	view, err = s.commit(ctx, actor, b, func(c *settings.Config) (string, error) {
		if spec.OnlyNew && named(c, b.Name) != nil {
			return "", fault.Field("name", "There is a budget named %s already.", b.Name)
		}
		if actor.IsAgent() {
			if err := s.allowAgent(c, b); err != nil {
				return "", err
			}
		}
		summary, err = put(c, b)
		return summary, err
	})
	if err != nil {
		return Status{}, "", err
	}
	s.flush(ctx)
	status, err = s.status(ctx, view, named(&view.Config, b.Name))
	return status, summary, err
}

func put(c *settings.Config, b settings.Budget) (summary string, err error) {
	old := named(c, b.Name)
	switch {
	case old == nil && len(c.Budgets) >= maxBudgets:
		return "", fault.New(fault.Limit, "A station can have %d budgets at most. Remove one first.", maxBudgets)
	case old == nil:
		c.Budgets = append(c.Budgets, b)
		return "Added " + b.Name + ": " + b.Describe(c), nil
	case old.Meter != b.Meter:
		summary = "Replaced " + b.Name + ", which was " + old.Describe(c) + ". It counts from zero: " + b.Describe(c)
	default:
		// A server that was renamed meanwhile must go on counting.
		b.Digests = slices.Compact(slices.Sorted(slices.Values(slices.Concat(old.Digests, b.Digests))))
		if b.ID, b.Since = old.ID, old.Since; b.ByAgent {
			b.Name, b.Digests, b.ByAgent = old.Name, old.Digests, old.ByAgent
		}
		summary = changed(c, *old, b)
	}
	*old = b
	return summary, nil
}

func changed(c *settings.Config, old, b settings.Budget) string {
	switch {
	case b.Limit > old.Limit:
		return "Raised " + b.Name + " from " + b.Unit.Number(old.Limit) + " to " + b.Describe(c)
	case b.Limit < old.Limit:
		return "Lowered " + b.Name + " from " + b.Unit.Number(old.Limit) + " to " + b.Describe(c)
	}
	return b.Name + " is " + b.Describe(c)
}

// allowAgent refuses a change after which anything could spend more, and a flood of them.
func (s *Service) allowAgent(c *settings.Config, b settings.Budget) error {
	byAgents := 0
	for _, other := range c.Budgets {
		if other.ByAgent {
			byAgents++
		}
	}
	s.agentChanges = slices.DeleteFunc(s.agentChanges, func(t time.Time) bool { return time.Since(t) > time.Hour })
	switch old := named(c, b.Name); {
	case old == nil && byAgents >= maxByAgents:
		return fault.New(fault.Limit, "Agents have added %d budgets, which is the limit. Lower one of them instead.", maxByAgents)
	case old != nil && old.Project != b.Project:
		return fault.New(fault.Forbidden, "That name belongs to a budget outside this project. Choose another name.")
	case old != nil && (old.Meter != b.Meter || old.Price != b.Price || b.Limit > old.Limit):
		return fault.New(fault.Forbidden, "%s is %s. An agent may only lower that limit, with all else the same. Ask the person for any other change.", old.Name, old.Describe(c))
	case len(s.agentChanges) >= maxAgentChanges:
		return fault.New(fault.Limit, "Agents may add or lower %d budgets an hour, and have.", maxAgentChanges)
	}
	s.agentChanges = append(s.agentChanges, time.Now())
	return nil
}

// SetLimit changes only the limit of the budget with that id or name.
func (s *Service) SetLimit(ctx context.Context, actor account.Actor, budget, limit string) (summary string, err error) {
	return s.edit(ctx, actor, budget, func(c *settings.Config, b *settings.Budget) (_ string, err error) {
		old := *b
		b.ByAgent = false
		b.Limit, err = b.Unit.Parse("limit", limit)
		return changed(c, old, *b), err
	})
}

// Remove ends the budget with that id or name. Its spending is kept, for a restore that brings it back.
func (s *Service) Remove(ctx context.Context, actor account.Actor, budget string) (summary string, err error) {
	return s.edit(ctx, actor, budget, func(c *settings.Config, b *settings.Budget) (string, error) {
		id, summary := b.ID, "Removed "+b.Name+", which was "+b.Describe(c)
		c.Budgets = slices.DeleteFunc(c.Budgets, func(each settings.Budget) bool { return each.ID == id })
		return summary, nil
	})
}

func (s *Service) edit(ctx context.Context, actor account.Actor, budget string, edit func(*settings.Config, *settings.Budget) (string, error)) (summary string, err error) {
	if err := actor.Need(account.Administer); err != nil {
		return "", err
	}
	found, err := find(&s.config.Settings.View().Config, budget)
	if err != nil {
		return "", err
	}
	_, err = s.commit(ctx, actor, *found, func(c *settings.Config) (string, error) {
		b, err := find(c, found.ID)
		if err == nil {
			summary, err = edit(c, b)
		}
		return summary, err
	})
	return summary, err
}

func (s *Service) commit(ctx context.Context, actor account.Actor, b settings.Budget, edit func(*settings.Config) (string, error)) (*settings.View, error) {
	return s.config.Settings.Commit(ctx, actor, settings.Change{Area: journal.AreaBudgets, Name: b.Name, Project: b.Project, Edit: edit})
}

// tidy leaves single spaces between words, and none around them.
func tidy(text string) string { return strings.Join(strings.Fields(text), " ") }
