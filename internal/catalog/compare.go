package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fleet"
	"interlock/internal/policy"
	"interlock/internal/provider"
	"interlock/internal/settings"
)

// Readiness is how one identity stands on one host. Of a host that is offline, it says only what that last published.
type Readiness struct {
	Host      string                `json:"host"`
	Name      string                `json:"name"`
	OS        string                `json:"os"`
	Online    bool                  `json:"online"`
	Installs  bool                  `json:"accepts_installs"`
	Published time.Time             `json:"published,omitzero"`  // when another host's catalog last changed
	Providers []capability.Provider `json:"providers,omitempty"` // that have this very identity
	Others    []capability.Digest   `json:"others,omitempty"`    // its other versions of the name
	Approval  Progress              `json:"approval,omitzero"`   // empty if no approval covers it there
	// Finding is Yes only for a server that Interlock serves and has initialized there, or that its provider
	// has connected to. It is No only with an Obstacle.
	Finding capability.Finding `json:"ready"`
	Obstacle
	Receipt  *Receipt  `json:"receipt,omitzero"`
	Transfer *Transfer `json:"transfer,omitzero"` // the newest
}

// Compare returns an identity's readiness on each host: first on those that have it, then on those with another
// version. It asks no host, and starts nothing.
func (c *Catalog) Compare(ctx context.Context, actor account.Actor, ref Ref) ([]Readiness, error) {
	if err := actor.Need(account.Read); err != nil {
		return nil, err
	}
	x, err := c.everywhere(ctx, "")
	if err != nil {
		return nil, err
	}
	e, err := x.find(ref)
	if err != nil {
		return nil, err
	}
	return c.compare(x, e), nil
}

func (c *Catalog) compare(x *index, e *entry) []Readiness {
	places, others := map[string][]*place{}, map[string][]capability.Digest{}
	for _, version := range x.named(e.Kind, e.Name) {
		for _, p := range version.places {
			if version == e {
				places[p.Host] = append(places[p.Host], p)
			} else if p.Digest != "" && !slices.Contains(others[p.Host], p.Digest) {
				others[p.Host] = append(others[p.Host], p.Digest)
			}
		}
	}
	transfers := map[string]*Transfer{}
	for _, t := range slices.Backward(x.transfersWhere(func(t *Transfer) bool { return t.Ref == e.Ref })) {
		transfers[t.Host] = t
	}
	var all []Readiness
	for _, host := range c.fleet.Hosts() {
		if !host.Revoked.IsZero() {
			continue
		}
		r := Readiness{
			Host: host.ID, Name: host.Name, OS: host.OS, Online: c.online(host.ID), Installs: host.Accepts.Installs,
			Others: others[host.ID], Transfer: transfers[host.ID],
		}
		there := &entry{Ref: e.Ref, places: places[host.ID], request: e.request}
		x.judge(there)
		c.weigh(x, there, host, &r)
		all = append(all, r)
	}
	slices.SortStableFunc(all, func(a, b Readiness) int { return a.rank() - b.rank() })
	return all
}

func (r Readiness) rank() int {
	switch {
	case len(r.Providers) > 0:
		return 0
	case len(r.Others) > 0 || r.Transfer != nil:
		return 1
	}
	return 2
}

// weigh fills in a host's readiness from the identity as it is there.
func (c *Catalog) weigh(x *index, e *entry, host fleet.Host, r *Readiness) {
	last, heard := x.receipts[receiptKey{e.Ref, host.ID}], x.published[host.ID]
	if heard != nil {
		r.Published = heard.Time
	}
	if last != nil {
		r.Receipt = &last.Receipt
	}
	for _, p := range e.places {
		if !slices.Contains(r.Providers, p.Provider) {
			r.Providers = append(r.Providers, p.Provider)
		}
	}
	r.Approval, r.Finding = approvalProgress(e, host), capability.Unknown
	switch {
	case !r.Online:
		r.Detail, r.Fix = "It is offline, so nothing is known of it now.", "Wait, or start Interlock there."
		return
	case heard == nil && !host.Self:
		r.Detail, r.Fix = "It has not published its catalog yet.", "Wait a moment."
		return
	case len(e.places) == 0 && len(r.Others) > 0:
		r.Obstacle = Obstacle{Cause: OtherVersion, Detail: "It has " + r.Others[0].Short() + " under this name, which is another identity."}
	case len(e.places) == 0:
		r.Obstacle = Obstacle{Cause: Absent, Detail: "No provider there has it."}
	default:
		r.Obstacle = c.obstacleOn(x, e)
	}
	served, fresh := e.connected() != nil, last != nil && last.Layer != capability.LayerPolicy && c.staleness(e, last) == ""
	loaded := c.lastLoaded(e.places...)
	if loaded != nil && !served && (r.Cause == "" || r.Likely) { // the provider's word settles what Interlock could only suspect
		if own := loaded.loadObstacle(); own.Cause != "" && r.Likely {
			r.Detail, r.Likely = own.Detail+" "+r.Detail, false
		} else {
			r.Obstacle = own
		}
	}
	switch {
	case r.Cause != "":
		if !r.Likely {
			r.Finding = capability.No
		}
	case e.state != StateApproved:
		r.Obstacle = Obstacle{Cause: Unapproved, Detail: approved(e).Detail, Fix: "Review it with this host picked."}
		if served || x.view.Stack("").Decide(e.action()).Decision != policy.Allow {
			r.Finding = capability.No
		}
	case r.Approval != Applied:
		r.Detail, r.Fix = "It has not confirmed the approval yet.", "Wait a moment."
	case loaded != nil && !served:
		r.Finding, r.Detail = capability.Yes, loaded.loadWords()+" That is not a call."
	case fresh && last.Error != "":
		if r.Obstacle = (Obstacle{FailedStart, string(last.Layer) + ": " + last.Error, "Mend that, then check again.", !served}); served {
			r.Finding = capability.No
		}
	case fresh && served:
		r.Finding, r.Detail = capability.Yes, "Interlock initialized it there. That is not a call."
	case served:
		r.Detail, r.Fix = "Nothing was found in its way, but it has no fresh start on record.", "Check it there."
	default:
		r.Detail, r.Fix = unreported(e.places[0].Provider, e.Kind == capability.MCP)
		r.Detail = "Nothing was found in its way. " + r.Detail
	}
}

// obstacleOn returns none if any of an identity's places on a host is clear, and otherwise the first.
func (c *Catalog) obstacleOn(x *index, e *entry) (first Obstacle) {
	for _, p := range e.places {
		found := p.Obstacle
		if p.Host == c.store.Host {
			found = c.obstacle(x, p)
		}
		if found.Cause == "" {
			return Obstacle{}
		}
		first = cmp.Or(first, found)
	}
	return first
}

// approvalProgress says how far an approval has come. It is Applied only on the word of the host's own catalog.
func approvalProgress(e *entry, host fleet.Host) Progress {
	switch {
	case len(e.places) == 0 || e.state != StateApproved:
		return ""
	case host.Self || e.places[0].Standing == StateApproved:
		return Applied
	case host.Settings.Stage() != fleet.Saved:
		return Sent
	}
	return Saved
}

// Summary is what a host has published, in short.
type Summary struct {
	Known     bool      // it has published
	Time      time.Time // when another host's catalog last changed
	Servers   int
	Skills    int
	Waiting   int // identities that wait for review
	Problems  []provider.Problem
	Folders   []string    // that its providers know, and that are in no project
	Transfers []*Transfer // newest first
}

// Summary returns what the host with that id has published.
func (c *Catalog) Summary(ctx context.Context, actor account.Actor, host string) (Summary, error) {
	if err := actor.Need(account.Read); err != nil {
		return Summary{}, err
	}
	x, err := c.everywhere(ctx, "")
	if err != nil {
		return Summary{}, err
	}
	out := Summary{Transfers: x.transfersWhere(func(t *Transfer) bool { return t.Host == host })}
	places := slices.Collect(maps.Values(x.places))
	if heard := x.published[host]; heard != nil {
		places, out.Known, out.Time, out.Problems = heard.Places, true, heard.Time, heard.Problems
		out.Folders = slices.DeleteFunc(slices.Clone(heard.Folders), func(path string) bool {
			return slices.Contains(x.view.Dismissed, settings.HostFolder{Host: host, Path: path})
		})
	} else if host == c.store.Host {
		out.Known, out.Problems = true, x.ownProblems()
	} else {
		return out, nil
	}
	counted := map[Ref]bool{}
	for _, p := range places {
		if counted[p.Ref] {
			continue
		}
		if counted[p.Ref] = true; p.Kind == capability.MCP {
			out.Servers++
		} else {
			out.Skills++
		}
		if x.present(p.Ref).state.Waiting() {
			out.Waiting++
		}
	}
	return out, nil
}

// Providers returns what the host with that id shows of each provider. It is all Unknown while the host is offline.
func (c *Catalog) Providers(ctx context.Context, host string) ([]Installed, error) {
	if host == c.store.Host {
		return c.installed(), nil
	}
	s, err := c.loaded(ctx)
	if err != nil {
		return nil, err
	}
	if heard := s.published[host]; heard != nil && c.online(host) {
		return heard.Providers, nil
	}
	return eachProvider(func(p capability.Provider) Installed { return Installed{p, capability.Unknown, capability.Unknown} }), nil
}
