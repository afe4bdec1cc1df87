package fleet

import (
	"context"
	"slices"

	"interlock/internal/fault"
	"interlock/store"
)

// FollowHosts has the station call changed whenever a joined host has come online or
// gone, by revocation too. Calls may overlap, so changed reads how things stand.
func (f *Fleet) FollowHosts(changed func(ctx context.Context, host string)) {
	f.followers = append(f.followers, changed)
}

func (s *session) startFollowers(followers []func(context.Context, string)) {
	for _, changed := range followers {
		s.crew.Go(func() {
			changed(s.ctx, s.peer)
			<-s.ctx.Done()
			changed(context.WithoutCancel(s.ctx), s.peer)
		})
	}
}

// Reach returns why the host with that id cannot be asked now, if it cannot. One that
// never joined or was revoked is a fault.NotFound.
func (f *Fleet) Reach(id string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch m := f.members[id]; {
	case id == f.Store.Host:
		return nil
	case m == nil:
		return noSuchHost(id)
	case !m.Revoked.IsZero():
		return fault.New(fault.NotFound, "The host %s was revoked.", m.Name)
	default:
		return m.reach()
	}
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
