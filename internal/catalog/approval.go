package catalog

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/policy"
	"interlock/internal/upstream"
	"interlock/store"
	"interlock/store/db"
)

const secretChanged = "A secret in its configuration has changed since it was approved."

// PinnedTool is a tool as it was approved.
type PinnedTool struct {
	Name     string            `json:"name"`
	Digest   capability.Digest `json:"digest"`
	ReadOnly bool              `json:"read_only,omitzero"` // as the approver marked it
}

// approval is the record of a person's decision. It outlives its rule, and counts only with it.
type approval struct {
	Ref
	By           string        `json:"by"`
	Time         time.Time     `json:"time"`
	Description  string        `json:"description,omitzero"`
	Fingerprints []string      `json:"fingerprints,omitempty"`
	Listed       bool          `json:"listed,omitzero"` // the server's tools were listed, even if it has none
	Tools        []PinnedTool  `json:"tools,omitempty"`
	Info         upstream.Info `json:"info,omitzero"`
	// Claimed has, by host, the tools whose digests rest on that host's word. They are pinned there alone.
	Claimed map[string][]PinnedTool `json:"claimed,omitempty"`
}

// on returns the approval as it holds on one host.
func (a *approval) on(host string) *approval {
	there := *a
	there.Tools, there.Claimed = append(slices.Clip(a.Tools), a.Claimed[host]...), nil
	return &there
}

// pin adds a tool that the receipt lists.
func (a *approval) pin(tool PinnedTool, from *receipt) {
	if !slices.Contains(from.Claimed, tool.Digest) {
		a.Tools = append(a.Tools, tool)
		return
	}
	if a.Claimed == nil {
		a.Claimed = map[string][]PinnedTool{}
	}
	a.Claimed[from.Host] = append(a.Claimed[from.Host], tool)
}

// approvedCopy is what was approved. The bytes of its files are kept apart.
type approvedCopy struct {
	Server *capability.Server `json:"server,omitzero"` // masked
	Files  []capability.File  `json:"files,omitempty"` // a skill's, or a server's programs
	Tools  []capability.Tool  `json:"tools,omitempty"`
}

func (a *approval) hasTool(digest capability.Digest) bool {
	return slices.ContainsFunc(a.Tools, func(t PinnedTool) bool { return t.Digest == digest })
}

// newestApproval prefers, among one digest's approvals, the one under that name.
func newestApproval(approvals []*approval, name string) *approval {
	var newest *approval
	for _, a := range approvals {
		if a.Name == name {
			return a
		}
		if newest == nil || a.Time.After(newest.Time) {
			newest = a
		}
	}
	return newest
}

// coversSecrets is true of a digest that was pinned with no record, as by a
// policy file: nothing is known then that could have changed.
func coversSecrets(approvals []*approval, fingerprint string) bool {
	return len(approvals) == 0 || slices.ContainsFunc(approvals, func(a *approval) bool { return slices.Contains(a.Fingerprints, fingerprint) })
}

// toolApproval returns the approval that pins a connected server's tools, or nil.
func toolApproval(approvals []*approval, p *place) *approval {
	return newestApproval(slices.DeleteFunc(slices.Clone(approvals), func(a *approval) bool {
		return !a.Listed || !slices.Contains(a.Fingerprints, p.Fingerprint)
	}), p.Name)
}

func (c *Catalog) approvedCopy(ctx context.Context, a *approval) (approvedCopy, error) {
	sealed, err := c.store.Read.ApprovedCopy(ctx, db.ApprovedCopyParams{Digest: string(a.Digest), Name: a.Name})
	if err != nil {
		return approvedCopy{}, err
	}
	return unseal[approvedCopy](c.vault, "approval "+string(a.Digest), sealed)
}

func (c *Catalog) putApprovals(ctx context.Context, d *draft, reviews []*review) {
	d.approvals = maps.Clone(d.approvals)
	for _, r := range reviews {
		a := &r.approval
		others := slices.DeleteFunc(slices.Clone(d.approvals[a.Digest]), func(other *approval) bool { return other.Name == a.Name })
		d.approvals[a.Digest] = append(others, a)
		row := db.PutApprovalParams{Digest: string(a.Digest), Name: a.Name, Body: encode(a), Sealed: c.vault.Seal("approval "+string(a.Digest), encode(r.copy))}
		d.write(func(tx *store.Tx) error { return tx.PutApproval(ctx, row) })
	}
}

// pins are the approvals in the station's policy.
type pins struct {
	byDigest map[Ref]policy.Rule         // keys have no name
	byName   map[Ref][]capability.Digest // keys have no digest
	renamed  map[capability.Digest]bool  // approved under a name that a Deny has
	denies   map[string]bool             // the names and digests of the Denies, with "*" for any wildcard
}

func newPins(p policy.Policy) pins {
	size := len(p.Sections[policy.MCP].Rules) + len(p.Sections[policy.Skills].Rules)
	pins := pins{make(map[Ref]policy.Rule, size), make(map[Ref][]capability.Digest, size), map[capability.Digest]bool{}, map[string]bool{}}
	for _, kind := range []capability.Kind{capability.MCP, capability.Skill} {
		for _, rule := range p.Sections[Ref{Kind: kind}.category()].Rules {
			switch {
			case isPin(rule):
				name := Ref{Kind: kind, Name: rule.Name}
				pins.byDigest[Ref{Kind: kind, Digest: rule.Digest}] = rule
				pins.byName[name] = append(pins.byName[name], rule.Digest)
			case rule.Decision == policy.Deny && strings.Contains(rule.Name, "*"):
				pins.denies["*"] = true
			case rule.Decision == policy.Deny:
				pins.denies[rule.Name], pins.denies[string(rule.Digest)] = true, true
			}
		}
	}
	for _, category := range []policy.Category{policy.MCP, policy.Skills} {
		for _, rule := range p.Sections[category].Rules {
			if rule.Name != "" && rule.Digest != "" && pins.denies[rule.Name] {
				pins.renamed[rule.Digest] = true
			}
		}
	}
	return pins
}

// mayDeny spares most entries a decision. A Deny can reach an approved one by an earlier name.
func (p pins) mayDeny(e *entry) bool {
	return len(p.denies) > 0 && (p.denies["*"] || p.denies[e.Name] || p.denies[string(e.Digest)] || p.renamed[e.Digest])
}

func isPin(rule policy.Rule) bool {
	return rule.Digest != "" && rule.Tool == "" && rule.Decision != policy.Deny
}

func (p pins) has(ref Ref) bool {
	_, ok := p.byDigest[Ref{Kind: ref.Kind, Digest: ref.Digest}]
	return ok
}

// copyPinned keeps a copy of each present identity that a rule approves with no
// record, as an answer of "always" or a policy file does, so that a later change
// shows as a diff and a changed secret is noticed. It starts nothing, and so
// pins no tools.
func (c *Catalog) copyPinned(ctx context.Context) error {
	return c.change(ctx, func(d *draft) error {
		pinned := newPins(c.settings.View().Policy)
		maps.DeleteFunc(pinned.byDigest, func(ref Ref, _ policy.Rule) bool { return d.approvals[ref.Digest] != nil })
		lacking := false
		for p := range d.everyPlace {
			if lacking = (p.Server != nil || p.Host == c.store.Host) && pinned.has(p.Ref); lacking || len(pinned.byDigest) == 0 {
				break
			}
		}
		if !lacking {
			return nil
		}
		x, err := c.everywhere(ctx, "")
		if err != nil {
			return err
		}
		var reviews []*review
		keeper := fileKeeper{catalog: c}
		for _, e := range x.entries {
			if !e.pinned || e.before != nil {
				continue
			}
			r := &review{Approval: Approval{Ref: e.Ref}}
			switch err := c.copyQuietly(ctx, &keeper, x, e, r); {
			case err == nil:
				reviews = append(reviews, r)
			case fault.Is(err, fault.Internal): // any other says that it has changed meanwhile
				return err
			}
		}
		c.putApprovals(ctx, d, reviews)
		return keeper.flush(ctx)
	})
}

// copyQuietly asks no other host, so of what only others have it records a server without its programs' bytes, and no skill.
func (c *Catalog) copyQuietly(ctx context.Context, keeper *fileKeeper, x *index, e *entry, r *review) (err error) {
	present := onDisk{e.Ref, e.places[0].Programs, func(capability.File) ([]byte, error) { return nil, errWithheld }}
	if own := x.on(e, x.host); len(own.places) > 0 || e.Kind == capability.Skill {
		if present, err = c.presentFiles(ctx, own); err != nil {
			return err
		}
	}
	err = c.copyEntry(ctx, keeper, e, present, r, "the station's policy")
	if c.fleet.Joined() { // only the station's record says which secrets were approved
		r.approval.Fingerprints = []string{c.secretless()}
	}
	return err
}
