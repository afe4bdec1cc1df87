package governance

import (
	"cmp"
	"context"
	"slices"

	"interlock/internal/catalog"
	"interlock/internal/journal"
	"interlock/internal/policy"
)

const (
	maxSuggestions = 12
	observed       = 200 // how many recent calls of a category suggestions come from
)

// Suggestion is something that has no rule of its own yet.
type Suggestion struct {
	Rule  policy.Rule     // without a decision
	Now   policy.Decision // under the draft
	Calls int             // among the recent ones, admitted or not
	// Unreviewed is an identity of this name that is not approved. It is allowed on its card.
	Unreviewed catalog.Ref
}

// suggest returns what recent calls and the catalog name, the most called first.
func (s *Service) suggest(ctx context.Context, w *workspace, known known, category policy.Category, selects func(policy.Rule) bool) ([]Suggestion, error) {
	calls, err := s.called(ctx, w, category)
	if err != nil {
		return nil, err
	}
	for name := range known {
		calls[policy.Rule{Name: name}] += 0
	}
	for _, server := range s.config.Catalog.Connected().Servers {
		for tool := range server.Tools {
			if known[server.Name] != nil && category == policy.MCP {
				calls[policy.Rule{Name: server.Name, Tool: tool}] += 0
			}
		}
	}
	for _, rule := range w.Policy.Sections[category].Rules {
		delete(calls, policy.Rule{Name: rule.Name, Tool: rule.Tool})
	}
	var suggestions []Suggestion
	for rule, n := range calls {
		if selects(rule) && (policy.Rule{Name: rule.Name, Tool: rule.Tool, Decision: policy.Ask}).Validate(category) == nil {
			suggestions = append(suggestions, Suggestion{Rule: rule, Calls: n, Unreviewed: known.unreviewed(rule.Name)})
		}
	}
	slices.SortFunc(suggestions, func(a, b Suggestion) int {
		return cmp.Or(b.Calls-a.Calls, first(a.Rule.Tool == "", b.Rule.Tool == ""), cmp.Compare(a.Rule.Name, b.Rule.Name), cmp.Compare(a.Rule.Tool, b.Rule.Tool))
	})
	return suggestions, nil
}

// called counts recent calls by the narrowest rule that names them, whatever their version.
func (s *Service) called(ctx context.Context, w *workspace, category policy.Category) (map[policy.Rule]int, error) {
	sources := []policy.Category{category}
	if slices.Contains([]policy.Category{policy.Scripts, policy.FileWrites, policy.Deploy, policy.Network}, category) {
		sources = append(sources, policy.Shell)
	}
	calls := map[policy.Rule]int{}
	for _, source := range sources {
		page, err := s.config.Journal.Query(ctx, journal.Filter{Kind: journal.KindCall, Category: source, Project: w.Level.ID, Limit: observed})
		if err != nil {
			return nil, err
		}
		for _, e := range page.Entries {
			c, governed := s.recall(w.view, e)
			if !governed || c.fidelity != Whole {
				continue
			}
			for _, step := range (policy.Stack{}).Decide(c.action).Steps {
				if grant, ok := step.Draft(policy.Deny); ok && step.Category == category {
					calls[policy.Rule{Name: grant.Rule.Name, Tool: grant.Rule.Tool}]++
				}
			}
		}
	}
	return calls, nil
}

func (k known) unreviewed(name string) (ref catalog.Ref) {
	for _, each := range k[name] {
		if each.State != catalog.StateApproved {
			ref = each.Ref
		}
	}
	return ref
}
