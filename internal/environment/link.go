package environment

import (
	"context"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"

	"interlock/internal/account"
	"interlock/internal/fleet"
	"interlock/store"
)

// The station only says that a host's parcel has changed, and the host fetches it, one at a
// time. So a run can have it fetched too, and no older parcel ever follows a newer.
var (
	parcelStamp     = fleet.Feed[string]{Name: "environment.stamp", Topics: []store.Topic{Topic}}
	parcelAtStation = fleet.StationRequest[struct{}, Parcel]{Name: "environment.parcel"}
)

// Link gives each joined host what is granted to it, and keeps that up to date. On a
// host, fetch returns once it has what the station grants at that moment.
func (s *Service) Link(f *fleet.Fleet) (fetch func(context.Context) error) {
	parcelStamp.Provide(f, func(_ context.Context, host string) (string, error) {
		encoded, err := json.Marshal(s.parcelFor(f, host))
		return s.config.Vault.Fingerprint(encoded), err
	})
	parcelAtStation.Handle(f, func(_ context.Context, from string, _ struct{}) (Parcel, error) { return s.parcelFor(f, from), nil })

	var fetching sync.Mutex
	fetch = func(ctx context.Context) error {
		fetching.Lock()
		defer fetching.Unlock()
		parcel, err := parcelAtStation.Call(ctx, f, struct{}{})
		if err != nil {
			return err
		}
		return s.Keep(ctx, parcel)
	}
	parcelStamp.Handle(f, func(ctx context.Context, _ string) error { return fetch(ctx) })
	f.WhenRevoked(func(ctx context.Context) error {
		fetching.Lock()
		defer fetching.Unlock()
		return s.Keep(ctx, Parcel{})
	})
	f.ForgetHosts(s.dropGrants)
	return fetch
}

// dropGrants takes back every grant that names a host.
func (s *Service) dropGrants(ctx context.Context, host string) error {
	return s.change(ctx, account.System, func(d *draft) error {
		for _, e := range d.sorted() {
			d.takeBack(*e, func(g Grant) bool { return g.Host == host })
		}
		return nil
	})
}

// SecretsOn names the secrets that are granted to the joined host with that id, which may therefore have their values.
func (s *Service) SecretsOn(f *fleet.Fleet, host string) (names []string) {
	for _, item := range s.parcelFor(f, host).Items {
		if item.Kind != Variable {
			names = append(names, item.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *Service) parcelFor(f *fleet.Fleet, host string) Parcel {
	parcel := s.GrantedTo(host)
	if f.Accepts(host, fleet.Tasks) != nil {
		return parcel.withoutTasks()
	}
	return parcel
}

// withoutTasks leaves out what only Tasks would receive.
func (p Parcel) withoutTasks() (rest Parcel) {
	for _, item := range p.Items {
		if item.Grants = slices.DeleteFunc(item.Grants, func(g Grant) bool { return g.Tasks }); len(item.Grants) > 0 {
			rest.Items = append(rest.Items, item)
		}
	}
	return rest
}
