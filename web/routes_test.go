package web

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"interlock/handlers"
	"interlock/internal/account"
	"interlock/internal/station/stationtest"
	"interlock/views"
)

// TestEveryRouteNeedsItsPermission puts a marker in place of each route's
// handler, and shows who reaches it.
func TestEveryRouteNeedsItsPermission(t *testing.T) {
	const reached = http.StatusTeapot
	s := stationtest.New(t)
	pages := handlers.New(s)
	routes := append(pageRoutes(pages), apiRoutes(s)...)
	if served := len(Handler(s).(*echo.Echo).Routes()); served != len(routes) {
		t.Errorf("%d routes are served, and the table has %d", served, len(routes))
	}
	for i := range routes {
		routes[i].handle = func(c echo.Context) error { return c.String(reached, c.Path()) }
	}
	server := newServer(s, pages, routes)
	visitors := map[account.Role]visitor{"": {}}
	for _, role := range account.Roles {
		visitors[role] = signedIn(t, s, role)
	}
	admin := visitors[account.Admin]
	var opener strings.Builder
	must(t, views.Opener().Render(t.Context(), &opener))

	parameter := regexp.MustCompile(`:\w+|\*`)
	for _, r := range routes {
		want := func(who string, v visitor, status int) {
			response := v.send(server, newRequest(r.method, parameter.ReplaceAllString(r.path, "1"), "", "HX-Request", "true"))
			if response.Code != status || status == reached && response.Body.String() != r.path {
				t.Errorf("%s %s as %q: %d %s, want %d", r.method, r.path, who, response.Code, response.Body, status)
			}
		}
		for role, v := range visitors {
			switch {
			case r.need == public || account.Actor{Role: role}.Can(r.need):
				want(string(role), v, reached)
			case role == "":
				want("nobody", v, http.StatusUnauthorized)
			default:
				want(string(role), v, http.StatusForbidden)
			}
		}
		switch {
		case r.need == public:
		case strings.HasPrefix(r.path, "/api/"):
			want("a session", visitor{cookie: admin.cookie, proof: admin.proof}, http.StatusUnauthorized)
		default:
			want("a token", visitor{authorization: admin.authorization}, http.StatusUnauthorized)
			want("a cookie alone", visitor{cookie: admin.cookie}, http.StatusUnauthorized)
			want("a proof alone", visitor{proof: admin.proof}, http.StatusUnauthorized)
			want("a cookie with another's proof", visitor{cookie: admin.cookie, proof: visitors[account.Reviewer].proof}, http.StatusUnauthorized)
		}
		if r.need != public && r.method == get {
			response := visitor{cookie: admin.cookie}.send(server, newRequest(get, parameter.ReplaceAllString(r.path, "1"), ""))
			if response.Body.String() != opener.String() || response.Header().Get("Interlock-Proof") != "" {
				t.Errorf("navigating to %s with a cookie alone gave %v %s", r.path, response.Header(), response.Body)
			}
		}
	}
}

func TestOnlyTheDoorIsPublic(t *testing.T) {
	s := stationtest.New(t)
	var open []string
	for _, r := range append(pageRoutes(handlers.New(s)), apiRoutes(s)...) {
		if r.need == public {
			open = append(open, r.method+" "+r.path)
		}
	}
	if want := []string{"GET /healthz", "GET /static/:version/*", "GET /setup", "POST /setup", "GET /login", "POST /login"}; !slices.Equal(open, want) {
		t.Errorf("public routes: %q", open)
	}
}

// TestEveryPageRendersForItsRoles also finds what the content policy would block, and dead links to the Guide.
func TestEveryPageRendersForItsRoles(t *testing.T) {
	s := stationtest.New(t)
	server := Handler(s)
	inline, links := regexp.MustCompile(`<style|<script>|<[^>]* (style|on[a-z]+|hx-on[^=]*)=`), regexp.MustCompile(`"(/(?:guide|static)/[^"#]*)`)
	for _, role := range account.Roles {
		v := signedIn(t, s, role)
		for _, r := range pageRoutes(handlers.New(s)) {
			if r.method != get || strings.ContainsAny(r.path, ":*") || r.path == "/live" || !(account.Actor{Role: role}).Can(r.need) {
				continue
			}
			response := v.send(server, newRequest(get, r.path, ""))
			if blocked := inline.FindString(response.Body.String()); response.Code >= http.StatusInternalServerError || blocked != "" {
				t.Errorf("%s as %s: status %d, inline code %q", r.path, role, response.Code, blocked)
			}
			if page := response.Body.String(); response.Code == http.StatusOK && strings.Contains(page, `class="page-header"`) && r.path != "/guide" && !strings.Contains(page, `href="/guide/`) {
				t.Errorf("%s as %s does not link to its page of the Guide", r.path, role)
			}
			for _, link := range links.FindAllStringSubmatch(response.Body.String(), -1) {
				if role == account.Admin && v.send(server, newRequest(get, link[1], "")).Code != http.StatusOK {
					t.Errorf("%s links to %s, which does not open", r.path, link[1])
				}
			}
		}
	}
}
