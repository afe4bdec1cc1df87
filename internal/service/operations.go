package service

import (
	"context"

	"interlock/internal/account"
	"interlock/internal/journal"
)

// Operations are the service's operations on an open station.
type Operations struct {
	Manager Manager
	Journal *journal.Journal
	Inside  bool // this process is the service
}

// Status describes the service. It may run a command of the service manager.
func (o *Operations) Status(ctx context.Context, actor account.Actor) (Status, error) {
	if err := actor.Need(account.Read); err != nil {
		return Status{}, err
	}
	return o.Manager.Status(ctx), nil
}

// Install is [Manager.Install]. Called in a foreground server, it leaves the service standing by.
func (o *Operations) Install(ctx context.Context, actor account.Actor, listen string) (Status, error) {
	if err := actor.Need(account.Administer); err != nil {
		return Status{}, err
	}
	if o.Inside { // starting it again would end this call
		return o.Manager.Status(ctx), nil
	}
	status, err := o.Manager.Install(ctx, listen)
	if err != nil {
		return Status{}, err
	}
	return status, o.Record(ctx, actor, "Installed", status)
}

// Record journals what was done to the service.
func (o *Operations) Record(ctx context.Context, actor account.Actor, verb string, status Status) error {
	_, err := o.Journal.Append(context.WithoutCancel(ctx), journal.Event{
		Area: journal.AreaStation, Kind: journal.KindChange, Name: "Background service", Actor: actor.Label(),
		Preview: verb + ", with " + status.Manager + ": " + status.File + ".",
	})
	return err
}
