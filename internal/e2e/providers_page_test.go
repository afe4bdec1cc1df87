//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"interlock/internal/account"
	"interlock/internal/agenttest"
)

func TestProvidersPage(t *testing.T) {
	s := start(t)
	const original = "# mine\nmodel = \"m\"\n"
	config := s.Write(".codex/config.toml", original)
	s.Write(".claude/skills/greet/SKILL.md", "---\nname: greet\ndescription: Says hello.\n---\n")
	project := filepath.Dir(filepath.Dir(s.Write("app/.claude/settings.json", `{"disableAllHooks": true}`)))
	s.OpenEndpoint()
	hook := func(provider, event, more string) {
		s.Feed(`{"session_id":"s","cwd":`+agenttest.Quote(project)+`,"hook_event_name":"`+event+`"`+more+`}`, "hook", provider)
	}
	p := s.SignIn("admin")
	p.Go("/providers")
	p.Review("providers-new")

	p.Press("Connect Claude Code")
	p.Press("Ask in Claude Code's own terminal")
	p.WaitText("--ask-in-terminal")
	p.Press("Approve the servers and skills")
	p.Review("providers-connect")
	p.Press("Connect")
	p.WaitText("1 approval saved")
	p.WaitText("Asks in its terminal")
	p.WaitText("The hook has not run yet")
	p.WaitLive()
	hook("claude", "SessionStart", "")
	p.WaitText("Enforced")
	s.Run("project", "add", project)
	p.WaitText("disableAllHooks = true")

	p.Press("Connect Codex")
	p.WaitText("PreToolUse")
	p.Press("Connect")
	p.WaitText("Codex is not enforcing yet")
	s.Run("connect", "gemini", "--yes")
	hook("gemini", "SessionStart", "")
	hook("gemini", "AfterTool", `,"tool_name":"write_file","tool_input":{"file_path":"a"},"tool_response":{}`)
	p.WaitText("Observed only")
	p.Review("providers")
	p.Press("review them here")
	p.WaitText("trusted_hash")
	p.Press("Connect")
	p.WaitText("Start a new session of Codex")

	p.Press("Disconnect Codex")
	p.WaitText("trusted_hash")
	p.Press("Disconnect")
	p.WaitText("Codex is disconnected")
	if after, err := os.ReadFile(config); err != nil || string(after) != original {
		t.Errorf("config.toml holds %q, %v", after, err)
	}

	s.AddUser(account.Reviewer)
	reviewer := s.SignIn("reviewer")
	reviewer.Go("/providers")
	if row := reviewer.Text("#provider-claude"); !strings.Contains(row, "Connected") || strings.Contains(row, "Disconnect") {
		t.Errorf("a reviewer sees %q", row)
	}
}
