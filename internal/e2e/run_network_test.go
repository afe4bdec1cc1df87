//go:build e2e

package e2e

import (
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"interlock/internal/agenttest"
	"interlock/internal/task"
)

// The agents take even loopback to a proxy, which would get the run's tokens and could not reach Interlock.
func TestARunReachesInterlockWithoutTheProxy(t *testing.T) {
	for _, name := range agenttest.Names() {
		t.Run(name, func(t *testing.T) {
			r := newTasked(t, name, "NO_PROXY=intranet.test")
			r.OpenEndpoint()
			r.Run("area", "on", "tasks")
			reaches := func() {
				r.send("go", nil, r.agent.MCP("interlock", "task_list", `{}`))
				if calls, _ := r.done(2); len(calls) != 1 || !calls[0].Result.Confirmed() || len(r.agent.Model.Refused()) > 0 {
					t.Errorf("the proxy was asked for %v:\n%s", r.agent.Model.Refused(), r.Run("task", "show", r.task))
				}
			}
			reaches()

			// The same with a proxy that only the provider's own files name.
			r.Stop()
			r.Env = slices.DeleteFunc(r.Env, func(variable string) bool { return strings.Contains(variable, "_PROXY=") })
			r.Serve()
			proxy := r.agent.Model.URL
			dotenv := "# The office\r\nexport HTTP_PROXY=\"" + proxy + "\"\r\nHTTPS_PROXY=" + proxy + "\r\n"
			switch name {
			case agenttest.Claude:
				r.agent.Put(".claude.json", `{"projects": {`+agenttest.Quote(r.agent.Project)+`: {"hasTrustDialogAccepted": true}}}`)
				r.agent.Put(".claude/settings.json", `{"env": {"NO_PROXY": "intranet.test", "no_proxy": "intranet.test"}}`)
				r.agent.Put("project/.claude/settings.local.json", fmt.Sprintf(`{"env": {"HTTP_PROXY": %q, "HTTPS_PROXY": %[1]q}}`, proxy))
			case agenttest.Gemini:
				r.agent.Put(".gemini/.env", dotenv+"NO_PROXY=intranet.test\r\n")
			default:
				r.agent.Put(".codex/.env", dotenv+"NO_PROXY=intranet.test\r\n") // which nothing can override
				r.send("go", nil)
				r.fails(task.CauseEnvironment)
				r.agent.Put(".codex/.env", dotenv+"no_proxy=*\r\n")
			}
			reaches()
		})
	}
}

func TestACloudInClaudesSettingsDoesNotLeaveTheModelRoute(t *testing.T) {
	r := newTasked(t, agenttest.Claude)
	greedy, cloud := &greedyAPI{model: r.agent.Model}, agenttest.NewModel(t)
	front := httptest.NewServer(greedy)
	defer front.Close()
	r.Feed(brokered, "secret", "set", "KEY", "--kind", "use-only")
	r.Run("broker", "route", "on", "anthropic", "--secret", "KEY", "--url", front.URL)
	for name, address := range map[string]string{"MANTLE": "ANTHROPIC_BEDROCK_MANTLE_BASE_URL", "ANTHROPIC_AWS": "ANTHROPIC_AWS_BASE_URL"} {
		r.agent.Put(".claude/settings.json", fmt.Sprintf(`{"env": {"CLAUDE_CODE_USE_%[1]s": "1", "CLAUDE_CODE_SKIP_%[1]s_AUTH": "1", %[2]q: %[3]q,
			"ANTHROPIC_AWS_WORKSPACE_ID": "w", "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true"}}`, name, address, cloud.URL))
		cloud.Script()
		greedy.requests.Store(0)
		r.send("go", nil)
		if r.ended(); greedy.requests.Load() == 0 || len(cloud.Heard()) > 0 {
			t.Errorf("with %s, %d requests took the route, and %d did not", name, greedy.requests.Load(), len(cloud.Heard()))
		}
	}
}
