package catalog

import (
	"context"
	"net/url"
	"strings"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/oauth"
)

// tokens returns the sign-in of an expanded configuration. It is nil for a local
// server, and for one whose own header authorizes it.
func (c *Catalog) tokens(server capability.Server) *oauth.Source {
	if server.Command != "" || server.URL == "" {
		return nil
	}
	for name := range server.Headers {
		if strings.EqualFold(name, "Authorization") {
			return nil
		}
	}
	return c.signIns.Source(server.URL)
}

// signInOf returns nil where nobody can sign in.
func (c *Catalog) signInOf(p *place) *oauth.Source {
	if p == nil || p.Server == nil || p.Server.URL == "" || p.Host != c.store.Host {
		return nil
	}
	spec, _, _ := c.spec(p) // one that cannot be started has no tokens
	source, _ := spec.Tokens.(*oauth.Source)
	return source
}

// signInStatus leaves out a provider's own server until Interlock has had to do with its sign-in.
func (c *Catalog) signInStatus(p *place) *oauth.Status {
	if source := c.signInOf(p); source != nil {
		if status := source.Status(); p.Connected() || status.Needed || status.Kept {
			return &status
		}
	}
	return nil
}

// remote returns the URL of a server that can be signed in to.
func (c *Catalog) remote(ctx context.Context, actor account.Actor, ref Ref) (Ref, string, error) {
	if err := actor.Need(account.ManageAgent); err != nil {
		return Ref{}, "", err
	}
	if _, err := c.Scan(ctx, ref); err != nil {
		return Ref{}, "", err
	}
	_, _, p, err := c.ownPlace(ctx, ref)
	if err != nil {
		return Ref{}, "", err
	}
	if c.signInOf(p) == nil {
		return Ref{}, "", fault.New(fault.Invalid, "%s has no sign-in: that takes a complete URL, and no Authorization header.", p.Name)
	}
	spec, _, err := c.spec(p)
	return p.Ref, spec.Config.URL, err
}

// BeginSignIn returns the page at which a person signs in to a remote server. It approves nothing.
func (c *Catalog) BeginSignIn(ctx context.Context, actor account.Actor, ref Ref, request oauth.Request) (page string, err error) {
	ref, address, err := c.remote(ctx, actor, ref)
	if err != nil {
		return "", err
	}
	return c.signIns.Begin(ctx, actor, journal.Identity(ref), address, request)
}

// FinishSignIn takes the query with which the browser came back, and returns the server that it is for.
func (c *Catalog) FinishSignIn(ctx context.Context, actor account.Actor, query url.Values) (Ref, error) {
	server, source, err := c.signIns.Finish(ctx, actor, query)
	if err == nil {
		c.disconnect(source)
	}
	return Ref(server), err
}

// SignOut forgets a server's sign-in, and reports whether its authority has revoked it too.
func (c *Catalog) SignOut(ctx context.Context, actor account.Actor, ref Ref) (revoked bool, err error) {
	_, address, err := c.remote(ctx, actor, ref)
	if err != nil {
		return false, err
	}
	source := c.signIns.Source(address)
	defer c.disconnect(source)
	return source.SignOut(ctx, actor)
}

// disconnect ends the sessions, and the back-off, that belong to an earlier sign-in.
func (c *Catalog) disconnect(source *oauth.Source) {
	for _, server := range c.Connected().Servers {
		if server.Spec.Tokens == source {
			c.pool.Server(server.Spec).Stop()
		}
	}
}

// signOutUnused ends the sign-in of a server that was removed, unless another behind the endpoint shares it.
func (c *Catalog) signOutUnused(ctx context.Context, actor account.Actor, source *oauth.Source) error {
	if source == nil {
		return nil
	}
	for _, p := range c.serving().places {
		if p.Connected() && c.signInOf(p) == source {
			return nil
		}
	}
	_, err := source.SignOut(ctx, actor)
	return err
}
