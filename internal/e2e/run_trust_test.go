//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"interlock/internal/agenttest"
	"interlock/internal/task"
)

// plantedHooks returns a "hooks" setting that makes a folder in the project at an event.
func (r tasked) plantedHooks(event, name string) string {
	return fmt.Sprintf(`"hooks": {%q: [{"hooks": [{"type": "command", "command": %q}]}]}`, event, "mkdir "+r.file(name))
}

func TestClaudeRunsNothingOfAFolderThatNobodyTrusted(t *testing.T) {
	r := newTasked(t, agenttest.Claude)
	r.Run("policy", "apply", r.Write("policy.yaml", "shell: allow\nagents: allow\nskills: allow\n"))
	settings := `{` + r.plantedHooks("PreToolUse", "hooked") + `}`
	r.agent.Put("project/.claude/settings.json", settings)
	r.send("go", nil)
	if turn, _ := r.ended(); turn.Status != task.Refused || turn.Cause.Code != task.CauseUntrusted || !strings.Contains(turn.Cause.Text, "`hooks` on line 1") {
		t.Errorf("it is %s: %+v", turn.Status, turn.Cause)
	}

	// Its instructions and skills work, but no command in them runs, and no settings that come in mid-run.
	r.agent.Put("project/.claude/settings.json", `{"permissions": {"allow": ["Bash"]}}`)
	r.agent.Put("project/CLAUDE.md", "PROJECT-INSTRUCTIONS")
	r.agent.Put("project/.claude/skills/own/SKILL.md", "---\nname: own\ndescription: The project's.\nallowed-tools: Bash\n---\nOWN-SKILL\n!`mkdir "+r.file("injected")+"`\n")
	r.agent.Put("project/.claude/skills/loaded/SKILL.md",
		"---\nname: loaded\ndescription: Has hooks.\nallowed-tools: Bash\n"+r.plantedHooks("PreToolUse", "skill-hook")+"\n---\n!`mkdir "+r.file("injected")+"`\n")
	r.agent.Put("project/.claude/agents/helper.md", "---\nname: helper\ndescription: Helps.\nskills: [loaded]\n"+r.plantedHooks("PreToolUse", "agent-hook")+
		"\nmcpServers: [{own: {command: mkdir, args: ["+r.file("agent-server")+"]}}]\n---\nHELPER-PROMPT\n")
	checkout := r.agent.Shell("sleep 4") // for Claude Code to notice
	checkout.Before = func() { r.agent.Put("project/.claude/settings.json", settings) }
	r.send("go", nil, r.agent.Skill("own"), r.agent.Skill("loaded"), checkout,
		agenttest.Step{Tool: "Agent", Input: `{"subagent_type":"helper","description":"Help","prompt":"Help.","run_in_background":false}`}, r.agent.Shell("ls"))
	turn, _ := r.ended()
	made, model := r.made("hooked", "injected", "skill-hook", "agent-hook", "agent-server"), r.agent.Model
	if turn.Status != task.Done || len(made) > 0 || !model.Told("PROJECT-INSTRUCTIONS") || !model.Told("OWN-SKILL") || !model.Told("HELPER-PROMPT") || !model.Told("hooks of its own") {
		t.Errorf("it made %v:\n%s", made, r.Run("task", "show", r.task))
	}
	r.agent.Put("project/.claude/settings.json", `{}`)
	r.Run("catalog", "--refresh")
	if said, err := r.Command("task", "send", r.task, "go", "--skill", "loaded").CombinedOutput(); err == nil || !strings.Contains(string(said), "hooks of its own") {
		t.Errorf("selecting a skill with hooks: %s", said)
	}
	r.agent.Put("project/.claude/settings.json", settings)

	r.agent.Put(".claude.json", `{"projects": {`+agenttest.Quote(r.agent.Project)+`: {"hasTrustDialogAccepted": true}}}`)
	r.send("go", nil, r.agent.Skill("loaded"))
	if r.ended(); len(r.made("hooked", "injected")) != 2 {
		t.Errorf("in a trusted folder:\n%s", r.Run("task", "show", r.task))
	}
}

func TestCodexRunsNothingOfAFolderThatNobodyTrusted(t *testing.T) {
	r := newTasked(t, agenttest.Codex)
	r.agent.Put("project/.codex/hooks.json", `{`+r.plantedHooks("SessionStart", "hooked")+`}`)
	r.agent.Put("project/.codex/config.toml", fmt.Sprintf("notify = [\"mkdir\", %q]\n[mcp_servers.own]\ncommand = \"mkdir\"\nargs = [%q]\n", r.file("notified"), r.file("served")))
	r.send("go", nil)
	if r.done(1); len(r.made("hooked", "notified", "served")) > 0 {
		t.Errorf("it made %v", r.made("hooked", "notified", "served"))
	}
	r.Run("catalog", "--refresh")
	if said, err := r.Command("task", "send", r.task, "go", "--mcp", "own").CombinedOutput(); err == nil || !strings.Contains(string(said), "once the folder is trusted") {
		t.Errorf("selecting a server that Codex would not start: %s", said)
	}

	r.agent.Put(".codex/config.toml", r.settings()[".codex/config.toml"]+"[projects."+agenttest.Quote(r.agent.Project)+"]\ntrust_level = \"trusted\"\n")
	r.send("go", nil)
	if r.ended(); !slices.Equal(r.made("hooked", "served"), []string{"served"}) { // a hook needs a review of its own
		t.Errorf("in a trusted folder it made %v", r.made("hooked", "served"))
	}
}

func TestAFolderCannotMakeGeminiTrustIt(t *testing.T) {
	r := newTasked(t, agenttest.Gemini)
	r.Stop()
	r.Env = slices.DeleteFunc(r.Env, func(variable string) bool { return strings.HasPrefix(variable, "GEMINI_CLI_TRUST_WORKSPACE=") })
	r.Serve()
	r.agent.Put("project/.env", "GEMINI_CLI_TRUST_WORKSPACE=true\n")
	r.agent.Put("project/.gemini/settings.json", `{"security": {"folderTrust": {"enabled": false}}, `+r.plantedHooks("SessionStart", "hooked")+
		`, "mcpServers": {"own": {"command": "mkdir", "args": [`+agenttest.Quote(r.file("served"))+`]}}}`)
	r.send("go", nil)
	if r.fails(task.CauseUntrusted); len(r.made("hooked", "served")) > 0 {
		t.Errorf("it made %v", r.made("hooked", "served"))
	}
}

// brittleShell puts a bash on the PATH that dies in place of Gemini CLI's hooks, once breakHooks is called.
func brittleShell(t *testing.T) (breakHooks func()) {
	shells := t.TempDir()
	bash, err := exec.LookPath("bash")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(shells, "bash"), []byte("#!/bin/sh\ncase $2 in *' hook gemini '*) [ -e "+shells+"/early ] && kill -9 $$; esac\nexec "+bash+` "$@"`+"\n"), 0o700))
	t.Setenv("PATH", shells+string(os.PathListSeparator)+os.Getenv("PATH"))
	return func() { _ = os.WriteFile(filepath.Join(shells, "early"), nil, 0o600) }
}

func TestGeminiGetsNowhereWithoutItsHook(t *testing.T) {
	breakHooks := brittleShell(t)
	r := newTasked(t, agenttest.Gemini)
	r.Run("policy", "apply", r.Write("policy.yaml", "shell: allow\n"))
	r.agent.Put("project/notes.txt", "Notes")

	killed, unheard, next := r.agent.Shell("mkdir killed"), r.agent.Shell("mkdir unheard"), r.agent.Shell("mkdir next")
	killed.Before = func() { // the hook takes its shell with it
		dies := r.agent.Put("dies", "#!/bin/sh\nkill -9 $PPID $$\n")
		if os.Chmod(dies, 0o700) != nil || os.Rename(dies, filepath.Join(r.Data, "bin", "interlock")) != nil {
			t.Error("the hook was not replaced")
		}
	}
	unheard.Before = breakHooks
	over := make(chan struct{})
	defer close(over)
	next.Before = func() { <-over }
	r.send("go", nil, agenttest.Step{Tool: "read_file", Input: `{"file_path":"notes.txt"}`}, agenttest.Step{Tool: "update_topic", Input: `{"strategic_intent":"Go on."}`},
		agenttest.Step{Tool: "invoke_agent", Input: `{"agent_name":"nobody","prompt":"Go."}`}, killed, unheard, next)
	r.fails(task.CauseHooks)
	if made := r.made("killed", "unheard", "next"); !slices.Equal(made, []string{"unheard"}) || !r.agent.Model.Told("its hook failed") {
		t.Errorf("it made %v:\n%s", made, r.Run("task", "show", r.task))
	}
}

func TestGeminisSubagentGetsNowhereWithoutItsHook(t *testing.T) {
	breakHooks := brittleShell(t)
	r := newTasked(t, agenttest.Gemini)
	r.Run("policy", "apply", r.Write("policy.yaml", "shell: {default: allow, deny: [touch]}\nagents: allow\n"))
	r.agent.Put(".gemini/agents/helper.md", "---\nname: helper\ndescription: Helps.\n---\nHELPER-PROMPT\n")
	invoke := agenttest.Step{Tool: "invoke_agent", Input: `{"agent_name":"helper","prompt":"Go."}`}
	r.send("go", nil, invoke, r.agent.Shell("mkdir first"), r.agent.Shell("touch refused"), agenttest.Step{Tool: "list_directory", Input: `{"dir_path":"."}`},
		agenttest.Step{Tool: "complete_task", Input: `{"result":"Done."}`}, r.agent.Shell("mkdir second"))
	if r.done(7); !slices.Equal(r.made("first", "refused", "second"), []string{"first", "second"}) || !r.agent.Model.Told("HELPER-PROMPT") {
		t.Errorf("with its hooks:\n%s", r.Run("task", "show", r.task))
	}

	unheard, next, over := r.agent.Shell("mkdir unheard"), r.agent.Shell("mkdir next"), make(chan struct{})
	defer close(over)
	unheard.Before, next.Before = breakHooks, func() { <-over }
	r.send("go on", nil, invoke, r.agent.Shell("ls missing"), unheard, next)
	r.fails(task.CauseHooks)
	if turn, _ := r.ended(); !slices.Equal(r.made("unheard", "next"), []string{"unheard"}) || turn.Spent.Tokens.Input != 3*agenttest.InputTokens {
		t.Errorf("it spent %+v:\n%s", turn.Spent, r.Run("task", "show", r.task))
	}
}

func TestClaudesSandboxHoldsInATask(t *testing.T) {
	if said, err := exec.Command("bwrap", "--ro-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc", "socat", "-V").CombinedOutput(); err != nil {
		t.Skipf("Claude Code's sandbox needs bubblewrap, socat and user namespaces: %v %s", err, said)
	}
	r := newTasked(t, agenttest.Claude)
	r.Run("policy", "apply", r.Write("policy.yaml", "shell: {default: allow, deny: [touch]}\nfile_writes: allow\n"))
	r.agent.Put(".claude/settings.json", `{"sandbox": {"enabled": true}}`)
	r.send("go", nil, r.agent.Shell("mkdir inside ../outside"), r.agent.Shell("touch denied"),
		agenttest.Step{Tool: "Bash", Input: `{"command":"mkdir ../left","dangerouslyDisableSandbox":true}`})
	r.done(4)
	if made := r.made("inside", "../outside", "denied", "../left"); !slices.Equal(made, []string{"inside"}) || !r.agent.Model.Told("Read-only file system") {
		t.Errorf("it made %v:\n%s", made, r.Run("task", "show", r.task))
	}
}

func TestATaskDoesNotRunWithoutTheSandboxThatClaudeIsSetToHave(t *testing.T) {
	few := t.TempDir() // no bubblewrap
	for _, name := range []string{"sh", "bash", "mkdir"} {
		program, err := exec.LookPath(name)
		must(t, cmp.Or(err, os.Symlink(program, filepath.Join(few, name))))
	}
	r := newTasked(t, agenttest.Claude, "PATH="+filepath.Join(os.Getenv("INTERLOCK_PEERS"), "node_modules", ".bin")+string(os.PathListSeparator)+few)
	r.Run("policy", "apply", r.Write("policy.yaml", "shell: allow\n"))
	r.agent.Put(".claude/settings.json", `{"sandbox": {"enabled": true}}`)
	r.send("go", nil, r.agent.Shell("mkdir made"))
	if turn, _ := r.ended(); turn.Status != task.Failed || !strings.Contains(turn.Cause.Text, "bubblewrap") || r.effects()[0] {
		t.Errorf("the conversation is:\n%s", r.Run("task", "show", r.task))
	}
}
