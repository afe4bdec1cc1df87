//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"interlock/internal/account"
	"interlock/internal/agenttest"
	"interlock/internal/mcptest"
	"interlock/internal/wire"
)

func TestHomeListsWhatNeedsEachRole(t *testing.T) {
	s := newStation(t)
	const skill = "---\nname: greet\ndescription: Says hello.\n---\n"
	s.Write(".claude/skills/greet/SKILL.md", skill)
	folder := filepath.Dir(s.Write("notes/plan.txt", "Ship on Friday."))
	s.Setup()
	s.Serve()
	url := s.OpenEndpoint()
	s.Run("area", "on", "governance")
	s.Run("server", "add", "files", "--", "node", peer(t, "@modelcontextprotocol/server-filesystem/dist/index.js"), folder)
	s.Run("approve", "mcp", "files", "--read-only", "list_directory")
	s.Run("approve", "skill", "greet")
	p := s.SignIn("admin")
	listed := func(list, text string) {
		t.Helper()
		p.Wait(`document.getElementById(%s)?.innerText.includes(%s)`, list, text)
	}
	hook := func(event, more string) string {
		return `{"session_id":"s","cwd":` + agenttest.Quote(s.Home) + `,"hook_event_name":"` + event + `"` + more + `}`
	}
	listed("mine", "The first run is not finished")

	// Each concern arrives without a reload.
	s.Run("connect", "claude", "--yes")
	listed("mine", "The hook has not run yet")
	s.Write(".claude/skills/greet/SKILL.md", skill+"Shout.\n")
	listed("mine", "Skill greet needs a new review")
	must(t, os.RemoveAll(folder)) // without its folder the server ends at its start
	client := mcptest.Connect(t, url, wire.Legacy, nil)
	_, _ = client.CallTool(t.Context(), &mcp.CallToolParams{Name: "files__list_directory", Arguments: map[string]string{"path": folder}}) // the page tells how it failed
	listed("mine", "files has failed")
	_, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: "governance_propose", Arguments: map[string]string{"category": "deploy", "name": "git push", "decision": "allow", "reason": "To publish."}})
	must(t, err)
	listed("mine", "Allow git push in Deploy")
	ask := s.Command("hook", "gemini", "--wait", "4m")
	ask.Stdin = strings.NewReader(hook("BeforeTool", `,"tool_name":"run_shell_command","tool_input":{"command":"git push"}`))
	must(t, ask.Start())
	listed("mine", "1 Ask waiting")
	p.Review("home-admin")

	const asks, failed, changed, unseen, proposed = "1 Ask waiting", "files has failed", "greet needs a new review", "Claude Code is not known to enforce", "1 rule proposed"
	for _, c := range []struct {
		role         account.Role
		mine, others []string
	}{
		{account.Manager, []string{asks, failed, unseen}, []string{changed, proposed}},
		{account.Reviewer, []string{changed}, []string{asks, failed, unseen, proposed}},
	} {
		s.AddUser(c.role)
		p.switchTo(string(c.role))
		for list, titles := range map[string][]string{"mine": c.mine, "others": c.others} {
			p.Wait(`document.getElementById(%s)?.children.length == %s`, list, strconv.Itoa(len(titles)))
			for _, title := range titles {
				listed(list, title)
			}
		}
		p.Review("home-" + string(c.role))
		for _, step := range evaluate[[]string](p, "the steps", `[...document.querySelectorAll("#home .card a.button")].map((a) => a.href)`) {
			p.Go(step)
			p.WaitFor(".page-header") // which a refusal's page lacks
		}
		p.Go("/")
	}

	p.Press("See the change")
	p.Press("Approve the change")
	p.WaitText("Approved by reviewer")
	p.Press("Home")
	listed("mine", "Nothing needs you")

	p.switchTo("admin")
	p.Press("Answer")
	p.Press("Deny")
	must(t, ask.Wait())
	p.WaitText("Nothing is waiting")
	p.Press("Home")
	p.Press("Decide")
	p.Press("Decline")
	p.WaitNoText("Proposed by agents")
	p.Press("Home")
	p.WaitLive()
	s.Feed(hook("SessionStart", ""), "hook", "claude")
	s.Write("notes/plan.txt", "Ship on Monday.")
	_, err = client.CallTool(t.Context(), &mcp.CallToolParams{Name: "files__list_directory", Arguments: map[string]string{"path": folder}})
	must(t, err)
	listed("mine", "Nothing needs you")
}

func (p *Page) switchTo(name string) {
	p.t.Helper()
	p.Press("Sign out")
	p.SubmitName(name, password, "Sign in")
	p.WaitLive()
}
