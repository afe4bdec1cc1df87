package fleet

import (
	"context"
	"slices"

	"interlock/internal/fault"
	"interlock/store"
)

// FollowHosts has the station call changed whenever a joined host has come online or
// gone, by revocation too. Calls may overlap, so changed reads how things stand.
func (f *Fleet) FollowHosts(name string, changed func(ctx context.Context, host string)) {
	f.atStation.duties = append(f.atStation.duties, duty{name: name, prepare: func(s *session) func(context.Context) error {
		return func(ctx context.Context) error {
			changed(ctx, s.peer)
			<-ctx.Done()
			changed(context.WithoutCancel(ctx), s.peer)
			return nil
		}
	}})
}

// FollowStation has a joined host call reached whenever it has reached its station anew.
func (f *Fleet) FollowStation(name string, reached func(context.Context)) {
	f.atHost.duties = append(f.atHost.duties, duty{name: name, prepare: func(*session) func(context.Context) error {
		return func(ctx context.Context) error {
			reached(ctx)
			return nil
		}
	}})
}

// Reach returns why the host with that id cannot be asked now, if it cannot. One that
// never joined or was revoked is a fault.NotFound.
func (f *Fleet) Reach(id string) error {
	switch host, ok := f.byID(id); {
	case !ok:
		return noSuchHost(id)
	case !host.Revoked.IsZero():
		return fault.New(fault.NotFound, "The host %s was revoked.", host.Name)
	case !host.Online:
		return offline(host.Name)
	}
	return nil
}

// AwaitSettings returns once the host with that id has the settings as they are now, or
// later ones. What is sent to it afterwards cannot overtake them.
func (f *Fleet) AwaitSettings(ctx context.Context, id string) error {
	changes, wanted := f.Store.Listen(), f.Settings.View().Revision
	defer changes.Close()
	for {
		host, _ := f.byID(id)
		if err := f.Reach(id); err != nil || host.Settings.Applied >= wanted && !host.Settings.AppliedAt.Before(host.OnlineSince) {
			return err
		}
		for !slices.Contains(changes.Take(), store.TopicHosts) {
			select {
			case <-changes.Ready:
			case <-ctx.Done():
				return fault.New(fault.Unavailable, "%s has not applied the station's present settings. The Hosts page says why.", host.Name)
			}
		}
	}
}
