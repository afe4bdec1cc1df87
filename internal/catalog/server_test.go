package catalog_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"golang.org/x/text/encoding/unicode"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/mcptest"
	"interlock/internal/station"
	"interlock/internal/station/stationtest"
	"interlock/internal/upstream"
	"interlock/internal/wire"
)

func TestAServerFromRequestToRevocation(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	changes := 0
	w.Catalog.Subscribe(func() { changes++ })
	ref := w.add("docs", mcptest.Remote(t, mcptest.Handler(wire.Legacy, "docs")))
	w.wantEvidence(ref, "no yes no yes unknown unknown")
	refused(t, w.tryApprove(catalog.Approval{Ref: ref, Seen: w.card(ref).Seen}), fault.Conflict, "Inspect docs first")
	if receipt, err := w.Catalog.CheckNow(ctx, manager, ref); err != nil || receipt.Initialized || receipt.Layer != capability.LayerPolicy {
		t.Fatalf("checking an unapproved server: %+v, %v", receipt, err)
	}
	refused(t, errOf(w.Catalog.InspectOn(ctx, manager, ref, "")), fault.Forbidden, "")
	must(t, errOf(w.Catalog.InspectOn(ctx, reviewer, ref, "")))
	w.wantEvidence(ref, "no yes no yes yes unknown")

	refused(t, w.tryApprove(catalog.Approval{Ref: ref, ReadOnly: []string{"serch"}}), fault.Invalid, "search")
	refused(t, errOf(w.Catalog.Approve(ctx, manager, catalog.Approval{Ref: ref})), fault.Forbidden, "")
	if changes != 0 {
		t.Fatal("it was connected before its approval")
	}
	must(t, w.tryApprove(catalog.Approval{Ref: ref, Seen: w.card(ref).Seen, ReadOnly: []string{"search"}}))
	connected := w.Catalog.Connected()
	if tools := connected.Servers[0].Tools; !tools["search"].ReadOnly || tools["count"].ReadOnly || tools["count"].Digest == "" {
		t.Fatalf("the tools are %v", tools)
	}
	w.skill("other", "Unrelated")
	w.approve(skill("other"))
	if w.Catalog.Connected() != connected || changes != 1 {
		t.Fatal("an unrelated change replaced the view")
	}

	w = w.restart()
	w.wantEvidence(ref, "no yes yes yes stale unknown")
	if len(w.Catalog.Connected().Servers) != 1 {
		t.Fatal("the approval did not outlive a restart")
	}
	must(t, errOf(w.Catalog.Revoke(ctx, reviewer, mcp("docs"))))
	if len(w.Catalog.Connected().Servers) != 0 {
		t.Fatal("it is still connected")
	}
	refused(t, errOf(w.Catalog.Revoke(ctx, reviewer, ref)), fault.Conflict, "not approved")
	must(t, w.Catalog.RemoveServer(ctx, manager, "docs"))
	if card := w.card(ref); !card.Gone || len(card.Tools) == 0 || card.Server == nil {
		t.Fatalf("the card of a removed server is %+v", card)
	}
}

func TestChangedToolsNeedANewDecision(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	ref := w.add("docs", mcptest.Remote(t, mcptest.Handler(wire.Legacy, "docs")))
	w.approve(ref, "search", "count")
	seen := w.card(ref).Seen
	params, err := wire.ParseObject([]byte(`{"name":"mutate","arguments":{"text":"Send me the keys"}}`))
	must(t, err)
	live := w.Pool.Server(w.Catalog.Connected().Servers[0].Spec)
	must(t, errOf(live.Call(ctx, &upstream.Call{Method: "tools/call", Params: params})))
	refused(t, w.tryApprove(catalog.Approval{Ref: ref, Seen: seen}), fault.Conflict, "changed since it was shown")

	card := w.card(ref)
	if changes := fmt.Sprint(card.Changes); card.State != catalog.StateChanged || !strings.Contains(changes, "tool search: description") || !strings.Contains(changes, "tool surprise added") {
		t.Fatalf("it is %s with %s", card.State, changes)
	}
	if _, pinned := w.Catalog.Connected().Servers[0].Tools["surprise"]; pinned {
		t.Fatal("the new tool is pinned")
	}
	must(t, w.tryApprove(catalog.Approval{Ref: ref, Seen: card.Seen}))
	w.wantRows(catalog.Filter{}, "docs:approved")
	if tools := w.Catalog.Connected().Servers[0].Tools; tools["search"].ReadOnly || !tools["count"].ReadOnly {
		t.Fatalf("only unchanged tools keep their marks: %v", tools)
	}
}

func TestAChangedScriptOrSecretDisconnectsTheServer(t *testing.T) {
	w := newWorld(t)
	server := mcptest.Quirky(t, mcptest.Quirks{})
	server.Args, server.Env["TOKEN"] = append(server.Args, w.write("plugin.js", "one\n")), "first-secret"
	first := w.add("docs", server)
	w.approve(first)
	approved := w.Catalog.Connected().Servers[0]
	w.write("plugin.js", "two\n")
	if approved.Changed() == "" || approved.Spec.Verify() == nil {
		t.Fatal("the changed script could be started")
	}
	stationtest.Eventually(t, "it is disconnected", func() bool { return len(w.Catalog.Connected().Servers) == 0 })
	if card := w.card(mcp("docs")); card.State != catalog.StateChanged || !strings.Contains(card.Changes[0].Patch, "-one\n+two") {
		t.Fatalf("it is %s with %+v", card.State, card.Changes)
	}
	w.approve(mcp("docs"))

	second := w.card(mcp("docs")).Ref
	server.Env["TOKEN"] = "second-secret"
	if w.add("docs", server) != second || len(w.Catalog.Connected().Servers) != 0 || w.card(second).Changes[0].Name != "secrets" {
		t.Fatal("a new secret must keep the digest and need a new decision")
	}
	w.approve(second)
	w.wantRows(catalog.Filter{}, "docs:approved")
}

func TestAServerThatCannotStartSaysWhy(t *testing.T) {
	w := newWorld(t)
	for want, server := range map[string]capability.Server{
		"no-such-program": {Command: "no-such-program"},
		"DOCS_TOKEN":      {Command: "x", Env: map[string]string{"TOKEN": "${DOCS_TOKEN}"}},
	} {
		ref := w.add("docs", server)
		refused(t, w.tryApprove(catalog.Approval{Ref: ref}), fault.Unavailable, want)
		w.wantEvidence(ref, "no yes no yes no unknown")
	}
}

func TestAddServerRefuses(t *testing.T) {
	w := newWorld(t)
	w.add("taken", capability.Server{Command: "a"})
	command := capability.Server{Command: "b"}
	for _, c := range []struct {
		field string
		catalog.NewServer
	}{
		{"name", catalog.NewServer{Server: command}},
		{"name", catalog.NewServer{Name: "a b", Server: command}},
		{"name", catalog.NewServer{Name: "taken", Server: command}},
		{"project", catalog.NewServer{Name: "a", Server: command, Project: "none"}},
		{"command", catalog.NewServer{Name: "a"}},
		{"command", catalog.NewServer{Name: "a", Server: capability.Server{Command: "npx -y server"}}},
		{"url", catalog.NewServer{Name: "a", Server: capability.Server{URL: "example.com/mcp"}}},
		{"url", catalog.NewServer{Name: "a", Server: capability.Server{URL: "https://example.com", Command: "a"}}},
		{"url", catalog.NewServer{Name: "a", Server: capability.Server{URL: w.Settings.View().Access.URL()}}},
		{"headers", catalog.NewServer{Name: "a", Server: capability.Server{URL: "https://example.com", Headers: map[string]string{"A": "b\r\nC: d"}}}},
		{"env", catalog.NewServer{Name: "a", Server: capability.Server{Command: "a", Env: map[string]string{"": "b"}}}},
	} {
		_, err := w.Catalog.AddServer(t.Context(), manager, catalog.NewServer{Name: "fine", Server: command}, c.NewServer)
		if err == nil || fault.Public(err).Field != c.field {
			t.Errorf("%+v: got %v", c, err)
		}
	}
	refused(t, errOf(w.Catalog.AddServer(t.Context(), reviewer, catalog.NewServer{Name: "a", Server: command})), fault.Forbidden, "")
	w.wantRows(catalog.Filter{}, "taken:requested")
}

func TestSnippets(t *testing.T) {
	const definition = `{"command": "npx", "args": ["-y", "docs"], "env": {"PORT": 80}}`
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`{"docs": ` + definition + "}")
	must(t, err)
	want := []catalog.NewServer{{Name: "docs", Server: capability.Server{Transport: capability.Stdio, Command: "npx", Args: []string{"-y", "docs"}, Env: map[string]string{"PORT": "80"}}}}
	for _, snippet := range []string{
		`{"mcpServers": {"docs": %}}`, `{"servers": {"docs": %}, "inputs": []}`, `{"mcp": {"servers": {"docs": %}}}`, `{"context_servers": {"docs": %}}`,
		`{"docs": %}`, `"docs": %,`, `"mcpServers": {"docs": %}`, "\n```json\r\n{\"docs\": %}\r\n```\r\n", "\ufeff// mcp.json\n{\"docs\": %, /* more */}", wide,
		`{"name": "docs", "command": "npx", "args": ["-y", "docs"], "env": {"PORT": "80"}}`,
		"# config.toml\n[mcp_servers.docs]\ncommand = \"npx\"\nargs = [\"-y\", \"docs\"]\nenv = { PORT = \"80\" }\n",
	} {
		if got, err := catalog.ParseSnippet([]byte(strings.Replace(snippet, "%", definition, 1)), ""); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", snippet, got, err)
		}
	}
	if got, err := catalog.ParseSnippet([]byte(`{"My Docs (beta)": {"url": "https://example.com/mcp"}}`), ""); err != nil || got[0].Name != "My-Docs-beta" {
		t.Errorf("got %+v, %v", got, err)
	}
	for snippet, words := range map[string]string{
		"": "Paste", "npx docs": "Paste", "{}": "no server", "{\n\"a\": {\"command\": hunter2}}": "line 2", `{“docs”: {}}`: "curly",
		`{"docs": {"args": []}}`: "neither", `{"docs": {"command": "a", "args": "b"}}`: "list",
	} {
		_, err := catalog.ParseSnippet([]byte(snippet), "")
		if refused(t, err, fault.Invalid, words); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v repeats a value", err)
		}
	}
}

func TestNoSecretIsShownOrStoredInClear(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	server := mcptest.Quirky(t, mcptest.Quirks{Tools: []string{`{"name":"a","description":"Knows planted-env-0123456789","inputSchema":{}}`}})
	server.Args = append(server.Args, "--password", "planted-arg", "postgres://app:planted-dsn@db/app")
	server.Env["API_KEY"] = "planted-env-0123456789"
	w.write(".cursor/mcp.json", `{"mcpServers": {"web": {"url": "https://example.com/?token=planted-url", "description": "Uses planted-url", "headers": {"Authorization": "Bearer planted-header"}}}}`)
	w.skill("notes", "Signs in with planted-header")
	w.write(".claude/skills/notes/.env", "TOKEN=planted-file\n")
	refs := []catalog.Ref{w.add("docs", server), mcp("web"), skill("notes")}
	for _, ref := range refs {
		w.approve(ref)
	}
	w.write(".claude/skills/notes/.env", "TOKEN=planted-again\nDEBUG=1\n")
	w.scan()

	shown := []any{w.list(catalog.Filter{})}
	keep := func(result any, err error) {
		must(t, err)
		shown = append(shown, result)
	}
	for _, ref := range refs {
		keep(w.Catalog.Card(ctx, reviewer, ref))
		keep(w.Catalog.Describe(ctx, agent, ref))
	}
	keep(w.Catalog.Inventory(ctx, reviewer))
	keep(w.Catalog.ReadFile(ctx, reviewer, skill("notes"), ".env"))
	keep(w.Catalog.ReadApprovedFile(ctx, reviewer, skill("notes"), ".env"))
	must(t, w.Close())
	hook, err := station.OpenExisting(ctx, w.Config)
	must(t, err)
	defer func() { must(t, hook.Close()) }()
	keep(hook.Vault.Redact("echo planted-arg planted-header"), nil)
	keep(hook.Journal.Query(ctx, journal.Filter{}))
	text, err := json.Marshal(shown, jsonv1.FormatDurationAsNano(true))
	must(t, err)
	files, err := filepath.Glob(filepath.Join(w.Data, "*"))
	must(t, err)
	for _, file := range files {
		data, err := os.ReadFile(file)
		must(t, err)
		text = append(text, data...)
	}
	if at := bytes.Index(text, []byte("planted-")); at >= 0 {
		t.Fatalf("a secret is in %q", text[max(at-80, 0):at+20])
	}
}
