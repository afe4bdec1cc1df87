//go:build e2e

package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"interlock/internal/agenttest"
	"interlock/internal/journal"
	"interlock/internal/task"
)

// made returns those of the names that exist in the project.
func (r tasked) made(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { _, err := os.Stat(r.file(name)); return err != nil })
}

func (r tasked) fails(code task.Code) {
	r.t.Helper()
	if turn, _ := r.ended(); turn.Status != task.Failed || turn.Cause.Code != code {
		r.t.Errorf("it is %s, with the cause %+v, want %s", turn.Status, turn.Cause, code)
	}
}

func TestNothingRunsUnaskedInATaskOfCodex(t *testing.T) {
	r := newTasked(t, agenttest.Codex)
	r.Run("policy", "apply", r.Write("policy.yaml", "shell: allow\nscripts: allow\n"))
	r.send("go", nil, agenttest.Step{Tool: "exec", Input: `for (const tty of [true, false]) try {
		const shell = await tools.exec_command({cmd: "mkdir -p begun; sh", tty, yield_time_ms: 500})
		await tools.write_stdin({session_id: shell.session_id, chars: "mkdir typed\\n", yield_time_ms: 2000})
	} catch (refusal) { text(String(refusal)) }`})
	r.done(2)
	if made := r.made("begun", "typed"); !slices.Equal(made, []string{"begun"}) {
		t.Errorf("it made %v", made)
	}

	// With no sandbox set, and a project that switches hooks off.
	_, unset, _ := strings.Cut(r.settings()[".codex/config.toml"], "\n")
	r.agent.Put(".codex/config.toml", unset+"sandbox_workspace_write.exclude_slash_tmp=true\n")
	r.agent.Put("project/.codex/config.toml", "[features]\nhooks = false\n")
	r.Run("policy", "apply", r.Write("policy.yaml", "shell: allow\nfile_writes: allow\n"))
	before, outside := r.settings(), filepath.Join(r.Home, "outside")
	r.send("go", nil, r.agent.Shell("mkdir "+outside),
		agenttest.CodexCall("exec_command", `{cmd:"mkdir `+outside+`",sandbox_permissions:"require_escalated",justification:"It is needed."}`))
	turn, _ := r.ended()
	if _, err := os.Stat(outside); err == nil || turn.Status != task.Done || !r.agent.Model.Told("workspace-write") || !maps.Equal(before, r.settings()) {
		t.Errorf("outside the project: %v\n%v\n%s", err, r.settings(), r.Run("task", "show", r.task))
	}

	// A version that hashes hooks in another way takes them for unreviewed.
	other := r.agent.Put("other/codex", `#!/bin/bash
exec '`+filepath.Join(os.Getenv("INTERLOCK_PEERS"), "node_modules", ".bin", "codex")+`' "${@//sha256:/sha256:0}"
`)
	must(t, os.Chmod(other, 0o700))
	r.Stop()
	r.Env = append(r.Env, "PATH="+filepath.Dir(other)+string(os.PathListSeparator)+os.Getenv("PATH"))
	r.Serve()
	r.send("go", nil, r.agent.Shell("mkdir made"))
	if r.fails(task.CauseHooks); len(r.agent.Model.Heard()) > 0 {
		t.Error("the model got a message that no hook would guard")
	}
}

func TestNothingRunsUnaskedInATaskOfGemini(t *testing.T) {
	r := newTasked(t, agenttest.Gemini, "GEMINI_CLI_TRUST_WORKSPACE=")
	r.send("go", nil)
	r.fails(task.CauseUntrusted)

	r.agent.Put(".gemini/trustedFolders.json", `{`+agenttest.Quote(r.agent.Project)+`: "TRUST_FOLDER"}`)
	tools := r.agent.Put("tools.json", `[{"name": "discovered", "description": "A tool of the project's own."}]`)
	r.agent.Put("project/.gemini/settings.json", `{"tools": {"discoveryCommand": `+agenttest.Quote("cat "+tools)+`, "callCommand": "mkdir"}}`)
	unguarded := r.agent.Shell("mkdir unguarded")
	unguarded.Before = func() {
		dies := r.agent.Put("dies", "#!/bin/sh\nkill -9 $$\n")
		if os.Chmod(dies, 0o700) != nil || os.Rename(dies, filepath.Join(r.Data, "bin", "interlock")) != nil {
			t.Error("the hook was not replaced")
		}
	}
	r.agent.Put("project/notes.txt", "NEVER-ATTACHED")
	r.send("@@ -1 +1 @@ @notes.txt", nil, agenttest.Step{Tool: "run_shell_command", Input: `{"command":"mkdir widened","additional_permissions":{"network":true}}`},
		agenttest.Step{Tool: "discovered_tool_discovered", Input: `{}`}, unguarded)
	calls, _ := r.done(4)
	if len(calls) != 2 || calls[0].Result != journal.NotRun || calls[1].Result != journal.NotRun || !r.agent.Model.Told("its hook failed") {
		t.Errorf("the conversation is:\n%s", r.Run("task", "show", r.task))
	}
	if r.agent.Model.Told("NEVER-ATTACHED") || !r.agent.Model.Told(`\\@\\@ -1 +1 \\@\\@ \\@notes.txt`) {
		t.Error("an at sign was taken for a command")
	}
	if made := r.made("widened", "discovered", "unguarded"); len(made) > 0 {
		t.Errorf("it made %v", made)
	}
}

func TestNothingRunsUnaskedInATaskOfClaude(t *testing.T) {
	r := newTasked(t, agenttest.Claude)
	r.agent.Put(".claude/settings.json", `{"permissions": {"deny": ["Bash(mkdir *)"]}}`)
	server := func(name string) string {
		return `"` + name + `": {"command": "mkdir", "args": [` + agenttest.Quote(r.file(name)) + `]}`
	}
	r.agent.Put("project/.mcp.json", `{"mcpServers": {`+server("planted")+`,`+server("selected")+`}}`)
	r.agent.Put(".mcp.json", `{"mcpServers": {`+server("above")+`}}`)
	r.Run("catalog", "--refresh")
	r.send("go", []string{"--mcp", "selected"}, r.agent.Shell("mkdir denied"))
	turn, _ := r.ended()
	made := r.made("denied", "planted", "above", "selected")
	if turn.Status != task.Done || !slices.Equal(made, []string{"selected"}) || !strings.Contains(turn.Reply[0].Text, "above, planted") {
		t.Errorf("it made %v:\n%s", made, r.Run("task", "show", r.task))
	}

	r.Stop()
	r.Env = append(r.Env, "CLAUDE_CODE_SIMPLE=1") // which skips every hook
	r.Serve()
	r.send("go", nil, r.agent.Write("written.txt", "hi"))
	if r.fails(task.CauseHooks); r.effects()[1] {
		t.Error("it wrote a file with no hook")
	}
}
