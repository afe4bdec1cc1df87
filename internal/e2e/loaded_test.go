//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"interlock/internal/agenttest"
)

func TestClaudeCodesWordOnItsServersReachesTheChatAndTheCard(t *testing.T) {
	r := newTasked(t, agenttest.Claude)
	r.agent.Configure("marks", r.url)
	r.agent.Configure("broken", "false")
	r.Run("catalog", "--refresh")
	r.send("go", []string{"--mcp", "marks", "--mcp", "broken"})
	r.ended()
	if chat := r.Run("task", "show", r.task); strings.Count(chat, "was selected, but") != 1 || !strings.Contains(chat, "broken was selected, but Claude Code could not start") {
		t.Errorf("the conversation is:\n%s", chat)
	}
	p := r.SignIn("admin")
	for name, finding := range map[string]string{"marks": "yes", "broken": "no"} {
		p.Go("/catalog/mcp?name=" + name)
		p.WaitFor(`[data-provider=claude] [data-stage=initialized][data-finding=` + finding + `]`)
		p.WaitFor(`[data-provider=claude] [data-stage=used][data-finding=unknown]`)
	}
}
