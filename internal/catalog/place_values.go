package catalog

import (
	"context"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/vault"
)

// A secret under a neutral name, such as MODE=hunter2, cannot be told from a setting. It is part of the digest,
// and a reviewer sees it. But no value is stored in clear, and one that is known as a secret from elsewhere is not shown.

const valuesLabel = "server values"

// values are those of a masked configuration's variables and headers.
type values struct {
	Env     map[string]string `json:"env,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

func (p *place) hasValues() bool {
	return p.Server != nil && len(p.Server.Env)+len(p.Server.Headers) > 0
}

// stored returns the place as it is written to the database.
func (p *place) stored(v *vault.Vault) *place {
	if !p.hasValues() {
		return p
	}
	row, server := *p, *p.Server
	row.Values = v.Seal(valuesLabel, encode(values{server.Env, server.Headers}))
	server.Env, server.Headers, row.Server = allMasked(server.Env), allMasked(server.Headers), &server
	return &row
}

// open undoes stored, for a place that joins the state. Without the key, the values stay masked.
func (s *state) open(p *place, v *vault.Vault) {
	if p.Values == nil || p.Server == nil {
		s.inClear = s.inClear || p.hasValues()
		return
	}
	if clear, err := unseal[values](v, valuesLabel, p.Values); err == nil {
		p.Server.Env, p.Server.Headers = clear.Env, clear.Headers
	}
	p.Values = nil
}

// sealValues writes the rows again, if some were stored with their values in clear.
func (d *draft) sealValues(ctx context.Context) {
	if !d.inClear {
		return
	}
	d.inClear = false
	for _, p := range d.places {
		if p.hasValues() {
			d.putPlace(ctx, new(*p))
		}
	}
	for _, host := range d.published {
		d.putPublished(ctx, host, nil)
	}
}

func allMasked(table map[string]string) map[string]string {
	masked := make(map[string]string, len(table))
	for name := range table {
		masked[name] = capability.Mask
	}
	return masked
}

// stored returns the publication as it is written to the database.
func (host published) stored(v *vault.Vault) published {
	places := make([]*place, len(host.Places))
	for i, p := range host.Places {
		places[i] = p.stored(v)
	}
	host.Places = places
	return host
}

// shownServer returns a masked configuration, which may be nil, for a page.
func (c *Catalog) shownServer(masked *capability.Server) *capability.Server {
	if masked == nil || !c.vault.Withholds() {
		return masked
	}
	return new(masked.Redacted(func(value string) string {
		return strings.ReplaceAll(c.vault.RedactWithheld(value), capability.Withheld, capability.Mask)
	}))
}
