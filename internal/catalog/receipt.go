package catalog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/journal"
	"interlock/internal/upstream"
	"interlock/store"
	"interlock/store/db"
)

// Receipt says what one host accepted and could initialize at one moment.
type Receipt struct {
	Ref
	Host        string           `json:"host"`
	Time        time.Time        `json:"time"`
	By          string           `json:"by"`
	Scope       string           `json:"scope"`    // what it proves, and what it does not
	Revision    int64            `json:"revision"` // of the settings
	Accepted    bool             `json:"accepted"` // the identity on disk is this one, and complete enough to start
	Initialized bool             `json:"initialized"`
	Layer       capability.Layer `json:"layer,omitzero"` // of the failure
	Error       string           `json:"error,omitzero"`
	Output      string           `json:"output,omitzero"` // the end of the server's standard error
	Server      upstream.Info    `json:"server,omitzero"` // what the server last said of itself
	ToolCount   int              `json:"tool_count,omitzero"`
	Warnings    []string         `json:"warnings,omitempty"`
}

// receipt keeps the last tools that were listed, even when a later start failed.
type receipt struct {
	Receipt
	Listed      bool                `json:"listed,omitzero"`
	Tools       []capability.Digest `json:"tools,omitempty"` // sorted
	Fingerprint string              `json:"fingerprint,omitzero"`
	Run         string              `json:"run"`
	Live        bool                `json:"live,omitzero"` // of the process that serves calls, not of a trial

	// Only another host's receipt has these.
	Stale   string              `json:"stale,omitzero"`    // why that host no longer stands by it
	Sum     capability.Digest   `json:"sum,omitzero"`      // of what it sent
	Claimed []capability.Digest `json:"claimed,omitempty"` // those of its tools that the station could not check
}

type receiptKey struct {
	Ref
	host string
}

func (r *receipt) key() receiptKey { return receiptKey{r.Ref, r.Host} }

// receipt returns the one by which an identity is reviewed, or nil: the picked host's, or else that of a host with
// tools to review, or else the first that has listed any.
func (x *index) receipt(ref Ref) *receipt {
	e := x.present(ref)
	if len(x.others) == 0 || e == nil {
		return x.receipts[receiptKey{ref, x.host}]
	}
	var listed, first *receipt
	for _, p := range x.starting(e) {
		r := x.receipts[receiptKey{ref, p.Host}]
		if first = cmp.Or(first, r); r == nil || !r.Listed {
			continue
		}
		if e.pinned && x.toolDrift(p) != "" {
			return r
		}
		listed = cmp.Or(listed, r)
	}
	return cmp.Or(listed, first)
}

func (x *index) needsInspection(e *entry) bool {
	r := x.receipt(e.Ref)
	return x.behindEndpoint(e) && (r == nil || !r.Listed)
}

// CheckNow looks at an identity again. It starts a server only if it is approved.
func (c *Catalog) CheckNow(ctx context.Context, actor account.Actor, ref Ref) (Receipt, error) {
	return c.CheckOn(ctx, actor, ref, "")
}

// ownPlace returns an identity as it is on this host, with the place to start it from.
func (c *Catalog) ownPlace(ctx context.Context, ref Ref) (*index, *entry, *place, error) {
	x, err := c.indexed(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	e, err := x.find(ref)
	if err != nil {
		return nil, nil, nil, err
	}
	return x, e, cmp.Or(e.connected(), e.places[0]), nil
}

func (c *Catalog) newReceipt(actor account.Actor, p *place, scope string) receipt {
	return receipt{Fingerprint: p.Fingerprint, Run: c.run, Receipt: Receipt{
		Ref: p.Ref, Host: c.store.Host, Time: time.Now(), By: actor.Label(), Scope: scope, Revision: c.settings.View().Revision,
	}}
}

// check starts a server for a trial. The start is journaled before it happens.
func (c *Catalog) check(ctx context.Context, actor account.Actor, p *place) (receipt, []capability.Tool, error) {
	r := c.newReceipt(actor, p, "Interlock started it on this host, listed its tools and stopped it. That says nothing of another provider or host.")
	spec, _, failure := c.spec(p)
	var seen upstream.Inspection
	if r.Accepted = failure == nil; r.Accepted {
		if _, err := c.journal.Append(ctx, p.event(actor, "Started "+p.label()+" to list its tools: "+p.Server.Target())); err != nil {
			return r, nil, err
		}
		seen, failure = c.pool.Inspect(ctx, spec)
	}
	if r.Output = seen.Output; failure != nil {
		c.fail(&r, failure)
	} else {
		c.succeed(&r, seen.Info, seen.Tools, seen.Warnings)
	}
	err := c.change(ctx, func(d *draft) error { return c.putReceipt(ctx, d, &r, seen.Tools) })
	return r, seen.Tools, err
}

func (c *Catalog) fail(r *receipt, cause error) {
	r.Layer, r.Error = capability.LayerInitialization, c.vault.Redact(cause.Error())
	if failure, ok := errors.AsType[*upstream.Failure](cause); ok {
		if r.Layer = failure.Layer; r.Output == "" {
			r.Output = failure.Output
		}
	}
}

func (c *Catalog) succeed(r *receipt, info upstream.Info, tools []capability.Tool, warnings []string) {
	for _, text := range []*string{&info.Name, &info.Title, &info.Version, &info.Instructions} {
		*text = c.vault.Preview([]byte(*text), 16<<10)
	}
	r.Initialized, r.Listed, r.Server, r.Warnings, r.ToolCount = true, true, info, warnings, len(tools)
	for _, tool := range tools {
		r.Tools = append(r.Tools, tool.Digest)
	}
	slices.Sort(r.Tools)
}

func (c *Catalog) putReceipt(ctx context.Context, d *draft, r *receipt, tools []capability.Tool) (err error) {
	if last := d.receipts[r.key()]; !r.Initialized && last != nil && last.Listed {
		r.Listed, r.Tools, r.Server = true, last.Tools, last.Server
		if tools, err = c.receiptTools(ctx, last); err != nil {
			return err
		}
	}
	c.storeReceipt(ctx, d, new(*r), tools)
	event := r.event(account.Actor{Name: r.By}, "Checked "+r.label())
	switch event.Kind = journal.KindObservation; {
	case r.Error != "":
		event.Preview = r.label() + " was not initialized (" + string(r.Layer) + "): " + r.Error
	case r.Initialized:
		event.Preview = "Initialized " + r.label()
	}
	d.events = append(d.events, event)
	return nil
}

func (c *Catalog) storeReceipt(ctx context.Context, d *draft, r *receipt, tools []capability.Tool) {
	d.editReceipts()[r.key()] = r
	row := db.PutReceiptParams{Digest: string(r.Digest), Name: r.Name, Host: r.Host, Body: encode(r), Sealed: c.vault.Seal("tools "+string(r.Digest), encode(tools))}
	d.write(func(tx *store.Tx) error { return tx.PutReceipt(ctx, row) })
}

// staleness says why a receipt no longer holds, or is empty.
func (c *Catalog) staleness(e *entry, r *receipt) string {
	if r.Host != c.store.Host {
		return r.Stale
	}
	switch status := c.pool.Status(e.Digest); {
	case r.Kind == capability.MCP && !slices.Contains(e.fingerprints(), r.Fingerprint):
		return "Its configuration has changed since."
	case r.Run != c.run:
		return "Interlock has restarted since."
	case r.Live && r.Initialized && (status.State != upstream.Running || status.Since.After(r.Time)):
		return "That process has ended since."
	}
	return ""
}

func (c *Catalog) receiptTools(ctx context.Context, r *receipt) ([]capability.Tool, error) {
	sealed, err := c.store.Read.ReceiptTools(ctx, db.ReceiptToolsParams{Digest: string(r.Digest), Name: r.Name, Host: r.Host})
	if err != nil {
		return nil, err
	}
	return unseal[[]capability.Tool](c.vault, "tools "+string(r.Digest), sealed)
}

// observe records what the processes that serve calls do: each start, each change
// of their tools, and a failure that is not the same as the last.
func (c *Catalog) observe(ctx context.Context, event upstream.Event) error {
	defer c.store.Signal(store.TopicCatalog)
	failure := event.Status.Failure
	if event.Listing == nil && (event.Status.State != upstream.Failed || failure == nil) {
		return nil
	}
	return c.change(ctx, func(d *draft) error {
		for _, server := range c.Connected().Servers {
			if server.Digest != event.ID {
				continue
			}
			r := c.newReceipt(account.System, server.place, "Interlock started it on this host to serve calls. That says nothing of another provider or host.")
			r.Accepted, r.Live = true, true
			var tools []capability.Tool
			if event.Listing != nil {
				tools = event.Listing.Tools
				c.succeed(&r, event.Status.Info, tools, event.Listing.Warnings)
			} else {
				c.fail(&r, failure)
			}
			if last := d.receipts[r.key()]; last != nil && r.Error != "" && last.Error == r.Error && last.Run == r.Run {
				continue
			}
			if err := c.putReceipt(ctx, d, &r, tools); err != nil {
				return err
			}
		}
		return nil
	})
}
