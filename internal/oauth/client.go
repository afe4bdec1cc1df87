package oauth

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/fault"
)

// The ways in which a client sends its secret.
const (
	secretInHeader = "client_secret_basic"
	secretInForm   = "client_secret_post"
	noSecret       = "none"
)

// renewAhead is how long before its end a token is replaced, at most.
const renewAhead = time.Minute

// client is Interlock as one authority knows it.
type client struct {
	ID     string `json:"client_id"`
	Secret string `json:"client_secret"`
	Method string `json:"token_endpoint_auth_method"`
	Given  bool   `json:"interlock_given"` // by a person, who registered it
}

// refusal is an authority's error.
type refusal struct {
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func (r *refusal) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%.64s: %.300s", r.Code, r.Description), ": ")
}

// final reports whether asking again with the same grant is of no use.
func (r *refusal) final() bool {
	return slices.Contains([]string{"invalid_grant", "invalid_client", "unauthorized_client", "invalid_scope", "invalid_target"}, r.Code)
}

// decode reads an authority's answer. Some report an error with the status 200.
func decode[T any](a answer, into *T) error {
	refused := new(refusal)
	if json.Unmarshal(a.body, refused) == nil && refused.Code != "" {
		return refused
	}
	if a.status/100 != 2 || json.Unmarshal(a.body, into) != nil {
		return &refusal{Code: "HTTP " + strconv.Itoa(a.status), Description: "its answer is not what OAuth prescribes"}
	}
	return nil
}

// register makes a client for one sign-in (RFC 7591).
func (a *authority) register(ctx context.Context, redirect, scope string) (client, error) {
	if a.Register == "" {
		return client{}, fault.Field("client_id", "%.200s does not let apps register themselves. Register one there with the redirect URL %s, and enter its client id.", a.Issuer, redirect)
	}
	body, err := json.Marshal(struct {
		Name      string   `json:"client_name"`
		Type      string   `json:"application_type"`
		Redirects []string `json:"redirect_uris"`
		Grants    []string `json:"grant_types"`
		Responses []string `json:"response_types"`
		Method    string   `json:"token_endpoint_auth_method"`
		Scope     string   `json:"scope,omitzero"`
	}{"Interlock", "native", []string{redirect}, []string{"authorization_code", "refresh_token"}, []string{"code"}, a.method(noSecret, secretInHeader, secretInForm), scope},
		jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return client{}, err
	}
	answered, err := a.Zone.send(ctx, http.MethodPost, a.Register, http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}}, string(body))
	if err != nil {
		return client{}, err
	}
	var made client
	if err = decode(answered, &made); err == nil && made.ID == "" {
		err = &refusal{Code: "it gave no client id"}
	}
	if err != nil {
		return client{}, fault.Field("client_id", "%.200s did not register Interlock (%v). Register an app there with the redirect URL %s, and enter its client id.", a.Issuer, err, redirect)
	}
	made.Given = false
	return made, nil
}

// method returns the first of those ways to authenticate that the authority takes, or else the first.
func (a *authority) method(preferred ...string) string {
	return preferred[max(0, slices.IndexFunc(preferred, func(m string) bool { return slices.Contains(a.AuthMethods, m) }))]
}

// post sends a form to one of the authority's endpoints, as the grant's client.
func (g *grant) post(ctx context.Context, endpoint string, form url.Values) (answer, error) {
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Accept": {"application/json"}}
	form.Set("client_id", g.Client.ID)
	switch method := cmp.Or(g.Client.Method, g.Authority.method(secretInHeader, secretInForm)); {
	case g.Client.Secret == "":
	case method == secretInHeader:
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(g.Client.ID)+":"+url.QueryEscape(g.Client.Secret))))
	default:
		form.Set("client_secret", g.Client.Secret)
	}
	return g.Authority.Zone.send(ctx, http.MethodPost, endpoint, header, form.Encode())
}

// redeem returns g with the tokens that the form buys.
func (s *Service) redeem(ctx context.Context, g grant, form url.Values) (*grant, error) {
	form.Set("resource", g.Resource)
	answered, err := g.post(ctx, g.Authority.Token, form)
	if err != nil {
		return nil, err
	}
	var tokens struct {
		Access  string         `json:"access_token"`
		Type    string         `json:"token_type"`
		Refresh string         `json:"refresh_token"`
		Scope   string         `json:"scope"`
		Seconds jsontext.Value `json:"expires_in"` // some write it as a string
	}
	if err := decode(answered, &tokens); err != nil {
		return nil, err
	}
	if tokens.Access == "" || tokens.Type != "" && !strings.EqualFold(tokens.Type, "bearer") {
		return nil, &refusal{Code: "it gave no bearer token"}
	}
	g.Access, g.Refresh, g.Scope = tokens.Access, cmp.Or(tokens.Refresh, g.Refresh), cmp.Or(tokens.Scope, g.Scope)
	g.Renew, g.Expires = time.Time{}, time.Time{}
	if life, err := time.ParseDuration(strings.Trim(string(tokens.Seconds), `"`) + "s"); err == nil && life > 0 {
		g.Expires = time.Now().Add(life).Round(0) // by the wall clock, which runs on while the computer sleeps
		g.Renew = g.Expires.Add(-min(renewAhead, life/2))
	}
	s.vault.Remember(g.secrets()...)
	return &g, nil
}
