//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"interlock/internal/station/stationtest"
	"interlock/store"
)

// joinAs pairs a new computer by the command line that the page shows, and runs it until stop is called.
func joinAs(t *testing.T, shown, name string, fill func(*Station)) (host *Station, stop func()) {
	host = newStation(t)
	fill(host)
	words := strings.Fields(strings.Replace(shown, "--name NAME", "--name "+name, 1))[1:]
	host.Run(append(words, "--accept-installs", "--accept-tasks", "--port", strconv.Itoa(stationtest.FreePort(t)))...)
	server := host.Command("serve", "--no-browser", "--listen", strings.TrimPrefix(host.URL, "http://"))
	must(t, server.Start())
	stop = func() {
		_ = server.Process.Signal(os.Interrupt) // it may have been stopped already
		_ = server.Wait()
	}
	t.Cleanup(stop)
	return host, stop
}

func TestHostsAreInvitedComparedAndSentTo(t *testing.T) {
	const docs = `{"mcpServers": {"docs": {"command": "node", "args": [%q, "stdio"], "env": {"DOCS_TOKEN": "${DOCS_TOKEN}"}}}}`
	s := newStation(t)
	s.Env = append(s.Env, "DOCS_TOKEN="+planted)
	s.Write(".claude/skills/release-notes/SKILL.md", "---\nname: release-notes\ndescription: Drafts release notes from the merged changes.\n---\nList them.\n")
	s.Write(".claude.json", fmt.Sprintf(docs, peer(t, ".bin/mcp-server-everything")))
	s.Setup()
	s.Serve()
	s.OpenEndpoint()
	p := s.SignIn("admin")
	p.Go("/hosts")
	p.WaitText("The link is off")
	p.Review("hosts-alone")
	p.Press("Turn on the link…")
	p.Type("[name=listen]", "no port")
	p.Press("Turn on")
	p.WaitFor(`[name=listen][aria-invalid="true"]`)
	p.Type("[name=listen]", fmt.Sprint("127.0.0.1:", stationtest.FreePort(t), "\r"))
	invite := func() string {
		p.Press("Invite a host")
		p.WaitFor("dialog[open] pre")
		return p.Text("dialog[open] pre")
	}
	shown := invite()
	p.Review("hosts-invitation")
	p.Press("Done")
	laptop, _ := joinAs(t, shown, "laptop", func(host *Station) {
		host.Write(".claude/skills/release-notes/SKILL.md", "---\nname: release-notes\ndescription: An older draft.\n---\n")
		host.Write(".claude.json", fmt.Sprintf(docs, peer(t, ".bin/mcp-server-everything")))
	})
	shown = invite()
	p.Press("Done")
	_, stopBuilder := joinAs(t, shown, "builder", func(host *Station) { host.Env = append(host.Env, "DOCS_TOKEN=another-"+planted) })
	p.WaitText("3 online")
	p.WaitFor(`[data-host="builder"] [data-progress="applied"]`)

	// A real server goes to a host that lacks it, and is initialized there with that host's own credential.
	s.Run("server", "inspect", "docs")
	s.Run("approve", "mcp", "docs")
	if receipt := s.Run("host", "send", "mcp", "docs", "builder"); !strings.Contains(receipt, "applied") {
		t.Fatalf("the receipt is %q", receipt)
	}
	p.Go("/catalog/mcp?name=docs")
	p.WaitFor(`[data-host="builder"][data-finding="yes"]`)
	p.WaitText("Unset credential")
	p.WaitText("For a provider's own copy, it holds only where")
	p.Review("card-hosts")
	if table := s.Run("host", "compare", "mcp", "docs"); !strings.Contains(table, "unset credential") {
		t.Fatalf("the comparison is:\n%s", table)
	}
	p.Press("Test call of echo")
	p.Set("[name=arguments]", `{"message": "from afar"}`)
	p.Press("Make the call")
	p.WaitText("Echo: from afar")
	p.Go("/catalog/mcp?name=docs&host=builder")
	p.WaitText("1 confirmed call on builder")
	p.Go("/catalog/mcp?name=docs&host=laptop")
	p.WaitText("No confirmed call was reported on laptop")
	stopBuilder()
	p.WaitFor(`[data-host="builder"][data-finding="unknown"]`)

	// A skill replaces another version only when the person says so.
	p.Go("/catalog?kind=skill")
	p.WaitText("Claude Code on laptop")
	p.Press("release-notes")
	if !strings.Contains(p.Text(".description"), "merged changes") {
		p.Press("Open that version")
		p.WaitText("merged changes")
	}
	p.Press("Approve")
	p.Click(`[data-host="laptop"] [aria-haspopup]`)
	p.WaitFor("dialog[open] [name=replace]")
	p.Click("dialog[open] .primary")
	p.WaitText("Say that it is to be replaced")
	p.Click("dialog[open] [name=replace]")
	p.Review("card-send")
	p.Click("dialog[open] .primary")
	p.WaitText("is kept in")
	if text, _ := os.ReadFile(filepath.Join(laptop.Home, ".claude/skills/release-notes/SKILL.md")); !strings.Contains(string(text), "merged changes") {
		t.Fatalf("the host has %q", text)
	}
	p.Set("select[name=host]", evaluate[string](p, "the host's id", `document.querySelector('[data-host="laptop"]').id.slice(3)`))
	p.Wait(`document.querySelectorAll(".witness").length == 1 && document.querySelector(".witness").innerText.includes("laptop")`)
	p.Review("card-host-picked")
	waiting := s.Command("host", "send", "skill", "release-notes", "builder", "--wait", "1ms")
	if output, err := waiting.CombinedOutput(); err == nil || !strings.Contains(string(output), "no receipt yet") {
		t.Fatalf("sending to an offline host gave %v: %s", err, output)
	}

	// Hooks on one host say nothing of another's.
	laptop.Run("connect", "claude", "--yes")
	laptop.Feed(`{"hook_event_name": "PreToolUse", "session_id": "1", "cwd": "/", "tool_name": "Bash", "tool_input": {"command": "ls"}}`, "hook", "claude")
	p.Go("/hosts")
	p.WaitFor(`[data-host="laptop"] .hooks .tone-good`)
	p.Wait(`document.querySelectorAll(".hooks .tone-good").length == 1`)
	p.Review("hosts")
	p.Press("laptop")
	p.WaitText("Enforcement on laptop")
	p.Review("host")
	p.Press("Its events")
	p.WaitText("on laptop")
	p.Go("/hosts/builder")
	p.WaitText("Cancel the transfer")
	p.Review("host-offline")
	p.Press("Revoke")
	p.WaitText("The host was revoked.")
}

func TestAHostsFoldersBecomeProjectsAndItsProblemsReachHome(t *testing.T) {
	s, host := start(t), newStation(t)
	s.Run("project", "add", filepath.Dir(s.Write("shop/README", "")))
	folders := map[string]string{}
	for _, name := range []string{"shop", "blog", "notes"} {
		folders[name] = filepath.Dir(host.Write("work/"+name+"/README", ""))
	}
	host.Write(".claude.json", fmt.Sprintf(`{"projects": {%q: {}, %q: {}}, "mcpServers": {"docs": {"command": "absent-program"}}}`, folders["shop"], folders["blog"]))
	s.Run("policy", "apply", "--project", "shop", s.Write("policy.yaml", "shell:\n  default: allow\n  deny: [make]\n"))
	s.pair(host, "laptop")
	p := s.SignIn("admin")
	p.Go("/hosts/laptop")
	p.WaitText("Add it to shop")
	p.Review("host-folders")
	p.Press("Add it to shop")
	p.Wait(`!document.querySelector("main").innerText.includes("Add it to shop")`)
	p.Press("Make it a project")
	p.Wait(`!document.querySelector("main").innerText.includes("also work in")`)
	p.Press("Set a folder…")
	p.Type("dialog[open] [name=folder]", filepath.Join(host.Home, "absent")+"\r")
	p.WaitText("There is no folder")
	p.Type("dialog[open] [name=folder]", folders["notes"]+"\r")
	p.WaitText(folders["notes"])
	s.awaitApplied()
	if list := s.Run("project", "list"); strings.Count(list, " on laptop") != 3 {
		t.Errorf("the projects are:\n%s", list)
	}
	call := fmt.Sprintf(`{"hook_event_name": "PreToolUse", "session_id": "1", "cwd": %q, "tool_name": "Bash", "tool_input": {"command": "make"}}`, folders["shop"])
	if answer := host.Feed(call, "hook", "claude"); !strings.Contains(answer, `"deny"`) {
		t.Errorf("the project's policy does not hold on the host: %s", answer)
	}
	stationtest.Eventually(t, "the host's events and usage are found by its name", func() bool {
		return strings.Contains(s.Run("events", "--host", "laptop", "--search", "make"), " laptop ") && strings.Contains(s.Run("usage", "--host", "laptop"), "make")
	})
	if report, _ := s.Command("diagnose", "mcp", "docs", "--host", "laptop").Output(); !strings.Contains(string(report), "on laptop") {
		t.Errorf("the diagnosis is:\n%s", report)
	}

	// Its data folder is put back to an earlier state.
	host.Stop()
	earlier, err := os.ReadFile(filepath.Join(host.Data, store.File))
	must(t, err)
	host.Serve()
	host.hookFor("ls later").wantAnswer()
	stationtest.Eventually(t, "the event arrives", func() bool { return strings.Contains(s.Run("events", "--host", "laptop"), "ls later") })
	host.Stop()
	must(t, os.WriteFile(filepath.Join(host.Data, store.File), earlier, 0o600))
	host.Serve()
	p.Go("/")
	p.WaitText("1 host with a problem")
	p.Review("home-host-problem")
}
