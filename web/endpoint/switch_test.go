package endpoint_test

import (
	"fmt"
	"net"
	"net/http"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/mcptest"
	"interlock/internal/policy"
	"interlock/internal/station/stationtest"
	"interlock/internal/upstream"
	"interlock/internal/wire"
)

// listen opens the client's stream of list changes.
func listen(t *testing.T, c *mcptest.Client, era string) *mcptest.Response {
	t.Helper()
	if era != wire.Modern {
		return c.Send(t.Context(), http.MethodGet, "", nil)
	}
	stream := c.Begin(t.Context(), wire.Listen, `{"notifications":{"toolsListChanged":true}}`)
	expect(t, "the first message", stream.Next().Method, wire.Acknowledged)
	return stream
}

func TestClosingAnArea(t *testing.T) {
	inEachEra(t, func(t *testing.T, r *rig, c *mcptest.Client, era string) {
		stream := listen(t, c, era)
		said := later(t.Context(), c, "docs__hang")
		r.awaitHung("1 0")
		r.setArea(capability.AreaConnectedActions, false)

		expect(t, "listed", lists(c, "docs__count"), false)
		expect(t, "a closed tool", c.Call("docs__count", ""), "-32602 Unknown tool: docs__count")
		expect(t, "one that never existed", c.Call("docs__never", ""), "-32602 Unknown tool: docs__never")
		expect(t, "its event", r.onlyCall("docs__count").Result, journal.NotRun)
		expect(t, "the notice", stream.Next().Method, wire.ToolsChanged)
		expectPart(t, "the call in flight", said(), "its area was closed")
		expect(t, "its outcome", r.onlyCall("docs__hang").Result, journal.Cancelled)
		r.awaitHung("1 1")

		r.setArea(capability.AreaConnectedActions, true)
		expect(t, "in the same session", c.Call("docs__count", ""), "1")
	})
}

func TestSwitchingOff(t *testing.T) {
	inEachEra(t, func(t *testing.T, r *rig, c *mcptest.Client, _ string) {
		expect(t, "at first", c.Call("docs__count", ""), "1")
		r.rule("", "env", policy.Ask)
		said := later(t.Context(), c, "docs__env")
		stationtest.NextAsk(t, r.Station)

		_, err := r.Settings.SetAccess(t.Context(), admin, false)
		must(t, err)
		expect(t, "the port's answer", c.Begin(t.Context(), wire.ListTools, `{}`).Status, 0)
		expect(t, "waiting Asks", r.Asks.Count(), 0)
		expect(t, "the server", r.Pool.Status(r.Catalog.Connected().Servers[0].Digest).State, upstream.Stopped)
		if got := said(); got != "no reply" {
			expectPart(t, "the waiting call", got, "failed: ")
		}

		_, err = r.Settings.SetAccess(t.Context(), admin, true)
		must(t, err)
		expect(t, "a new process, in the same session", c.Call("docs__count", ""), "1")
	})
}

func TestMovingThePort(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c, taken := r.dial(wire.Legacy), stationtest.FreePort(t)
	other, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", taken))
	must(t, err)
	if _, err := r.Settings.SetPort(t.Context(), admin, taken); !fault.Is(err, fault.Invalid) || r.url() != c.URL || !lists(c, "guide_read") {
		t.Errorf("after a busy port (%v), the URL is %s", err, r.url())
	}
	must(t, other.Close())
	_, err = r.Settings.SetPort(t.Context(), admin, taken)
	must(t, err)
	expect(t, "the old port's answer", c.Begin(t.Context(), wire.Ping, `{}`).Status, 0)
	c.URL = r.url()
	expect(t, "the session at the new port", lists(c, "guide_read"), true)

	r.close()
	other, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", taken))
	must(t, err)
	r.open(r.Config)
	expectPart(t, "a port taken at the start", fmt.Sprint(r.endpoint.Problem()), "cannot be used")
	must(t, other.Close())
	r.setArea(capability.AreaShell, true)
	expect(t, "once it is free", r.endpoint.Problem() == nil && lists(c, "guide_read"), true)
}

func TestASessionOutlivesARestartButNotItsEnd(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.connect("docs", mcptest.Stdio(t, wire.Legacy, "docs"))
	c := r.dial(wire.Legacy)
	r.close()
	r.open(r.Config)
	expect(t, "a call", c.Call("docs__count", ""), "1")
	expect(t, "its client", r.onlyCall("docs__count").Client, "raw")
	expect(t, "its new stream", listen(t, c, wire.Legacy).Next().Method, wire.ToolsChanged)

	expect(t, "ending it", c.Send(t.Context(), http.MethodDelete, "", nil).Status, http.StatusNoContent)
	expect(t, "afterwards", c.Begin(t.Context(), wire.Ping, `{}`).Status, http.StatusNotFound)
	c.Header.Set(wire.HeaderSession, "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA")
	expect(t, "an invented session", c.Begin(t.Context(), wire.Ping, `{}`).Status, http.StatusNotFound)
}

func TestTheLimitOfCallsInFlight(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.connect("docs", mcptest.Stdio(t, wire.Legacy, "docs"))
	c := r.dial(wire.Legacy)
	var calls []func() string
	for range 256 {
		calls = append(calls, later(t.Context(), c, "docs__hang"))
	}
	r.awaitHung("256 0")
	expectPart(t, "one more", c.Call("docs__count", ""), "limit of 256 calls")
	c.Send(t.Context(), http.MethodPost, cancellation, nil)
	for _, said := range calls {
		expect(t, "a cancelled call", said(), "no reply")
	}
	expect(t, "once they have ended", c.Call("docs__count", ""), "1")
}
