package catalog

import (
	"context"
	"errors"
	"slices"
	"time"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/fleet"
	"interlock/internal/install"
	"interlock/internal/provider"
)

// receive carries out a transfer to this host, once, and writes its receipt. An error means that it is worth trying again.
func (c *Catalog) receive(ctx context.Context, id string) error {
	c.receiving.Lock()
	defer c.receiving.Unlock()
	s, err := c.loaded(ctx)
	if err != nil || s.transfers[id] != nil && s.transfers[id].Answered {
		return err
	}
	packed, err := fetchParcel.Call(ctx, c.fleet, id)
	if fault.Is(err, fault.NotFound) || fault.Is(err, fault.Conflict) {
		return nil // the station has ended it
	} else if err != nil {
		return err
	}
	if err := c.awaitRevision(ctx, packed.Revision); err != nil {
		return err
	}
	t := packed.Transfer
	t.Revision = c.settings.View().Revision
	refusal := c.unpack(ctx, packed, &t)
	if lost, ok := errors.AsType[lostLink](refusal); ok {
		return lost.error
	}
	if t.Progress, t.Answered, t.Ended = Applied, true, time.Now(); refusal != nil {
		t.Progress, t.Detail = Refused, fault.Public(refusal).Message
	}
	if _, err := c.Scan(ctx); err != nil { // so that the receipt never arrives before the place
		return err
	}
	if refusal == nil && t.Kind == capability.MCP {
		_, _, err := c.lookAtOwn(ctx, look{Ref: t.Ref, By: t.By})
		if fault.Is(err, fault.Internal) {
			return err
		}
	}
	return c.change(ctx, func(d *draft) error {
		c.recordEnd(ctx, d, &t)
		return nil
	})
}

// lostLink is a failure of the way, and no answer about what was on it.
type lostLink struct{ error }

// awaitRevision waits for the settings, which travel apart from a transfer.
func (c *Catalog) awaitRevision(ctx context.Context, revision int64) error {
	changes := c.store.Listen()
	defer changes.Close()
	for late := time.After(readingTime); c.settings.View().Revision < revision; {
		select {
		case <-changes.Ready:
		case <-late:
			return fault.New(fault.Unavailable, "This host does not have the settings that approve it yet.")
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// unpack installs a parcel that this host's own settings approve, and says in t what it did.
func (c *Catalog) unpack(ctx context.Context, packed parcel, t *Transfer) error {
	if err := c.fleet.Accepts(c.store.Host, fleet.Installs); err != nil {
		return err
	}
	x, err := c.indexed(ctx)
	if err != nil {
		return err
	}
	e := &entry{Ref: t.Ref}
	if x.judge(e); e.state != StateApproved {
		return fault.New(fault.Conflict, "The settings on this host do not approve %s.", t.label())
	}
	if _, err := c.journal.Append(ctx, t.event(account.Actor{Name: t.By}, "Receiving "+t.label()+" for "+t.Provider.Title())); err != nil {
		return err
	}
	if t.Kind == capability.MCP && packed.Server != nil {
		return c.unpackServer(ctx, packed, t)
	}
	if !slices.Contains(provider.WithSkills(), t.Provider) {
		return fault.New(fault.Invalid, "This host cannot give a skill to %s.", t.Provider.Title())
	}
	order := install.Order{Digest: t.Digest, Files: packed.Files, Replace: t.Replace}
	order.Folder, order.Name = c.machine.SkillPlace(t.Provider, t.Name, packed.singleFile())
	order.Read = gather(packed.Files, func(file int, offset int64) (piece, error) {
		got, err := fetchPiece.Call(ctx, c.fleet, span{Ref: t.Ref, Transfer: t.ID, File: file, Offset: offset})
		if fault.Is(err, fault.Unavailable) || fault.Is(err, fault.Internal) {
			err = lostLink{err}
		}
		return got, err
	})
	result, err := install.Bundle(order)
	if result.Found != t.Digest {
		t.Found = result.Found
	}
	switch t.Detail = "Installed in " + result.Path + "."; {
	case result.Kept != "":
		t.Detail += " What was there is kept in " + result.Kept + "."
	case !result.Changed:
		t.Detail = "It is in " + result.Path + " already."
	}
	return err
}

// unpackServer puts a server behind this host's endpoint, provided that it has the approved digest here.
func (c *Catalog) unpackServer(ctx context.Context, packed parcel, t *Transfer) error {
	return c.change(ctx, func(d *draft) error {
		p, err := c.newPlace(c.settings.View(), NewServer{Name: t.Name, Server: *packed.Server, NoPrefix: packed.NoPrefix, Project: packed.Project})
		if err != nil {
			return err
		}
		p.Limits = packed.Limits
		if c.setServer(p, *packed.Server); p.Digest != t.Digest {
			why := "A program that it names has other bytes here."
			if found := c.startObstacle(p); found.Cause != "" {
				why = "The cause is " + string(found.Cause) + ": " + found.Detail
			}
			return fault.New(fault.Conflict, "On this host it would be %s, which is not the identity that was approved. %s", p.Digest.Short(), why)
		}
		was := d.places[p.ID]
		if was != nil && was.Digest == t.Digest {
			t.Detail = "It is behind the endpoint already."
			return nil
		}
		if t.Detail = "Registered behind the endpoint."; was != nil {
			if t.Found = was.Digest; !slices.Contains(t.Replace, was.Digest) {
				return fault.New(fault.Conflict, "The endpoint has a different server of that name, %s. Send it again and choose to replace that one.", was.Digest.Short())
			}
			t.Detail += " It replaces " + was.Digest.Short() + "."
		}
		d.putPlace(ctx, p)
		if c.fleet.Joined() {
			c.adoptApproval(ctx, d, packed.Approval)
		}
		d.events = append(d.events, p.event(account.Actor{Name: t.By}, "Registered "+p.label()+": "+p.Server.Target()))
		return nil
	})
}
