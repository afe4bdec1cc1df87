package catalog

import (
	"cmp"
	"context"
	"strings"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/oauth"
	"interlock/internal/provider"
	"interlock/internal/settings"
)

const (
	maxServerName   = 64
	maxServerConfig = 256 << 10
	maxSnippet      = 1 << 20
	maxAgentServers = 50 // registered by agents and not approved
	nameLetters     = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
)

// NewServer is a server to put behind the endpoint.
type NewServer struct {
	Name     string            `json:"name"`
	Server   capability.Server `json:"server"` // an empty transport follows from its command or URL
	NoPrefix bool              `json:"no_prefix,omitzero"`
	Project  string            `json:"project,omitzero"` // limits it to the project with that id or name
	Replace  bool              `json:"replace,omitzero"` // another configuration may have the name already
	// Vars fills in a provider's own placeholders, such as ${workspaceFolder}.
	Vars map[string]string `json:"-"`
	Wish
}

// ParseSnippet reads the servers in a README's snippet. A name, if given, renames a lone one.
func ParseSnippet(snippet []byte, name string) ([]NewServer, error) {
	if len(snippet) > maxSnippet {
		return nil, fault.Field("snippet", "A snippet can have 1 MiB at most.")
	}
	found, err := provider.ParseSnippet(snippet)
	if err != nil {
		return nil, err
	}
	if name != "" && len(found) > 1 {
		return nil, fault.Field("name", "The snippet defines %d servers, which keep their own names. Leave the name out.", len(found))
	}
	servers := make([]NewServer, len(found))
	for i, server := range found {
		words := strings.FieldsFunc(server.Name, func(r rune) bool { return !strings.ContainsRune(nameLetters, r) })
		servers[i] = NewServer{Name: cmp.Or(name, strings.Join(words, "-")), Server: server.Config}
	}
	return servers, nil
}

// AddServer registers the servers, all or none, as requested. It starts nothing.
// Adding what is there already changes nothing. An agent's are limited to its project.
func (c *Catalog) AddServer(ctx context.Context, actor account.Actor, servers ...NewServer) ([]Place, error) {
	if err := actor.NeedOrAgent(account.ManageAgent); err != nil {
		return nil, err
	}
	var added []Place
	err := c.change(ctx, func(d *draft) error {
		view := c.settings.View()
		pins := newPins(view.Policy)
		for _, server := range servers {
			if actor.IsAgent() {
				server.Project, server.Replace, server.NoPrefix = actor.Project, false, false
			}
			if server.Server.Transport == "" {
				server.Server.Transport = capability.HTTP
				if server.Server.URL == "" {
					server.Server.Transport = capability.Stdio
				}
			}
			p, err := c.newPlace(view, server)
			if err != nil {
				return err
			}
			p.ByAgent = actor.IsAgent()
			if p, err = c.register(ctx, d, actor, pins, p, server); err != nil {
				return err
			}
			added = append(added, p.Place)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return added, nil
}

func (c *Catalog) connectedID(name string) string {
	return placeID(Place{Ref: Ref{Kind: capability.MCP, Name: name}, Host: c.store.Host, Provider: capability.Interlock, Source: Endpoint})
}

func (c *Catalog) newPlace(view *settings.View, n NewServer) (*place, error) {
	server := n.Server
	if err := cmp.Or(checkName(n.Name), checkServer(server), checkTables(server)); err != nil {
		return nil, err
	}
	if c.isOwn(provider.Server{Config: server}) {
		return nil, fault.Field("url", "That is Interlock's own endpoint, which cannot stand behind itself.")
	}
	p := &place{Vars: n.Vars, Place: Place{
		ID: c.connectedID(n.Name), Ref: Ref{Kind: capability.MCP, Name: n.Name},
		Host: c.store.Host, Provider: capability.Interlock, Source: Endpoint, NoPrefix: n.NoPrefix,
	}}
	if n.Project != "" {
		project, err := view.Project(n.Project)
		if err != nil {
			return nil, fault.Field("project", "%s", err)
		}
		p.Project, p.Folder = project.ID, view.Folder(project)
	}
	c.identify(p, server)
	return p, nil
}

// register returns the place that has the name afterwards.
func (c *Catalog) register(ctx context.Context, d *draft, actor account.Actor, pins pins, p *place, n NewServer) (*place, error) {
	waiting := 0
	for _, other := range d.places {
		if other.ByAgent && !pins.has(other.Ref) {
			waiting++
		}
	}
	was := d.places[p.ID]
	if was == nil && actor.IsAgent() && waiting >= maxAgentServers {
		return nil, fault.New(fault.Limit, "%d servers that agents registered are not approved, which is the limit. A person must approve or remove some first.", maxAgentServers)
	}
	// An agent's answer must not tell whether it guessed a secret.
	if was != nil && was.Digest == p.Digest && was.Project == p.Project && was.NoPrefix == p.NoPrefix &&
		(actor.IsAgent() || was.Fingerprint == c.fingerprint(n.Server)) {
		return was, nil
	}
	if was != nil && !n.Replace {
		return nil, fault.Field("name", "Another server is named %s already. Choose another name, or replace that one.", p.Name)
	}
	// Otherwise a second name would make the agent the one who connects an approved identity.
	if actor.IsAgent() && pins.has(p.Ref) {
		return nil, fault.New(fault.Conflict, "That configuration has been reviewed already. Only a person can connect it here.")
	}
	c.setServer(p, n.Server)
	d.putPlace(ctx, p)
	d.events = append(d.events, p.event(actor, "Registered "+p.label()+": "+p.Server.Target()))
	if pins.has(p.Ref) && toolApproval(d.approvals[p.Digest], p) != nil {
		return p, nil
	}
	_, err := c.addRequest(ctx, d, actor, p.Ref, n.Wish)
	return p, err
}

// RemoveServer takes a server from behind the endpoint and stops it. Its
// approval and its calls stay with its digest.
func (c *Catalog) RemoveServer(ctx context.Context, actor account.Actor, name string) error {
	if err := actor.Need(account.ManageAgent); err != nil {
		return err
	}
	var signIn *oauth.Source
	err := c.change(ctx, func(d *draft) error {
		p := d.places[c.connectedID(name)]
		if p == nil {
			return fault.New(fault.NotFound, "No server behind the endpoint is named %q.", name)
		}
		d.deletePlace(ctx, p.ID)
		d.events = append(d.events, p.event(actor, "Removed "+p.label()))
		signIn = c.signInOf(p)
		return nil
	})
	if err != nil {
		return err
	}
	return c.signOutUnused(ctx, actor, signIn)
}
