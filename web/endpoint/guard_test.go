package endpoint_test

import (
	"net/http"
	"strings"
	"testing"

	"interlock/internal/catalog"
	"interlock/internal/journal"
	"interlock/internal/mcptest"
	"interlock/internal/policy"
	"interlock/internal/provider"
	"interlock/internal/wire"
)

const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`

func TestOnlyLocalHostsAndOriginsPass(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.dial(wire.Modern)
	clear(c.Header)
	for _, header := range []http.Header{
		{}, {"Host": {"localhost:1"}}, {"Host": {"[::1]"}}, {"Origin": {"http://localhost:5173"}}, {"Origin": {"https://127.0.0.1"}},
	} {
		if response := c.Send(t.Context(), http.MethodPost, initialize, header); response.Status != http.StatusOK {
			t.Errorf("%v: status %d", header, response.Status)
		}
	}
	refused := 0
	for _, header := range []http.Header{
		{"Host": {"example.test"}}, {"Host": {"localhost.example.test"}}, {"Host": {"127.0.0.2"}},
		{"Origin": {"null"}}, {"Origin": {""}}, {"Origin": {"http://example.test"}}, {"Origin": {"http://localhost@example.test"}},
		{"Origin": {"file://localhost"}}, {"Origin": {"http://localhost", "http://example.test"}},
	} {
		for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete, http.MethodOptions} {
			response := c.Send(t.Context(), method, initialize, header)
			if refused++; response.Status != http.StatusForbidden || response.Header.Get(wire.HeaderSession) != "" {
				t.Errorf("%s with %v: %+v", method, header, response)
			}
		}
	}
	r.endpoint.Close()
	events, counted := r.events(journal.Filter{Area: journal.AreaAgent, Kind: journal.KindRefusal}), 0
	for _, event := range events {
		counted += event.Count
	}
	if counted != refused || len(events) >= refused {
		t.Errorf("%d events count %d of %d refusals", len(events), counted, refused)
	}
}

func TestATokenOfNoRunNeverFallsBackToTheStationsPolicy(t *testing.T) {
	t.Parallel()
	c := newRig(t).dial(wire.Modern)
	clear(c.Header)
	for _, token := range []string{"ilx_ENDED", ""} {
		if response := c.Send(t.Context(), http.MethodPost, initialize, http.Header{provider.ExecutionHeader: {token}}); response.Status != http.StatusForbidden {
			t.Errorf("%q: status %d", token, response.Status)
		}
	}
}

func TestBadRequestsReachNoServer(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.connect("docs", mcptest.Stdio(t, wire.Legacy, "docs"))
	c := r.dial(wire.Legacy)
	call := func(params string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":` + params + `}`
	}
	for body, want := range map[string]string{
		call(`{"name":"docs__search","name":"docs__count"}`): "repeats a key",
		call(`{"name":"docs__search","NAME":"docs__count"}`): `must be spelled "name"`,
		call(`{"name":"docs__count","arguments":[]}`):        "must be an object",
		call(`{"name":7}`): "must name",
		`{"jsonrpc":`:      "not JSON",
		`{"jsonrpc":"2.0","id":1,"method":"tools/steal"}`: "Method not found",
	} {
		expectPart(t, body, mcptest.Said(c.Send(t.Context(), http.MethodPost, body, nil).Next()), want)
	}
	count := call(`{"name":"docs__count"}`)
	expect(t, "a form's type", c.Send(t.Context(), http.MethodPost, count, http.Header{"Content-Type": {"text/plain"}}).Status, http.StatusUnsupportedMediaType)
	expectPart(t, "past the limit", mcptest.Said(c.Send(t.Context(), http.MethodPost, count+strings.Repeat(" ", 16<<20), nil).Next()), "16 MiB")

	modern := r.dial(wire.Modern)
	expectPart(t, "no mirrored header", modern.Call("docs__search", "a"), "-32020")
	modern.Header.Set(wire.HeaderName, "docs__search")
	expectPart(t, "another name in the header", modern.Call("docs__count", ""), "-32020")
	expect(t, "calls that ran", c.Call("docs__count", ""), "1")
}

func TestAProjectsKeySelectsItsPolicy(t *testing.T) {
	inEachEra(t, func(t *testing.T, r *rig, bare *mcptest.Client, era string) {
		project, err := r.Settings.AddProject(t.Context(), admin, "site", t.TempDir())
		must(t, err)
		r.rule(project.ID, "count", policy.Deny)
		r.add(catalog.NewServer{Name: "own", Server: mcptest.Quirky(t, mcptest.Quirks{}), Project: project.ID})
		keyed := mcptest.Dial(t, r.Settings.View().ProjectURL(project.ID), era)
		if lists(keyed, "docs__count") || !lists(bare, "docs__count") || !lists(keyed, "own__raw") || lists(bare, "own__raw") {
			t.Error("the lists do not follow the project")
		}
		expectPart(t, "denied in the project", keyed.Call("docs__count", ""), "failed: ")
		expect(t, "the event's project", r.onlyCall("docs__count").Project, project.ID)
		expect(t, "the project's server, without its key", bare.Call("own__raw", ""), "-32602 Unknown tool: own__raw")
		for _, query := range []string{"?project=wrong", "?project=", "?project=" + project.ID, "?project=%zz"} {
			keyed.URL = r.url() + query
			expect(t, query, keyed.Begin(t.Context(), wire.ListTools, `{}`).Status, http.StatusForbidden)
		}
	})
}
