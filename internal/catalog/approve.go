package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/store"
)

// Approval asks for one identity to be approved.
type Approval struct {
	Ref
	// Seen is the Seen of the row or card that the person looked at. The approval
	// is refused if its description, secrets or tools differ now. Empty approves what is there.
	Seen string `json:"seen,omitzero"`
	Ask  bool   `json:"ask,omitzero"` // each use waits for a person
	// KeepAsk is for approving many at once: one that was approved with Ask stays so.
	KeepAsk bool `json:"keep_ask,omitzero"`
	// ReadOnly names the tools that only read. If it is nil, unchanged tools keep their marks.
	ReadOnly []string `json:"read_only,omitzero"`
	Note     string   `json:"note,omitzero"` // for whoever asked
	// Host is the id or name of the one whose list of tools is approved. Empty is the nearest.
	Host string `json:"host,omitzero"`
}

// Pinned is what an approval pinned.
type Pinned struct {
	Ref
	Decision policy.Decision   `json:"decision"`
	Target   string            `json:"target,omitzero"` // a server's command line or URL, masked
	Tools    []PinnedTool      `json:"tools,omitempty"`
	Files    []capability.File `json:"files,omitempty"`
}

// review is an approval that is checked and ready to be stored.
type review struct {
	Approval
	seenIn   *index
	listedOn string // the host whose tools it pins
	approval approval
	copy     approvedCopy
}

func (r *review) rule() policy.Rule {
	rule := policy.Rule{Name: r.Name, Digest: r.Digest, Decision: policy.Allow}
	if r.Ask {
		rule.Decision = policy.Ask
	}
	return rule
}

// Approve pins the identities, all or none, in one revision of the station's
// policy, and keeps a copy of each. It starts each connected server among them,
// to pin its tools as it lists them now.
func (c *Catalog) Approve(ctx context.Context, actor account.Actor, approvals ...Approval) ([]Pinned, error) {
	if err := actor.Need(account.Review); err != nil {
		return nil, err
	}
	reviews, err := c.reviews(ctx, actor, approvals)
	if err != nil {
		return nil, err
	}
	pinned := make([]Pinned, len(reviews))
	refs := make([]Ref, len(reviews))
	for i, r := range reviews {
		refs[i], pinned[i] = r.Ref, Pinned{Ref: r.Ref, Decision: r.rule().Decision, Tools: r.approval.on(r.listedOn).Tools, Files: r.copy.Files}
		if r.copy.Server != nil {
			pinned[i].Target = r.copy.Server.Target()
		}
	}
	err = c.change(ctx, func(d *draft) error {
		c.putApprovals(ctx, d, reviews)
		for _, r := range reviews {
			c.answerRequests(ctx, d, actor, r.Ref, StateApproved, r.Note)
		}
		c.commitPolicy(ctx, d, actor, refs, func(config *settings.Config) (summary string, err error) {
			config.Policy, err = withApprovals(config.Policy, reviews)
			return describeApprovals(pinned), err
		})
		return nil
	})
	if err != nil {
		return nil, err
	}
	return pinned, nil
}

// reviews refuses what the policy would refuse before it starts or copies anything.
func (c *Catalog) reviews(ctx context.Context, actor account.Actor, approvals []Approval) ([]*review, error) {
	if len(approvals) == 0 {
		return nil, fault.Field("identity", "Tick at least one capability to approve.")
	}
	refs := make([]Ref, len(approvals))
	for i, a := range approvals {
		refs[i] = a.Ref
	}
	if _, err := c.Scan(ctx, refs...); err != nil {
		return nil, err
	}
	var reviews []*review
	taken := map[Ref]bool{}
	for _, a := range approvals {
		x, err := c.everywhere(ctx, a.Host)
		if err != nil {
			return nil, err
		}
		e, err := x.find(a.Ref)
		if err == nil {
			err = cmp.Or(checkNote("note", a.Note), c.checkSeen(x, e, a.Seen), e.nameError())
		}
		if err != nil {
			return nil, err
		}
		a.Ask = a.Ask || a.KeepAsk && e.asked
		if a.Ref = e.Ref; !taken[e.Ref] {
			taken[e.Ref], reviews = true, append(reviews, &review{Approval: a, seenIn: x})
		}
	}
	if _, err := withApprovals(c.settings.View().Policy, reviews); err != nil {
		return nil, err
	}
	keeper := fileKeeper{catalog: c}
	for _, r := range reviews {
		x, e := r.seenIn, r.seenIn.present(r.Ref)
		present, err := c.reviewedFiles(ctx, x, e)
		if err == nil {
			err = c.copyEntry(ctx, &keeper, e, present, r, actor.Label())
		}
		if err != nil {
			return nil, err
		}
		if err := c.pinTools(ctx, actor, x, e, r); err != nil {
			return nil, err
		}
	}
	return reviews, keeper.flush(ctx)
}

func (c *Catalog) checkSeen(x *index, e *entry, seen string) error {
	switch {
	case e.Digest == "":
		return fault.New(fault.Conflict, "%s has no digest, so there is nothing exact to approve. %s", e.Name, strings.Join(e.places[0].Warnings, " "))
	case seen == "":
		return nil
	case x.needsInspection(e):
		return fault.New(fault.Conflict, "Inspect %s first, to see the tools that you would approve.", e.Name)
	case seen != c.seen(x, e):
		return changedMeanwhile(e.Ref)
	}
	return nil
}

func changedMeanwhile(ref Ref) error {
	return fault.New(fault.Conflict, "%s has changed since it was shown. Nothing was approved: look at it again.", ref.Name)
}

// seen stands for what a person can approve of an entry beyond its digest.
func (c *Catalog) seen(x *index, e *entry) string {
	parts := [][]byte{[]byte("seen"), []byte(e.Digest), []byte(e.description())}
	for _, fingerprint := range e.fingerprints() {
		parts = append(parts, []byte(fingerprint))
	}
	if r := x.receipt(e.Ref); r != nil {
		parts = append(parts, encode(r.Tools))
	}
	return c.vault.Fingerprint(parts...)
}

func (e *entry) fingerprints() []string {
	var fingerprints []string
	for _, p := range e.places {
		if p.Server != nil {
			fingerprints = append(fingerprints, p.Fingerprint)
		}
	}
	slices.Sort(fingerprints)
	return slices.Compact(fingerprints)
}

// pinTools pins a connected server's tools as it lists them now, and another
// server's as they were last inspected, if they were.
func (c *Catalog) pinTools(ctx context.Context, actor account.Actor, x *index, e *entry, r *review) (err error) {
	last, listedOn := x.receipt(e.Ref), ""
	if x.behindEndpoint(e) {
		p := c.nearest(x, e)
		now, tools, err := c.lookAt(ctx, p, look{e.Ref, actor.Label(), true})
		switch {
		case err != nil:
			return err
		case !now.Initialized:
			return fault.New(fault.Unavailable, "%s was not approved, since its tools could not be listed (%s): %s", e.Name, now.Layer, now.Error)
		case r.Seen != "" && !slices.Equal(now.Tools, last.Tools):
			return changedMeanwhile(e.Ref)
		}
		r.approval.Listed, r.approval.Info, r.copy.Tools, listedOn, last = true, now.Server, tools, p.Host, &now
	} else if last != nil && last.Listed {
		if r.copy.Tools, err = c.receiptTools(ctx, last); err != nil {
			return err
		}
		r.approval.Listed, r.approval.Info = true, last.Server
	}
	var names []string
	for _, tool := range r.copy.Tools {
		readOnly := slices.Contains(r.ReadOnly, tool.Name) ||
			r.ReadOnly == nil && e.before != nil && slices.Contains(e.before.on(last.Host).Tools, PinnedTool{tool.Name, tool.Digest, true})
		r.approval.pin(PinnedTool{tool.Name, tool.Digest, readOnly}, last)
		r.listedOn, names = last.Host, append(names, tool.Name)
	}
	for _, name := range r.ReadOnly {
		if !slices.Contains(names, name) {
			return fault.Field("read_only", "%s has no tool %q. Its known tools are: %s.", e.Name, name, cmp.Or(strings.Join(names, ", "), "none"))
		}
	}
	if e.pinned && e.before != nil {
		r.approval.keepTools(e.before, x, e, listedOn)
	}
	return nil
}

// keepTools keeps pinned what the servers of other hosts still list, so that approving one host's tools withholds none of theirs.
func (a *approval) keepTools(before *approval, x *index, e *entry, listedOn string) {
	for _, p := range e.places {
		r := x.receipts[receiptKey{e.Ref, p.Host}]
		if !p.Connected() || p.Host == listedOn || r == nil {
			continue
		}
		if before.Listed && !a.Listed {
			a.Listed, a.Info = true, before.Info
		}
		for _, tool := range before.on(p.Host).Tools {
			if slices.Contains(r.Tools, tool.Digest) && !a.on(p.Host).hasTool(tool.Digest) {
				a.pin(tool, r)
			}
		}
	}
}

// withApprovals pins each identity in place of its earlier pin or its rejection.
func withApprovals(p policy.Policy, reviews []*review) (policy.Policy, error) {
	replaced, added := map[policy.Rule]bool{}, map[policy.Category][]policy.Rule{}
	for _, r := range reviews {
		if section := p.Sections[r.category()]; section.Default == policy.Deny && !section.Custom {
			return p, fault.New(fault.Conflict, "%s cannot be approved while %s is set to Deny. An admin can change that in Governance.", r.Name, r.category().Title())
		}
		replaced[policy.Rule{Name: r.Name, Digest: r.Digest}], replaced[policy.Rule{Digest: r.Digest}] = true, true
		added[r.category()] = append(added[r.category()], r.rule())
	}
	for category, rules := range added {
		section := p.Sections[category]
		section.Custom, section.Rules = true, append(slices.DeleteFunc(slices.Clone(section.Rules), func(rule policy.Rule) bool {
			return replaced[policy.Rule{Name: rule.Name, Tool: rule.Tool, Digest: rule.Digest}] && (rule.Rejection || isPin(rule))
		}), rules...)
		p = p.WithSection(category, section)
	}
	// An approval is narrower than a Deny with a wildcard, and would win over it.
	denies := policy.Policy{}
	for category := range added {
		rules := slices.DeleteFunc(slices.Clone(p.Sections[category].Rules), func(rule policy.Rule) bool { return rule.Decision != policy.Deny })
		denies = denies.WithSection(category, policy.Section{Custom: true, Default: policy.Allow, Rules: rules})
	}
	stacks := []policy.Stack{{Station: policy.Compile(p)}, {Station: policy.Compile(denies)}}
	for _, r := range reviews {
		for _, stack := range stacks {
			if verdict := stack.Decide(policy.Action{Category: r.category(), Name: r.Name, Digest: r.Digest}); verdict.Decision == policy.Deny {
				return p, fault.New(fault.Conflict, "%s It cannot be approved until an admin removes that rule in Governance.", verdict.Reason)
			}
		}
	}
	return p, nil
}

func describeApprovals(pinned []Pinned) string {
	parts := make([]string, len(pinned))
	for i, p := range pinned {
		parts[i] = fmt.Sprintf("%s with %s", p.label(), p.Decision.Title())
		var reading []string
		for _, tool := range p.Tools {
			if tool.ReadOnly {
				reading = append(reading, tool.Name)
			}
		}
		if len(p.Tools) > 0 {
			parts[i] += fmt.Sprintf(" (tools: %d; read-only: %s)", len(p.Tools), cmp.Or(strings.Join(reading, ", "), "none"))
		}
	}
	return "Approved " + strings.Join(parts, "; ")
}

// commitPolicy makes the draft commit together with a revision of the policy.
func (c *Catalog) commitPolicy(ctx context.Context, d *draft, actor account.Actor, refs []Ref, edit func(*settings.Config) (string, error)) {
	change := settings.Change{Area: journal.AreaGovernance, Name: refs[0].Name, Edit: edit}
	if len(refs) > 1 {
		change.Name = fmt.Sprintf("%d capabilities", len(refs))
	}
	for _, ref := range refs {
		change.Uses = append(change.Uses, journal.Identity(ref))
	}
	d.commit = func(write func(*store.Tx) error) error {
		change.Also = write
		_, err := c.settings.Commit(ctx, actor, change)
		return err
	}
}
