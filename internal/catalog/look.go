package catalog

import (
	"context"
	"slices"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
)

// look asks a host for a fresh receipt.
type look struct {
	Ref
	By      string `json:"by"`
	Inspect bool   `json:"inspect,omitzero"` // a reviewer chose to start it, approved or not
}

// looked is the answer.
type looked = sharedReceipt

// InspectOn starts a server that need not be approved, lists its tools and stops it, on the host with that id or
// name. With none, it is the nearest that has the server. A server that fails gives a receipt that says so, not an error.
func (c *Catalog) InspectOn(ctx context.Context, actor account.Actor, ref Ref, host string) (Receipt, error) {
	if err := actor.Need(account.Review); err != nil {
		return Receipt{}, err
	}
	return c.lookOn(ctx, host, look{ref, actor.Label(), true})
}

// CheckOn is CheckNow on the host with that id or name. With none, it is the nearest that has the identity.
func (c *Catalog) CheckOn(ctx context.Context, actor account.Actor, ref Ref, host string) (Receipt, error) {
	if err := actor.Need(account.Read); err != nil {
		return Receipt{}, err
	}
	return c.lookOn(ctx, host, look{ref, actor.Label(), false})
}

func (c *Catalog) lookOn(ctx context.Context, host string, l look) (Receipt, error) {
	if _, err := c.Scan(ctx, l.Ref); err != nil {
		return Receipt{}, err
	}
	x, err := c.everywhere(ctx, host)
	if err != nil {
		return Receipt{}, err
	}
	e, err := x.find(l.Ref)
	if err != nil {
		return Receipt{}, err
	}
	if x.pickIn(e) != x.picked {
		return Receipt{}, fault.New(fault.NotFound, "%s does not have this version of %s.", c.fleet.Name(x.picked), e.Name)
	}
	l.Ref = e.Ref
	r, _, err := c.lookAt(ctx, c.nearest(x, e), l)
	return r.Receipt, err
}

// nearest returns the place to start a present identity from: on the host whose tools are shown, or else on the first
// that can start it.
func (c *Catalog) nearest(x *index, e *entry) *place {
	places, idle := x.starting(e), c.fleet.Link().RunsNothing
	able := slices.DeleteFunc(slices.Clone(places), func(p *place) bool { return !c.online(p.Host) || idle && p.Host == x.host })
	if len(able) == 0 {
		return places[0]
	}
	shown := x.receipt(e.Ref)
	return able[max(0, slices.IndexFunc(able, func(p *place) bool { return shown != nil && shown.Listed && p.Host == shown.Host }))]
}

func (c *Catalog) online(host string) bool { return host == c.store.Host || c.fleet.Online(host) }

// lookAt gets a receipt from the host of a place, and keeps it.
func (c *Catalog) lookAt(ctx context.Context, p *place, l look) (receipt, []capability.Tool, error) {
	if p.Host == c.store.Host {
		return c.lookAtOwn(ctx, l)
	}
	if l.Inspect {
		if _, err := c.journal.Append(ctx, p.event(account.Actor{Name: l.By}, "Asked "+c.fleet.Name(p.Host)+" to start "+p.label()+" and list its tools")); err != nil {
			return receipt{}, nil, err
		}
	}
	waiting, cancel := context.WithTimeout(ctx, startingTime)
	defer cancel()
	answer, err := askLook.Call(waiting, c.fleet, p.Host, l)
	if err != nil {
		return receipt{}, nil, err
	}
	if answer.Receipt.Ref != l.Ref {
		return receipt{}, nil, fault.New(fault.Unavailable, "%s answered for something other than %s.", c.fleet.Name(p.Host), l.label())
	}
	r, tools := admitReceipt(p.Host, answer)
	return *r, tools, c.change(ctx, func(d *draft) error {
		c.storeReceipt(ctx, d, r, tools)
		return nil
	})
}

// lookHere answers the station, which has checked the person's role.
func (c *Catalog) lookHere(ctx context.Context, l look) (looked, error) {
	if _, err := c.Scan(ctx, l.Ref); err != nil {
		return looked{}, err
	}
	if _, _, err := c.lookAtOwn(ctx, l); err != nil {
		return looked{}, err
	}
	x, e, _, err := c.ownPlace(ctx, l.Ref)
	if err != nil {
		return looked{}, err
	}
	return c.share(ctx, e, x.receipt(e.Ref))
}

func (c *Catalog) lookAtOwn(ctx context.Context, l look) (receipt, []capability.Tool, error) {
	_, e, p, err := c.ownPlace(ctx, l.Ref)
	if err != nil {
		return receipt{}, nil, err
	}
	by := account.Actor{Name: l.By}
	switch {
	case l.Inspect && p.Server == nil:
		return receipt{}, nil, fault.New(fault.Invalid, "%s is a skill, which has no process to start. Read its files instead.", e.Name)
	case l.Inspect || p.Server != nil && e.pinned && e.changed != secretChanged && e.state != StateDenied && e.state != StateRejected:
		return c.check(ctx, by, p)
	}
	r := c.newReceipt(by, p, "Interlock read its files on this host. Whether a provider has loaded them cannot be seen from here.")
	if r.Accepted = e.Digest != ""; p.Server != nil {
		r.Scope = "Interlock read its configuration on this host, and started nothing."
		r.Layer, r.Error = capability.LayerPolicy, "It is not approved as it stands. A reviewer can inspect or approve it."
	}
	err = c.change(ctx, func(d *draft) error { return c.putReceipt(ctx, d, &r, nil) })
	return r, nil, err
}
