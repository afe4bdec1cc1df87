package oauth

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"interlock/internal/fault"
)

const maxRedirects = 3

// resource is a server's protected resource metadata (RFC 9728).
type resource struct {
	ID          string   `json:"resource"`
	Authorities []string `json:"authorization_servers"`
	Scopes      []string `json:"scopes_supported"`
}

// authority is an authorization server's metadata (RFC 8414).
type authority struct {
	Issuer      string   `json:"issuer"`
	Authorize   string   `json:"authorization_endpoint"`
	Token       string   `json:"token_endpoint"`
	Register    string   `json:"registration_endpoint"`
	Revoke      string   `json:"revocation_endpoint"`
	Scopes      []string `json:"scopes_supported"`
	Challenges  []string `json:"code_challenge_methods_supported"`
	AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
	NamesItself bool     `json:"authorization_response_iss_parameter_supported"`
	Zone        zone     `json:"interlock_zone"` // that the metadata came from, whatever it says itself
}

// discover asks the server, without credentials, where to sign in and for which scopes.
func discover(ctx context.Context, address string) (resource, authority, error) {
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	probe, err := thisComputer.send(ctx, http.MethodPost, address, header, `{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	if err != nil {
		return resource{}, authority{}, err
	}
	server, _ := url.Parse(address) // send has parsed it
	demand := bearerParameters(probe.header.Values("WWW-Authenticate"))
	places := []string{wellKnown(server, "oauth-protected-resource"), origin(server) + "/.well-known/oauth-protected-resource"}
	if named := demand["resource_metadata"]; named != "" {
		places = []string{named}
	}
	described, from, err := firstDocument[resource](ctx, probe.from, places)
	switch {
	case err != nil:
		return resource{}, authority{}, err
	case described == nil: // before 2025-06-18 a server was its own authority
		described, from = &resource{ID: origin(server) + server.EscapedPath(), Authorities: []string{origin(server)}}, probe.from
	case !covers(described.ID, server):
		return resource{}, authority{}, fault.New(fault.Unavailable, "The server asks for a token that is meant for another address, %.200q.", described.ID)
	case len(described.Authorities) == 0:
		return resource{}, authority{}, fault.New(fault.Unavailable, "The server names no authorization server. Give it a token in a header instead.")
	}
	if scope := demand["scope"]; scope != "" {
		described.Scopes = strings.Fields(scope)
	}
	found, err := findAuthority(ctx, from, described.Authorities[0])
	return *described, found, err
}

func findAuthority(ctx context.Context, z zone, issuer string) (authority, error) {
	u, err := z.admit(issuer)
	if err != nil {
		return authority{}, err
	}
	issuer = strings.TrimSuffix(issuer, "/")
	a, from, err := firstDocument[authority](ctx, z, []string{
		wellKnown(u, "oauth-authorization-server"), wellKnown(u, "openid-configuration"), issuer + "/.well-known/openid-configuration",
	})
	switch {
	case err != nil:
		return authority{}, err
	case a == nil:
		return authority{}, fault.New(fault.Unavailable, "%.100s publishes no way to sign in. If the server needs a token, give it one in a header.", u.Host)
	case strings.TrimSuffix(a.Issuer, "/") != issuer:
		return authority{}, fault.New(fault.Unavailable, "The authorization server %.200q calls itself %.200q, so it is not trusted.", issuer, a.Issuer)
	case !slices.Contains(a.Challenges, "S256"):
		return authority{}, fault.New(fault.Unavailable, "The authorization server %.200q does not offer PKCE with S256, without which a sign-in can be intercepted.", issuer)
	}
	a.Zone = from
	_, err = from.admit(a.Token)
	return *a, err
}

func origin(u *url.URL) string { return u.Scheme + "://" + u.Host }

func wellKnown(u *url.URL, name string) string {
	return origin(u) + "/.well-known/" + name + strings.TrimSuffix(u.EscapedPath(), "/")
}

// covers reports whether a resource's id is the server's address, or a path above it.
func covers(id string, server *url.URL) bool {
	u, err := url.Parse(id)
	return err == nil && strings.EqualFold(origin(u), origin(server)) && strings.HasPrefix(server.Path+"/", strings.TrimSuffix(u.Path, "/")+"/")
}

// firstDocument returns what is at the first place that has a JSON document, or nil.
func firstDocument[T any](ctx context.Context, z zone, places []string) (*T, zone, error) {
	for _, place := range slices.Compact(places) {
		a, err := z.get(ctx, place)
		if err != nil {
			return nil, z, err
		}
		if document := new(T); a.status == http.StatusOK && json.Unmarshal(a.body, document) == nil {
			return document, a.from, nil
		}
	}
	return nil, z, nil
}

func (z zone) get(ctx context.Context, address string) (answer, error) {
	for redirects := 0; ; redirects++ {
		a, err := z.send(ctx, http.MethodGet, address, http.Header{"Accept": {"application/json"}}, "")
		if err != nil || a.status/100 != 3 || redirects == maxRedirects {
			return a, err
		}
		here, _ := url.Parse(address) // send has parsed it
		next, err := here.Parse(a.header.Get("Location"))
		if err != nil {
			return answer{}, unreachable(here, err)
		}
		z, address = a.from, next.String()
	}
}

// bearerParameters returns the parameters of the Bearer challenge among WWW-Authenticate headers.
func bearerParameters(headers []string) map[string]string {
	parameters, scheme := map[string]string{}, ""
	for _, item := range splitUnquoted(strings.Join(headers, ",")) {
		before, value, _ := strings.Cut(item, "=")
		words := strings.Fields(strings.ToLower(before))
		if len(words) > 1 || len(words) == 1 && before == item {
			scheme, words = words[0], words[1:]
		}
		if scheme == "bearer" && len(words) == 1 {
			parameters[words[0]] = strings.TrimSpace(value)
		}
	}
	return parameters
}

// splitUnquoted splits at the commas outside quotes, and takes quotes and escapes out.
func splitUnquoted(list string) (items []string) {
	var item []byte
	for i, quoted := 0, false; i < len(list); i++ {
		switch c := list[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\' && quoted && i+1 < len(list):
			i++
			item = append(item, list[i])
		case c == ',' && !quoted:
			items, item = append(items, string(item)), nil
		default:
			item = append(item, c)
		}
	}
	return append(items, string(item))
}
