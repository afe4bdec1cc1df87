package catalog

import (
	"bytes"
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/provider"
	"interlock/store"
	"interlock/store/db"
)

// published is what the station has admitted of another host's publication.
type published struct {
	Host      string             `json:"host"`
	Time      time.Time          `json:"time"` // when it arrived, by the station's clock
	Sum       capability.Digest  `json:"sum"`  // of the publication
	Places    []*place           `json:"places,omitempty"`
	Asking    []int64            `json:"asking,omitempty"` // the host's own ids of its open requests
	Problems  []provider.Problem `json:"problems,omitempty"`
	Providers []Installed        `json:"providers,omitempty"`
	Folders   []string           `json:"folders,omitempty"`
}

// The history keeps this many of the digests that one host was the first to show, under names of this length at most.
const (
	maxHostHistory = 2 * maxPublishedPlaces
	maxHistoryName = 256
)

func (c *Catalog) loadHosts(ctx context.Context, s *state) error {
	hosts, err := decodeAll[published](c.store.Read.Published(ctx))
	if err != nil {
		return err
	}
	for _, host := range hosts {
		s.published[host.Host] = host
		for _, p := range host.Places {
			s.open(p, c.vault)
			p.text = p.searchText()
		}
	}
	transfers, err := decodeAll[Transfer](c.store.Read.Transfers(ctx))
	for _, t := range transfers {
		s.transfers[t.ID] = t
	}
	return err
}

// takePublication replaces what the station knows of a host's catalog.
func (c *Catalog) takePublication(ctx context.Context, host string, body jsontext.Value) error {
	present, err := c.loaded(ctx)
	if err != nil {
		return err
	}
	next := &published{Host: host, Time: time.Now(), Sum: capability.Sum(body)}
	if was := present.published[host]; was != nil && was.Sum == next.Sum {
		return nil
	}
	var in publication
	if len(body) <= maxPublication && json.Unmarshal(body, &in) != nil {
		return fault.New(fault.Invalid, "Its catalog cannot be read.")
	}
	if len(body) > maxPublication || len(in.Places) > maxPublishedPlaces || len(in.Receipts) > len(in.Places) ||
		len(in.Problems) > maxPublishedProblems || len(in.Requests) > maxPublishedRequests || len(in.Transfers) > maxPublishedReceipts {
		return fault.New(fault.Limit, "Its catalog is past the limit of 16 MiB or 20,000 places.")
	}
	has := c.admit(next, in)
	if present.published[host] == nil {
		defer c.follow()
	}
	err = c.change(ctx, func(d *draft) error {
		if !c.isMember(host) { // it was revoked meanwhile
			return nil
		}
		c.takeReceipts(ctx, d, host, slices.DeleteFunc(in.Receipts, func(r sharedReceipt) bool { return !has[r.Receipt.Ref] }))
		c.takeRequests(ctx, d, next, slices.DeleteFunc(in.Requests, func(r Request) bool { return !has[r.Ref] }))
		c.takeTransferReceipts(ctx, d, host, in.Transfers)
		d.putPublished(ctx, next, has)
		return nil
	})
	if err != nil {
		return err
	}
	return c.copyPinned(ctx)
}

func (c *Catalog) isMember(host string) bool {
	h, err := c.fleet.Host(host)
	return err == nil && h.ID == host && h.Revoked.IsZero()
}

// admit keeps the places that hold together, as the sender's own, and returns their identities. A reviewer approves a
// digest for every host, so no host may show one configuration under the digest of another.
func (c *Catalog) admit(next *published, in publication) map[Ref]bool {
	next.Problems = in.Problems
	next.Folders = slices.DeleteFunc(in.Folders[:min(len(in.Folders), maxPublishedFolders)], func(path string) bool { return path == "" || len(path) > maxFolder })
	next.Providers = eachProvider(func(p capability.Provider) Installed {
		found := func(yes func(Installed) capability.Finding) capability.Finding {
			if slices.ContainsFunc(in.Providers, func(i Installed) bool { return i.Provider == p && yes(i) == capability.Yes }) {
				return capability.Yes
			}
			return capability.Unknown
		}
		return Installed{p, found(func(i Installed) capability.Finding { return i.Installed }), found(func(i Installed) capability.Finding { return i.SignedIn })}
	})
	has, ids := map[Ref]bool{}, map[string]bool{}
	for _, p := range in.Places {
		if p == nil {
			continue
		}
		if !p.holdsTogether() {
			if len(next.Problems) < 2*maxPublishedProblems {
				next.Problems = append(next.Problems, provider.Problem{Source: p.Source, Message: "is left out: what the host says of " + shortName(p.Name) + " does not match its digest"})
			}
			continue
		}
		p.Host, p.Locations, p.Vars, p.Values, p.Found = next.Host, nil, nil, nil, ""
		p.ID, p.Since, p.Former, p.text = placeID(p.Place), notAfter(p.Since, next.Time), p.Former[:min(len(p.Former), maxFormer)], p.searchText()
		if p.Loaded != nil && p.Loaded.Status.Words() != "" && !p.Connected() {
			p.Loaded.Time = notAfter(p.Loaded.Time, next.Time)
		} else {
			p.Loaded = nil
		}
		if p.Server != nil && !holdsSecret(*p.Server) {
			p.Fingerprint = c.secretless()
		}
		if !ids[p.ID] {
			ids[p.ID], has[p.Ref], next.Places = true, true, append(next.Places, p)
		}
	}
	return has
}

func (p *place) holdsTogether() bool {
	switch {
	case p.Name == "" || !p.Connected() && !slices.Contains(provider.All, p.Provider):
		return false
	case p.Kind == capability.MCP:
		return p.Server != nil && p.Server.MaskedDigest(p.Programs) == p.Digest
	}
	return p.Kind == capability.Skill && p.Server == nil && !p.Connected() && (p.Digest == "" || p.Digest.Valid())
}

// holdsSecret reports whether a masked configuration was written with an inline secret.
func holdsSecret(masked capability.Server) bool {
	return bytes.Contains(encode(masked), []byte(capability.Mask))
}

// secretless is this host's fingerprint of every configuration that holds no secret.
func (c *Catalog) secretless() string { return c.fingerprint(capability.Server{}) }

// notAfter keeps a host's wrong clock from putting its evidence in the future.
func notAfter(t, now time.Time) time.Time {
	if t.After(now) {
		return now
	}
	return t
}

func (d *draft) putPublished(ctx context.Context, next *published, has map[Ref]bool) {
	fresh := maps.Clone(has)
	if was := d.published[next.Host]; was != nil {
		for _, p := range was.Places {
			delete(fresh, p.Ref)
		}
	}
	d.published = maps.Clone(d.published)
	d.published[next.Host], d.otherPlaces = next, true
	row := db.PutPublishedParams{Host: next.Host, Body: encode(next.stored(d.vault))}
	d.write(func(tx *store.Tx) error {
		host := sql.NullString{String: next.Host, Valid: true}
		for ref := range fresh {
			if ref.Digest == "" || len(ref.Name) > maxHistoryName {
				continue
			}
			seen := db.AddHostsDigestParams{Kind: string(ref.Kind), Name: ref.Name, Digest: string(ref.Digest), FirstSeen: next.Time.UnixMicro(), Host: host}
			if err := tx.AddHostsDigest(ctx, seen); err != nil {
				return err
			}
		}
		if len(fresh) > 0 {
			if err := tx.TrimHostsDigests(ctx, db.TrimHostsDigestsParams{Host: host, Most: maxHostHistory}); err != nil {
				return err
			}
		}
		return tx.PutPublished(ctx, row)
	})
}

// takeReceipts makes a host's receipts exactly those that it has published.
func (c *Catalog) takeReceipts(ctx context.Context, d *draft, host string, receipts []sharedReceipt) {
	current := map[receiptKey]bool{}
	for _, shared := range receipts {
		r, tools := admitReceipt(host, shared)
		current[r.key()] = true
		if was := d.receipts[r.key()]; was == nil || was.Sum != r.Sum {
			c.storeReceipt(ctx, d, r, tools)
		}
	}
	for key := range d.receipts {
		if key.host == host && !current[key] {
			delete(d.editReceipts(), key)
			d.write(func(tx *store.Tx) error {
				return tx.DeleteReceipt(ctx, db.DeleteReceiptParams{Digest: string(key.Digest), Name: key.Name, Host: host})
			})
		}
	}
}

// admitReceipt reads each tool from its definition. Only one in which the host has masked a secret keeps the digest that it claims.
func admitReceipt(host string, shared sharedReceipt) (*receipt, []capability.Tool) {
	r, tools := shared.Receipt, []capability.Tool{}
	r.Sum = capability.Sum(encode(shared))
	r.Host, r.Time, r.Run, r.Tools, r.Claimed = host, notAfter(r.Time, time.Now()), "", nil, nil
	for _, claimed := range shared.Tools {
		tool, err := capability.ParseTool(claimed.Definition)
		if err != nil {
			continue
		}
		if claimed.Digest.Valid() && claimed.Digest != tool.Digest && strings.Contains(string(claimed.Definition), capability.Mask) {
			tool.Digest, r.Claimed = claimed.Digest, append(r.Claimed, claimed.Digest)
		}
		tools, r.Tools = append(tools, tool), append(r.Tools, tool.Digest)
	}
	slices.Sort(r.Tools)
	return &r, tools
}

// takeRequests adds those of a host's requests that the station does not have yet.
func (c *Catalog) takeRequests(ctx context.Context, d *draft, from *published, requests []Request) {
	known, open := map[int64]bool{}, 0
	for _, r := range d.requests {
		if r.Host == from.Host {
			if known[r.Origin] = true; r.Open() {
				open++
			}
		}
	}
	for _, r := range requests {
		if from.Asking = append(from.Asking, r.ID); r.ID <= 0 || known[r.ID] || open >= maxPublishedRequests || checkNote("reason", r.Reason+r.Task) != nil {
			continue
		}
		known[r.ID], open = true, open+1
		// No person signs in on a host, so whoever asks there counts as an agent.
		d.putRequest(ctx, &Request{
			Ref: r.Ref, By: "agent: " + shortName(strings.TrimPrefix(r.By, "agent: ")), Agent: true, Reason: c.vault.Redact(r.Reason),
			Project: shortName(r.Project), Task: r.Task, Host: from.Host, Origin: r.ID, Time: notAfter(r.Time, from.Time),
		})
	}
}

// forgetRevoked drops the places and receipts of hosts that no longer belong, and what waits to be sent to them.
func (c *Catalog) forgetRevoked(ctx context.Context) error {
	return c.change(ctx, func(d *draft) error {
		for host := range d.published {
			if !c.isMember(host) {
				c.takeReceipts(ctx, d, host, nil)
				d.published, d.otherPlaces = maps.Clone(d.published), true
				delete(d.published, host)
				d.write(func(tx *store.Tx) error { return tx.DeletePublished(ctx, host) })
			}
		}
		for _, t := range d.transfers {
			if t.Pending() && !c.isMember(t.Host) {
				c.endTransfer(ctx, d, t, Cancelled, "The host was revoked.")
			}
		}
		return nil
	})
}
