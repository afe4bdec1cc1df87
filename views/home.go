package views

import (
	"cmp"
	"fmt"
	"strings"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/hook"
	"interlock/internal/journal"
	"interlock/internal/relay"
	"interlock/internal/upstream"
)

// HomePage is the state of the station at a glance.
type HomePage struct {
	Agent     AgentPage
	Asks      int
	Changed   catalog.Listing // the first of the identities that changed since their approval
	Servers   []relay.Process
	Standings []hook.Standing
	Calls     []journal.Entry
}

// concern is something that needs a person, with its next step.
type concern struct {
	tone        Tone
	glyph       Glyph
	title, text string // may quote what came from outside
	step        Step
	need        account.Permission // for the step
}

// concerns returns the most urgent first.
func (p HomePage) concerns() []concern {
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
			all = append(all, concern{Bad, IconServer, server.Name + " has failed", Capital(server.Layer) + ": " + server.Error, Step{"Open its card", card}, account.Read})
		}
	}
	return append(append(all, p.catalogConcerns()...), p.hookConcerns()...)
}

func (p HomePage) catalogConcerns() []concern {
	var all []concern
	for _, row := range p.Changed.Rows {
		all = append(all, concern{Warn, IconWarning, row.Name + " has changed since it was approved",
			cmp.Or(row.Changed, "Its approval does not cover it."), Step{"See the change", CardURL(row.Ref)}, account.Read})
	}
	if others := p.Changed.Waiting - len(p.Changed.Rows); others > 0 {
		all = append(all, concern{Neutral, IconCatalog, fmt.Sprintf("%d to review", others),
			"Servers and skills that nobody has decided on as they are now.", Step{"Review", "/catalog?view=review"}, account.Read})
	}
	if problems := p.Changed.Problems; len(problems) > 0 {
		all = append(all, concern{Warn, IconFile, Plural(len(problems), "problem") + " in the providers' files",
			problems[0].Source + ": " + problems[0].Message, Step{"See the Catalog", "/catalog"}, account.Read})
	}
	return all
}

func (p HomePage) hookConcerns() []concern {
	var all []concern
	var unconnected []string
	connected := false
	for _, standing := range p.Standings {
		name := standing.Provider.Title()
		connected = connected || standing.Line != "" || !standing.Seen.IsZero()
		switch {
		case !standing.Present || standing.State == hook.Enforced || standing.State == hook.Unsupported:
		case standing.Line == "" && standing.Problem == "":
			unconnected = append(unconnected, name)
		default:
			all = append(all, concern{Unsure, IconTerminal, name + ": enforcement is " + string(standing.State), standing.Why, Step{"Check its hooks", "/providers"}, account.Read})
		}
	}
	connect := Step{"Connect", "/providers"}
	if len(unconnected) > 0 {
		all = append(all, concern{Neutral, IconTerminal, "Not connected: " + strings.Join(unconnected, ", "),
			"Interlock neither sees nor decides their commands and file writes.", connect, account.ManageAgent})
	} else if !connected && !p.Agent.Access.On {
		all = append(all, concern{Neutral, IconTerminal, "No agent goes through Interlock yet",
			"Connect a provider to govern its commands, or turn agent access on to serve it approved tools.", connect, account.ManageAgent})
	}
	return all
}
