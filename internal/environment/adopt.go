package environment

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/store"
)

// Adoption takes over the secrets that were written into a server's configuration.
type Adoption struct {
	From, To Server            // the server with them, and with placeholders for them
	Values   map[string]string // by names from FreeName
	// Commit stores the server's own change, and calls write in the same commit.
	Commit func(write func(*store.Tx) error) error
}

// Adopt stores the secrets for the changed server, which also keeps what it was given before.
func (s *Service) Adopt(ctx context.Context, actor account.Actor, a Adoption) error {
	return s.administer(ctx, actor, func(d *draft) error {
		d.commit = a.Commit
		before, after := Grant{Server: a.From}, Grant{Server: a.To}
		for _, had := range d.sorted() {
			if i := slices.Index(had.Grants, before); i >= 0 {
				e := *had
				e.Grants = slices.Replace(slices.Clone(e.Grants), i, i+1, after)
				d.put(&e)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(a.Values)) {
			r := record{Ref: Ref{a.To.Project, name}, Kind: Secret, Grants: []Grant{after}, By: actor.Label(), Time: time.Now()}
			if d.namesake(r.Ref) != nil {
				return fault.New(fault.Conflict, "Somebody has just added %s. Try again.", name)
			}
			if !maskable(a.Values[name]) {
				r.Kind = Variable
			}
			if err := checkValue(r.Kind, a.Values[name]); err != nil {
				return err
			}
			e, err := d.seal(r, a.Values[name])
			if err != nil {
				return err
			}
			d.put(e)
			d.tell(r.Ref, "Moved a secret out of the configuration of "+a.To.Name+" as "+name, after)
		}
		return nil
	})
}

// FreeName makes a valid name of some words: one that no entry has, and that is not taken otherwise.
func (s *Service) FreeName(words string, taken func(name string) bool) string {
	base := strings.ToUpper(strings.Join(strings.FieldsFunc(words, func(r rune) bool { return !strings.ContainsRune(nameLetters, r) }), "_"))
	if base = base[:min(len(base), maxName/2)]; checkName(base) != nil || checkName(base+"_2") != nil {
		base = "SERVER_SECRET"
	}
	used := map[string]bool{}
	for _, e := range s.state.Load().entries {
		used[strings.ToUpper(e.Name)] = true
	}
	name := base
	for n := 2; used[name] || taken(name); n++ {
		name = fmt.Sprintf("%s_%d", base, n)
	}
	return name
}
