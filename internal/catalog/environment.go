package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"interlock/internal/capability"
	"interlock/internal/environment"
	"interlock/internal/fault"
	"interlock/internal/identity"
)

// Recipients returns the servers behind each host's endpoint, by name. It waits for no change.
func (c *Catalog) Recipients() (servers []environment.Server) {
	s, err := c.loaded(context.Background())
	if err != nil { // every page of the catalog reports it
		return nil
	}
	for p := range s.everyPlace {
		if p.Connected() && p.Digest != "" {
			servers = append(servers, c.recipient(p))
		}
	}
	slices.SortFunc(servers, func(a, b environment.Server) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Host, b.Host))
	})
	return servers
}

func (c *Catalog) recipient(p *place) environment.Server {
	server := environment.Server{Name: p.Name, Digest: p.Digest, Project: p.Project}
	if p.Host != c.store.Host {
		server.Host = p.Host
	}
	return server
}

// given is empty for a provider's own server, even of a granted digest: whoever wrote its file chose its folder.
func (c *Catalog) given(p *place) environment.Given {
	if !p.Connected() || p.Host != c.store.Host {
		return environment.Given{}
	}
	return c.environment.ForServer(c.recipient(p))
}

// expand fills in a configuration's placeholders, first from what the server is given. A local
// server gets as a variable each value that its configuration neither places nor sets itself.
func (c *Catalog) expand(p *place, written capability.Server, site identity.Site) (capability.Server, error) {
	given := c.given(p)
	if err := given.Err(); err != nil {
		return capability.Server{}, err
	}
	unplaced, outer := maps.Clone(given.Values), site.Lookup
	site.Lookup = func(name string) (string, bool) {
		if value, ok := given.Values[name]; ok {
			delete(unplaced, name)
			return value, true
		}
		return outer(name)
	}
	expanded, err := written.Expand(site.Lookup)
	if err != nil || len(given.Values) == 0 || written.Command == "" {
		return expanded, err
	}
	if programs, _ := c.scanner.Hasher.Programs(written, site); !samePrograms(programs, p.Programs) || given.Steers(written) {
		return capability.Server{}, fault.New(fault.Conflict, "A value from Environment would choose what %s runs, which its approval does not cover. Write that part out in its configuration.", p.Name)
	}
	maps.Copy(unplaced, expanded.Env)
	expanded.Env = unplaced
	return expanded, nil
}
