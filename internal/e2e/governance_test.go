//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"interlock/internal/account"
	"interlock/internal/mcptest"
	"interlock/internal/wire"
)

// announce has Claude Code's hook judge a line in a folder.
func (s *Station) announce(dir, line string) {
	s.t.Helper()
	payload := fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"s","cwd":%s,"tool_name":"Bash","tool_input":{"command":%s}}`, wire.Quote(dir), wire.Quote(line))
	cmd := s.Command("hook", "claude")
	cmd.Stdin = strings.NewReader(payload)
	_ = cmd.Run() // a denial is an exit status
}

func (p *Page) saveDraft() {
	p.t.Helper()
	p.Click("#review")
	p.Click("#save")
	p.WaitText("Saved. It holds")
}

func (s *Station) wantPolicy(fragment string, args ...string) {
	s.t.Helper()
	if file := s.Run(append([]string{"policy", "export"}, args...)...); !strings.Contains(file, fragment) {
		s.t.Errorf("the policy lacks %q:\n%s", fragment, file)
	}
}

func TestEditingTryingSavingAndRevertingRules(t *testing.T) {
	t.Parallel()
	s := newStation(t)
	s.Write(".claude/settings.json", `{"permissions":{"deny":["Bash(terraform:*)","Bash(make clean:*)"]}}`)
	app := filepath.Dir(s.Write("app/README", ""))
	s.Setup()
	s.Serve()
	s.Run("project", "add", app)
	for _, line := range []string{"git commit -m one", "git commit -m one", "npm test", "npm test", "npm test", "docker ps", "git commit -m two --token=abcdefghijklmnop123"} {
		s.announce(app, line)
	}
	p := s.SignIn("admin")
	p.Go("/governance")
	p.Type("#try-text", "npm test && git -C app push > ~/log")
	p.WaitText("git push needs approval")
	p.Review("governance")

	p.Click(`#category-deploy [value=deny]`)
	p.WaitText("with your draft; Ask until it is saved")
	p.Click(`#category-shell [value=custom]`)
	p.Press("Add a rule")
	p.Click(`#suggestions [data-name="git commit"] .deny`)
	p.WaitFor(`.rule.added[data-name="git commit"]`)
	p.Type("#field-name", "rm | sudo\r")
	p.WaitFor(`#field-name[aria-invalid]`)
	for _, name := range []string{"git push", "make clean", "go test"} {
		p.Click(`#add-rule [value=allow]`)
		p.Type("#field-name", name+"\r")
		p.WaitFor(`.rule[data-name="` + name + `"]`)
	}
	p.Click(`.rule[data-name="go test"] [name=skip_prompt]`)
	p.WaitText("belongs to Deploy")
	p.WaitText("denied by the provider's own settings")
	p.Type("#try-text", "go test ./... | tee out.txt; git commit -a")
	p.WaitText(`Shell rule "git commit"`)
	p.Review("governance-rules")
	p.Click(`.rule[data-name="git push"] .remove`)
	p.WaitNoText("belongs to Deploy")

	p.Press("Tests")
	p.Type("#field-command", "git commit\r")
	p.WaitText("Fails")
	p.Review("governance-tests")
	s.Stop()
	s.Serve()
	p.Go("/governance/review")
	p.WaitText("1 of 1 test failed")
	p.WaitText("with a masked secret")
	p.Review("governance-review")
	p.Click("#failing .remove")
	p.WaitNoText("Failing tests")
	p.Type("#field-note", "No commits by agents\r")
	p.WaitText("Saved. It holds")
	s.wantPolicy("skip_prompt: true")

	p.Click(`#category-shell [value=ask]`)
	p.WaitText("Leaving Custom removes 3 rules")
	p.Click("#level")
	p.Review("governance-leaving")
	p.Press("app")
	p.WaitText("You have unsaved changes to the policy of the station")
	p.WaitText("after 3 station rules")
	p.Press("review them")
	p.Press("Discard")
	p.WaitText("Nothing to save")

	p.Go("/governance/history")
	p.WaitText("No commits by agents")
	p.Review("governance-history")
	p.Click(".row-link")
	p.WaitText("Revert and review")
	p.Review("governance-revision")
	p.Press("Revert and review")
	p.WaitText("Looser on")
	p.Click("#save")
	p.WaitText("Saved. It holds")
	s.wantPolicy("deploy: inherit")

	p.Go("/events?q=npm")
	p.Click(".row-link")
	p.Click(`a[href^="/governance?event="]`)
	p.WaitText("A Shell rule for app")
	p.Review("governance-event")
	p.Press("Add and review")
	p.Click("#save")
	p.WaitText("Saved. It holds")
	s.wantPolicy("npm test", "--project", "app")
	p.Press("Enforcement")
	p.WaitText("Claude Code")
	p.Review("governance-enforcement")
}

func TestServersToolsProposalsAndConflicts(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.AddUser(account.Reviewer)
	s.Run("server", "add", "docs", "--url", mcptest.Remote(t, mcptest.Handler(wire.Modern, "docs")).URL)
	s.Run("server", "add", "tracker", "--", "tracker-mcp")
	s.Run("approve", "mcp", "docs")
	agent := mcptest.Dial(t, s.OpenEndpoint(), wire.Modern)
	s.Run("area", "on", "governance")
	p := s.SignIn("admin")
	p.Go("/governance/mcp")
	p.Click(`.rule[data-name=docs] [value=ask]`)
	p.Click(`#suggestions [data-tool=count] .deny`)
	p.WaitText("2 unsaved changes")
	p.Type("#try-text", "docs/count")
	p.WaitText("with your draft; Allow until it is saved")
	p.Review("governance-mcp")

	agent.Request(wire.CallTool, `{"name":"governance_propose","arguments":{"category":"mcp","name":"docs","tool":"count","decision":"allow","reason":"I need <b>it</b> to read the manual."}}`)
	reader := s.SignIn("reviewer")
	reader.Go("/governance")
	reader.WaitText("I need <b>it</b>")
	reader.Wait(`!document.querySelector("main [hx-post] input:enabled, main button[hx-post]")`)
	reader.Go("/governance/mcp")
	reader.Review("governance-read-only")

	p.Press("All categories")
	p.WaitText("Proposed by agents")
	p.Review("governance-proposal")
	p.Press("Accept")
	p.WaitText("1 conflict")
	p.Click("#review")
	p.WaitText("Changed by somebody else")
	p.Review("governance-conflict")
	p.Press("Keep theirs")
	p.Press("Save 1 change")
	p.WaitText("Saved. It holds")
	s.wantPolicy("tool: count")
}

func TestImportingThousandsOfRules(t *testing.T) {
	t.Parallel()
	s := start(t)
	var file strings.Builder
	file.WriteString("shell:\n  deny:\n")
	for i := range 5000 {
		fmt.Fprintf(&file, "    - program%04d\n", i)
	}
	p := s.SignIn("admin")
	p.Go("/governance")
	p.Press("Import")
	for _, try := range [][2]string{{"shell: perhaps\n", "line 1"}, {file.String(), "Save 5001 changes"}} {
		p.do(chromedp.SetUploadFiles("#field-file", []string{s.Write(try[1]+".yaml", try[0])}))
		p.Press("Import and review")
		p.Wait(`document.body.innerText.toLowerCase().includes(%s)`, strings.ToLower(try[1]))
	}
	p.Go("/governance/shell")
	p.WaitText("1–50 of 5000 rules")
	p.Type("#search", "4321")
	p.Click(`.rule[data-name=program4321] [value=ask]`)
	p.Wait(`document.querySelectorAll(".rule").length === 1 && document.querySelector(".rule [value=ask][checked]")`)
	p.saveDraft()
	s.wantPolicy("ask:")
}
