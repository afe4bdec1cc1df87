package fleet

import (
	"cmp"
	"context"
	"math"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/store"
)

// Link is the state of the link on this computer.
type Link struct {
	On bool `json:"on"`
	Options
	RunsNothing bool   `json:"runs_nothing"`
	Station     string `json:"station,omitzero"` // on a joined host, its station's name
	Working     bool   `json:"working"`
	Problem     string `json:"problem,omitzero"`
}

// Link returns the state of the link.
func (f *Fleet) Link() Link {
	f.mu.Lock()
	defer f.mu.Unlock()
	link := Link{On: f.state.On, Options: f.state.Options, RunsNothing: f.state.RunsNothing, Problem: f.problem}
	link.Working = f.hub != nil && f.problem == "" || f.uplink != nil
	if joined := f.state.Membership; joined != nil {
		link.On, link.Station = true, joined.StationName
	}
	return link
}

// change checks that the actor may change the link, and takes f.changing.
func (f *Fleet) change(actor account.Actor) (unlock func(), err error) {
	if err := actor.Need(account.Administer); err != nil {
		return nil, err
	}
	if f.Joined() {
		return nil, fault.New(fault.Conflict, "This computer is a host. The link is its station's to change.")
	}
	f.changing.Lock()
	return f.changing.Unlock, nil
}

func (f *Fleet) save(ctx context.Context, actor account.Actor, next state, summary string, also ...func(*store.Tx) error) error {
	return f.Store.Write(ctx, func(tx *store.Tx) error {
		for _, write := range also {
			if err := write(tx); err != nil {
				return err
			}
		}
		return cmp.Or(f.putState(ctx, tx, next), f.record(tx, actor, "Link", summary))
	})
}

// TurnOn opens the link, or moves it. With no options, it opens as it last was. If
// that fails, it stays as it is.
func (f *Fleet) TurnOn(ctx context.Context, actor account.Actor, options Options) (Link, error) {
	unlock, err := f.change(actor)
	if err != nil {
		return Link{}, err
	}
	defer unlock()
	if f.runtime == nil {
		return Link{}, fault.New(fault.Unavailable, "Only a running station can open the link. Start it with `interlock serve`.")
	}
	previous := f.stored()
	next := previous.withKeys()
	if options = cmp.Or(options, previous.Options); options.URL == "" {
		options.Listen = cmp.Or(options.Listen, previous.Options.Listen) // a new name alone must not open more interfaces
	}
	if next.Options, err = options.checked(); err != nil {
		return Link{}, err
	}
	if link := f.Link(); link.Working && link.Options == next.Options {
		return link, nil
	}
	f.halt()
	if err = f.open(ctx, actor, next); err != nil && previous.On {
		f.stop = f.keepHub(previous)
	}
	return f.Link(), err
}

func (f *Fleet) open(ctx context.Context, actor account.Actor, next state) error {
	h, err := f.openHub(next, f.runtime.StartServer)
	if err != nil {
		return err
	}
	if h.server == nil {
		err = h.tryOut()
	}
	if next.On, next.Options = true, h.options; err == nil {
		err = f.save(ctx, actor, next, "Opened at "+h.options.Address())
	}
	if err != nil {
		h.close()
		return err
	}
	f.stop = h.close
	f.setProblem(nil)
	return nil
}

func (s state) withKeys() state {
	if s.Secret == nil {
		s.Secret = newSecret()
	}
	return s
}

// TurnOff closes the link and withdraws the open invitations. Hosts stay joined,
// and enforce the last policy that they accepted.
func (f *Fleet) TurnOff(ctx context.Context, actor account.Actor) error {
	unlock, err := f.change(actor)
	if err != nil {
		return err
	}
	defer unlock()
	next := f.stored()
	if !next.On {
		return nil
	}
	next.On = false
	if err := f.save(ctx, actor, next, "Closed", func(tx *store.Tx) error { return tx.DropInvitations(ctx, math.MaxInt64) }); err != nil {
		return err
	}
	f.halt()
	return nil
}

// SetRunsNothing keeps every agent's command, server and Task off the station's own
// computer and OS user, or lets them back.
func (f *Fleet) SetRunsNothing(ctx context.Context, actor account.Actor, nothing bool) error {
	unlock, err := f.change(actor)
	if err != nil {
		return err
	}
	defer unlock()
	next, summary := f.stored(), "The station runs agents' commands, servers and Tasks"
	if next.RunsNothing == nothing {
		return nil
	}
	if next.RunsNothing = nothing; nothing {
		summary = "The station runs nothing itself"
	}
	if err := f.save(ctx, actor, next, summary); err != nil {
		return err
	}
	if f.runtime != nil && f.runtime.RunNothing != nil {
		f.runtime.RunNothing(nothing)
	}
	return nil
}

// ClusterConfig returns what the servers of an outside NATS cluster need in their
// configuration. It holds only public keys.
func (f *Fleet) ClusterConfig(ctx context.Context, actor account.Actor) (string, error) {
	unlock, err := f.change(actor)
	if err != nil {
		return "", err
	}
	defer unlock()
	if stored := f.stored(); stored.Secret == nil {
		if err := f.save(ctx, actor, stored.withKeys(), "Made the station's keys"); err != nil {
			return "", err
		}
	}
	return f.stored().Secret.accounts(), nil
}
