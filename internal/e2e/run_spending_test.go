//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"interlock/internal/agenttest"
	"interlock/internal/journal"
	"interlock/internal/task"
	"interlock/internal/usage"
)

// killRun kills the processes that work in the project's folder, which are the run's.
func (r tasked) killRun() {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if folder, _ := os.Readlink(link); folder == r.agent.Project {
			id, _ := strconv.Atoi(filepath.Base(filepath.Dir(link)))
			if process, err := os.FindProcess(id); err == nil {
				_ = process.Kill() // it may have ended with its parent
			}
		}
	}
}

func TestARunThatIsCutShortIsCountedOnceAndRemembered(t *testing.T) {
	eachRunner(t, func(t *testing.T, r tasked) {
		r.Run("policy", "apply", r.Write("policy.yaml", "shell: allow\nscripts: allow\n"))
		over := make(chan struct{})
		defer close(over)
		// Two requests are answered, and the run ends during the third.
		cutShort := func(status task.Status, end func()) {
			t.Helper()
			reached := make(chan struct{})
			r.send("MESSAGE-"+string(status), nil, r.agent.Shell("ls"), r.agent.Shell("ls -a"), agenttest.Step{Say: "Too late.", Before: func() { close(reached); <-over }})
			select {
			case <-reached:
			case <-time.After(3 * time.Minute):
				t.Fatalf("the third request did not come:\n%s", r.Run("task", "show", r.task))
			}
			end()
			want := task.Spent{Tokens: journal.Tokens{Input: 2 * agenttest.InputTokens, Output: 2 * agenttest.OutputTokens}, Partial: true}
			if turn, _ := r.ended(); turn.Status != status || turn.Spent != want {
				t.Errorf("it is %s, and spent %+v", turn.Status, turn.Spent)
			}
			r.send("go on", nil)
			if r.done(1); !r.agent.Model.Told("MESSAGE-" + string(status)) {
				t.Errorf("the agent has forgotten the %s run", status)
			}
		}
		r.send("hello", nil)
		r.done(1)
		cutShort(task.Stopped, func() { r.Run("task", "stop", r.task) })
		cutShort(task.Failed, r.killRun)
		want := usage.Quantity{Value: 7 * (agenttest.InputTokens + agenttest.OutputTokens), Basis: journal.Measured, Count: 5, Partial: 2}
		if totals := printed[[]usage.Row](r.Station, "usage", "--of", "runs"); totals[0].Tokens != want {
			t.Errorf("seven requests come to %+v", totals)
		}
		if r.agent.Name == agenttest.Claude {
			p := r.SignIn("admin")
			p.Go("/usage?of=runs")
			p.WaitText("measured, 2 cut short")
			p.Review("usage-cut-short")
			p.Go("/tasks/" + r.task)
			p.WaitText("at least 2,100 tokens")
			p.Review("chat-cut-short")
		}
	})
}
