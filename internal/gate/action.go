package gate

import (
	"bytes"
	"slices"
	"time"

	"interlock/internal/capability"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
)

// EndpointHold is how long an endpoint call waits for an answer. Clients give up
// on a silent call after a minute.
const EndpointHold = 50 * time.Second

// Action is something that an agent wants to do, as its door has identified it.
type Action struct {
	journal.Caller
	Name      string            // as Events and Approvals show it; empty takes the deciding command's
	Area      capability.AreaID // of an endpoint tool
	Subject   policy.Action     // what Governance judges
	Arguments []byte            // whole and unredacted; for a shell action, the line
	Details   string            // follows the arguments for the person who is asked, and is not recorded
	Actor     string            // the person who makes a test call
	Key       string            // by which [Gate.Report] finds this action again
	Cost      Cost              // its worst case, which budgets reserve

	// Hold is how long to wait for a person. Zero means EndpointHold.
	Hold time.Duration
	// Recheck, if set, identifies the subject anew after a wait. Its error, if
	// written for people, becomes the reason for a Deny.
	Recheck func() (policy.Action, error)
	// Decide, if set, replaces Stack.Decide.
	Decide func(policy.Stack, policy.Action) policy.Verdict
	// LeaveAsk returns an Ask as the ticket's decision, for a provider to put to the person.
	LeaveAsk bool
	// HandOver marks a hook's action as a call to Interlock's own endpoint. The
	// endpoint's action with the same Name and Arguments then takes over its ticket.
	HandOver bool
	// Referred marks, on a joined host, a call that the station admits and performs. Its hook records only a Deny.
	Referred bool
	// FromHost marks that call at the station, where it takes over no hook's ticket.
	FromHost bool
}

// AllowedByArea is the Decide of a built-in tool, which only its area's switch governs.
func AllowedByArea(policy.Stack, policy.Action) policy.Verdict {
	return policy.Verdict{Decision: policy.Allow, Reason: "Its area is open."}
}

// Judge decides the action under a revision of the settings. It asks and records nothing.
func (a *Action) Judge(view *settings.View) policy.Verdict {
	switch {
	case a.Route == journal.RouteEndpoint && !view.Access.Opens(a.Area):
		return policy.Verdict{Decision: policy.Deny, Reason: "Its area was closed on the Agent page."}
	case a.Decide != nil:
		return a.Decide(view.Stack(a.Project), a.Subject)
	}
	return view.Stack(a.Project).Decide(a.Subject)
}

// writesBack reports whether the action could store the marker of a secret in the secret's place.
func (a *Action) writesBack() bool {
	category := a.Subject.Category
	return (category == policy.MCP || category == policy.FileWrites || category == policy.Shell) && bytes.Contains(a.Arguments, []byte(capability.Withheld))
}

// event describes the action, but for its arguments.
func (a *Action) event(kind journal.Kind, verdict policy.Verdict, revision int64) journal.Event {
	event := journal.Event{
		Area: journal.AreaAgent, Kind: kind, Name: a.Name, Actor: a.Actor, Caller: a.Caller,
		Uses: a.uses(verdict), Category: a.Subject.Category, Tool: a.Subject.Tool, Dir: a.Subject.Env.Dir,
		Decision: verdict.Decision, Reason: verdict.Reason, Revision: revision,
	}
	if kind == journal.KindCall {
		event.Key = a.Key
	}
	if len(a.Subject.Paths)+len(a.Subject.URLs) > 1 {
		for _, step := range verdict.Steps {
			event.Targets = append(event.Targets, step.Name)
		}
	}
	if event.Name == "" {
		event.Name = verdict.Deciding().Name
	}
	return event
}

// uses lists the capabilities that the action would use.
func (a *Action) uses(verdict policy.Verdict) []journal.Identity {
	switch subject := a.Subject; subject.Category {
	case policy.MCP:
		return []journal.Identity{{Kind: capability.MCP, Name: subject.Name, Digest: subject.Digest}}
	case policy.Skills:
		return []journal.Identity{{Kind: capability.Skill, Name: subject.Name, Digest: subject.Digest}}
	case policy.FileWrites, policy.Network, policy.Agents:
		return nil
	}
	var uses []journal.Identity
	for _, step := range verdict.Steps {
		used := journal.Identity{Kind: capability.Shell, Name: step.Name, Digest: step.Digest}
		if step.Category == policy.Skills {
			used.Kind = capability.Skill
		}
		if step.Category != policy.FileWrites && len(uses) < journal.MaxUses && !slices.Contains(uses, used) {
			uses = append(uses, used)
		}
	}
	return uses
}

// identity lists everything exact that the verdict was about. A person's answer
// covers the action only while this stays the same.
func (a *Action) identity(verdict policy.Verdict) []string {
	parts := []string{string(a.Subject.Digest), a.Subject.Changed}
	for _, step := range verdict.Steps {
		parts = append(parts, string(step.Category), step.Name, string(step.Digest))
	}
	return parts
}
