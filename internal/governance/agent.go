package governance

import (
	"context"
	"slices"
	"time"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/policy"
)

// Bounds on what agents can add to one level.
const (
	maxAgentRequests = 30 // Denies and proposals, within requestWindow
	requestWindow    = time.Hour
	maxAgentText     = 500 // bytes of a name, a tool or a reason
)

// Wish is a rule as an agent may word it. It has no digest, so it can neither make
// nor replace an approval, and it cannot skip a provider's prompt.
type Wish struct {
	Category policy.Category
	Name     string
	Tool     string
	Reason   string
}

func (w Wish) rule(decision policy.Decision) policy.Rule {
	return policy.Rule{Name: w.Name, Tool: w.Tool, Decision: decision}
}

func (s *Service) checkWish(actor account.Actor, wish Wish, decision policy.Decision) error {
	if err := actor.NeedOrAgent(account.Administer); err != nil {
		return err
	}
	if max(len(wish.Name), len(wish.Tool), len(wish.Reason)) > maxAgentText {
		return fault.New(fault.Limit, "A rule's name, tool and reason have at most %d bytes each.", maxAgentText)
	}
	return s.checkRule(wish.Category, wish.rule(decision))
}

// spend needs s.proposing. It counts one more change by the agents of a level.
func (s *Service) spend(project string) error {
	recent := slices.DeleteFunc(s.requests[project], func(t time.Time) bool { return time.Since(t) > requestWindow })
	if s.requests[project] = recent; len(recent) >= maxAgentRequests {
		return fault.New(fault.Limit, "Agents may add or propose %d rules an hour here, and have. Tell the person what else you want.", maxAgentRequests)
	}
	s.requests[project] = append(recent, time.Now())
	return nil
}

// AddDeny saves a Deny in the policy of the actor's own project, or in the
// station's if it has none. It returns the narrower rules that still win over it.
func (s *Service) AddDeny(ctx context.Context, actor account.Actor, wish Wish) (exceptions []policy.Rule, err error) {
	if err := s.checkWish(actor, wish, policy.Deny); err != nil {
		return nil, err
	}
	s.proposing.Lock()
	defer s.proposing.Unlock()
	grant := policy.Grant{Category: wish.Category, Rule: wish.rule(policy.Deny)}
	err = s.grant(ctx, actor, actor.Project, grant, wish.Reason, nil, func(w *workspace) error {
		if exceptions, err = w.narrowsOnly(grant, s.env(w.Level)); err != nil || len(w.Changes) == 0 {
			return err
		}
		return s.spend(w.Level.ID)
	})
	return exceptions, err
}

// narrowsOnly refuses a Deny after which anything that a rule names is decided more
// loosely. The rules' own precedence promises that; an agent's change does not rest on it.
func (w *workspace) narrowsOnly(deny policy.Grant, env policy.Env) (exceptions []policy.Rule, err error) {
	before, after := w.view.Stack(w.Level.ID), w.stack()
	alone := policy.Stack{Station: policy.Compile(policy.Policy{}.With(deny.Category, deny.Rule))}
	for _, p := range []policy.Policy{policy.Defaults(), w.Station, before.Project.Policy()} {
		for _, rule := range p.Sections[deny.Category].Rules {
			action, ok := policy.Example(deny.Category, rule, env)
			if !ok {
				continue
			}
			now := after.Decide(action)
			if now.Decision == policy.Deny {
				continue
			}
			if before.Decide(action).Decision.Stricter(now.Decision) {
				return nil, fault.New(fault.Conflict, "With the rules that are there, this Deny would loosen %q, so it was not added. Propose it to a person instead.", rule.Label())
			}
			if winner := now.Deciding().Rule; winner != nil && alone.Decide(action).Decision == policy.Deny && !slices.Contains(exceptions, *winner) {
				exceptions = append(exceptions, *winner)
			}
		}
	}
	return exceptions, nil
}
