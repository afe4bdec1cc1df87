package endpoint_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/journal"
	"interlock/internal/mcptest"
	"interlock/internal/policy"
	"interlock/internal/station"
	"interlock/internal/station/stationtest"
	"interlock/internal/wire"
	"interlock/web/endpoint"
)

var (
	admin      = stationtest.Admin
	must       = stationtest.Must
	eventually = stationtest.Eventually
)

// rig is a station whose endpoint is open, with connected actions allowed.
type rig struct {
	*station.Station
	t        *testing.T
	endpoint *endpoint.Endpoint
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{t: t}
	r.open(stationtest.Config(t))
	_, err := r.Settings.OpenAt(t.Context(), admin, stationtest.FreePort(t))
	must(t, err)
	r.setArea(capability.AreaConnectedActions, true)
	return r
}

func (r *rig) open(config station.Config) {
	r.Station = stationtest.Open(r.t, config)
	r.endpoint = stationtest.Endpoint(r.Station)
	r.t.Cleanup(r.endpoint.Close)
}

func (r *rig) close() {
	r.endpoint.Close()
	must(r.t, r.Close())
}

// inEachEra gives test a rig with the local server "docs", and a client.
func inEachEra(t *testing.T, test func(t *testing.T, r *rig, c *mcptest.Client, era string)) {
	t.Parallel()
	for _, era := range mcptest.Eras {
		t.Run(era, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.connect("docs", mcptest.Stdio(t, wire.Legacy, "docs"))
			test(t, r, r.dial(era), era)
		})
	}
}

func (r *rig) url() string { return r.Settings.View().Access.URL() }

func (r *rig) dial(era string) *mcptest.Client { return mcptest.Dial(r.t, r.url(), era) }

func (r *rig) setArea(area capability.AreaID, on bool) {
	r.t.Helper()
	_, err := r.Settings.SetAreas(r.t.Context(), admin, on, area)
	must(r.t, err)
}

func (r *rig) connect(name string, config capability.Server, readOnly ...string) {
	r.t.Helper()
	r.add(catalog.NewServer{Name: name, Server: config}, readOnly...)
}

// connectHeld connects a remote server that answers nothing while the result is locked.
func (r *rig) connectHeld(name, era string) sync.Locker {
	r.t.Helper()
	held, server := new(sync.RWMutex), mcptest.Handler(era, name)
	r.connect(name, mcptest.Remote(r.t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		held.RLock()
		held.RUnlock() //nolint:staticcheck // it only waits
		server.ServeHTTP(w, request)
	})))
	return held
}

func (r *rig) add(server catalog.NewServer, readOnly ...string) {
	r.t.Helper()
	_, err := r.Catalog.AddServer(r.t.Context(), admin, server)
	must(r.t, err)
	_, err = r.Catalog.Approve(r.t.Context(), admin, catalog.Approval{Ref: mcpRef(server.Name), ReadOnly: readOnly})
	must(r.t, err)
}

func mcpRef(name string) catalog.Ref { return catalog.Ref{Kind: capability.MCP, Name: name} }

// rule decides one tool of the server "docs".
func (r *rig) rule(project, tool string, decision policy.Decision) {
	r.t.Helper()
	_, err := r.Settings.EditPolicy(r.t.Context(), admin, project, func(p policy.Policy) (policy.Policy, string, error) {
		return p.With(policy.MCP, policy.Rule{Name: "docs", Tool: tool, Decision: decision}), "a rule", nil
	})
	must(r.t, err)
}

func (r *rig) events(filter journal.Filter) []journal.Entry {
	r.t.Helper()
	page, err := r.Journal.Query(r.t.Context(), filter)
	must(r.t, err)
	return page.Entries
}

// onlyCall returns the one call that is recorded under the name.
func (r *rig) onlyCall(name string) journal.Entry {
	r.t.Helper()
	calls := r.events(journal.Filter{Kind: journal.KindCall, Name: name})
	if len(calls) != 1 {
		r.t.Fatalf("the calls of %s are %+v", name, calls)
	}
	return calls[0]
}

// later makes a call in the background, and returns a function that waits for what it said.
func later(ctx context.Context, c *mcptest.Client, tool string) func() string {
	said := make(chan string, 1)
	go func() { said <- mcptest.Said(c.Begin(ctx, wire.CallTool, mcptest.ToolParams(tool, "")).Next()) }()
	return func() string { return <-said }
}

// awaitHung waits until the server "docs" has begun and cancelled that many calls of hang.
func (r *rig) awaitHung(counts string) {
	r.t.Helper()
	eventually(r.t, "hang counts "+counts, func() bool {
		trial, err := r.Relay.TestCall(r.t.Context(), admin, "docs", "hung", nil)
		must(r.t, err)
		result, _ := wire.ParseObject([]byte(trial.Reply))
		return mcptest.Said(&wire.Message{Result: result}) == counts
	})
}

func lists(c *mcptest.Client, tool string) bool {
	return slices.Contains(c.List(wire.ListTools, "name"), tool)
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func expectPart(t *testing.T, what, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("%s: got %.500q, which lacks %q", what, got, part)
	}
}
