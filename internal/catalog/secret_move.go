package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/environment"
	"interlock/internal/fault"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/store"
)

// MovedSecrets is a server whose inline secrets are in Environment now.
type MovedSecrets struct {
	Ref               // with its new digest
	Names    []string `json:"names"`
	Approved bool     `json:"approved"` // it was, and so it still is
}

// Summary says what was done.
func (m MovedSecrets) Summary() string {
	summary := m.Name + " now gets " + strings.Join(m.Names, ", ") + " from Environment"
	if m.Approved {
		return summary + ", and is still approved."
	}
	return summary + ". It is not approved."
}

// WithInlineSecrets returns the servers behind this host's endpoint whose configuration has a secret written into it.
func (c *Catalog) WithInlineSecrets(ctx context.Context, actor account.Actor) (servers []Ref, err error) {
	if err := actor.Need(account.Read); err != nil {
		return nil, err
	}
	s, err := c.loaded(ctx)
	if err != nil {
		return nil, err
	}
	none := c.fingerprint(capability.Server{})
	for _, p := range s.places {
		if p.Connected() && p.Host == c.store.Host && p.Fingerprint != none {
			servers = append(servers, p.Ref)
		}
	}
	slices.SortFunc(servers, func(a, b Ref) int { return cmp.Compare(a.Name, b.Name) })
	return servers, nil
}

// MoveSecrets replaces a connected server's inline secrets with placeholders, and keeps them in Environment
// for it alone. It starts exactly as before, so its approval and rules pass to its new digest in the same commit.
func (c *Catalog) MoveSecrets(ctx context.Context, actor account.Actor, name string) (moved MovedSecrets, err error) {
	if err := actor.Need(account.Administer); err != nil {
		return moved, err
	}
	if _, err := c.Scan(ctx, Ref{Kind: capability.MCP, Name: name}); err != nil {
		return moved, err
	}
	err = c.change(ctx, func(d *draft) error {
		was := d.places[c.connectedID(name)]
		if was == nil {
			return fault.New(fault.NotFound, "No server behind the endpoint is named %q. A provider's own server must be served through Interlock first.", name)
		}
		next, values, err := c.withPlaceholders(was)
		if err != nil {
			return err
		}
		moved = MovedSecrets{Ref: next.Ref, Names: slices.Sorted(maps.Keys(values))}
		d.putPlace(ctx, next)
		if moved.Approved, err = c.carryOver(ctx, d, actor, was, next); err != nil {
			return err
		}
		commit := d.commit
		d.commit = func(write func(*store.Tx) error) error {
			return c.environment.Adopt(ctx, actor, environment.Adoption{
				From: c.recipient(was), To: c.recipient(next), Values: values,
				Commit: func(also func(*store.Tx) error) error {
					return commit(func(tx *store.Tx) error {
						if err := also(tx); err != nil {
							return err
						}
						return write(tx)
					})
				},
			})
		}
		return nil
	})
	return moved, err
}

// withPlaceholders returns a place as it is without its inline secrets, and those by their new names.
func (c *Catalog) withPlaceholders(was *place) (*place, map[string]string, error) {
	written, err := c.configuration(was)
	if err != nil {
		return nil, nil, err
	}
	// Placeholders that it has already are filled in with their own names, to compare both configurations.
	values, names, taken := map[string]string{}, map[string]string{}, map[string]bool{}
	lookup := func(name string) (string, bool) {
		taken[name] = true
		return cmp.Or(values[name], "<"+name+">"), true
	}
	before, _ := written.Expand(lookup) // every name is found
	server := written.ReplaceSecrets(func(key, secret string) string {
		if names[secret] == "" {
			words := was.Name + " " + cmp.Or(key, "secret")
			if written.Env[key] == secret {
				words = key
			}
			name := c.environment.FreeName(words, func(name string) bool { return taken[name] })
			names[secret], values[name], taken[name] = name, secret, true
		}
		return "${" + names[secret] + "}"
	})
	if len(values) == 0 {
		return nil, nil, fault.New(fault.Conflict, "%s has no secret written into its configuration.", was.Name)
	}
	next := *was
	c.identify(&next, server)
	c.setServer(&next, server)
	after, _ := server.Expand(lookup)
	sameBytes := slices.EqualFunc(was.Programs, next.Programs, func(a, b capability.File) bool { return a.Digest == b.Digest })
	if !sameBytes || string(encode(before)) != string(encode(after)) || (environment.Given{Values: values}).Steers(server) {
		return nil, nil, fault.New(fault.Conflict, "A secret of %s stands where a placeholder cannot, as in a default value or the command. Add it to Environment, and replace the server with one that names it as ${NAME}.", was.Name)
	}
	return &next, values, nil
}

// carryOver gives next what was decided and last listed of was. It reports whether that includes an approval.
func (c *Catalog) carryOver(ctx context.Context, d *draft, actor account.Actor, was, next *place) (approved bool, err error) {
	if last := d.receipts[receiptKey{was.Ref, was.Host}]; last != nil && last.Listed {
		tools, err := c.receiptTools(ctx, last)
		if err != nil {
			return false, err
		}
		r := c.newReceipt(actor, next, "Interlock moved its secrets to Environment, and started nothing. The tools are those that it listed before.")
		r.Accepted, r.Listed, r.Tools, r.Server, r.ToolCount = true, true, last.Tools, last.Server, len(tools)
		if err := c.putReceipt(ctx, d, &r, tools); err != nil {
			return false, err
		}
	}
	standing := toolApproval(d.approvals[was.Digest], was)
	if approved = standing != nil && newPins(c.settings.View().Policy).has(was.Ref); approved {
		r := &review{approval: *standing}
		if r.copy, err = c.approvedCopy(ctx, standing); err != nil {
			return false, err
		}
		r.approval.Ref, r.approval.Fingerprints, r.copy.Server, r.copy.Files = next.Ref, []string{next.Fingerprint}, next.Server, next.Programs
		c.putApprovals(ctx, d, []*review{r})
	}
	// Another place has the earlier digest, or undoing a move would bring it back.
	needed := len(was.Limits) > 0 || slices.ContainsFunc(slices.Collect(d.everyPlace), func(p *place) bool { return p.Digest == was.Digest })
	carry := carrying{from: was.Ref, to: next.Ref, approved: approved, keep: needed || !approved}
	c.commitPolicy(ctx, d, actor, []Ref{next.Ref}, func(config *settings.Config) (string, error) {
		config.Policy = carry.rules(config.Policy)
		for i := range config.Projects {
			config.Projects[i].Policy = carry.rules(config.Projects[i].Policy)
		}
		return "Carried the rules of " + was.label() + " over to " + next.label() + ", which has placeholders for its secrets", nil
	})
	return approved, nil
}

// carrying passes the rules of one digest to another.
type carrying struct {
	from, to Ref
	approved bool // without it, only a Deny passes
	keep     bool // the earlier digest's Allows and Asks stay too
}

func (c carrying) rules(p policy.Policy) policy.Policy {
	rules := p.Sections[policy.MCP].Rules
	for _, rule := range rules {
		if rule.Digest != c.from.Digest || rule.Decision != policy.Deny && !c.approved {
			continue
		}
		if rule.Decision != policy.Deny && !c.keep {
			p = p.Without(policy.MCP, rule)
		}
		if rule.Digest = c.to.Digest; rule.Decision == policy.Deny || !slices.ContainsFunc(rules, rule.Same) {
			p = p.With(policy.MCP, rule)
		}
	}
	return p
}
