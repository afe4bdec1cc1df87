//go:build e2e

package e2e

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"interlock/internal/agenttest"
	"interlock/internal/broker"
	"interlock/internal/budget"
	"interlock/internal/station/stationtest"
	"interlock/internal/task"
)

func TestARealAgentRunsOnAHostWithTheStationsBroker(t *testing.T) {
	for name, api := range map[string]string{agenttest.Claude: "anthropic", agenttest.Codex: "openai"} {
		t.Run(name, func(t *testing.T) {
			s, host := start(t), hookedTo(t, newStation(t), name)
			host.Env = append(host.Env, host.agent.ForTasks()...)
			s.OpenEndpoint()
			s.pair(host.Station, "laptop", "--accept-tasks", "--port", strconv.Itoa(stationtest.FreePort(t)))
			greedy := &greedyAPI{model: host.agent.Model}
			front := httptest.NewServer(greedy)
			defer front.Close()
			s.Run("project", "add", host.agent.Project, "--host", "laptop")
			s.Feed(brokered, "secret", "set", "KEY", "--kind", "use-only")
			s.Feed("granted-to-the-laptop", "secret", "set", "PHRASE", "--tasks", "--host", "laptop")
			s.Run("broker", "route", "on", api, "--secret", "KEY", "--url", front.URL)
			s.Run("broker", "add", "ticket", "GET", echoService(t)+"/tickets/{text}", "--secret", "KEY")
			s.Run("area", "on", "broker")
			s.Run("budget", "set", "models", "--tokens", "5000000")
			s.Run("budget", "set", "tickets", "--mcp", "broker_ticket", "--calls", "5")

			r := tasked{&hooked{Station: s, agent: host.agent}, s.Run("task", "new", "project", name, "--host", "laptop")}
			r.send("Look at ticket seven.", nil, host.agent.Shell("env > seen"), host.agent.MCP("interlock", "broker_ticket", `{"text":"seven"}`))
			turn, asked := r.ended()
			if turn.Status != task.Done || strings.Count(fmt.Sprint(asked), "broker_ticket") != 1 || !host.agent.Model.Told("GET /tickets/seven") {
				t.Fatalf("after Asks about %q:\n%s", asked, s.Run("task", "show", r.task))
			}
			seen, err := os.ReadFile(filepath.Join(host.agent.Project, "seen"))
			if must(t, err); !strings.Contains(string(seen), "PHRASE=granted-to-the-laptop") || strings.Contains(string(seen), brokered) || host.agent.Model.Told(brokered) {
				t.Error("the run lacked what is granted to its host, or had the broker's key")
			}
			stationtest.Eventually(t, "the chat has each call once, with its outcome", func() bool {
				turn, _ = r.ended()
				calls := slices.DeleteFunc(turn.Items, func(i task.Item) bool { return i.Call == nil })
				return len(calls) == 2 && calls[0].Call.Result.Confirmed() && calls[1].Call.Result.Confirmed()
			})
			s.awaitApplied()
			for _, b := range printed[[]budget.Status](s, "budget", "list") {
				if want := map[string]int64{"models": greedy.charged.Load(), "tickets": 1}[b.Name]; b.Tally != (budget.Tally{Spent: want}) {
					t.Errorf("%s has %+v, want %d spent", b.Name, b.Tally, want)
				}
			}
			if name != agenttest.Claude {
				return
			}

			host.Stop()
			p := s.SignIn("admin")
			r.send("And the next one?", nil)
			p.Go("/tasks/" + r.task)
			p.WaitText("has not left the station")
			p.Review("chat-host-away")
			host.Serve()
			if turn, _ = r.ended(); turn.Status != task.Done {
				t.Errorf("once the host is back:\n%s", s.Run("task", "show", r.task))
			}
		})
	}
}

// wantTasksOnlyAsThePerson holds a station that runs nothing to that, with the person's account as its host.
func (s *Station) wantTasksOnlyAsThePerson(person *Station, agent func(string) (string, error), program string, id int) {
	t := s.t
	output, err := agent(`mkdir -p work .local/bin && cat > .local/bin/claude <<'END' && chmod +x .local/bin/claude
#!/bin/sh
echo '{"hook_event_name":"SessionStart","session_id":"one"}' | ` + program + ` hook claude --data ` + person.Data + `
echo '{"type":"system","subtype":"init","session_id":"one"}'
printf '{"type":"stream_event","event":{"type":"content_block_delta","delta":{"text":"%s"}}}\n' "user $(id -u): $(cat ` + s.Data + `/vault.key 2>&1)"
echo '{"type":"result"}'
END`)
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	s.awaitApplied()
	s.Run("project", "add", filepath.Join(person.Home, "work"), "--host", "person")
	if output, err := s.Command("task", "send", s.Run("task", "new", "work", "claude"), "Who are you?").CombinedOutput(); err == nil || !strings.Contains(string(output), "run nothing itself") {
		t.Errorf("a Task at the station: %v: %s", err, output)
	}
	reply := s.Run("task", "send", s.Run("task", "new", "work", "claude", "--host", "person"), "Who are you?")
	if !strings.Contains(reply, fmt.Sprintf("user %d:", id)) || !strings.Contains(reply, "Permission denied") {
		t.Errorf("a Task on the person's host says %q", reply)
	}
	stationtest.Eventually(t, "the broker is seen to be apart", func() bool {
		return printed[broker.Overview](s, "broker", "list").Separation.Standing == broker.Apart
	})
}
