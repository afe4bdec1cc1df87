package oauth

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/upstream"
	"interlock/store"
)

// Source is the sign-in to one server. It is an upstream.TokenSource.
type Source struct {
	service *Service
	id      string
	turn    chan struct{} // held to change grant, so that a refresh token is spent once
	grant   atomic.Pointer[grant]
	refused atomic.Bool            // the server has asked for credentials
	lacks   atomic.Pointer[string] // the scopes that it has found lacking
	useless atomic.Pointer[grant]  // one whose token it refused although that was new
	failure atomic.Pointer[error]  // of the latest renewal that failed
	spent   *grant                 // the one before grant; guarded by turn
}

// Status is what may be shown of a sign-in.
type Status struct {
	SignedIn bool
	Needed   bool   // the server has refused, or the sign-in has lapsed
	Kept     bool   // there is something to forget: tokens, or a client
	Lacks    string // scopes that the server asks for in addition
	Issuer   string
	Scope    string
	By       string
	Time     time.Time
}

// Status does not wait for a refresh.
func (src *Source) Status() Status {
	g := src.grant.Load()
	if g == nil {
		return Status{Needed: src.refused.Load()}
	}
	redact := src.service.vault.Redact
	status := Status{SignedIn: g.Access != "", Kept: true, Issuer: redact(g.Authority.Issuer), Scope: g.Scope, By: g.By, Time: g.Time}
	if lacks := src.lacks.Load(); lacks != nil {
		status.Lacks = *lacks
	}
	status.Needed = !status.SignedIn || status.Lacks != "" || src.useless.Load() == g
	return status
}

// Token renews a token that is about to end.
func (src *Source) Token(ctx context.Context) (string, error) {
	g := src.grant.Load()
	if g == nil {
		return "", nil
	}
	if g.Refresh == "" || g.Renew.IsZero() || time.Now().Before(g.Renew) {
		return g.Access, nil
	}
	token, err := src.renew(ctx, g)
	if err != nil && time.Now().Before(g.Expires) {
		return g.Access, nil
	}
	return token, err
}

// Refused renews a token that the server no longer takes.
func (src *Source) Refused(ctx context.Context, challenge upstream.Challenge) (retry bool) {
	defer src.service.store.Signal(store.TopicCatalog)
	if challenge.Status == http.StatusForbidden {
		if demand := bearerParameters(challenge.Authenticate); demand["error"] == "insufficient_scope" {
			src.lacks.Store(new(demand["scope"]))
		}
		return false
	}
	src.refused.Store(true)
	g := src.grant.Load()
	if g == nil || g.Access == "" {
		return false
	}
	if g.Access != challenge.Token {
		return true
	}
	if challenge.Final {
		src.useless.Store(g)
		return false
	}
	token, _ := src.renew(ctx, g) // the server's refusal is the error to report
	return token != ""
}

func (src *Source) takeTurn(ctx context.Context) (done func(), err error) {
	select {
	case src.turn <- struct{}{}:
		return func() { <-src.turn }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// renew returns the token that follows stale's, or "" if the sign-in has lapsed.
// Those who wait for one renewal share its outcome.
func (src *Source) renew(ctx context.Context, stale *grant) (string, error) {
	earlier := src.failure.Load()
	done, err := src.takeTurn(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	if g := src.grant.Load(); g == nil {
		return "", nil
	} else if g != stale {
		return g.Access, nil
	} else if failure := src.failure.Load(); failure != earlier {
		return "", *failure
	}
	// The authority may spend the old token whether or not the caller stays for the new.
	s, ctx := src.service, context.WithoutCancel(ctx)
	next, err := (*grant)(nil), error(&refusal{Code: "invalid_grant", Description: "there is no refresh token"})
	if stale.Refresh != "" {
		next, err = s.redeem(ctx, *stale, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {stale.Refresh}})
	}
	var events []journal.Event
	if refused, ok := errors.AsType[*refusal](err); ok && refused.final() {
		next = new(*stale)
		next.Access, next.Refresh = "", ""
		events = append(events, s.event(account.System, stale.Server, "The sign-in has lapsed ("+refused.Error()+")"))
	} else if err != nil {
		err = fault.New(fault.Unavailable, "The sign-in could not be renewed. %v", s.shown(err))
		src.failure.Store(&err)
		return "", err
	}
	if err := s.save(ctx, src.id, next, events...); err != nil {
		slog.Error("a renewed sign-in was not stored, and will not outlast a restart", "error", err)
	}
	src.grant.Store(next)
	s.withhold()
	// Tokens are redacted until they are two renewals old, so that the vault does not grow for ever.
	if src.spent != nil {
		held := append(stale.secrets(), next.secrets()...)
		s.vault.Forget(slices.DeleteFunc(src.spent.secrets(), func(secret string) bool { return slices.Contains(held, secret) })...)
	}
	src.spent = stale
	s.store.Signal(store.TopicCatalog)
	return next.Access, nil
}

// replace makes next the grant, once that is stored, and returns the one before.
func (src *Source) replace(ctx context.Context, next *grant, event journal.Event) (previous *grant, err error) {
	done, err := src.takeTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	if err := src.service.save(ctx, src.id, next, event); err != nil {
		return nil, err
	}
	defer src.service.store.Signal(store.TopicCatalog)
	src.spent = nil
	src.refused.Store(false)
	src.lacks.Store(nil)
	defer src.service.withhold()
	return src.grant.Swap(next), nil
}

// shown words an authority's refusal, and takes out any secret that an error repeats.
func (s *Service) shown(err error) error {
	if refused, ok := errors.AsType[*refusal](err); ok {
		err = fault.New(fault.Unavailable, "The authorization server refused (%v).", refused)
	}
	if public, ok := errors.AsType[*fault.Error](err); ok {
		return &fault.Error{Kind: public.Kind, Field: public.Field, Message: s.vault.Redact(public.Message)}
	}
	return err
}
