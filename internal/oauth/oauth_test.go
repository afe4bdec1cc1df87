package oauth_test

import (
	"bytes"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/oauth"
	"interlock/internal/oauth/oauthtest"
	"interlock/internal/station"
	. "interlock/internal/station/stationtest"
)

var docs = catalog.Ref{Kind: capability.MCP, Name: "docs"}

// rig is a station with the guarded server "docs".
type rig struct {
	*station.Station
	t       *testing.T
	server  *oauthtest.Server
	request oauth.Request
}

func newRig(t *testing.T, options oauthtest.Options) *rig {
	t.Parallel()
	r := &rig{New(t), t, oauthtest.Start(t, options), oauth.Request{Redirect: "http://127.0.0.1/back"}}
	_, err := r.Catalog.AddServer(t.Context(), Admin, catalog.NewServer{Name: "docs", Server: capability.Server{Transport: capability.HTTP, URL: r.server.URL}})
	Must(t, err)
	return r
}

// allow returns the query with which the browser would come back.
func (r *rig) allow() url.Values {
	r.t.Helper()
	page, err := r.Catalog.BeginSignIn(r.t.Context(), Manager, docs, r.request)
	Must(r.t, err)
	response, err := http.Get(page)
	Must(r.t, err)
	defer response.Body.Close()
	back, err := response.Location()
	Must(r.t, err)
	return back.Query()
}

func (r *rig) signIn() {
	r.t.Helper()
	_, err := r.Catalog.FinishSignIn(r.t.Context(), Manager, r.allow())
	Must(r.t, err)
	_, err = r.Catalog.Approve(r.t.Context(), Admin, catalog.Approval{Ref: docs})
	Must(r.t, err)
}

func (r *rig) expectCall(want string) {
	r.t.Helper()
	trial, err := r.Relay.TestCall(r.t.Context(), Admin, "docs", "search", []byte(`{"text":"ports"}`))
	if err != nil || !strings.Contains(trial.Reply+trial.Detail, want) {
		r.t.Errorf("want %q, got %+v and %v", want, trial, err)
	}
}

func (r *rig) status() oauth.Status {
	r.t.Helper()
	card, err := r.Catalog.Card(r.t.Context(), Reviewer, docs)
	Must(r.t, err)
	return *card.SignIn
}

func TestASignInIsRenewedOnceOutlastsARestartAndEnds(t *testing.T) {
	r := newRig(t, oauthtest.Options{})
	receipt, err := r.Catalog.InspectOn(t.Context(), Reviewer, docs, "")
	if Must(t, err); !strings.HasPrefix(receipt.Error, "Sign-in needed") || receipt.Layer != capability.LayerInitialization || !r.status().Needed {
		t.Errorf("before signing in: %+v", receipt)
	}
	r.signIn()
	r.expectCall("docs: ports")
	r.server.Expire(false)
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() { r.expectCall("docs: ports") })
	}
	calls.Wait()
	issued, _ := r.server.Tokens()
	if len(issued) != 4 {
		t.Errorf("%d pairs of tokens were issued, want 2", len(issued)/2)
	}

	Must(t, r.Close())
	r.Station = Open(t, r.Config)
	if text := r.Vault.RedactWithheld("it is " + issued[3]); strings.Contains(text, issued[3]) {
		t.Error("a stored token is not redacted")
	}
	r.server.Expire(false)
	r.expectCall("docs: ports")
	if token, _ := r.SignIns.Source(r.server.URL + "/other").Token(t.Context()); token != "" {
		t.Error("another URL gets the token")
	}
	files, _ := filepath.Glob(filepath.Join(r.Data, "*"))
	for _, file := range files {
		for _, token := range issued {
			if content, _ := os.ReadFile(file); bytes.Contains(content, []byte(token)) {
				t.Errorf("%s holds a token in clear", file)
			}
		}
	}

	revoked, err := r.Catalog.SignOut(t.Context(), Manager, docs)
	if _, valid := r.server.Tokens(); err != nil || !revoked || valid > 0 || r.status().Kept {
		t.Errorf("after signing out, %d tokens hold: %v", valid, err)
	}
	r.expectCall("Sign-in needed")
}

func TestAKnownAppSignsInAgainAfterALapseAndForMoreScope(t *testing.T) {
	r := newRig(t, oauthtest.Options{OIDC: true})
	if _, err := r.Catalog.BeginSignIn(t.Context(), Manager, docs, r.request); fault.Public(err).Field != "client_id" {
		t.Errorf("with no client id: %v", err)
	}
	r.request.ClientID, r.request.ClientSecret = oauthtest.ClientID, oauthtest.ClientSecret
	r.signIn()
	r.server.Expire(true)
	if r.expectCall("Sign-in needed"); r.status().SignedIn || !r.status().Needed {
		t.Errorf("after a lapse: %+v", r.status())
	}
	r.request.ClientID, r.request.ClientSecret = "", ""
	r.signIn()
	r.server.Need("write")
	r.expectCall("HTTP 403")
	r.signIn()
	if r.expectCall("docs: ports"); r.status().Scope != "read write" || r.status().Needed {
		t.Errorf("with more scope: %+v", r.status())
	}
	Must(t, r.Catalog.RemoveServer(t.Context(), Manager, "docs"))
	if r.SignIns.Source(r.server.URL).Status().Kept {
		t.Error("the sign-in outlasts the server")
	}
}

func TestATokenIsRenewedBeforeItEnds(t *testing.T) {
	r := newRig(t, oauthtest.Options{Seconds: `"0.000001"`})
	_, err := r.Catalog.FinishSignIn(t.Context(), Manager, r.allow())
	Must(t, err)
	token, err := r.SignIns.Source(r.server.URL).Token(t.Context())
	if issued, _ := r.server.Tokens(); err != nil || len(issued) != 4 || token != issued[2] {
		t.Errorf("after %d tokens: %v", len(issued), err)
	}
}

func TestOnlyTheLatestTokensAreKeptForRedaction(t *testing.T) {
	r := newRig(t, oauthtest.Options{Seconds: `"0.000001"`})
	_, err := r.Catalog.FinishSignIn(t.Context(), Manager, r.allow())
	Must(t, err)
	for range 3 {
		_, err := r.SignIns.Source(r.server.URL).Token(t.Context())
		Must(t, err)
	}
	issued, _ := r.server.Tokens()
	if last := issued[len(issued)-1]; r.Vault.RedactWithheld(last) == last {
		t.Error("a server's successful result could show the present token")
	}
	for i, token := range issued {
		if masked := r.Vault.RedactKnown(token) != token; masked != (i >= 4) {
			t.Errorf("token %d of %d is masked: %t", i, len(issued), masked)
		}
	}
}

func TestTheCardSaysWhenEvenANewTokenIsRefused(t *testing.T) {
	r := newRig(t, oauthtest.Options{})
	r.signIn()
	r.server.RefuseAll()
	r.expectCall("Sign-in needed")
	if issued, _ := r.server.Tokens(); !r.status().Needed || len(issued) != 4 {
		t.Errorf("after %d tokens: %+v", len(issued), r.status())
	}
}

func TestAnswersThatAreRefused(t *testing.T) {
	r := newRig(t, oauthtest.Options{})
	refused := func(actor account.Actor, query url.Values, want string) {
		t.Helper()
		if _, err := r.Catalog.FinishSignIn(t.Context(), actor, query); err == nil || !strings.Contains(err.Error(), want) || r.status().SignedIn {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	refused(Admin, r.allow(), "somebody else")
	refused(Reviewer, r.allow(), "may not")
	for _, c := range []struct{ key, value, want string }{
		{"iss", "https://other.example", "does not come from"}, {"iss", "", "does not come from"},
		{"error", "access_denied", "access_denied"}, {"code", "wrong", "invalid_grant"},
	} {
		query := r.allow()
		if query.Set(c.key, c.value); c.value == "" {
			query.Del(c.key)
		}
		refused(Manager, query, c.want)
		refused(Manager, query, "used already")
	}
}

func TestMetadataThatIsRefused(t *testing.T) {
	for want, edit := range map[string]*strings.Replacer{
		"PKCE":            strings.NewReplacer("S256", "plain"),
		"calls itself":    strings.NewReplacer(`"issuer":"http`, `"issuer":"https`),
		"another address": strings.NewReplacer(`/mcp"`, `/mc"`),
		"needs https":     strings.NewReplacer(`"authorization_endpoint":"http`, `"authorization_endpoint":"javascript`),
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t, oauthtest.Options{Metadata: edit})
			if _, err := r.Catalog.BeginSignIn(t.Context(), Manager, docs, r.request); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}
