//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"interlock/internal/agenttest"
	"interlock/internal/capability"
	"interlock/internal/provider"
)

func TestScanFindsWhatTheRealProgramsWrite(t *testing.T) {
	s := newStation(t)
	url := agenttest.NewModel(t).URL + "/mcp"
	const bearer = "Authorization: Bearer ${TOKEN}"
	market := filepath.Join(s.Home, "market")
	s.Write("market/.claude-plugin/marketplace.json", `{"name": "shop", "owner": {"name": "admin"}, "plugins": [{"name": "kit", "source": "./kit"}]}`)
	s.Write("market/kit/.claude-plugin/plugin.json", `{"name": "kit", "version": "1.0.0"}`)
	s.Write("market/kit/.mcp.json", `{"mcpServers": {"inner": {"command": "true"}}}`)
	s.Write("market/kit/skills/greet/SKILL.md", "---\nname: greet\ndescription: Greets\n---\n")
	var project string
	for name, commands := range map[string][][]string{
		agenttest.Claude: {
			{"mcp", "add", "loc", "-e", "API_KEY=hunter2hunter2", "--", "true", "one"},
			{"mcp", "add", "-s", "project", "-t", "http", "web", url, "-H", bearer},
			{"mcp", "add", "-s", "user", "-t", "sse", "events", url},
			{"plugin", "marketplace", "add", market},
			{"plugin", "install", "kit@shop"},
		},
		agenttest.Codex: {
			{"mcp", "add", "loc", "--env", "API_KEY=hunter2hunter2", "--", "true", "one"},
			{"mcp", "add", "web", "--url", url, "--bearer-token-env-var", "TOKEN"},
			{"plugin", "marketplace", "add", market},
			{"-c", "features.plugins=true", "plugin", "add", "kit@shop"},
		},
		agenttest.Gemini: {
			{"mcp", "add", "-e", "API_KEY=hunter2hunter2", "loc", "true", "one"},
			{"mcp", "add", "-s", "user", "-t", "http", "web", url, "-H", bearer},
		},
	} {
		agent := agenttest.New(t, name, s.Home)
		project = agent.Project
		for _, command := range commands {
			if output, err := agent.Command(command...).CombinedOutput(); err != nil {
				t.Fatalf("%s %v: %v\n%s", name, command, err, output)
			}
		}
	}

	output := s.Run("scan", "--json", project)
	var report struct {
		Capabilities []struct {
			provider.Entry
			Digest string            `json:"digest"`
			Server capability.Server `json:"server"`
		} `json:"capabilities"`
		Problems []provider.Problem `json:"problems"`
	}
	must(t, json.Unmarshal([]byte(output), &report))
	var got []string
	digests := map[string]bool{}
	for _, c := range report.Capabilities {
		line := fmt.Sprint(c.Provider, " ", c.Scope, " ", c.Name, " ", c.Server.Transport, " ", c.Server.Target(), c.Unused())
		got, digests[c.Name+c.Digest] = append(got, strings.TrimSpace(strings.ReplaceAll(line, url, "URL"))), true
	}
	slices.Sort(got)
	want := []string{
		"claude local loc stdio true one", "claude plugin greet", "claude plugin inner stdio true", "claude project web http URL", "claude user events sse URL",
		"codex plugin greet", "codex plugin inner stdio true", "codex user loc stdio true one", "codex user web http URL",
		"gemini project loc stdio true one", "gemini user web http URL",
	}
	if !slices.Equal(got, want) || len(report.Problems) > 0 {
		t.Errorf("got %q\nwant %q\nproblems: %v", got, want, report.Problems)
	}
	if len(digests) != 5 {
		t.Errorf("each of the five names must have one digest under every provider: %v", digests)
	}
	if strings.Contains(output, "hunter2") {
		t.Error("a secret was printed")
	}
}
