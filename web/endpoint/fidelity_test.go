package endpoint_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/journal"
	"interlock/internal/mcptest"
	"interlock/internal/policy"
	"interlock/internal/wire"
)

func TestInstructionsAreThoseOfTheServersThatTheCallerCanUse(t *testing.T) {
	inEachEra(t, func(t *testing.T, r *rig, _ *mcptest.Client, era string) {
		instructions := func(url string) string { return mcptest.Connect(t, url, era, nil).InitializeResult().Instructions }
		project, err := r.Settings.AddProject(t.Context(), admin, "site", t.TempDir())
		must(t, err)
		r.add(catalog.NewServer{Name: "own", Server: mcptest.Stdio(t, wire.Modern, "own"), Project: project.ID, NoPrefix: true})
		keyed := r.Settings.View().ProjectURL(project.ID)
		const docs = "# The server docs (the names of its tools and prompts begin with docs__)\n\nSearch docs first."
		expect(t, "on the bare URL", instructions(r.url()), docs)
		expect(t, "in the project", instructions(keyed), docs+"\n\n# The server own\n\nSearch own first.")
		r.rule(project.ID, "", policy.Deny)
		expect(t, "with docs denied", instructions(keyed), "Search own first.")
		r.setArea(capability.AreaConnectedActions, false)
		r.setArea(capability.AreaConnectedReads, false)
		expect(t, "with their areas closed", instructions(keyed), "")
	})
}

func TestSecretsAreMaskedInFailuresLogsAndResults(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const secret, escaped = "a/token-for-the-test", `a\/token-for-the-t\u0065st`
	for name, quirks := range map[string]mcptest.Quirks{
		"fails":   {Result: `{"isError":true,"content":[{"type":"text","text":"bad key ` + escaped + `"}],"n":9007199254740993}`},
		"refuses": {Error: `{"code":-32000,"message":"bad key ` + secret + `","data":{"sent":["` + escaped + `"],"password":"kept"}}`},
	} {
		r.connect(name, mcptest.Quirky(t, quirks))
	}
	config := mcptest.Stdio(t, wire.Legacy, "docs")
	config.Env["API_TOKEN"] = secret
	r.connect("docs", config)
	c := r.dial(wire.Legacy)
	for tool, want := range map[string]string{
		"fails__raw":     `"text":"bad key [secret]"}],"n":9007199254740993}`,
		"refuses__raw":   `"message":"bad key [secret]","data":{"sent":["[secret]"],"password":"kept"}`,
		"docs__progress": `"message":"[secret]"`,
		"docs__env":      "API_TOKEN=[withheld-secret]",
	} {
		first := c.Begin(t.Context(), wire.CallTool, fmt.Sprintf(`{"name":%q,"arguments":{"text":%q},"_meta":{"progressToken":1}}`, tool, secret)).Next()
		expectPart(t, tool, string(first.Append(nil)), want)
	}
}

func TestBatches(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.connect("docs", mcptest.Stdio(t, wire.Legacy, "docs"))
	const count = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"docs__count"}}`
	c := r.dial("2025-03-26")
	for body, want := range map[string]string{
		"[]": "A batch holds", "[" + count: "not JSON", "[" + count + ",[]]": "not a JSON-RPC message", "[" + count + "," + initialize + "]": "initialize cannot",
	} {
		expectPart(t, body, mcptest.Said(c.Send(t.Context(), http.MethodPost, body, nil).Next()), want)
	}
	expectPart(t, "in a later revision", mcptest.Said(r.dial(wire.Legacy).Send(t.Context(), http.MethodPost, "["+count+"]", nil).Next()), "no batches")
	expect(t, "notifications alone", c.Send(t.Context(), http.MethodPost, "["+cancellation+"]", nil).Status, http.StatusAccepted)

	batch := " [" + count + "," + cancellation + `,{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"none"}}]`
	var replies []string
	for response := c.Send(t.Context(), http.MethodPost, batch, nil); ; {
		m := response.Next()
		if m == nil {
			break
		}
		replies = append(replies, string(m.ID)+": "+mcptest.Said(m))
	}
	slices.Sort(replies)
	expect(t, "the replies", strings.Join(replies, ", "), "1: 1, 2: -32602 Unknown tool: none")
	expect(t, "the call's row", r.onlyCall("docs__count").Result, journal.Success)
}

func TestClosingItsAreaCancelsASubscriptionThatWaitsForItsServer(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	held := r.connectHeld("docs", wire.Legacy)
	held.Lock()
	defer held.Unlock()
	c, reply := r.dial(wire.Legacy), make(chan *wire.Message)
	go func() { reply <- c.Request(wire.Subscribe, `{"uri":"test://docs/readme"}`) }()
	eventually(t, "it is admitted", func() bool { return len(r.events(journal.Filter{Kind: journal.KindCall})) == 1 })
	r.setArea(capability.AreaConnectedReads, false)
	expectPart(t, "the reply", mcptest.Said(<-reply), "its area was closed")
}
