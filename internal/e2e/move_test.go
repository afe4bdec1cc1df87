//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"interlock/internal/agenttest"
	"interlock/internal/mcptest"
	"interlock/internal/wire"
)

// The project's server is the harder case: it is offered only at that project's URL.
func TestARealAgentKeepsAServerThatIsMovedBehindTheEndpoint(t *testing.T) {
	for _, name := range agenttest.Names() {
		t.Run(name, func(t *testing.T) {
			s := newStation(t)
			agent := agenttest.New(t, name, s.Home)
			url := mcptest.Remote(t, mcptest.Handler(wire.Legacy, "docs")).URL
			file := filepath.Join(agent.Project, map[string]string{agenttest.Claude: ".mcp.json", agenttest.Gemini: ".gemini/settings.json"}[name])
			add := []string{"mcp", "add", "--scope", "project", "--transport", "http", "docs", url}
			if name == agenttest.Codex { // its mcp add has no project scope
				file, add = filepath.Join(s.Home, ".codex", "config.toml"), []string{"mcp", "add", "docs", "--url", url}
			}
			if output, err := agent.Command(add...).CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			s.Setup()
			s.Serve()
			s.OpenEndpoint()
			_ = s.Command("project", "add", agent.Project).Run() // refused if a provider has made it a project already
			before, err := os.ReadFile(file)
			must(t, err)

			s.Run("server", "inspect", "docs")
			s.Run("approve", "mcp", "docs", "--read-only", "search")
			if preview := s.Run("server", "move", "docs", "--dry-run"); strings.Contains(preview, "search would") || !strings.Contains(preview, "count would disappear. Connected actions is off.") {
				t.Errorf("the preview is:\n%s", preview)
			}
			s.Run("server", "move", "docs", "--yes")
			moved, err := os.ReadFile(file)
			must(t, err)
			agent.Permit("interlock")
			agent.Run("Search", agent.MCP("interlock", "docs__search", `{"text":"ports"}`))
			if diagnosis := s.Run("diagnose", "mcp", "docs"); !strings.Contains(diagnosis, "Every check passed.") {
				t.Errorf("the agent's call did not succeed:\n%s", diagnosis)
			}

			must(t, os.WriteFile(file, moved, 0o600)) // without what Permit added
			s.Run("server", "move-back", "docs")
			if after, _ := os.ReadFile(file); string(after) != string(before) {
				t.Errorf("it was\n%s\nand is\n%s", before, after)
			}
		})
	}
}
