package endpoint_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/journal"
	"interlock/internal/mcptest"
	"interlock/internal/upstream"
	"interlock/internal/wire"
)

func TestEqualNamesReachTheirOwnServers(t *testing.T) {
	inEachEra(t, func(t *testing.T, r *rig, c *mcptest.Client, _ string) {
		r.connect("wiki", mcptest.Stdio(t, wire.Modern, "wiki"))
		r.connect("zcopy", mcptest.Stdio(t, wire.Modern, "docs")) // it has the same URIs as docs
		expect(t, "prompts", strings.Join(c.List(wire.ListPrompts, "name"), " "), "docs__docs wiki__docs zcopy__docs")
		expect(t, "resources", strings.Join(c.List(wire.ListResources, "uri"), " "), "test://docs/readme test://wiki/readme interlock://zcopy/test://docs/readme")
		c.Header.Set("Mcp-Param-Text", "a")
		for _, name := range []string{"docs", "wiki"} {
			expect(t, "a tool", c.Call(name+"__search", "a"), name+": a")
			expect(t, "a prompt", c.Request(wire.GetPrompt, `{"name":"`+name+`__docs"}`).Result.Text("description"), name)
		}
		for uri, server := range map[string]string{"test://docs/readme": "docs", "test://wiki/pages/1": "wiki", "interlock://zcopy/test://docs/readme": "zcopy"} {
			expect(t, uri, len(c.Request(wire.ReadResource, `{"uri":"`+uri+`"}`).Result.Array("contents")), 1)
			r.onlyCall(server + " " + wire.ReadResource)
		}
		expectPart(t, "a resource of no server", mcptest.Said(c.Request(wire.ReadResource, `{"uri":"other://x"}`)), "Resource not found")
	})
}

func TestAwkwardNames(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	own := []string{"a.b", "a_b", strings.Repeat("long", 17) + "er", "guide_read"}
	var quirks mcptest.Quirks
	for _, name := range own {
		quirks.Tools = append(quirks.Tools, mcptest.Definition(name))
	}
	r.add(catalog.NewServer{Name: "odd", Server: mcptest.Quirky(t, quirks)})
	quirks.Tools = quirks.Tools[2:]
	r.add(catalog.NewServer{Name: "bare", Server: mcptest.Quirky(t, quirks), NoPrefix: true})
	c := r.dial(wire.Legacy)
	names := c.List(wire.ListTools, "name")
	for i, want := range append(own[2:], own...) {
		name := names[len(names)-6+i]
		expect(t, name, c.Request(wire.CallTool, `{"name":"`+name+`"}`).Result.Object("structuredContent").Text("name"), want)
	}
	expect(t, "without a prefix", names[len(names)-6]+" "+names[len(names)-5], own[2]+" bare__guide_read")
	r.close()
	r.open(r.Config)
	expect(t, "after a restart", slices.Equal(c.List(wire.ListTools, "name"), names), true)
}

func TestWhatInterlockDoesNotKnowPassesUnchanged(t *testing.T) {
	inEachEra(t, func(t *testing.T, r *rig, c *mcptest.Client, _ string) {
		const rest = `,"future":{"n":9007199254740993},"inputSchema":{"type":"object","maximum":1.50}}`
		const result = `"content":[{"type":"hologram","n":9007199254740993}],"future":1e2`
		r.connect("odd", mcptest.Quirky(t, mcptest.Quirks{Tools: []string{`{"name":"t"` + rest}, Result: "{" + result + "}"}))
		r.connect("mirror", mcptest.Quirky(t, mcptest.Quirks{}))
		expectPart(t, "the definition", string(c.Request(wire.ListTools, `{}`).Result.Encode()), `{"name":"odd__t"`+rest)
		expectPart(t, "the result", string(c.Request(wire.CallTool, `{"name":"odd__t"}`).Result.Encode()), result)
		const params = `"arguments":{"n":9007199254740993,"half":"\ud83d"},"future":[1.0],"_meta":{"trace":9007199254740993}}`
		got := c.Request(wire.CallTool, `{"name":"mirror__raw",`+params).Result.Get("structuredContent")
		expect(t, "the parameters", string(got), `{"name":"raw",`+params)
		expect(t, "a large result", len(c.Call("docs__repeat", "5000000")), 5_000_000)
	})
}

func TestAServerDiesDuringACall(t *testing.T) {
	inEachEra(t, func(t *testing.T, r *rig, c *mcptest.Client, _ string) {
		said := c.Call("docs__die", "last words")
		if expectPart(t, "the result", said, "failed (transport)"); !strings.Contains(said, "outcome is unknown") || strings.Contains(said, "last words") {
			t.Errorf("the agent was told %q", said)
		}
		event := r.onlyCall("docs__die")
		expect(t, "the outcome", string(event.Result)+" "+string(event.Layer), "unknown transport")
		expect(t, "the next call", c.Call("docs__count", ""), "1")
	})
}

func TestALateServersPartIsAnnouncedAndAwaitedOnlyForItself(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	held := r.connectHeld("slow", wire.Modern)
	r.connect("good", mcptest.Stdio(t, wire.Legacy, "good"))
	c := r.dial(wire.Legacy)
	expect(t, "the good one", c.Call("good__count", ""), "1")
	stream := listen(t, c, wire.Legacy)
	held.Lock()
	expect(t, "at first", strings.Join(c.List(wire.ListResources, "uri"), " "), "test://good/readme")
	read := make(chan *wire.Message)
	go func() { read <- c.Request(wire.GetPrompt, `{"name":"slow__docs"}`) }()
	expect(t, "the good one's resource", len(c.Request(wire.ReadResource, `{"uri":"test://good/readme"}`).Result.Array("contents")), 1)
	held.Unlock()
	expect(t, "the slow one's prompt", (<-read).Result.Text("description"), "slow")
	expect(t, "the notice", stream.Next().Method, wire.PromptsChanged)
	expect(t, "then", len(c.List(wire.ListResources, "uri")), 2)
}

func TestBrokenServersDelayNoOther(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	dir := t.TempDir()
	hang, gone := filepath.Join(dir, "hang"), mcptest.Stdio(t, wire.Legacy, "gone")
	must(t, os.Symlink(gone.Command, filepath.Join(dir, "program")))
	gone.Command, gone.Env["PATH"] = "program", dir
	r.connect("gone", gone)
	r.connect("hangs", mcptest.Quirky(t, mcptest.Quirks{HangIf: hang}))
	r.connect("good", mcptest.Stdio(t, wire.Legacy, "good"))
	must(t, os.Remove(filepath.Join(dir, "program")))
	must(t, os.WriteFile(hang, nil, 0o600))

	c := r.dial(wire.Legacy)
	said := later(t.Context(), c, "hangs__raw")
	expectPart(t, "the missing one", c.Call("gone__count", ""), "failed (initialization). The server could not be started: the program program was not found")
	expect(t, "its outcome", r.onlyCall("gone__count").Layer, capability.LayerInitialization)
	expect(t, "the good one", lists(c, "good__count") && c.Call("good__count", "") == "1", true)
	expect(t, "prompts", strings.Join(c.List(wire.ListPrompts, "name"), " "), "good__docs")
	eventually(t, "each state shows", func() bool {
		p, err := r.Relay.Processes(admin)
		return err == nil && p[0].State == upstream.Failed && p[1].State == upstream.Running && p[2].State == upstream.Starting
	})
	must(t, os.Remove(hang))
	expect(t, "the slow one, at last", said(), "")
	expect(t, "its outcome", r.onlyCall("hangs__raw").Result, journal.Success)
}
