//go:build e2e

package e2e

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"interlock/internal/agenttest"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/station/stationtest"
	"interlock/internal/task"
)

// tasked is a station with a Task for a real coding agent, which is not connected to it.
type tasked struct {
	*hooked
	task string
}

func newTasked(t *testing.T, name string, env ...string) tasked {
	h := hookedTo(t, newStation(t), name)
	h.Env = slices.Concat(h.Env, h.agent.ForTasks(), env)
	h.Setup()
	h.Serve()
	h.Run("project", "add", h.agent.Project)
	return tasked{h, h.Run("task", "new", "project", name)}
}

func eachRunner(t *testing.T, test func(t *testing.T, r tasked)) {
	for _, name := range agenttest.Names() {
		t.Run(name, func(t *testing.T) { test(t, newTasked(t, name)) })
	}
}

func (r tasked) send(text string, flags []string, steps ...agenttest.Step) {
	r.agent.Model.Script(steps...)
	r.Feed(text, append([]string{"task", "send", r.task, "--detach"}, flags...)...)
}

// ended allows each Ask until the last message has ended, and returns that turn with the names that were asked about.
func (r tasked) ended() (turn task.Turn, asked []string) {
	r.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		c := printed[task.Conversation](r.Station, "task", "show", r.task)
		for _, ask := range c.Asks {
			asked = append(asked, ask.Name)
			r.Run("answer", ask.ID, "allow")
		}
		if turn = c.Turns[len(c.Turns)-1]; turn.Status.Ended() {
			return turn, asked
		}
	}
	r.t.Fatalf("the message did not end:\n%s", r.Run("task", "show", r.task))
	return turn, nil
}

// done is ended for a run that must succeed after so many requests to the model.
func (r tasked) done(requests int64) (calls []journal.Entry, asked []string) {
	r.t.Helper()
	turn, asked := r.ended()
	want := journal.Tokens{Input: requests * agenttest.InputTokens, Output: requests * agenttest.OutputTokens}
	if turn.Status != task.Done || len(turn.Reply) != 1 || turn.Reply[0].Text != "done" || turn.Spent.Tokens != want {
		r.t.Errorf("it spent %+v, want %+v:\n%s", turn.Spent, want, r.Run("task", "show", r.task))
	}
	for _, item := range turn.Items {
		if item.Call != nil {
			calls = append(calls, *item.Call)
		}
	}
	return calls, asked
}

// settings returns the files that configure the agent.
func (r tasked) settings() map[string]string {
	files := map[string]string{}
	for _, name := range []string{".claude/settings.json", ".codex/config.toml", ".codex/hooks.json", ".gemini/settings.json"} {
		content, _ := os.ReadFile(filepath.Join(r.Home, name))
		files[name] = string(content)
	}
	return files
}

func TestATaskGovernsARealAgent(t *testing.T) {
	eachRunner(t, func(t *testing.T, r tasked) {
		r.agent.Configure("marks", r.url)
		r.OpenEndpoint()
		r.Run("area", "on", "tasks")
		r.Run("policy", "apply", r.Write("policy.yaml", "shell: {default: allow, deny: [touch]}\nskills: ask\nmcp: allow\n"))
		before := r.settings()

		const text = "--version $(mkdir expanded) FIRST-MESSAGE"
		r.send(text, []string{"--skill", "greet", "--mcp", "marks"}, append(r.steps(),
			r.agent.Shell("touch refused"), r.agent.MCP("interlock", "task_draft", `{"task":"`+r.task+`","text":"What next?"}`))...)
		calls, asked := r.done(7)
		if r.effects() != [4]bool{true, true, true, true} || len(asked) != 1 || !r.agent.Model.Told(text) {
			t.Errorf("the effects are %v, after Asks about %v", r.effects(), asked)
		}
		var confirmed []bool
		for _, call := range calls {
			confirmed = append(confirmed, call.Result.Confirmed())
		}
		c := printed[task.Conversation](r.Station, "task", "show", r.task)
		if !slices.Equal(confirmed, []bool{true, true, true, true, false, true}) || len(c.Turns[0].Used) != 2 || len(c.Drafts) != 1 {
			t.Errorf("the conversation is:\n%s", r.Run("task", "show", r.task))
		}
		if after := r.settings(); !maps.Equal(before, after) {
			t.Errorf("the user's settings changed from %v to %v", before, after)
		}

		// Connected as well, and with a file that switches hooks off, each call is still decided once.
		r.connect()
		r.agent.Put("project/.claude/settings.json", `{"disableAllHooks":true}`)
		r.send("/clear SECOND-MESSAGE", []string{"--skill", "greet"}, r.agent.Shell("touch refused"), r.agent.MCP("interlock", "task_list", `{}`))
		calls, _ = r.done(3)
		c = printed[task.Conversation](r.Station, "task", "show", r.task)
		if len(calls) != 2 || calls[0].Result != journal.NotRun || calls[1].Result != journal.Success || len(c.Turns[1].Used) != 0 {
			t.Errorf("the conversation is:\n%s", r.Run("task", "show", r.task))
		}
		if model := r.agent.Model; !model.Told("FIRST-MESSAGE") || !model.Told("/clear SECOND-MESSAGE") || model.Told("began in another session") {
			t.Error("the session was not resumed with the second message")
		}
		if first, second := c.Turns[0].Spent.CostMicros, c.Turns[1].Spent.CostMicros; first*3 != second*7 {
			t.Errorf("seven requests cost %d, and three %d", first, second)
		}
		for _, name := range []string{"refused", "expanded"} {
			if _, err := os.Stat(r.file(name)); err == nil {
				t.Errorf("%s exists", name)
			}
		}
		if all := printed[[]task.Task](r.Station, "task", "list"); len(all) != 1 {
			t.Errorf("a run is listed as a terminal session too: %+v", all)
		}
		if hosts := r.agent.Model.Refused(); len(hosts) > 0 {
			t.Errorf("it tried to reach %v", hosts)
		}
	})
}

func TestARealRunSurvivesFaults(t *testing.T) {
	eachRunner(t, func(t *testing.T, r tasked) {
		r.govern("ask")
		waits := func() {
			t.Helper()
			for deadline := time.Now().Add(3 * time.Minute); len(printed[[]gate.Ask](r.Station, "asks")) == 0; time.Sleep(200 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatalf("no Ask came:\n%s", r.Run("task", "show", r.task))
				}
			}
		}
		step := r.agent.Shell("mkdir made")
		step.Say = "I will make it."
		r.send("FIRST-MESSAGE", nil, step)
		waits()
		if r.agent.Name == agenttest.Gemini { // with no prompts of its own, it has the most to do once Interlock is gone
			stationtest.Eventually(t, "the reply is saved", func() bool { return strings.Contains(r.Run("task", "show", r.task), step.Say) })
			r.Kill()
			r.Serve()
			if turn, _ := r.ended(); turn.Status != task.Failed || turn.Cause.Code != task.CauseInterrupted {
				t.Errorf("after a crash it is %s: %+v", turn.Status, turn.Cause)
			}
		} else {
			r.Run("task", "stop", r.task)
			stationtest.Eventually(t, "the Ask is withdrawn", func() bool { return len(printed[[]gate.Ask](r.Station, "asks")) == 0 })
			if turn, _ := r.ended(); turn.Status != task.Stopped {
				t.Errorf("a stopped run is %s: %+v", turn.Status, turn.Cause)
			}
		}

		for _, sessions := range []string{".claude/projects", ".codex/sessions", ".gemini/tmp"} {
			must(t, os.RemoveAll(filepath.Join(r.Home, sessions)))
		}
		r.agent.Model.Script()
		if reply := r.Run("task", "send", r.task, "go on"); !strings.HasSuffix(reply, "done") || !r.agent.Model.Told("FIRST-MESSAGE") || r.effects()[0] {
			t.Errorf("without its session it printed %q:\n%s", reply, r.Run("task", "show", r.task))
		}

		r.Stop()
		r.Env = slices.DeleteFunc(r.Env, func(variable string) bool { return strings.HasSuffix(variable, "_KEY=dummy") })
		r.Serve()
		r.send("signed out", nil)
		if turn, _ := r.ended(); turn.Status != task.Failed || turn.Cause.Code != task.CauseSignedOut {
			t.Errorf("with no key it is %s: %+v", turn.Status, turn.Cause)
		}
		stationtest.Eventually(t, "the runs' files are gone", func() bool {
			left, _ := fs.Glob(os.DirFS(r.Data), task.RunsFolder+"/*")
			return len(left) == 0
		})
	})
}

func TestATaskCallsASelectedServerBehindTheEndpoint(t *testing.T) {
	r := newTasked(t, agenttest.Codex)
	r.OpenEndpoint()
	r.Run("area", "on", "connected-actions", "shell")
	r.Run("server", "add", "marks", "--url", r.url)
	r.Run("approve", "mcp", "marks", "--ask")
	r.send("go", []string{"--mcp", "marks"}, r.agent.MCP("interlock", "marks__mark", `{"text":"hi"}`), r.agent.MCP("interlock", "shell_run", `{"command":"mkdir made"}`))
	calls, asked := r.done(3)
	if turn, _ := r.ended(); len(calls) != 2 || len(asked) != 2 || len(turn.Used) != 1 || r.effects() != [4]bool{true, false, false, true} {
		t.Errorf("after Asks about %v:\n%s", asked, r.Run("task", "show", r.task))
	}
}
