package environment

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
)

// Setting is a value to store.
type Setting struct {
	Ref
	Kind   Kind    `json:"kind,omitzero"` // if empty, the entry's present kind, or else Secret
	Value  string  `json:"value"`
	Grants []Grant `json:"grants,omitempty"` // besides those that it has
	New    bool    `json:"new,omitzero"`     // refuse to replace an entry
}

// Set adds an entry or replaces its value. The servers that receive it start anew with
// the new value, under the approvals that they have.
func (s *Service) Set(ctx context.Context, actor account.Actor, setting Setting) error {
	return s.administer(ctx, actor, func(d *draft) error { return d.set(setting) })
}

func (d *draft) set(in Setting) (err error) {
	in.Name = strings.TrimSpace(in.Name)
	if in.Project, err = d.projectID(in.Project); err != nil {
		return err
	}
	r := record{Ref: in.Ref, Kind: cmp.Or(in.Kind, Secret), By: d.actor.Label(), Time: time.Now()}
	summary := "Added the "
	if was := d.namesake(in.Ref); was != nil {
		if in.New || was.Name != in.Name {
			return fault.Field("name", "%s has %s already. Change that one, or choose another name.", d.scopeName(in.Project), was.Name)
		}
		if was.Kind == Variable && strings.Contains(in.Value, capability.Mask) && !strings.Contains(was.value, capability.Mask) {
			return fault.Field("value", "%s stands for a secret that was not shown. Enter the whole value.", capability.Mask)
		}
		r.Kind, r.Grants, summary = cmp.Or(in.Kind, was.Kind), was.Grants, "Replaced the value of the "
	}
	if err := cmp.Or(checkName(in.Name), checkValue(r.Kind, in.Value)); err != nil {
		return err
	}
	if r.Kind == UseOnly && len(r.Grants) > 0 {
		return fault.Field("kind", "%s is given to %s. Take it from them before you make it use-only.", r.Name, d.describeAll(r.Grants))
	}
	e, err := d.seal(r, in.Value)
	if err != nil {
		return err
	}
	d.put(e)
	d.tell(r.Ref, summary+strings.ToLower(r.Kind.Title())+" "+r.Name, r.Grants...)
	return d.grant(*e, in.Grants)
}

// Typed drops the white space around a value of one line, which came with pasting or piping it.
// One of several lines stays exact: a private key needs its last line end.
func Typed(value string) string {
	if line := strings.TrimSpace(value); !strings.Contains(line, "\n") {
		return line
	}
	return value
}

// namesake returns the entry whose name differs at most in case, which Windows ignores.
func (st *state) namesake(ref Ref) *entry {
	for _, e := range st.entries {
		if !e.Kept && e.Project == ref.Project && strings.EqualFold(e.Name, ref.Name) {
			return e
		}
	}
	return nil
}

// Guard makes an entry of a more guarded kind, and keeps its value. The way back is to enter the value again.
func (s *Service) Guard(ctx context.Context, actor account.Actor, ref Ref, kind Kind) error {
	return s.edit(ctx, actor, ref, func(d *draft, e entry) error {
		switch {
		case slices.Index(Kinds, kind) <= slices.Index(Kinds, e.Kind):
			return fault.Field("value", "Enter the new value. Without one, a %s can only become more guarded.", strings.ToLower(e.Kind.Title()))
		case !e.readable:
			return unreadable(e.Name)
		}
		return d.set(Setting{Ref: e.Ref, Kind: kind, Value: e.value})
	})
}

// Remove deletes an entry. The servers that received it start anew without it.
func (s *Service) Remove(ctx context.Context, actor account.Actor, ref Ref) error {
	return s.edit(ctx, actor, ref, func(d *draft, e entry) error {
		d.remove(e.id())
		d.tell(e.Ref, "Removed the "+strings.ToLower(e.Kind.Title())+" "+e.Name, e.Grants...)
		return nil
	})
}
