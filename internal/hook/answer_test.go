package hook_test

import (
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"interlock/internal/capability"
	"interlock/internal/gate"
	"interlock/internal/hook/courier"
	"interlock/internal/policy"
	"interlock/internal/station/stationtest"
)

func TestAllowIsSilentAndDenySaysWhatToDo(t *testing.T) {
	eachProvider(t, func(r *rig, p capability.Provider) {
		r.rule(policy.Shell, "rm", policy.Deny)
		r.passes(p, r.shell(p, "ls -l"))
		r.passes(p, after(r.shell(p, "ls -l")))
		r.refuses(p, r.send(p, r.shell(p, "ls && rm a")), `rule \"rm\"`, "Go on without it")
		result := "success"
		if p == codex { // it reports no exit code
			result = "ran"
		}
		if calls := r.calls("ls: allow, "+result, "rm: deny, not run"); calls[0].Provider != p || calls[0].Preview != "ls && rm a" {
			r.t.Errorf("the refusal's event is %+v", calls[0])
		}
	})
}

func TestACallThatGotPastTheHookIsNamed(t *testing.T) {
	eachProvider(t, func(r *rig, p capability.Provider) {
		r.rule(policy.Shell, "rm", policy.Deny)
		r.refuses(p, r.send(p, r.shell(p, "rm a")))
		r.passes(p, after(r.shell(p, "rm a")))
		r.passes(p, after(r.shell(p, "touch b")))
		r.calls("rm: deny, denied but ran", "touch: , ran unchecked")
	})
}

func TestAnAskThatNobodyAnswersIsDenied(t *testing.T) {
	eachProvider(t, func(r *rig, p capability.Provider) {
		r.wait = 20 * time.Millisecond
		wayOut := "Approvals"
		if strings.HasSuffix(r.t.Name(), "stopped") {
			wayOut = "interlock serve"
		}
		r.refuses(p, r.send(p, r.shell(p, "git push")), "git push needs approval", wayOut)
		r.calls("git push: deny, not run")
	})
}

func TestAPersonsAnswerReachesTheProvider(t *testing.T) {
	r := newRig(t)
	for p, yes := range map[capability.Provider]string{claude: `"permissionDecision":"allow"`, codex: "", gemini: "{}", cursor: `{"permission":"allow"}`} {
		if reply := r.answered(p, r.shell(p, "git push"), gate.Once); !strings.Contains(reply, yes) || yes == "" && reply != "" {
			t.Errorf("after a yes, %s was answered %q", p, reply)
		}
		r.refuses(p, r.answered(p, r.shell(p, "git push"), gate.Deny), "Denied by manager", "Use the staging branch.")
	}
}

func TestOnlyAnAnswerOrAMarkedRuleSettlesTheProvidersPrompt(t *testing.T) {
	r := newRig(t)
	r.rule(policy.Shell, "make", policy.Allow)
	r.ruleIn("", policy.Shell, policy.Rule{Name: "go test", Decision: policy.Allow, SkipPrompt: true})
	settled := func(line string) bool {
		return strings.Contains(r.send(codex, strings.Replace(r.shell(codex, line), "PreToolUse", "PermissionRequest", 1)), `"behavior":"allow"`)
	}
	for line, want := range map[string]bool{"ls": false, "make": false, "go test ./...": true, "go test && make": false} {
		r.passes(codex, r.shell(codex, line))
		if inClaude := strings.Contains(r.send(claude, r.shell(claude, line)), `"allow"`); settled(line) != want || inClaude != want {
			t.Errorf("%s: settled in Codex %t, in Claude Code %t", line, settled(line), inClaude)
		}
	}
	if settled("git push") {
		t.Error("a prompt was settled before anybody answered")
	}
	r.answered(codex, r.shell(codex, "git push"), gate.Once)
	if !settled("git push") || settled("git push --force") {
		t.Error("a yes must settle its own call, and no other")
	}
	r.passes(codex, after(r.shell(codex, "git push")))
	if settled("git push") {
		t.Error("a yes outlived its call")
	}
}

func TestOnlyClaudeCodeAsksInItsTerminal(t *testing.T) {
	r := newRig(t)
	ask := func(p capability.Provider) string {
		reply, err := courier.Send(r.Data, courier.Request{Provider: "claude", Terminal: true, Payload: []byte(r.shell(p, "git push"))})
		must(t, err)
		return string(reply)
	}
	if reply := ask(claude); !strings.Contains(reply, `"permissionDecision":"ask"`) {
		t.Errorf("Claude Code was answered %q", reply)
	}
	r.passes(claude, after(r.shell(claude, "git push")))
	r.refuses(cursor, ask(cursor))
	r.calls("git push: ask, success", "git push: deny, not run")
}

func TestCursorsAnnouncementsOfOneCallCountOnce(t *testing.T) {
	t.Parallel()
	for _, server := range []string{"running", "stopped"} {
		t.Run(server, func(t *testing.T) {
			r := newRig(t)
			r.rule(policy.Shell, "rm", policy.Deny)
			if server == "stopped" {
				r.stop()
			}
			for _, line := range []string{"ls", "ls", "rm a"} {
				var hooks sync.WaitGroup
				for _, announcement := range []struct {
					to      capability.Provider
					payload string
				}{{claude, r.shell(cursor, line)}, {cursor, r.shell(cursor, line)}, {cursor, r.payload(cursor, "beforeShellExecution", `"command":`+quote(line))}} {
					hooks.Go(func() {
						if line == "ls" {
							r.passes(announcement.to, announcement.payload)
						} else {
							r.refuses(cursor, r.send(announcement.to, announcement.payload), `rule \"rm\"`)
						}
					})
				}
				if hooks.Wait(); line == "ls" {
					r.passes(claude, after(r.shell(cursor, line)))
					r.passes(cursor, after(r.shell(cursor, line)))
				}
			}
			if calls := r.calls("ls: allow, success", "ls: allow, success", "rm: deny, not run"); calls[0].Provider != cursor {
				t.Errorf("it was taken for %s", calls[0].Provider)
			}
		})
	}
}

func TestCursorIsAskedOnceAndAYesCoversOneCall(t *testing.T) {
	r := newRig(t)
	r.answered(claude, r.shell(cursor, "git push"), gate.Once)
	r.passes(cursor, r.shell(cursor, "git push"))
	r.refuses(cursor, r.answered(claude, r.shell(cursor, "git push"), gate.Deny))
	r.calls("git push: allow, unknown", "git push: deny, not run")
}

func TestEveryWayOfWritingIsJudged(t *testing.T) {
	r := newRig(t)
	r.rule(policy.FileWrites, "*.pem", policy.Deny)
	for p, payload := range map[capability.Provider]string{
		claude: r.before(claude, "Edit", `{"file_path":"FILE"}`),
		codex:  r.before(codex, "apply_patch", `{"command":"*** Begin Patch\n*** Update File: a.go\n*** Move to: FILE\n*** End Patch"}`),
		gemini: r.before(gemini, "replace", `{"file_path":"FILE"}`),
		cursor: r.before(cursor, "Delete", `{"file_path":"FILE"}`),
	} {
		r.passes(p, strings.Replace(payload, "FILE", "b.go", 1))
		r.refuses(p, r.send(p, strings.Replace(payload, "FILE", "keys/b.pem", 1)), "*.pem")
	}
}

func TestFetchesAndSubAgentsAreJudged(t *testing.T) {
	r := newRig(t)
	r.rule(policy.Network, "docs.example", policy.Allow)
	r.rule(policy.Network, "paste.example", policy.Deny)
	r.rule(policy.Agents, "generalist", policy.Deny)
	r.passes(claude, r.before(claude, "WebFetch", `{"url":"https://docs.example/a"}`))
	r.refuses(gemini, r.send(gemini, r.before(gemini, "web_fetch", `{"prompt":"read https://docs.example/a then https://paste.example/b"}`)), "paste.example")
	r.rule(policy.Network, "web-search", policy.Allow)
	r.passes(claude, r.before(claude, "WebSearch", `{"query":"ports"}`))
	r.passes(gemini, r.before(gemini, "google_web_search", `{"query":"ports"}`))
	r.passes(claude, r.before(claude, "Agent", `{"subagent_type":"Explore"}`))
	r.refuses(gemini, r.send(gemini, r.before(gemini, "invoke_agent", `{"agent_name":"generalist"}`)))
	r.refuses(claude, r.answered(claude, r.before(claude, "PowerShell", `{"command":"Get-Date"}`), gate.Deny))
}

func TestSelfProtection(t *testing.T) {
	r := newRig(t)
	r.rule(policy.FileWrites, "/**", policy.Allow)
	for _, path := range []string{
		filepath.Join(r.Data, "interlock.db"), r.Hooks.StableProgram(), "~/.claude/settings.json", "~/.codex/config.toml", "~/.cursor/hooks.json",
		r.Background().Definitions()[0], ".claude/settings.local.json", "app/.gemini/settings.json", filepath.Join(r.Machine.SystemDir(claude), "managed-settings.json"),
	} {
		r.refuses(claude, r.send(claude, r.before(claude, "Write", `{"file_path":`+quote(path)+`}`)), "ask the person to do it themselves")
	}
	r.refuses(codex, r.send(codex, r.shell(codex, "echo {} > ~/.codex/hooks.json")))
	r.refuses(codex, r.send(codex, r.shell(codex, "interlock disconnect codex --yes")))
	r.refuses(claude, r.send(claude, r.before(claude, "Read", `{"file_path":`+quote(filepath.Join(r.Data, "vault.key"))+`}`)), "own data")
	r.refuses(gemini, r.send(gemini, r.before(gemini, "grep_search", `{"dir_path":"../../data"}`)), "own data")
	r.passes(claude, r.before(claude, "Read", `{"file_path":"~/.claude/settings.json"}`))
	r.passes(claude, r.before(claude, "Write", `{"file_path":".claude/agents/tester.md"}`))
}

func TestWhatIsNotGovernedIsNotRecorded(t *testing.T) {
	r := newRig(t)
	r.passes(claude, r.before(claude, "Read", `{"file_path":"main.go"}`))
	r.passes(claude, after(r.before(claude, "TodoWrite", `{}`)))
	r.passes(codex, r.payload(codex, "UserPromptSubmit", `"prompt":"echo $HOME"`))
	r.passes(cursor, r.payload(cursor, "stop", `"status":"completed"`))
	r.calls()
}

func TestTheSessionsFolderChoosesThePolicy(t *testing.T) {
	r := newRig(t)
	project, err := r.Settings.AddProject(t.Context(), stationtest.Admin, "app", r.project)
	must(t, err)
	r.ruleIn(project.ID, policy.Shell, policy.Rule{Name: "make", Decision: policy.Deny})
	elsewhere := strings.Replace(r.shell(codex, "make"), quote(r.project), quote(r.Machine.Home), 1)
	r.passes(codex, elsewhere)
	r.passes(codex, r.payload(codex, "SessionStart", `"source":"startup"`))
	r.refuses(codex, r.send(codex, elsewhere), "the project's")
	r.refuses(codex, r.answered(codex, strings.Replace(elsewhere, "make", "echo > .profile", 1), gate.Deny))

	elsewhere = strings.Replace(r.shell(claude, "make"), quote(r.project), quote(r.Machine.Home), 1)
	reply, err := courier.Send(r.Data, courier.Request{Provider: "claude", Root: r.project, Payload: []byte(elsewhere)})
	must(t, err)
	r.refuses(claude, string(reply), "the project's")
}

func TestAProvidersOwnDenyIsFinal(t *testing.T) {
	r := newRig(t)
	r.rule(policy.Shell, "touch", policy.Allow)
	r.put(".claude/settings.json", `{"permissions":{"deny":["Bash(touch *)"]}}`)
	r.refuses(claude, r.send(claude, r.shell(claude, "env touch a")), "settings.json", "change that file")
	r.passes(codex, r.shell(codex, "env touch a"))
}
