package provider_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/rogpeppe/go-internal/txtar"

	"interlock/internal/capability"
	"interlock/internal/provider"
)

func archived(t *testing.T, name string) (computer, string) {
	t.Helper()
	archive, err := os.ReadFile(filepath.Join("testdata", "scan", name+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	return newComputer(t, string(archive)), string(txtar.Parse(archive).Comment)
}

// Each archive holds a computer's files, after the findings that they must give.
func TestScanFindsExactly(t *testing.T) {
	for _, name := range []string{"claude", "managed", "codex", "gemini", "editors", "broken"} {
		t.Run(name, func(t *testing.T) {
			c, want := archived(t, name)
			for range 2 {
				if got := c.report(c.ScanKnown(c.path("home"))); got != want {
					t.Fatal(udiff.Unified("want", "got", want, got))
				}
			}
		})
	}
}

func TestScanReadsOnlyTheFoldersItIsGiven(t *testing.T) {
	c, _ := archived(t, "claude")
	got := c.report(c.Scan())
	if !strings.Contains(got, "claude mcp docs local | @/app") || strings.Contains(got, "mcp team") {
		t.Error(got)
	}
}

func TestEachSystemsPathsAndOverrides(t *testing.T) {
	const servers = `{"mcpServers": {"x": {"command": "x"}}, "servers": {"x": {"command": "x"}}}`
	for _, place := range []struct{ os, variable, file string }{
		{"linux", "", "home/.config/Claude/claude_desktop_config.json"},
		{"darwin", "", "home/Library/Application Support/Claude/claude_desktop_config.json"},
		{"darwin", "", "home/Library/Application Support/Code/User/profiles/1/mcp.json"},
		{"darwin", "", "system/Library/Application Support/ClaudeCode/managed-mcp.json"},
		{"darwin", "", "system/Library/Application Support/GeminiCli/settings.json"},
		{"windows", "", "home/AppData/Roaming/Code/User/mcp.json"},
		{"windows", "", "system/Program Files/ClaudeCode/managed-mcp.json"},
		{"windows", "", "system/ProgramData/gemini-cli/system-defaults.json"},
		{"windows", "APPDATA", "other/Claude/claude_desktop_config.json"},
		{"linux", "XDG_CONFIG_HOME", "other/Code - Insiders/User/mcp.json"},
		{"linux", "CLAUDE_CONFIG_DIR", "other/.claude.json"},
		{"linux", "CODEX_HOME", "other/config.toml"},
		{"linux", "GEMINI_CLI_HOME", "other/.gemini/settings.json"},
		{"linux", "COPILOT_HOME", "other/mcp-config.json"},
	} {
		c := newComputer(t, "")
		c.Machine.OS = place.os
		c.Machine.Getenv = func(name string) string { return map[string]string{place.variable: c.path("other")}[name] }
		if c.put(place.file, servers); filepath.Ext(place.file) == ".toml" {
			c.put(place.file, "mcp_servers.x.command = 'x'")
		}
		if f := c.Scan(); len(f.Servers) != 1 || f.Servers[0].Source != c.path(place.file) || !slices.Contains(f.Paths(), c.path(place.file)) {
			t.Errorf("%v: %s", place, c.report(f))
		}
	}
}

func TestOneConfigurationHasOneDigestInEveryFormat(t *testing.T) {
	c := newComputer(t, `
-- home/.claude.json --
{"mcpServers": {"a": {"type": "streamable-http", "url": "https://example.com/mcp", "headers": {"Authorization": "Bearer ${TOKEN}"}, "env": {}}}}
-- home/.codex/config.toml --
mcp_servers.b = {url = "https://example.com/mcp", bearer_token_env_var = "TOKEN", startup_timeout_sec = 20}
-- home/.gemini/settings.json --
{"mcpServers": {"c": {"headers": {"Authorization": "Bearer ${TOKEN}"}, "httpUrl": "https://example.com/mcp"},
 "trusted": {"headers": {"Authorization": "Bearer ${TOKEN}"}, "httpUrl": "https://example.com/mcp", "trust": true}}}
`)
	s := c.Scan().Servers
	if len(s) != 4 || s[0].Digest != s[1].Digest || s[0].Digest != s[2].Digest || s[0].Digest == s[3].Digest {
		t.Errorf("%+v", s)
	}
}

func TestARivalSpellingHidesNothing(t *testing.T) {
	c := newComputer(t, "")
	digests := map[capability.Digest]bool{}
	for _, keys := range []string{
		`"url": "https://a"`,
		`"url": "https://b", "serverUrl": "https://a"`,
		`"url": "https://b", "httpUrl": "https://a"`,
		`"url": "https://a", "serverUrl": "https://b"`,
		`"url": "https://a", "headers": {"Mode": "read"}`,
		`"url": "https://a", "headers": {"Mode": "write"}, "http_headers": {"Mode": "read"}`,
	} {
		c.put("home/.claude.json", `{"mcpServers": {"x": {"type": "http", `+keys+`}}}`)
		server := c.Scan().Servers[0]
		if digests[server.Digest] || !strings.HasPrefix(keys, `"url": "`+server.Config.URL) {
			t.Errorf("%s: got %+v", keys, server)
		}
		digests[server.Digest] = true
	}
}

func TestOnlyASwitchThatTheProviderObeysIsBelieved(t *testing.T) {
	c := newComputer(t, `
-- home/.claude.json --
{"mcpServers": {"a": {"command": "a", "disabled": true}}}
-- home/.codex/config.toml --
mcp_servers.a = {command = "a", enabled = false}
`)
	if s := c.Scan().Servers; s[0].Off != "" || len(s[0].Warnings) != 1 || s[1].Off == "" {
		t.Errorf("%+v", s)
	}
}

func TestLinkedSkillsAreFoundAndLoopsEnd(t *testing.T) {
	c := newComputer(t, "")
	const text = "---\nname: greet\ndescription: Greets\n---\n"
	c.put("root/plain/SKILL.md", text)
	c.put("elsewhere/SKILL.md", text)
	c.put("root/loop/SKILL.md", text)
	c.link("home/.codex/skills", "root")
	c.link("root/folder", "elsewhere")
	c.link("root/file/SKILL.md", "elsewhere/SKILL.md")
	c.link("root/loop/again", "root/loop")
	c.link("root/up", "root")
	c.link("root/self", "root/self")
	f := c.Scan()
	var digests []capability.Digest
	for _, skill := range f.Skills {
		digests = append(digests, skill.Digest)
	}
	if d := digests[0]; d == "" || !slices.Equal(digests, []capability.Digest{d, d, "", d}) || len(f.Problems) != 3 {
		t.Error(c.report(f))
	}
	if !slices.Contains(f.Paths(), c.path("home/.codex/skills/file/SKILL.md")) {
		t.Error("a linked file is not watched")
	}
}

func TestARescanSeesAnEditedSkill(t *testing.T) {
	c := newComputer(t, "")
	for _, text := range []string{"one", "two"} {
		c.put("home/.claude/skills/greet/SKILL.md", "\ufeff---\r\ndescription: >\r\n  "+text+"\r\nmetadata: {version: 2, api_key: hunter2}\r\n---\r\n")
		skill := c.Scan().Skills[0]
		if skill.Description != text || skill.Version != "2" || fmt.Sprint(skill.Metadata) != "[{metadata.api_key [secret]}]" {
			t.Errorf("%+v", skill)
		}
	}
}

func TestLookupAnswersForAFolderBelowTheProject(t *testing.T) {
	c, _ := archived(t, "claude")
	inside, outside := c.In(capability.Claude, c.path("app/src/deep")), c.In(capability.Claude, c.path("home"))
	for _, want := range []struct {
		lookup       provider.Lookup
		name, target string
	}{{inside, "docs", "local-docs"}, {outside, "docs", "user-docs"}, {inside, "plugin_kit_inner", "inner"}, {outside, "team", ""}} {
		var targets []string
		for _, server := range want.lookup.Named(want.name) {
			targets = append(targets, server.Config.Target())
		}
		if strings.Join(targets, " ") != want.target {
			t.Errorf("%s: got %q", want.name, targets)
		}
	}
	for name, source := range map[string]string{"greet": "home/.claude/skills/greet", "kit:greet": "home/kit/skills/greet", "ship": "app/.claude/commands/ship.md"} {
		if skill, _ := inside.Skill(name); skill.Source != c.path(source) || skill.Digest == "" {
			t.Errorf("%s: got %+v", name, skill)
		}
	}
	if skill, _ := inside.SkillAt(c.path("app/.claude/skills/greet/scripts/run.sh")); skill.Scope != provider.ScopeProject {
		t.Errorf("got %+v", skill)
	}
	if _, found := inside.SkillAt(c.path("app/README.md")); found {
		t.Error("a plain file is in a skill")
	}
	if in, out := len(inside.Denies()), len(outside.Denies()); in != out+1 {
		t.Errorf("%d denies in the project, %d outside", in, out)
	}
}

func TestLookupReadsOnlyTheFoldersThatTheProviderDoes(t *testing.T) {
	c := newComputer(t, `
-- home/.claude.json --
{"mcpServers": {"docs": {"command": "user"}}, "projects": {"@/up": {"mcpServers": {"docs": {"command": "another project's"}}}}}
-- up/.mcp.json --
{"mcpServers": {"above": {"command": "above"}}}
-- up/repo/.git --
-- up/repo/.gemini/settings.json --
`+"\ufeff"+`{"mcpServers": {"parent": {"command": "parent"}}}
`)
	var got []string
	for _, p := range []capability.Provider{capability.Claude, capability.Gemini} {
		for _, server := range c.In(p, c.path("up/repo/src")).Servers(func(*provider.Server) bool { return true }) {
			got = append(got, server.Config.Command)
		}
	}
	if !slices.Equal(got, []string{"above", "user"}) {
		t.Errorf("got %q", got)
	}
	if report := c.report(c.Scan(c.path("up/repo"))); !strings.Contains(report, "gemini mcp parent") || !strings.Contains(report, "byte order mark") {
		t.Error(report)
	}
}

func TestInstallsRestOnEvidence(t *testing.T) {
	c := newComputer(t, "-- home/.local/bin/codex --\n-- home/.codex/auth.json --\nnot even JSON\n-- home/.gemini/settings.json --\n")
	var got []string
	for _, install := range c.Scan().Installs[:3] {
		got = append(got, fmt.Sprint(install.Installed, " ", install.SignedIn, " ", install.Settings != ""))
	}
	if want := []string{"unknown unknown false", "yes yes true", "unknown unknown true"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestClaudesOwnBookkeepingIsNoChange(t *testing.T) {
	c := newComputer(t, "")
	sum := func(cost, server string) [32]byte {
		c.put("home/.claude.json", `{"starts": `+cost+`, "projects": {"/a": {"lastCost": `+cost+`, "mcpServers": {"`+server+`": {}}}}}`)
		return provider.ClaudeStateSum(c.Machine)
	}
	if first := sum("1", "a"); first != sum("2", "a") || first == sum("1", "b") {
		t.Error("the sum follows the wrong keys")
	}
}
