package catalog

import (
	"context"
	"slices"
	"strings"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/policy"
	"interlock/internal/settings"
)

// Reject denies one digest, whatever its name, in place of any approval of it.
// The note reaches whoever asked for it. Approving it later lifts the rejection.
func (c *Catalog) Reject(ctx context.Context, actor account.Actor, ref Ref, note string) error {
	if err := actor.Need(account.Review); err != nil {
		return err
	}
	if err := checkNote("note", note); err != nil {
		return err
	}
	return c.change(ctx, func(d *draft) error {
		x, err := c.everywhere(ctx, "")
		if err != nil {
			return err
		}
		e, err := x.find(ref)
		if err != nil {
			return err
		}
		if e.Digest == "" {
			return fault.New(fault.Conflict, "%s has no digest to reject. An admin can deny it by name in Governance.", e.Name)
		}
		c.answerRequests(ctx, d, actor, e.Ref, StateRejected, note)
		c.commitPolicy(ctx, d, actor, []Ref{e.Ref}, func(config *settings.Config) (string, error) {
			unpin(config, e.category(), []capability.Digest{e.Digest})
			rejection := policy.Rule{Digest: e.Digest, Decision: policy.Deny, Rejection: true}
			// An admin's Deny stays an admin's.
			if !slices.ContainsFunc(config.Policy.Sections[e.category()].Rules, rejection.Same) {
				config.Policy = config.Policy.With(e.category(), rejection)
			}
			return strings.TrimSpace("Rejected " + e.label() + ". " + note), nil
		})
		return nil
	})
}

// Revoke takes back the approval of an identity, and those of its name's earlier
// versions, at the station and in every project. A connected server has stopped
// when it returns. It returns what is no longer approved.
func (c *Catalog) Revoke(ctx context.Context, actor account.Actor, ref Ref) ([]Ref, error) {
	if err := actor.Need(account.Review); err != nil {
		return nil, err
	}
	var revoked []Ref
	err := c.change(ctx, func(d *draft) error {
		x, err := c.everywhere(ctx, "")
		if err != nil {
			return err
		}
		digests, err := x.revocable(ref)
		if err != nil {
			return err
		}
		var labels []string
		for _, digest := range digests {
			each := Ref{ref.Kind, ref.Name, digest}
			revoked, labels = append(revoked, each), append(labels, each.label())
		}
		c.commitPolicy(ctx, d, actor, revoked, func(config *settings.Config) (string, error) {
			unpin(config, ref.category(), digests)
			return "Revoked " + strings.Join(labels, "; "), nil
		})
		return nil
	})
	if err != nil {
		return nil, err
	}
	return revoked, nil
}

// revocable returns the digests that revoking ref concerns.
func (x *index) revocable(ref Ref) ([]capability.Digest, error) {
	var present []*entry
	var digests, gone []capability.Digest
	named := x.named(ref.Kind, ref.Name)
	for _, level := range levels(&x.view.Config) {
		for _, rule := range level.Sections[ref.category()].Rules {
			e := x.present(Ref{ref.Kind, ref.Name, rule.Digest})
			switch {
			case rule.Digest == "" || rule.Decision == policy.Deny:
			case e == nil && rule.Name == ref.Name && !slices.Contains(gone, rule.Digest):
				gone = append(gone, rule.Digest)
			case e != nil && ref.fits(e.Digest) && !slices.Contains(present, e):
				present, digests = append(present, e), append(digests, e.Digest)
			}
		}
	}
	if len(present) > 1 {
		return nil, fault.New(fault.Conflict, "%d approved identities are named %s. Choose one by its digest:%s", len(present), ref.Name, x.choices(present))
	}
	if !slices.ContainsFunc(named, func(e *entry) bool { return ref.fits(e.Digest) }) {
		gone = slices.DeleteFunc(gone, func(digest capability.Digest) bool { return !ref.fits(digest) })
	}
	if digests = append(digests, gone...); len(digests) > 0 {
		return digests, nil
	}
	if _, err := x.find(ref); err != nil {
		return nil, err
	}
	return nil, fault.New(fault.Conflict, "%s is not approved, so there is nothing to revoke.", ref.Name)
}

// levels returns the station's policy and every project's.
func levels(config *settings.Config) []*policy.Policy {
	all := []*policy.Policy{&config.Policy}
	for i := range config.Projects {
		all = append(all, &config.Projects[i].Policy)
	}
	return all
}

// unpin removes every Allow and Ask that is pinned to one of the digests, those for single tools too.
func unpin(config *settings.Config, category policy.Category, digests []capability.Digest) {
	for _, level := range levels(config) {
		for _, rule := range level.Sections[category].Rules {
			if rule.Decision != policy.Deny && slices.Contains(digests, rule.Digest) {
				*level = level.Without(category, rule)
			}
		}
	}
}
