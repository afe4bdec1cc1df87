package oauth

import (
	"context"
	"crypto/rand"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/journal"
)

const (
	attemptLife = 10 * time.Minute
	maxAttempts = 100
)

// Request is a person's wish to sign in.
type Request struct {
	Redirect               string // where the browser comes back to
	ClientID, ClientSecret string // of an app that was registered beforehand, if one was
}

// attempt is a sign-in that waits for the browser to come back.
type attempt struct {
	grant
	source             *Source
	actor              account.Actor
	redirect, verifier string
}

func (a *attempt) expired() bool { return time.Since(a.Time) > attemptLife }

// Begin returns the page at which the person signs in to the server at address.
func (s *Service) Begin(ctx context.Context, actor account.Actor, server journal.Identity, address string, request Request) (page string, err error) {
	if err := actor.Need(account.ManageAgent); err != nil {
		return "", err
	}
	defer func() { err = s.shown(err) }()
	described, found, err := discover(ctx, address)
	if err != nil {
		return "", err
	}
	authorize, err := found.Zone.admit(found.Authorize)
	if err != nil {
		return "", err
	}
	a := &attempt{source: s.Source(address), actor: actor, redirect: request.Redirect, verifier: oauth2.GenerateVerifier()}
	a.grant = grant{Server: server, Authority: found, Resource: described.ID, Scope: a.source.scope(described, found), By: actor.Label(), Time: time.Now()}
	if a.Client, err = a.client(ctx, request); err != nil {
		return "", err
	}
	s.vault.Remember(a.Client.Secret)
	state := rand.Text()
	query := authorize.Query()
	maps.Copy(query, url.Values{
		"response_type": {"code"}, "client_id": {a.Client.ID}, "redirect_uri": {a.redirect}, "state": {state}, "resource": {a.Resource},
		"code_challenge": {oauth2.S256ChallengeFromVerifier(a.verifier)}, "code_challenge_method": {"S256"},
	})
	if a.Scope != "" {
		query.Set("scope", a.Scope)
	}
	authorize.RawQuery = query.Encode()
	return authorize.String(), s.await(state, a)
}

// scope is what the server asks for, what it has since found lacking, and what it takes to stay signed in.
func (src *Source) scope(described resource, found authority) string {
	scopes := slices.Clone(described.Scopes)
	if status := src.Status(); status.Lacks != "" {
		scopes = append(scopes, strings.Fields(status.Scope+" "+status.Lacks)...)
	}
	if len(scopes) > 0 && slices.Contains(found.Scopes, "offline_access") {
		scopes = append(scopes, "offline_access")
	}
	slices.Sort(scopes)
	return strings.Join(slices.Compact(scopes), " ")
}

// client keeps one that a person gave, but only for the authority that it was given for.
func (a *attempt) client(ctx context.Context, request Request) (client, error) {
	id, secret := strings.TrimSpace(request.ClientID), strings.TrimSpace(request.ClientSecret)
	switch last := a.source.grant.Load(); {
	case id != "":
		return client{ID: id, Secret: secret, Given: true}, nil
	case secret != "":
		return client{}, fault.Field("client_id", "Enter the client id that this secret belongs to.")
	case last != nil && last.Client.Given && last.Authority.Issuer == a.Authority.Issuer:
		return last.Client, nil
	}
	return a.Authority.register(ctx, a.redirect, a.Scope)
}

func (s *Service) await(state string, a *attempt) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.attempts, func(_ string, other *attempt) bool { return other.expired() })
	if len(s.attempts) >= maxAttempts {
		return fault.New(fault.Limit, "The limit of %d unfinished sign-ins is reached. Each ends after ten minutes.", maxAttempts)
	}
	s.attempts[s.vault.Fingerprint([]byte(state))] = a
	return nil
}

// take returns the actor's attempt with that state, once.
func (s *Service) take(actor account.Actor, state string) *attempt {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := s.vault.Fingerprint([]byte(state))
	a := s.attempts[key]
	if delete(s.attempts, key); a == nil || a.actor != actor || a.expired() {
		return nil
	}
	return a
}

// Finish takes the query with which the browser came back. It returns what the sign-in is for.
func (s *Service) Finish(ctx context.Context, actor account.Actor, query url.Values) (journal.Identity, *Source, error) {
	if err := actor.Need(account.ManageAgent); err != nil {
		return journal.Identity{}, nil, err
	}
	a := s.take(actor, query.Get("state"))
	if a == nil {
		return journal.Identity{}, nil, fault.New(fault.Conflict, "This sign-in was used already, is older than ten minutes, or was begun by somebody else. Begin again on the server's card.")
	}
	return a.Server, a.source, s.shown(s.complete(context.WithoutCancel(ctx), a, query))
}

func (s *Service) complete(ctx context.Context, a *attempt, query url.Values) error {
	switch {
	case (query.Has("iss") || a.Authority.NamesItself) && query.Get("iss") != a.Authority.Issuer: // RFC 9207
		return fault.New(fault.Conflict, "The answer does not come from %.200s, where the sign-in began, so it was not used.", a.Authority.Issuer)
	case query.Has("error") || query.Get("code") == "":
		return &refusal{query.Get("error"), query.Get("error_description")}
	}
	g, err := s.redeem(ctx, a.grant, url.Values{
		"grant_type": {"authorization_code"}, "code": {query.Get("code")}, "code_verifier": {a.verifier}, "redirect_uri": {a.redirect},
	})
	if err != nil {
		return err
	}
	_, err = a.source.replace(ctx, g, s.event(a.actor, a.Server, "Signed in at "+a.Authority.Issuer))
	return err
}

// SignOut forgets the sign-in and its client, and asks the authority to revoke it. It reports whether that did.
func (src *Source) SignOut(ctx context.Context, actor account.Actor) (revoked bool, err error) {
	if err := actor.Need(account.ManageAgent); err != nil {
		return false, err
	}
	g := src.grant.Load()
	if g == nil {
		return false, nil
	}
	if g, err = src.replace(ctx, nil, src.service.event(actor, g.Server, "Signed out of "+g.Authority.Issuer)); err != nil || g == nil {
		return false, err
	}
	for _, token := range []string{g.Refresh, g.Access} {
		if token == "" || g.Authority.Revoke == "" {
			continue
		}
		answered, err := g.post(ctx, g.Authority.Revoke, url.Values{"token": {token}})
		if revoked = err == nil && answered.status == http.StatusOK; !revoked {
			break
		}
	}
	return revoked, nil
}
