package views

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"interlock/internal/account"
	"interlock/internal/budget"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fleet"
	"interlock/internal/governance"
	"interlock/internal/hook"
	"interlock/internal/journal"
	"interlock/internal/relay"
	"interlock/internal/upstream"
)

// HomePage is the state of the station at a glance.
type HomePage struct {
	Progress
	Agent       AgentPage
	Asks        int
	Changed     catalog.Listing // the first of the identities that changed since their approval
	Servers     []relay.Process
	Budgets     []budget.Status
	Environment EnvironmentPage
	Proposals   []governance.Proposal
	Calls       []journal.Entry
	Storage     journal.Storage
	Link        fleet.Link
	Hosts       []fleet.Host
}

// concern is something that needs a person, with its next step.
type concern struct {
	tone        Tone
	glyph       Glyph
	title, text string // may quote what came from outside
	step        Step
	need        account.Permission // to settle it
}

// whose names the roles that can settle it.
func (c concern) whose() string {
	var titles []string
	for _, role := range account.Roles {
		if (account.Actor{Role: role}).Can(c.need) {
			titles = append(titles, role.Title())
		}
	}
	return strings.Join(titles, " or ")
}

// concerns returns, the most urgent first, what the person can settle and what waits for another role.
func (p HomePage) concerns(ctx context.Context) (mine, others []concern) {
	for _, c := range slices.Concat(p.agentConcerns(), p.budgetConcerns(), p.Environment.concerns(), p.journalConcerns(), p.changeConcerns(), p.hookConcerns(), p.hostConcerns(), p.decisionConcerns(), p.setupConcerns()) {
		if Can(ctx, c.need) {
			mine = append(mine, c)
		} else {
			others = append(others, c)
		}
	}
	return mine, others
}

// agentConcerns hold an agent up now.
func (p HomePage) agentConcerns() []concern {
	var all []concern
	if p.Asks > 0 {
		all = append(all, concern{Accent, IconInbox, Plural(p.Asks, "Ask") + " waiting",
			"An agent cannot go on until somebody answers.", Step{"Answer", "/approvals"}, account.ManageAgent})
	}
	if p.Agent.Problem != "" {
		all = append(all, concern{Bad, IconAgent, "The endpoint is not listening", p.Agent.Problem, Step{"Change its port", "/agent"}, account.ManageAgent})
	}
	for _, server := range p.Servers {
		if server.State == upstream.Failed {
			card := CardURL(catalog.Ref{Kind: capability.MCP, Name: server.Name, Digest: server.Digest})
			all = append(all, concern{Bad, IconServer, "MCP server " + server.Name + " has failed", Capital(server.Layer) + ": " + server.Error, Step{"Open its card", card}, account.ManageAgent})
		}
	}
	return all
}

func (p HomePage) journalConcerns() []concern {
	if !earlyExpiry(p.Storage) {
		return nil
	}
	return []concern{{Warn, IconChart, "The journal is full",
		"The oldest calls expire before their time. An agent may be looping. Totals are not affected.", Step{"See Usage", "/usage#journal"}, account.Administer}}
}

func (p HomePage) changeConcerns() []concern {
	var all []concern
	for _, row := range p.Changed.Rows {
		all = append(all, concern{Warn, IconWarning, kindTitle(row.Kind) + " " + row.Name + " needs a new review",
			row.Changed, Step{"See the change", CardURL(row.Ref)}, account.Review})
	}
	if more := p.Changed.Total - len(p.Changed.Rows); more > 0 {
		all = append(all, concern{Warn, IconWarning, fmt.Sprintf("%d more changed", more), "Their approvals no longer cover them.",
			Step{"See the changes", catalogURL(catalog.Filter{Review: true, State: catalog.StateChanged})}, account.Review})
	}
	return all
}

// hookConcerns are about providers that are connected, but not known to enforce.
func (p HomePage) hookConcerns() []concern {
	var all []concern
	for _, standing := range p.Standings {
		if standing.Line == "" && standing.Problem == "" {
			continue
		}
		name := standing.Provider.Title()
		c := concern{Unsure, IconTerminal, name + " is not known to enforce", standing.Why, Step{"Check its hooks", "/providers"}, account.ManageAgent}
		switch passed := slices.IndexFunc(standing.Categories, func(f hook.Finding) bool { return f.State == hook.ObservedOnly }); {
		case passed >= 0:
			c.tone, c.title, c.text = Bad, name+" is observed, not enforced", standing.Categories[passed].Why
		case standing.State != hook.Enforced:
		case switchedOffSomewhere(standing):
			c.tone, c.title, c.text = Warn, name+" runs no hooks in a project", "The project's own settings switch them off."
		default:
			continue
		}
		all = append(all, c)
	}
	return all
}

func (p HomePage) hostConcerns() []concern {
	if p.Link.Problem != "" {
		return []concern{{Bad, IconHost, "The link is not working", p.Link.Problem, Step{"See Hosts", "/hosts"}, account.Administer}}
	}
	troubled := slices.DeleteFunc(slices.Clone(p.Hosts), func(host fleet.Host) bool { return len(host.Problems) == 0 || !host.Revoked.IsZero() })
	if len(troubled) == 0 {
		return nil
	}
	first := troubled[0]
	return []concern{{Warn, IconHost, Plural(len(troubled), "host") + " with a problem",
		first.Name + ": " + first.Problems[0].Message, Step{"See Hosts", "/hosts"}, account.Administer}}
}

func (p HomePage) decisionConcerns() []concern {
	var all []concern
	if len(p.Proposals) > 0 {
		first := p.Proposals[0]
		all = append(all, concern{Neutral, IconShield, Plural(len(p.Proposals), "rule") + " proposed by agents",
			"The oldest: " + first.Rule.Decision.Title() + " " + first.Rule.Label() + " in " + first.Category.Title() + ". It does nothing until it is accepted.",
			Step{"Decide", "/governance#proposals"}, account.Administer})
	}
	if unchanged := p.Changed.Waiting - p.Changed.Total; unchanged > 0 {
		all = append(all, concern{Neutral, IconCatalog, fmt.Sprintf("%d to review", unchanged),
			"Servers and skills that nobody has decided on.", Step{"Review", catalogURL(catalog.Filter{Review: true})}, account.Review})
	}
	if problems := p.Changed.Problems; len(problems) > 0 {
		all = append(all, concern{Warn, IconFile, Plural(len(problems), "problem") + " in the providers' files",
			problems[0].Source + ": " + problems[0].Message, Step{"See the Catalog", "/catalog"}, account.ManageAgent})
	}
	return all
}

func (p HomePage) setupConcerns() []concern {
	if !p.finished() {
		return []concern{{Accent, IconRight, "The first run is not finished",
			"Interlock has not seen an agent's call yet. Next step: " + p.Resume().Label + ".", Step{"Continue", p.Resume().URL}, account.ManageAgent}}
	}
	var names []string
	for _, standing := range p.connectable() {
		if standing.Present && standing.Line == "" && standing.Problem == "" {
			names = append(names, standing.Provider.Title())
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []concern{{Neutral, IconTerminal, "Not connected: " + strings.Join(names, ", "),
		"Interlock neither sees nor decides their commands and file writes.", Step{"Connect", "/providers"}, account.ManageAgent}}
}
