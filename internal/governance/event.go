package governance

import (
	"context"
	"slices"

	"interlock/internal/account"
	"interlock/internal/journal"
	"interlock/internal/policy"
)

// maxCandidates bounds the rules drafted from one line.
const maxCandidates = 8

// Lesson is what rules can make of one event.
type Lesson struct {
	Event      journal.Entry
	Text       string // the call, as it was kept
	Fidelity   Fidelity
	Verdict    policy.Verdict // under the saved rules
	Candidates []Candidate    // the deciding step's first; none if no rule can name the call
}

// Candidate is the narrowest rule for one step of a call. It turns an Ask or a Deny
// into Allow where a rule can, and anything else into a stricter answer.
type Candidate struct {
	policy.Grant
	Level  Level             // where it takes effect
	Now    policy.Decision   // the step's
	Offers []policy.Decision // the other answers that a rule can give it
}

// Learn drafts the narrowest rules for an event. It stores nothing.
func (s *Service) Learn(ctx context.Context, actor account.Actor, event int64) (Lesson, error) {
	if err := actor.Need(account.Read); err != nil {
		return Lesson{}, err
	}
	entry, err := s.config.Journal.Get(ctx, event)
	if err != nil {
		return Lesson{}, err
	}
	view := s.config.Settings.View()
	c, governed := s.recall(view, entry)
	lesson := Lesson{Event: entry, Text: c.text, Fidelity: c.fidelity}
	if !governed || c.fidelity == Cut {
		return lesson, nil
	}
	own, _, gone := levelOf(view, entry.Project)
	if gone != nil {
		own = stationLevel
	}
	c.action.Native = s.callersDenies()(entry)
	lesson.Verdict = view.Stack(own.ID).Decide(c.action)
	steps := slices.Clone(lesson.Verdict.Steps)
	slices.SortStableFunc(steps, func(a, b policy.Step) int {
		return first(a.Decision.Stricter(b.Decision), b.Decision.Stricter(a.Decision))
	})
	for _, step := range steps {
		candidate, ok := s.candidate(step)
		if candidate.Level = own; candidate.Station {
			candidate.Level = stationLevel
		}
		if ok && len(lesson.Candidates) < maxCandidates && !slices.ContainsFunc(lesson.Candidates, func(c Candidate) bool { return c.Grant == candidate.Grant }) {
			lesson.Candidates = append(lesson.Candidates, candidate)
		}
	}
	return lesson, nil
}

func (s *Service) candidate(step policy.Step) (c Candidate, ok bool) {
	c.Now = step.Decision
	for _, decision := range []policy.Decision{policy.Allow, policy.Ask, policy.Deny} {
		grant, possible := step.Draft(decision)
		// An identity is approved on its card, where a person sees what it is.
		approves := decision != policy.Deny && isApprovable(grant) && grant.Rule.Tool == ""
		if !possible || approves || decision == step.Decision || s.checkRule(grant.Category, grant.Rule) != nil {
			continue
		}
		if c.Offers = append(c.Offers, decision); !ok {
			c.Grant, ok = grant, true
		}
	}
	return c, ok
}

func isApprovable(g policy.Grant) bool {
	return g.Rule.Digest != "" && (g.Category == policy.MCP || g.Category == policy.Skills)
}
