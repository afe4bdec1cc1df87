//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"interlock/internal/agenttest"
)

// furnish gives a home eight configurations of the reference servers and forty skills, in three providers.
func furnish(t *testing.T, s *Station) {
	server := func(name, program string, args ...string) string {
		quoted := agenttest.Quote(peer(t, "@modelcontextprotocol/server-"+program+"/dist/index.js"))
		for _, arg := range args {
			quoted += ", " + agenttest.Quote(arg)
		}
		return fmt.Sprintf(`%q: {"command": "node", "args": [%s]}`, name, quoted)
	}
	files := func(name string) string {
		s.Write(name+"/.keep", "")
		return server(name, "filesystem", s.Home+"/"+name)
	}
	servers := func(entries ...string) string { return `{"mcpServers": {` + strings.Join(entries, ", ") + `}}` }
	s.Write(".claude.json", servers(server("memory", "memory"), files("notes")))
	s.Write(".cursor/mcp.json", servers(server("everything", "everything", "stdio"), files("designs"), files("reports"), files("drafts"), files("manuals")))
	s.Write(".codex/config.toml", fmt.Sprintf("[mcp_servers.home]\ncommand = \"node\"\nargs = [%q, %q]\n", peer(t, "@modelcontextprotocol/server-filesystem/dist/index.js"), s.Home))
	for i, verb := range []string{"write", "review", "shorten", "translate", "check"} {
		for _, noun := range []string{"changelog", "docs", "migration", "query", "readme", "release", "schema", "tests"} {
			folder, name := []string{".claude", ".codex"}[i/4], verb+"-"+noun
			s.Write(folder+"/skills/"+name+"/SKILL.md", "---\nname: "+name+"\ndescription: How to "+verb+" the "+noun+" of this project.\n---\nBe brief.\n")
		}
	}
}

// standInForSystemd keeps the station from this computer's service manager. A script of shell takes its place.
func standInForSystemd(t *testing.T, s *Station, script string) {
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "systemctl"), []byte("#!/bin/sh\n"+script), 0o700))
	s.Env = append(s.Env, "PATH="+folder+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func TestFirstRunEndsOnAGovernedCall(t *testing.T) {
	s := newStation(t)
	furnish(t, s)
	claude := agenttest.New(t, agenttest.Claude, s.Home)
	pid := filepath.Join(s.Root, "service.pid")
	standInForSystemd(t, s, `case " $* " in *" --now "*)
		eval "exec $(sed -n 's/^ExecStart=//p' `+s.Home+`/.config/systemd/user/interlock.service)" >/dev/null 2>&1 &
		echo $! >`+pid+`
	esac`)
	s.Serve()
	t.Cleanup(func() { _ = exec.Command("sh", "-c", `kill "$(cat "$0")"`, pid).Run() }) // there is none if the test ended early
	p := s.Browser()
	p.Go(s.Link)
	p.SubmitName("admin", password, "Create the admin")
	p.Wait(`[...document.querySelectorAll(".figures dd")].map((n) => n.innerText).join() === "3,8,40"`)
	p.Review("start-found")

	p.Press("Continue")
	p.Press("Tick all shown")
	p.Click(`[aria-label="Tick drafts"]`)
	p.WaitText("47 ticked")
	p.Review("start-review")
	p.Press("Approve ticked")
	p.Wait(`document.querySelectorAll("[data-row]").length === 1`)

	p.Press("Finish later")
	p.WaitText("Next step: Connect.")
	p.WaitText("1 to review")
	p.Press("Continue")
	p.WaitFor("#provider-claude")
	p.Review("start-providers")
	p.Press("Connect Codex")
	p.WaitText("PreToolUse")
	p.Click("#preview button")
	p.WaitText("Codex is not enforcing yet")
	if onward := p.Text("#onward"); onward != "Skip this step" {
		t.Errorf("hooks that Codex does not trust count as connected: the way on is %q", onward)
	}
	p.Review("start-trust")
	p.Press("review them here")
	p.WaitText("trusted_hash")
	p.Click("#preview button")
	p.Wait(`document.querySelector("#onward")?.innerText.includes("Continue")`)
	p.Press("Connect Claude Code")
	p.WaitText("settings.json")
	p.Review("start-preview")
	p.Click("#preview button")
	p.WaitText("Claude Code is connected")
	p.Press("Continue")

	p.WaitText("Not installed")
	p.Review("start-service")
	p.Press("Install and start")
	p.WaitText("Standing by")
	p.Press("Continue")

	p.WaitText("No call seen yet")
	p.WaitLive()
	p.Review("start-call")
	// A call that got past the hook is no governed call.
	s.Feed(`{"session_id":"s","cwd":`+agenttest.Quote(claude.Project)+`,"hook_event_name":"PostToolUse","tool_name":"Bash","tool_input":{"command":"date"},"tool_response":{}}`, "hook", "codex")
	p.Wait(`document.querySelector("#call-codex").innerText.includes("Observed only")`)
	p.WaitText("No call seen yet")

	words, prompt, _ := strings.Cut(p.Text("#call-claude pre"), ` "`)
	prompt = strings.TrimSuffix(prompt, `"`)
	_, line, _ := strings.Cut(prompt, ": ")
	claude.Model.Script(claude.Shell(line))
	if output, err := claude.Command(append(strings.Fields(words)[1:], prompt)...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", words, err, output)
	}
	p.WaitText("The first governed call is in")
	p.Wait(`[%s, "Claude Code", "Allow", "Success"].every((text) => document.querySelector("tbody").innerText.includes(text))`, line)
	p.Review("start-done")
	p.Press("Go to Home")
	p.WaitText("Not connected: Cursor")
	p.WaitNoText("The first run is not finished")
}

func TestFirstRunOnAnEmptyComputerClaimsNothing(t *testing.T) {
	s := newStation(t)
	standInForSystemd(t, s, "exit 1")
	s.Setup()
	s.Serve()
	p := s.SignIn("admin")
	p.Go("/start")
	p.WaitText("No coding app found yet")
	p.Press("Continue")
	p.WaitText("Nothing to review")
	p.Press("Continue")
	p.WaitFor("#provider-claude")
	p.Press("Skip this step")
	p.WaitText("There is no systemd for this user")
	p.WaitNoText("Install and start")
	p.Press("Skip this step")
	p.WaitText("No coding app is connected")
	p.Wait(`!document.querySelector(".steps li + li [data-done]")`)
}
