package catalog

import (
	"context"
	"slices"
	"strings"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/clip"
	"interlock/internal/fault"
	"interlock/internal/policy"
)

// Brief is what an agent learns of an identity. Of one that is not approved, or
// that a rule denies it, it has only kind, name and state.
type Brief struct {
	Ref
	State       State                 `json:"state"`
	Decision    policy.Decision       `json:"decision,omitzero"`
	Description string                `json:"description,omitzero"`
	Providers   []capability.Provider `json:"providers,omitempty"`
	Note        string                `json:"note,omitzero"` // the reviewer's answer to this project's request
}

// BriefCard is a Brief with the identity's approved contents.
type BriefCard struct {
	Brief
	Reason   string            `json:"reason,omitzero"` // for the decision
	Files    []capability.File `json:"files,omitempty"` // a skill's
	Tools    []PinnedTool      `json:"tools,omitempty"`
	Evidence []Evidence        `json:"evidence,omitempty"`
}

// Search is List for an agent, over the servers and skills of its own project
// and of none. It returns a page and the number of matches. Text matches only
// what the agent may read.
func (c *Catalog) Search(ctx context.Context, actor account.Actor, f Filter) (briefs []Brief, total int, err error) {
	if err := actor.NeedOrAgent(account.Read); err != nil {
		return nil, 0, err
	}
	x, err := c.indexFor(ctx, actor)
	if err != nil {
		return nil, 0, err
	}
	words := strings.Fields(strings.ToLower(f.Text))
	for _, e := range x.entries {
		if f.Kind != "" && f.Kind != e.Kind || !f.selects(e.state, e.text, words) || !e.visibleTo(actor) {
			continue
		}
		if brief, _ := x.brief(actor, e); f.selects(e.state, strings.ToLower(brief.Name+"\n"+brief.Description), words) {
			if total++; f.onPage(total - 1) {
				briefs = append(briefs, brief)
			}
		}
	}
	return briefs, total, nil
}

// Describe is Card for an agent.
func (c *Catalog) Describe(ctx context.Context, actor account.Actor, ref Ref) (BriefCard, error) {
	if err := actor.NeedOrAgent(account.Read); err != nil {
		return BriefCard{}, err
	}
	x, err := c.indexFor(ctx, actor)
	if err != nil {
		return BriefCard{}, err
	}
	e, err := x.findFor(actor, ref)
	if err != nil {
		return BriefCard{}, err
	}
	brief, verdict := x.brief(actor, e)
	card := BriefCard{Brief: brief}
	if brief.Digest == "" {
		return card, nil
	}
	totals, err := c.journal.TotalsOf(ctx, e.Kind, e.Digest)
	if err != nil {
		return BriefCard{}, err
	}
	card.Reason, card.Evidence = verdict.Reason, c.evidence(x, e, totals)
	for _, evidence := range card.Evidence {
		for i := range evidence.Observations { // these can hold others' words and other projects' paths
			evidence.Observations[i].Source, evidence.Observations[i].Detail = "", ""
		}
	}
	if e.before == nil {
		return card, nil
	}
	card.Tools = slices.DeleteFunc(slices.Clone(e.before.Tools), func(tool PinnedTool) bool {
		action := e.action()
		action.Tool = tool.Name
		p := e.connected()
		return p != nil && p.hides(tool.Name) || x.view.Stack(actor.Project).Decide(action).Decision == policy.Deny
	})
	if e.Kind == capability.Skill {
		approved, err := c.approvedCopy(ctx, e.before)
		card.Files = approved.Files
		return card, err
	}
	return card, nil
}

func (x *index) brief(actor account.Actor, e *entry) (Brief, policy.Verdict) {
	brief := Brief{Ref: Ref{Kind: e.Kind, Name: shortName(e.Name)}, State: e.state}
	if e.request != nil && sees(actor, e.request) {
		brief.Note = e.request.Note
	}
	if e.state != StateApproved {
		return brief, policy.Verdict{}
	}
	verdict := x.view.Stack(actor.Project).Decide(e.action())
	if verdict.Decision == policy.Deny {
		brief.State = StateDenied
		return brief, verdict
	}
	if brief.Digest, brief.Decision = e.Digest, verdict.Decision; e.before != nil {
		brief.Description = e.before.Description
	}
	for _, p := range e.places {
		brief.Providers = append(brief.Providers, p.Provider)
	}
	brief.Providers = slices.Compact(brief.Providers)
	return brief, verdict
}

// shortName cuts a name to the longest that a skill or a connected server may have,
// so that one cannot carry a text that nobody has reviewed.
func shortName(name string) string { return clip.Marked(name, maxServerName) }

func (e *entry) visibleTo(actor account.Actor) bool {
	return !actor.IsAgent() || slices.ContainsFunc(e.places, func(p *place) bool { return p.Project == "" || p.Project == actor.Project })
}

// findFor is find among what the actor may see. Its errors tell an agent no source.
func (x *index) findFor(actor account.Actor, ref Ref) (*entry, error) {
	if !actor.IsAgent() || ref.Kind != capability.MCP && ref.Kind != capability.Skill {
		return x.find(ref)
	}
	fitting := slices.DeleteFunc(slices.Clone(x.named(ref.Kind, ref.Name)), func(e *entry) bool { return !e.visibleTo(actor) || !ref.fits(e.Digest) })
	switch len(fitting) {
	case 0:
		return nil, notFound(ref)
	case 1:
		return fitting[0], nil
	}
	var listed []string
	for _, e := range fitting {
		listed = append(listed, e.Digest.Short()+" ("+string(e.state)+")")
	}
	return nil, fault.New(fault.Conflict, "Several are named %s. Choose one by its digest: %s.", ref.Name, strings.Join(listed, ", "))
}

// standingApproval returns the approval under which the actor may read ref's files.
func (x *index) standingApproval(actor account.Actor, ref Ref) (*approval, error) {
	e, err := x.findFor(actor, ref)
	if err != nil {
		return nil, err
	}
	if brief, _ := x.brief(actor, e); actor.IsAgent() && (brief.State != StateApproved || e.Kind != capability.Skill) {
		return nil, fault.New(fault.Forbidden, "%s is not an approved skill, so its files cannot be read. Its state is: %s.", e.Name, brief.State)
	}
	if e.before == nil {
		return nil, fault.New(fault.NotFound, "There is no approved copy of %s. Approving it in the Catalog makes one.", e.Name)
	}
	return e.before, nil
}
