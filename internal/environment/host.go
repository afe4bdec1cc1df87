package environment

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"interlock/internal/account"
	"interlock/internal/fault"
)

// Parcel is all that a station grants to one joined host. It holds secrets in clear.
type Parcel struct {
	Items []Item `json:"items"`
}

// Item is an entry with only its grants on that host, which name no host any more.
type Item struct {
	Ref
	Kind   Kind      `json:"kind"`
	Value  string    `json:"value"`
	Grants []Grant   `json:"grants"`
	By     string    `json:"by"`
	Time   time.Time `json:"time"`
	// Locked says that the station cannot decrypt the value. The host keeps the one that it has of that Time.
	Locked bool `json:"locked,omitzero"`
}

// GrantedTo returns what the host with that id may have. No use-only secret is ever in it.
func (s *Service) GrantedTo(host string) (parcel Parcel) {
	for _, e := range s.state.Load().sorted() {
		item := Item{Ref: e.Ref, Kind: e.Kind, Value: e.value, By: e.By, Time: e.Time, Locked: !e.readable}
		for _, g := range e.Grants {
			if host != "" && (g.Host == host || g.Host == EveryHost) {
				g.Host = ""
				item.Grants = append(item.Grants, g)
			}
		}
		if len(item.Grants) > 0 && e.Kind != UseOnly {
			parcel.Items = append(parcel.Items, item)
		}
	}
	return parcel
}

// Keep makes a parcel all that this host has from its station, under this host's own key. Keeping the
// same one again changes nothing, and an empty one removes everything. The host's own entries stay.
// What is taken away goes even if a new value cannot be sealed, which is then the error.
func (s *Service) Keep(ctx context.Context, parcel Parcel) error {
	var unsaved error
	err := s.change(ctx, account.System, func(d *draft) error {
		wanted := map[string]bool{}
		for _, item := range parcel.Items {
			if item.Kind == UseOnly || len(item.Grants) > maxGrants {
				return fault.New(fault.Invalid, "The station sent a value that no host may keep.")
			}
			r := record{Ref: item.Ref, Kind: item.Kind, Grants: item.Grants, By: item.By, Time: item.Time, Kept: true}
			e, err := d.kept(r, item)
			if unsaved = cmp.Or(unsaved, err); err != nil {
				e = &entry{record: r, sealed: []byte{}}
			}
			if wanted[r.id()] = true; !e.same(d.entries[r.id()]) {
				d.put(e)
			}
		}
		for id, e := range d.entries {
			if e.Kept && !wanted[id] {
				d.remove(id)
			}
		}
		if len(d.writes) > 0 {
			d.tell(Ref{Name: "Environment"}, fmt.Sprintf("Values from the station: %d", len(wanted)))
		}
		return nil
	})
	return cmp.Or(err, unsaved)
}

// kept returns the entry for an item. It is unreadable if neither side has the value.
func (d *draft) kept(r record, item Item) (*entry, error) {
	if was := d.entries[r.id()]; was != nil && was.Kind == r.Kind && was.Time.Equal(r.Time) && (item.Locked || was.readable && was.value == item.Value) {
		e := *was
		e.record = r
		return &e, nil
	}
	if item.Locked {
		return &entry{record: r, sealed: []byte{}}, nil
	}
	if err := cmp.Or(checkName(r.Name), checkValue(r.Kind, item.Value)); err != nil {
		return nil, err
	}
	return d.seal(r, item.Value)
}

func (e *entry) same(other *entry) bool {
	return other != nil && e.Kind == other.Kind && e.Time.Equal(other.Time) && slices.Equal(e.sealed, other.sealed) && slices.Equal(e.Grants, other.Grants)
}
