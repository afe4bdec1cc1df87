// Package oauthtest is a strict authorization server, with an MCP server that it guards.
package oauthtest

import (
	"crypto/rand"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"interlock/internal/mcptest"
	"interlock/internal/wire"
)

// The client that is registered from the start.
const (
	ClientID     = "known-app"
	ClientSecret = "Vt8R+Zq7X/w2Lm9Kp4"
)

// Options make the server differ from the usual one.
type Options struct {
	OIDC     bool              // its issuer has a path, its metadata is OpenID's, and it registers no apps
	Seconds  string            // the life of a token, if not an hour
	Metadata *strings.Replacer // edits both metadata documents
}

// Server rotates refresh tokens, and takes each only once.
type Server struct {
	Options
	URL, Issuer string // of the MCP server, and of its authority

	mu        sync.Mutex
	redirects map[string]string     // by client id
	codes     map[string]url.Values // what each was asked for with
	access    map[string]string     // the scope of each token
	refresh   map[string]string
	issued    []string
	needs     string
	deaf      bool
}

// Start serves on loopback until the test ends.
func Start(t testing.TB, options Options) *Server {
	t.Helper()
	s := &Server{Options: options, redirects: map[string]string{}, codes: map[string]url.Values{}, access: map[string]string{}, refresh: map[string]string{}, needs: "read"}
	mux := http.NewServeMux()
	authority := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(authority.Close)
	place, register := "/.well-known/oauth-authorization-server", authority.URL+"/register"
	if s.Issuer = authority.URL; s.OIDC {
		s.Issuer, place, register = authority.URL+"/tenant", "/tenant/.well-known/openid-configuration", ""
	}
	mux.HandleFunc(place, func(w http.ResponseWriter, _ *http.Request) {
		s.publish(w, fmt.Sprintf(`{"issuer":%q,"registration_endpoint":%q,"authorization_endpoint":"%[3]s/authorize","token_endpoint":"%[3]s/token",`+
			`"revocation_endpoint":"%[3]s/revoke","code_challenge_methods_supported":["S256"],"authorization_response_iss_parameter_supported":true}`, s.Issuer, register, authority.URL))
	})
	mux.HandleFunc("POST /register", s.register)
	mux.HandleFunc("GET /authorize", s.authorize)
	mux.HandleFunc("POST /token", s.token)
	mux.HandleFunc("POST /revoke", func(_ http.ResponseWriter, r *http.Request) {
		delete(s.access, r.FormValue("token"))
		delete(s.refresh, r.FormValue("token"))
	})
	s.URL = mcptest.Remote(t, s.guard(mcptest.Handler(wire.Legacy, "docs"))).URL
	return s
}

func (s *Server) publish(w http.ResponseWriter, document string) {
	if s.Metadata != nil {
		document = s.Metadata.Replace(document)
	}
	_, _ = fmt.Fprint(w, document)
}

func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		scope, valid := s.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
		needs, valid := s.needs, valid && !s.deaf
		s.mu.Unlock()
		switch {
		case r.URL.Path == "/about":
			s.publish(w, fmt.Sprintf(`{"resource":"http://%s/mcp","authorization_servers":[%q],"scopes_supported":["read"]}`, r.Host, s.Issuer))
		case !valid:
			w.Header().Set("WWW-Authenticate", `Basic realm="a, b", Bearer resource_metadata="http://`+r.Host+`/about"`)
			w.WriteHeader(http.StatusUnauthorized)
		case !strings.Contains(scope, needs):
			w.Header().Set("WWW-Authenticate", `Bearer error=insufficient_scope, scope="`+needs+`"`)
			w.WriteHeader(http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func refuse(w http.ResponseWriter, code string) {
	http.Error(w, `{"error":"`+code+`"}`, http.StatusBadRequest)
}

func (s *Server) register(w http.ResponseWriter, r *http.Request) {
	var app struct {
		Type      string    `json:"application_type"`
		Redirects [1]string `json:"redirect_uris"`
	}
	if json.UnmarshalRead(r.Body, &app) != nil || app.Type != "native" {
		refuse(w, "invalid_client_metadata")
		return
	}
	id := rand.Text()
	s.redirects[id] = app.Redirects[0]
	w.WriteHeader(http.StatusCreated)
	_, _ = fmt.Fprintf(w, `{"client_id":%q}`, id)
}

// authorize shows one link, which is also in the Location header.
func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	asked := r.URL.Query()
	if id := asked.Get("client_id"); id != ClientID && s.redirects[id] != asked.Get("redirect_uri") || asked.Get("resource") != s.URL || asked.Get("code_challenge_method") != "S256" {
		refuse(w, "invalid_request")
		return
	}
	code := rand.Text()
	s.codes[code] = asked
	back := asked.Get("redirect_uri") + "?" + url.Values{"code": {code}, "state": asked["state"], "iss": {s.Issuer}}.Encode()
	w.Header().Set("Location", back)
	_, _ = fmt.Fprintf(w, `<!DOCTYPE html><a href="%s">Allow this app</a>`, html.EscapeString(back))
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	if _, secret, _ := r.BasicAuth(); r.FormValue("client_id") == ClientID && secret != url.QueryEscape(ClientSecret) {
		refuse(w, "invalid_client")
		return
	}
	scope, valid := s.refresh[r.FormValue("refresh_token")]
	if asked := s.codes[r.FormValue("code")]; asked != nil {
		scope, valid = asked.Get("scope"), asked.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) &&
			asked.Get("redirect_uri") == r.FormValue("redirect_uri") && asked.Get("client_id") == r.FormValue("client_id")
	}
	delete(s.refresh, r.FormValue("refresh_token"))
	delete(s.codes, r.FormValue("code"))
	if !valid || r.FormValue("resource") != s.URL {
		refuse(w, "invalid_grant")
		return
	}
	access, refresh, life := rand.Text(), rand.Text(), "3600"
	if s.Seconds != "" {
		life = s.Seconds
	}
	s.access[access], s.refresh[refresh], s.issued = scope, scope, append(s.issued, access, refresh)
	_, _ = fmt.Fprintf(w, `{"access_token":%q,"token_type":"bearer","refresh_token":%q,"expires_in":%s}`, access, refresh, life)
}

// Expire ends the access tokens, and with forGood the refresh tokens too.
func (s *Server) Expire(forGood bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.access)
	maps.DeleteFunc(s.refresh, func(string, string) bool { return forGood })
}

// Need makes the MCP server ask for another scope.
func (s *Server) Need(scope string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.needs = scope
}

// RefuseAll makes the MCP server take no token, however new.
func (s *Server) RefuseAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deaf = true
}

// Tokens returns all that were issued, in pairs, and how many still hold.
func (s *Server) Tokens() (issued []string, valid int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.issued, len(s.access) + len(s.refresh)
}
