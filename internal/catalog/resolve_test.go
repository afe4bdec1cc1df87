package catalog_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/policy"
	"interlock/internal/station"
)

// asHook stops the station and opens it as a hook process does.
func (w world) asHook() world {
	must(w.t, w.Close())
	hook, err := station.OpenExisting(w.t.Context(), w.Config)
	must(w.t, err)
	w.t.Cleanup(func() { must(w.t, hook.Close()) })
	return world{hook, w.t}
}

func (w world) decision(resolved catalog.Resolved, err error) policy.Decision {
	must(w.t, err)
	return w.Settings.View().Stack("").Decide(resolved.Action).Decision
}

func TestAHookSeesTheDiskAsItIsNow(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	configure := func(argument, secret string) {
		w.write(".claude.json", fmt.Sprintf(`{"mcpServers": {"my.web": {"command": "a", "args": [%q], "env": {"TOKEN": %q}}}}`, argument, secret))
	}
	configure("one", "first")
	w.write(".claude/settings.json", `{"permissions": {"deny": ["mcp__my_web__drop"]}}`)
	w.skill("notes", "Takes notes")
	script := w.write(".claude/skills/notes/run.sh", "one")
	w.approve(mcp("my.web"))
	w.approve(skill("notes"))
	w = w.asHook()
	claude := w.Catalog.In(capability.Claude, w.Machine.Home)
	want := func(what string, got, want policy.Decision) {
		t.Helper()
		if got != want {
			t.Errorf("%s: %s, want %s", what, got, want)
		}
	}
	want("as approved", w.decision(claude.Server(ctx, "my_web", "get")), policy.Allow)
	want("the provider's deny", w.decision(claude.Server(ctx, "my.web", "drop")), policy.Deny)
	want("an unknown server", w.decision(claude.Server(ctx, "other", "get")), policy.Ask)
	configure("one", "second")
	want("another secret", w.decision(claude.Server(ctx, "my_web", "get")), policy.Ask)
	configure("two", "first")
	want("another argument", w.decision(claude.Server(ctx, "my_web", "get")), policy.Ask)

	want("the approved skill", w.decision(claude.Skill("notes"), nil), policy.Allow)
	w.write(".claude/skills/notes/run.sh", "two")
	want("the changed skill", w.decision(claude.Skill("notes"), nil), policy.Ask)
	if found, ok := claude.SkillAt(script); !ok || found.Digest != claude.Skill("notes").Digest {
		t.Errorf("the script belongs to %+v", found)
	}
}

func TestAnApprovalDoesNotCoverAFoldersOwnScript(t *testing.T) {
	w := newWorld(t)
	w.write(".claude.json", `{"mcpServers": {"web": {"command": "node", "args": ["build/index.js"]}}}`)
	w.approve(mcp("web"))
	w.write("clone/build/index.js", "one")
	from := func(dir string) (catalog.Resolved, error) {
		return w.Catalog.In(capability.Claude, filepath.Join(w.Machine.Home, dir)).Server(t.Context(), "web", "get")
	}
	for _, dir := range []string{"clone", "clone/build"} {
		if got := w.decision(from(dir)); got != policy.Ask {
			t.Errorf("in %s: %s", dir, got)
		}
	}
	located, err := from("clone")
	must(t, err)
	section := w.Settings.View().Policy.Sections[policy.MCP]
	section.Rules = append(slices.Clone(section.Rules), policy.Rule{Name: "web", Digest: located.Digest, Decision: policy.Allow})
	w.govern(policy.MCP, section)
	if got := w.decision(from("clone")); got != policy.Allow {
		t.Errorf("with that script allowed: %s", got)
	}
	w.write("clone/build/index.js", "two")
	if got := w.decision(from("clone")); got != policy.Ask {
		t.Errorf("after the script changed: %s", got)
	}
}

func TestRewrittenNamesMeetTheirRules(t *testing.T) {
	w := newWorld(t)
	w.write(".codex/config.toml", fmt.Sprintf(`[mcp_servers]
my-web = {command = "a"}
a = {command = "b"}
a__b = {command = "c"}
interlock = {command = "interlock", args = ["stdio", "x"]}
gate = {url = %q}
`, w.Settings.View().Access.URL()+"?project=key"))
	w.govern(policy.MCP, policy.Section{Custom: true, Default: policy.Allow, Rules: []policy.Rule{
		{Name: "my-web", Tool: "dotted.name-x", Decision: policy.Deny}, {Name: "my-web", Tool: "drop-*", Decision: policy.Deny},
		{Name: "a", Tool: "b__drop", Decision: policy.Deny}, {Name: "not-here", Decision: policy.Deny},
	}})
	codex := w.Catalog.In(capability.Codex, w.Machine.Home)
	for joined, want := range map[string]policy.Decision{
		"my_web__dotted_name_x": policy.Deny, "my_web__drop_table": policy.Deny, "my_web__other": policy.Allow,
		"a__b__get": policy.Ask, "a__b__drop": policy.Deny, "not_here__get": policy.Deny,
	} {
		if got := w.decision(codex.Joined(t.Context(), joined, "__")); got != want {
			t.Errorf("%s: %s, want %s", joined, got, want)
		}
	}
	for joined, own := range map[string]bool{"gate__docs__search": true, "interlock__search": false} {
		if resolved, err := codex.Joined(t.Context(), joined, "__"); err != nil || resolved.Own != own {
			t.Errorf("%s: %+v, %v", joined, resolved, err)
		}
	}
}

func TestANamesakeDoesNotBorrowAnApproval(t *testing.T) {
	const approved, other = `{"command": "approved"}`, `{"command": "other"}`
	servers := func(docs string) string { return `{"mcpServers": {"docs": ` + docs + `}}` }
	w := newWorld(t)
	w.write(".claude.json", servers(approved))
	w.approve(mcp("docs"))
	claude := w.Catalog.In(capability.Claude, w.Machine.Home+"/app")
	for _, c := range []struct {
		what, user, project string
		enabled             bool
		want                policy.Decision
	}{
		{"the same in both", approved, servers(approved), false, policy.Allow},
		{"the project's is surely used", other, servers(approved), true, policy.Allow},
		{"the project's may not be enabled", other, servers(approved), false, policy.Ask},
		{"the project's file may be ignored", other, "// ours\n" + servers(approved), true, policy.Ask},
		{"a switch that is not obeyed", approved, servers(`{"command": "other", "disabled": true}`), true, policy.Ask},
		{"a key that only Interlock refuses", approved, servers(`{"command": "other", "cwd": {}}`), true, policy.Ask},
	} {
		w.write(".claude.json", servers(c.user))
		w.write("app/.mcp.json", c.project)
		w.write(".claude/settings.json", fmt.Sprintf(`{"enableAllProjectMcpServers": %t}`, c.enabled))
		if got := w.decision(claude.Server(t.Context(), "docs", "get")); got != c.want {
			t.Errorf("%s: %s, want %s", c.what, got, c.want)
		}
	}
}
