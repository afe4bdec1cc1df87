package governance

import (
	"context"
	"slices"
	"time"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/store"
	"interlock/store/db"
)

const (
	maxProposals = 20             // waiting at one level
	declinedFor  = 24 * time.Hour // how long a declined rule cannot be proposed again
)

// Proposal is a rule that an agent wants, and that does nothing until a person accepts it.
type Proposal struct {
	policy.Grant
	ID       int64
	Level    Level
	Author   string
	Reason   string // the agent's own words
	Time     time.Time
	Replaces policy.Decision // that of the saved rule about the same thing, if there is one
}

// Propose puts a rule for the actor's own level to the admins. Proposing one that
// waits already changes nothing.
func (s *Service) Propose(ctx context.Context, actor account.Actor, wish Wish, decision policy.Decision) error {
	if err := s.checkWish(actor, wish, decision); err != nil {
		return err
	}
	level, saved, err := levelOf(s.config.Settings.View(), actor.Project)
	if err != nil {
		return err
	}
	grant := policy.Grant{Category: wish.Category, Rule: wish.rule(decision)}
	if slices.Contains(saved.Sections[wish.Category].Rules, grant.Rule) {
		return fault.New(fault.Conflict, "The policy has this rule already.")
	}
	s.proposing.Lock()
	defer s.proposing.Unlock()
	forgotten := time.Now().Add(-declinedFor).Unix()
	if waits, err := s.roomFor(ctx, level, grant, forgotten); waits || err != nil {
		return err
	}
	if err := s.spend(level.ID); err != nil {
		return err
	}
	row := db.AddProposalParams{
		Project: level.ID, Category: string(wish.Category), Name: wish.Name, Tool: wish.Tool, Decision: string(decision),
		Reason: s.config.Vault.Redact(wish.Reason), Author: s.config.Vault.Preview([]byte(actor.Label()), maxAgentText), Created: time.Now().Unix(),
	}
	return s.config.Store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.ForgetDeclinedProposals(ctx, forgotten); err != nil {
			return err
		}
		if err := tx.AddProposal(ctx, row); err != nil {
			return err
		}
		return s.record(tx, actor, level, "Proposed "+describe(grant))
	})
}

// roomFor refuses a proposal that was declined or is one too many, and reports whether it waits already.
func (s *Service) roomFor(ctx context.Context, level Level, grant policy.Grant, forgotten int64) (waits bool, err error) {
	rows, err := s.config.Store.Read.Proposals(ctx)
	if err != nil {
		return false, err
	}
	waiting := 0
	for _, row := range rows {
		switch same := grantOf(row) == grant; {
		case row.Project != level.ID:
		case same && row.Declined == 0:
			return true, nil
		case same && row.Declined >= forgotten:
			return false, fault.New(fault.Conflict, "A person declined this rule. It cannot be proposed again for a day.")
		case row.Declined == 0:
			waiting++
		}
	}
	if waiting >= maxProposals {
		return false, fault.New(fault.Limit, "%d proposals wait for a person already, which is the limit. Ask them to open Governance.", maxProposals)
	}
	return false, nil
}

func grantOf(row db.Proposal) policy.Grant {
	return policy.Grant{Category: policy.Category(row.Category), Rule: policy.Rule{Name: row.Name, Tool: row.Tool, Decision: policy.Decision(row.Decision)}}
}

func (s *Service) record(tx *store.Tx, actor account.Actor, level Level, summary string) error {
	tx.Signal(store.TopicSettings)
	return s.config.Journal.Add(tx, journal.Event{
		Area: journal.AreaGovernance, Kind: journal.KindChange, Name: "Proposed rule", Preview: summary,
		Actor: actor.Label(), Caller: journal.Caller{Project: level.ID},
	})
}

// Proposals returns those that wait, at every level, oldest first.
func (s *Service) Proposals(ctx context.Context, actor account.Actor) ([]Proposal, error) {
	if err := actor.Need(account.Read); err != nil {
		return nil, err
	}
	rows, err := s.config.Store.Read.Proposals(ctx)
	var proposals []Proposal
	for _, row := range rows {
		level, saved, gone := levelOf(s.config.Settings.View(), row.Project)
		if row.Declined != 0 || gone != nil {
			continue
		}
		p := Proposal{Grant: grantOf(row), ID: row.ID, Level: level, Author: row.Author, Reason: row.Reason, Time: time.Unix(row.Created, 0)}
		rules := saved.Sections[p.Category].Rules
		if i := slices.IndexFunc(rules, p.Rule.Same); i >= 0 {
			p.Replaces = rules[i].Decision
		}
		proposals = append(proposals, p)
	}
	return proposals, err
}

// Answer accepts a proposal, which saves its rule as a revision, or declines it.
func (s *Service) Answer(ctx context.Context, actor account.Actor, id int64, accept bool) error {
	if err := actor.Need(account.Administer); err != nil {
		return err
	}
	s.proposing.Lock()
	defer s.proposing.Unlock()
	proposals, err := s.Proposals(ctx, actor)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(proposals, func(p Proposal) bool { return p.ID == id })
	if i < 0 {
		return fault.New(fault.NotFound, "That proposal has been answered already.")
	}
	p := proposals[i]
	if accept {
		remove := func(tx *store.Tx) error { return tx.DeleteProposal(ctx, id) }
		return s.grant(ctx, actor, p.Level.ID, p.Grant, "Proposed by "+p.Author+".", remove, func(*workspace) error { return nil })
	}
	return s.config.Store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.DeclineProposal(ctx, db.DeclineProposalParams{ID: id, Declined: time.Now().Unix()}); err != nil {
			return err
		}
		return s.record(tx, actor, p.Level, "Declined "+describe(p.Grant))
	})
}
