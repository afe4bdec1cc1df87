//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"interlock/internal/account"
	"interlock/internal/agenttest"
	"interlock/internal/broker"
	"interlock/internal/budget"
	"interlock/internal/journal"
	"interlock/internal/task"
)

// brokered is the use-only secret of these tests. It has no shape that would get it masked.
const brokered = "marmalade-harbour-lantern"

// greedyAPI stands before the scripted model. It needs the key, and charges the most
// that a request allows: a token for each byte, and all of the output.
type greedyAPI struct {
	model             *agenttest.Model
	requests, charged atomic.Int64
}

func (g *greedyAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var limits struct {
		Anthropic int `json:"max_tokens"`
		OpenAI    int `json:"max_output_tokens"`
	}
	if json.Unmarshal(body, &limits) != nil || r.Header.Get("X-Api-Key")+strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ") != brokered {
		http.Error(w, "no key", http.StatusUnauthorized)
		return
	}
	answer, output := httptest.NewRecorder(), limits.Anthropic+limits.OpenAI
	r.Body = io.NopCloser(bytes.NewReader(body))
	g.model.ServeHTTP(answer, r)
	if !strings.HasSuffix(r.URL.Path, "/count_tokens") {
		g.requests.Add(1)
		g.charged.Add(int64(len(body) + output))
	}
	const usage = `"input_tokens":%d,"output_tokens":%d`
	maps.Copy(w.Header(), answer.Header())
	_, _ = io.WriteString(w, strings.ReplaceAll(answer.Body.String(),
		fmt.Sprintf(usage, agenttest.InputTokens, agenttest.OutputTokens), fmt.Sprintf(usage, len(body), output)))
}

// echoService answers with the request that it got.
func echoService(t *testing.T) string {
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintf(w, "%s %s\nAuthorization: %s\n%s", r.Method, r.RequestURI, r.Header.Get("Authorization"), body)
	}))
	t.Cleanup(service.Close)
	return service.URL
}

func TestRealAgentsAreStoppedAtATokenBudget(t *testing.T) {
	const limit = 450_000
	for name, api := range map[string]string{agenttest.Claude: "anthropic", agenttest.Codex: "openai"} {
		t.Run(name, func(t *testing.T) {
			h := hookedTo(t, newStation(t), name)
			h.Env = append(h.Env, h.agent.ForTasks()...)
			h.Setup()
			h.Serve()
			greedy := &greedyAPI{model: h.agent.Model}
			front := httptest.NewServer(greedy)
			defer front.Close()
			h.Run("project", "add", h.agent.Project)
			h.Feed(brokered, "secret", "set", "KEY", "--kind", "use-only")
			h.Run("broker", "route", "on", api, "--secret", "KEY", "--url", front.URL)
			h.Run("broker", "add", "ticket", "GET", echoService(t)+"/tickets/{text}", "--secret", "KEY", "--allow")
			h.OpenEndpoint()
			h.Run("area", "on", "broker")
			h.Run("budget", "set", "models", "--tokens", fmt.Sprint(limit))
			h.Run("budget", "set", "tickets", "--mcp", "broker_ticket", "--calls", "5")

			r := tasked{h, h.Run("task", "new", "project", name)}
			steps := []agenttest.Step{h.agent.Shell("env > seen"), h.agent.MCP("interlock", "broker_ticket", `{"text":"seven"}`)}
			r.send("Go on for ever.", nil, append(steps, slices.Repeat([]agenttest.Step{h.agent.Shell("true")}, 30)...)...)
			turn, _ := r.ended()
			if turn.Cause == nil || !strings.Contains(turn.Cause.Text, "models") || turn.Cause.Code != task.CauseDenied {
				t.Fatalf("the run ended as %s: %+v", turn.Status, turn.Cause)
			}

			status := map[string]budget.Status{}
			for _, b := range printed[[]budget.Status](h.Station, "budget", "list") {
				status[b.Name] = b
			}
			if charged := greedy.charged.Load(); charged > limit || charged < limit*2/3 || status["models"].Tally != (budget.Tally{Spent: charged}) {
				t.Errorf("the API charged %d of %d tokens, and the budget has %+v", charged, limit, status["models"].Tally)
			}
			if got := int64(len(h.agent.Model.Heard())); got != greedy.requests.Load() {
				t.Errorf("the model heard %d requests, and %d came by the route", got, greedy.requests.Load())
			}
			refusals := slices.DeleteFunc(printed[[]journal.Entry](h.Station, "events"), func(e journal.Entry) bool {
				return e.Route != journal.RouteModel || e.Result != journal.NotRun
			})
			if len(refusals) != 1 {
				t.Errorf("it was refused %d times before it stopped", len(refusals))
			}
			if !h.agent.Model.Told("GET /tickets/seven") || status["tickets"].Used() != 1 {
				t.Errorf("the operation was counted %d times, or its reply did not reach the model", status["tickets"].Used())
			}
			if seen, err := os.ReadFile(filepath.Join(h.agent.Project, "seen")); err != nil || !bytes.Contains(seen, []byte("HOME=")) || h.agent.Model.Told(brokered) {
				t.Errorf("its environment was not written (%v), or the model heard the key", err)
			}
			if got := printed[broker.Overview](h.Station, "broker", "list").Separation; got.Standing != broker.Shared {
				t.Errorf("after a Task, the separation is %+v", got)
			}
			h.Stop()
			wantKeyInNoFile(t, h.Root)
		})
	}
}

func wantKeyInNoFile(t *testing.T, root string) {
	t.Helper()
	must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		if bytes.Contains(content, []byte(brokered)) {
			t.Errorf("%s holds the key", path)
		}
		return err
	}))
}

func TestBrokerPage(t *testing.T) {
	s, service := start(t), echoService(t)
	p := s.SignIn("admin")
	p.Go("/broker")
	p.WaitText("Add a use-only secret first")
	p.Review("broker-new")
	p.WaitLive()
	s.Feed(brokered, "secret", "set", "GITHUB_TOKEN", "--kind", "use-only")
	p.Press("Add an operation")

	p.Type("[name=name]", "create_issue")
	p.Set("[name=description]", "Open an issue in one of our repositories.")
	p.Set("[name=secret]", "GITHUB_TOKEN")
	p.Set("[name=verb]", "POST")
	p.Set("[name=url]", "https://{host}/repos")
	p.Set("[name=parameters]", "repo: app|site\ntitle # What is wrong\nlabels?: list")
	p.Press("Save operation")
	p.WaitText("The origin is fixed: a parameter")
	p.Press("Fixed headers and body")
	p.Review("broker-operation-form")
	p.Set("[name=url]", service+"/repos/acme/{repo}/issues")
	p.Press("Save operation")
	p.WaitText("broker_create_issue needs approval")

	p.Press("Make the call")
	p.WaitFor("#argument-title[aria-invalid]")
	p.Type("#argument-title", "<b>Slow</b>")
	p.Press("Make the call")
	p.WaitText("POST /repos/acme/app/issues\nAuthorization: Bearer [withheld-secret]\n" + `{"title":"<b>Slow</b>"}`)
	p.Review("broker-operation")
	p.Press("Edit")
	p.Set("[name=decision]", "allow")
	p.Review("broker-operation-edit")
	p.Press("Save operation")
	p.WaitText("broker_create_issue is allowed")

	p.Go("/catalog/mcp?name=broker_create_issue") // where an Ask and an event lead
	p.WaitText("Open an issue in one of")
	p.Go("/broker")
	p.Press("Set up the route of Claude Code")
	p.Review("broker-route")
	p.Set("[name=url]", service)
	p.Press("Save route")
	p.WaitFor(`[name=secret][aria-invalid]`)
	p.Set("[name=secret]", "GITHUB_TOKEN")
	p.Press("Save route")
	p.WaitText("Budgets are strict")
	p.Press("Add price")
	p.Set("[name=model]", "claude-opus-*")
	p.Set("[name=input]", "$5")
	p.Set("[name=output]", "-25")
	p.Press("Save price")
	p.WaitFor(`[name=output][aria-invalid]`)
	p.Review("broker-price")
	p.Set("[name=output]", "25")
	p.Press("Save price")
	p.WaitText("$6.25")
	s.OpenEndpoint()
	s.Run("area", "on", "shell")
	p.WaitText("The broker is not apart")
	p.Review("broker")

	s.AddUser(account.Reviewer)
	reader := s.SignIn(string(account.Reviewer))
	reader.Go("/broker/operations/create_issue")
	reader.WaitText("GITHUB_TOKEN")
	reader.WaitNoText("Make the call")

	p.Press("Turn off")
	p.WaitNoText("Budgets are strict")
	p.Press("Remove")
	p.WaitText("No prices yet")
	p.Press("create_issue")
	p.WaitText("The request")
	p.Press("Remove")
	p.WaitText("No operations yet")
}
