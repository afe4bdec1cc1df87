package catalog

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"time"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/fleet"
	"interlock/internal/install"
	"interlock/internal/journal"
	"interlock/internal/provider"
	"interlock/store"
	"interlock/store/db"
)

const (
	maxPendingTransfers = 40   // for one host; fewer than the receipts that it publishes
	maxKeptTransfers    = 1000 // that have ended; the journal has them all
)

// Progress says how far something has come on its way to a host.
type Progress string

// The stages. Only a host's own receipt makes anything Applied.
const (
	Saved     Progress = "saved" // at the station
	Sent      Progress = "sent"
	Applied   Progress = "applied"
	Refused   Progress = "refused"
	Cancelled Progress = "cancelled"
)

// Order asks for an approved identity to be sent to a host.
type Order struct {
	Ref
	Host string `json:"host"` // its id or name
	// Provider gets a skill; by default, one that has it elsewhere. A server goes behind the host's endpoint.
	Provider capability.Provider `json:"provider,omitzero"`
	// Replace names the versions that it may take the place of. The first digits of one that the catalog knows are enough.
	Replace []capability.Digest `json:"replace,omitempty"`
}

// Transfer is an order with what became of it.
type Transfer struct {
	ID string `json:"id"`
	Order
	By       string    `json:"by"`
	Progress Progress  `json:"state"`
	Saved    time.Time `json:"saved"`
	Sent     time.Time `json:"sent,omitzero"`
	Ended    time.Time `json:"ended,omitzero"`

	Answered bool              `json:"receipt,omitzero"`  // the rest is the host's own word
	Detail   string            `json:"detail,omitzero"`   // what was done, or why not
	Revision int64             `json:"revision,omitzero"` // of the settings under which the host accepted it
	Found    capability.Digest `json:"found,omitzero"`    // the other version that was in its place
}

// Pending reports whether the transfer still waits for its receipt.
func (t *Transfer) Pending() bool { return t.Progress == Saved || t.Progress == Sent }

// Send orders a transfer, which reaches the host whenever that is online. Ordering one that is pending returns it.
func (c *Catalog) Send(ctx context.Context, actor account.Actor, order Order) (Transfer, error) {
	if err := actor.Need(account.ManageAgent); err != nil {
		return Transfer{}, err
	}
	x, err := c.everywhere(ctx, order.Host)
	if err != nil {
		return Transfer{}, err
	}
	t, err := c.planTransfer(ctx, x, order)
	if err != nil {
		return Transfer{}, err
	}
	t.By = actor.Label()
	err = c.change(ctx, func(d *draft) error {
		pending := d.transfersWhere(func(other *Transfer) bool { return other.Host == t.Host && other.Pending() })
		same := func(o *Transfer) bool {
			return o.Ref == t.Ref && o.Provider == t.Provider && slices.Equal(o.Replace, t.Replace)
		}
		if i := slices.IndexFunc(pending, same); i >= 0 {
			t = pending[i]
			return nil
		}
		if len(pending) >= maxPendingTransfers {
			return fault.New(fault.Limit, "%d transfers wait for %s, which is the limit. Cancel some, or wait until it is online.", len(pending), c.fleet.Name(t.Host))
		}
		d.putTransfer(ctx, t)
		d.events = append(d.events, t.event(actor, "Ordered "+t.label()+" to be sent to "+c.fleet.Name(t.Host)))
		return nil
	})
	if err != nil {
		return Transfer{}, err
	}
	c.follow()
	if t.Host == c.store.Host {
		if err := c.receive(context.WithoutCancel(ctx), t.ID); err != nil {
			return Transfer{}, err
		}
	}
	return *cmp.Or(c.state.Load().transfers[t.ID], t), nil
}

func (t *Transfer) event(actor account.Actor, summary string) journal.Event {
	event := t.Ref.event(actor, summary)
	event.Area = journal.AreaHosts
	return event
}

// planTransfer refuses what the station can tell that the host would.
func (c *Catalog) planTransfer(ctx context.Context, x *index, order Order) (*Transfer, error) {
	if x.picked == "" {
		return nil, fault.Field("host", "Choose the host to send it to.")
	}
	if err := c.fleet.Accepts(x.picked, fleet.Installs); err != nil {
		return nil, err
	}
	e, err := x.find(order.Ref)
	if err != nil {
		return nil, err
	}
	order.Ref, order.Host = e.Ref, x.picked
	packed, err := c.pack(ctx, x, order.Ref)
	if err != nil {
		return nil, err
	}
	if order.Provider, err = packed.receiver(e, order.Provider); err != nil {
		return nil, err
	}
	if order.Replace, err = x.replaced(order); err != nil {
		return nil, err
	}
	if packed.Server == nil {
		err = cmp.Or(install.Check(e.Name, e.Digest, packed.Files), c.checkSecretless(ctx, packed))
	}
	return &Transfer{ID: strings.ToLower(rand.Text()[:12]), Order: order, Progress: Saved, Saved: time.Now()}, err
}

// receiver returns the provider that is to get a parcel.
func (p parcel) receiver(e *entry, chosen capability.Provider) (capability.Provider, error) {
	if p.Server != nil {
		if chosen != "" && chosen != capability.Interlock {
			return "", fault.Field("provider", "A server goes behind the host's endpoint, where every connected provider finds it.")
		}
		return capability.Interlock, nil
	}
	switch chosen = cmp.Or(chosen, e.places[0].Provider); {
	case !slices.Contains(provider.WithSkills(), chosen):
		return "", fault.Field("provider", "A skill goes to claude, codex, gemini, cursor or copilot, not to %q.", chosen)
	case p.singleFile() && chosen != capability.Claude:
		return "", fault.Field("provider", "%s is a single file, which only Claude Code loads as a skill.", e.Name)
	}
	return chosen, nil
}

// replaced returns the whole digests that an order may replace, and refuses one that would meet any other.
func (x *index) replaced(order Order) ([]capability.Digest, error) {
	var digests []capability.Digest
	allowed := func(digest capability.Digest) bool {
		return slices.ContainsFunc(order.Replace, func(start capability.Digest) bool { return start != "" && Ref{Digest: start}.fits(digest) })
	}
	for _, version := range x.named(order.Kind, order.Name) {
		inTheWay := slices.ContainsFunc(version.places, func(p *place) bool {
			return p.Host == order.Host && p.Provider == order.Provider && (p.Connected() || p.Scope == provider.ScopeUser)
		})
		switch {
		case version.Digest == order.Digest || version.Digest == "":
		case allowed(version.Digest):
			digests = append(digests, version.Digest)
		case inTheWay:
			return nil, fault.Field("replace", "%s has another version of %s, %s. Say that it is to be replaced.", x.hostName(order.Host), order.Name, version.Digest.Short())
		}
	}
	for _, t := range x.transfers {
		if t.Host == order.Host && t.Found != "" && allowed(t.Found) {
			digests = append(digests, t.Found)
		}
	}
	slices.Sort(digests)
	return slices.Compact(digests), nil
}

// Transfers lists the transfers, newest first.
func (c *Catalog) Transfers(ctx context.Context, actor account.Actor) ([]*Transfer, error) {
	if err := actor.Need(account.Read); err != nil {
		return nil, err
	}
	s, err := c.loaded(ctx)
	if err != nil {
		return nil, err
	}
	return s.transfersWhere(func(*Transfer) bool { return true }), nil
}

// CancelTransfer withdraws a transfer that is pending. If the host has installed it meanwhile, its receipt says so.
func (c *Catalog) CancelTransfer(ctx context.Context, actor account.Actor, id string) error {
	if err := actor.Need(account.ManageAgent); err != nil {
		return err
	}
	return c.change(ctx, func(d *draft) error {
		t := d.transfers[id]
		if t == nil || !t.Pending() {
			return fault.New(fault.NotFound, "No such transfer is pending.")
		}
		c.endTransfer(ctx, d, t, Cancelled, "Cancelled by "+actor.Label()+".")
		return nil
	})
}

// endTransfer ends one without a receipt.
func (c *Catalog) endTransfer(ctx context.Context, d *draft, t *Transfer, how Progress, why string) {
	ended := *t
	ended.Progress, ended.Ended, ended.Detail = how, time.Now(), why
	c.recordEnd(ctx, d, &ended)
}

func (c *Catalog) recordEnd(ctx context.Context, d *draft, t *Transfer) {
	d.putTransfer(ctx, t)
	d.events = append(d.events, t.event(account.System, "The transfer of "+t.label()+" to "+c.fleet.Name(t.Host)+" was "+string(t.Progress)+". "+t.Detail))
}

// takeTransferReceipts accepts a host's word on what was ordered for it, once. A station that
// was restored from a backup may not know that it has sent it.
func (c *Catalog) takeTransferReceipts(ctx context.Context, d *draft, host string, receipts []*Transfer) {
	for _, r := range receipts {
		if r == nil || r.Progress != Applied && r.Progress != Refused {
			continue
		}
		if t := d.transfers[r.ID]; t != nil && t.Host == host && t.Ref == r.Ref && !t.Answered {
			answered := *t
			answered.Answered, answered.Progress, answered.Ended, answered.Revision = true, r.Progress, time.Now(), r.Revision
			if answered.Detail = c.vault.Preview([]byte(r.Detail), maxNote); r.Found.Valid() {
				answered.Found = r.Found
			}
			c.recordEnd(ctx, d, &answered)
		}
	}
}

func (d *draft) putTransfer(ctx context.Context, t *Transfer) {
	d.transfers = maps.Clone(d.transfers)
	d.transfers[t.ID] = t
	d.write(func(tx *store.Tx) error { return tx.PutTransfer(ctx, db.PutTransferParams{ID: t.ID, Body: encode(t)}) })
	ended := d.transfersWhere(func(t *Transfer) bool { return !t.Pending() })
	for _, old := range ended[min(len(ended), maxKeptTransfers):] {
		delete(d.transfers, old.ID)
		d.write(func(tx *store.Tx) error { return tx.DeleteTransfer(ctx, old.ID) })
	}
}
