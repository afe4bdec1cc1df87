package catalog

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"interlock/internal/account"
	"interlock/internal/capability"
)

// decided is what a host needs of the station's reviews beside the rules, which come with the settings: which of its
// secrets and which tools an approval covers, the answers to its requests, and the transfers that wait for it.
type decided struct {
	Approvals []approval `json:"approvals,omitempty"`
	Answers   []Request  `json:"answers,omitempty"`
	Transfers []string   `json:"transfers,omitempty"` // their ids, oldest first
}

// decidedFor tells a host only of the servers that it has published, and of no other host's secrets.
func (c *Catalog) decidedFor(ctx context.Context, host string) (decided, error) {
	s, err := c.loaded(ctx)
	if err != nil || s.published[host] == nil {
		return decided{}, err
	}
	var out decided
	fingerprints := map[capability.Digest][]string{}
	for _, p := range s.published[host].Places {
		if p.Server != nil {
			fingerprints[p.Digest] = append(fingerprints[p.Digest], p.Fingerprint)
		}
	}
	for digest, own := range fingerprints {
		for _, a := range s.approvals[digest] {
			out.Approvals = append(out.Approvals, a.on(host).covering(slices.DeleteFunc(slices.Clone(own), func(f string) bool { return !slices.Contains(a.Fingerprints, f) })))
		}
	}
	slices.SortFunc(out.Approvals, func(a, b approval) int { return cmp.Or(cmp.Compare(a.Digest, b.Digest), cmp.Compare(a.Name, b.Name)) })
	if asking := s.published[host].Asking; len(asking) > 0 {
		out.Answers = s.requestsWhere(func(r *Request) bool { return r.Host == host && !r.Open() && slices.Contains(asking, r.Origin) })
	}
	for _, t := range slices.Backward(s.transfersWhere(func(t *Transfer) bool { return t.Host == host && t.Pending() })) {
		out.Transfers = append(out.Transfers, t.ID)
	}
	return out, nil
}

func (a approval) covering(fingerprints []string) approval {
	a.Fingerprints = fingerprints
	return a
}

func (c *Catalog) takeDecided(ctx context.Context, in decided) error {
	c.follower.ordered.Store(&in.Transfers)
	defer c.follow()
	return c.change(ctx, func(d *draft) error {
		for _, a := range in.Approvals {
			c.adoptApproval(ctx, d, a)
		}
		for _, answer := range in.Answers {
			if i := slices.IndexFunc(d.requests, func(r *Request) bool { return r.ID == answer.Origin && r.Ref == answer.Ref && r.Open() }); i >= 0 {
				d.answerRequest(ctx, i, answer)
			}
		}
		return nil
	})
}

// adoptApproval stores the station's record of a server. Like any record, it counts only with its rule.
func (c *Catalog) adoptApproval(ctx context.Context, d *draft, a approval) {
	a = a.covering(append(slices.Clone(a.Fingerprints), c.secretless()))
	if was := newestApproval(d.approvals[a.Digest], a.Name); was != nil && bytes.Equal(encode(was), encode(a)) {
		return
	}
	adopted := &review{approval: a}
	for _, p := range d.places {
		if p.Digest == a.Digest {
			adopted.copy = approvedCopy{Server: p.Server, Files: p.Programs}
		}
	}
	c.putApprovals(ctx, d, []*review{adopted})
}

// listUnlisted starts each approved server behind this host's endpoint that has never listed its tools, since agents are
// offered only those that were both approved and listed here. It tries once, and again when the server is given other values.
func (c *Catalog) listUnlisted(ctx context.Context) error {
	servers := c.Connected().Servers
	for _, server := range servers {
		r := c.serving().receipts[receiptKey{server.place.Ref, c.store.Host}]
		if r != nil && r.Listed || slices.Contains(c.follower.tried, server) {
			continue
		}
		if _, err := c.CheckNow(ctx, account.System, server.place.Ref); err != nil {
			return err
		}
	}
	c.follower.tried = servers
	return nil
}
