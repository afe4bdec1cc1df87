package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"interlock/internal/capability"
	"interlock/internal/identity"
	"interlock/internal/provider"
	"interlock/store"
	"interlock/store/db"
)

// Place is one spot where a capability is configured: a host, a provider and a file or folder.
type Place struct {
	ID string `json:"id"`
	Ref
	Host     string               `json:"host"`
	Provider capability.Provider  `json:"provider"`
	Scope    provider.Scope       `json:"scope,omitzero"`
	Source   string               `json:"source"`           // the file, or a skill's folder; Endpoint for a connected server
	Folder   string               `json:"folder,omitzero"`  // the project folder that it is limited to
	Project  string               `json:"project,omitzero"` // that project's id
	Plugin   string               `json:"plugin,omitzero"`
	Off      string               `json:"off,omitzero"` // why the provider does not load it
	Line     int                  `json:"line,omitzero"`
	Waiting  string               `json:"waiting,omitzero"` // what the provider wants from a person before loading it
	Except   []provider.Exception `json:"except,omitempty"`
	Warnings []string             `json:"warnings,omitempty"`
	NoPrefix bool                 `json:"no_prefix,omitzero"` // a connected server's tools keep their own names
	Since    time.Time            `json:"since"`              // when it was first seen here with this digest

	Description string `json:"description"`
	Version     string `json:"version,omitzero"`
}

// Endpoint is the Source of a connected server.
const Endpoint = "Interlock's endpoint"

// Connected reports whether this is a server behind Interlock's own endpoint.
func (p Place) Connected() bool { return p.Provider == capability.Interlock }

// place is a Place with what only cards and decisions need.
type place struct {
	Place
	Metadata    []provider.Field    `json:"metadata,omitempty"`
	Server      *capability.Server  `json:"server,omitzero"` // masked
	Values      []byte              `json:"values,omitzero"` // in the database only: see stored
	Programs    []capability.File   `json:"programs,omitempty"`
	Fingerprint string              `json:"fingerprint,omitzero"` // of its inline secrets
	Former      []capability.Digest `json:"former,omitempty"`     // its earlier digests, oldest first
	Locations   []string            `json:"locations,omitempty"`  // of Programs
	ByAgent     bool                `json:"by_agent,omitzero"`    // an agent registered it
	Vars        map[string]string   `json:"vars,omitempty"`       // the provider's own placeholders
	Limits      []toolLimit         `json:"limits,omitempty"`     // one for each move that brought it behind the endpoint
	Found       string              `json:"found,omitzero"`       // a fingerprint of what the scan reported
	Loaded      *load               `json:"loaded,omitzero"`      // of this very configuration

	// Only another host's place has these: they are what that host made of it.
	Obstacle Obstacle `json:"obstacle,omitzero"`
	Standing State    `json:"standing,omitzero"`

	sealed  []byte // the server's configuration as written
	secrets []byte // its secret values, sealed; nil if it has none
	text    string // its searchText
}

const (
	maxFormer    = 32
	secretsLabel = "server secrets"
)

func placeID(p Place) string {
	parts := []string{p.Host, string(p.Kind), string(p.Provider), string(p.Scope), p.Source, p.Folder, p.Plugin, p.Name}
	return capability.Sum([]byte(strings.Join(parts, "\x00"))).Short()
}

// setServer gives a place its configuration, sealed, and what may be shown of it.
func (c *Catalog) setServer(p *place, server capability.Server) {
	masked := server.Masked()
	p.Server, p.Fingerprint = &masked, c.fingerprint(server)
	p.sealed = c.vault.Seal("server "+p.ID, encode(server))
	if secrets := c.secrets(p, server); len(secrets) > 0 {
		p.secrets = c.vault.Seal(secretsLabel, encode(secrets))
	}
}

// secrets returns a configuration's inline secrets and those that its placeholders stand for.
func (c *Catalog) secrets(p *place, server capability.Server) []string {
	secrets := server.Secrets()
	if expanded, err := server.Expand(c.site(p).Lookup); err == nil {
		secrets = append(secrets, expanded.Secrets()...)
	}
	c.vault.Remember(secrets...)
	return slices.Compact(secrets)
}

// RememberSecrets teaches the vault every configured secret. A process does so
// before it journals anything. One that cannot be decrypted is left out: its
// server stays listed, and says so when it is started.
func (c *Catalog) RememberSecrets(ctx context.Context) error {
	rows, err := c.store.Read.PlaceSecrets(ctx)
	for _, sealed := range rows {
		if secrets, err := unseal[[]string](c.vault, secretsLabel, sealed); err == nil {
			c.vault.Remember(secrets...)
		}
	}
	return err
}

// fingerprint stands for a configuration's inline secrets, which the vault then redacts.
func (c *Catalog) fingerprint(server capability.Server) string {
	secrets := server.Secrets()
	c.vault.Remember(secrets...)
	parts := [][]byte{[]byte("inline secrets")}
	for _, secret := range secrets {
		parts = append(parts, []byte(secret))
	}
	return c.vault.Fingerprint(parts...)
}

// configuration returns a server's configuration as written, secrets included.
func (c *Catalog) configuration(p *place) (capability.Server, error) {
	return unseal[capability.Server](c.vault, "server "+p.ID, p.sealed)
}

// site returns what gives a server's paths and placeholders their meaning when
// Interlock starts it. Interlock's own token is not to be had.
func (c *Catalog) site(p *place) identity.Site {
	found := provider.Server{Entry: provider.Entry{Project: cmp.Or(p.Folder, c.machine.Home)}, Vars: p.Vars}
	site := found.Site(c.machine)
	lookup := site.Lookup
	site.Lookup = func(name string) (string, bool) {
		if strings.EqualFold(name, "INTERLOCK_TOKEN") {
			return "", false
		}
		return lookup(name)
	}
	return site
}

// putPlace stores a place, carrying over the history of the one that it replaces.
func (d *draft) putPlace(ctx context.Context, p *place) {
	p.Since, p.text = time.Now(), p.searchText()
	if was := d.places[p.ID]; was != nil {
		p.Former = was.Former
		if was.Digest == p.Digest {
			if p.Since = was.Since; was.Fingerprint == p.Fingerprint && was.Off == p.Off {
				p.Loaded = cmp.Or(p.Loaded, was.Loaded)
			}
		} else if was.Digest != "" {
			p.Former = append(slices.Clone(was.Former), was.Digest)
			if len(p.Former) > maxFormer {
				p.Former = slices.Delete(p.Former, 1, 2) // the first is the likeliest to be approved
			}
		}
	}
	d.editPlaces()[p.ID] = p
	d.write(func(tx *store.Tx) error {
		err := tx.PutPlace(ctx, db.PutPlaceParams{ID: p.ID, Body: encode(p.stored(d.vault)), Sealed: p.sealed, Secrets: p.secrets})
		if err != nil || p.Digest == "" {
			return err
		}
		return tx.AddToHistory(ctx, db.AddToHistoryParams{Kind: string(p.Kind), Name: p.Name, Digest: string(p.Digest), FirstSeen: p.Since.UnixMicro()})
	})
}

func (d *draft) deletePlace(ctx context.Context, id string) {
	delete(d.editPlaces(), id)
	d.write(func(tx *store.Tx) error { return tx.DeletePlace(ctx, id) })
}
