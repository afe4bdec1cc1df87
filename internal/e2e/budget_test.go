//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"interlock/internal/account"
	"interlock/internal/agenttest"
	"interlock/internal/budget"
	"interlock/internal/mcptest"
	"interlock/internal/wire"
)

// metered is a station with a connected server, "paid", that counts the calls which reach it.
type metered struct {
	*Station
	endpoint string
	reached  atomic.Int64
}

func newMetered(t *testing.T, limit string) *metered {
	m := &metered{Station: start(t)}
	server := mcp.NewServer(&mcp.Implementation{Name: "paid"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "use"}, func(context.Context, *mcp.CallToolRequest, struct {
		Text string `json:"text,omitempty"`
	}) (*mcp.CallToolResult, any, error) {
		m.reached.Add(1)
		time.Sleep(5 * time.Millisecond) // so that some are in flight
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "used"}}}, nil, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	m.endpoint = m.connect("paid", "--url", mcptest.Remote(t, handler).URL)
	m.Run("budget", "set", "cap", "--mcp", "paid", "--calls", limit)
	return m
}

// burst starts n calls at once. Its result waits for them, and counts those served and those that the budget refused.
func (m *metered) burst(n int) (wait func() (served, refused int64)) {
	session := mcptest.Connect(m.t, m.endpoint, wire.Modern, nil)
	var served, refused atomic.Int64
	var calls sync.WaitGroup
	for range n {
		calls.Go(func() {
			result, _ := session.CallTool(m.t.Context(), &mcp.CallToolParams{Name: "paid__use"}) // a failure is in neither count
			if text := mcptest.Text(result); text == "used" {
				served.Add(1)
			} else if strings.Contains(text, "has 0 calls left") {
				refused.Add(1)
			}
		})
	}
	return func() (int64, int64) {
		calls.Wait()
		return served.Load(), refused.Load()
	}
}

func (s *Station) budget(name string) budget.Detail {
	s.t.Helper()
	return printed[budget.Detail](s, "budget", "show", name)
}

// shellHook returns what Claude Code's hook prints for a line, before it runs.
func (s *Station) shellHook(id int, line string) (string, error) {
	cmd := s.command(s.t.Context(), "hook", "claude")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(
		`{"session_id":"s","cwd":%q,"hook_event_name":"PreToolUse","tool_use_id":"t%d","tool_name":"Bash","tool_input":{"command":%q}}`, s.Home, id, line))
	output, err := cmd.Output()
	return string(output), err
}

func TestTwoHundredCallsAgainstABudgetOfFifty(t *testing.T) {
	m := newMetered(t, "50")
	served, refused := m.burst(200)()
	if b := m.budget("cap"); m.reached.Load() != 50 || served != 50 || refused != 150 || b.Tally != (budget.Tally{Spent: 50}) {
		t.Errorf("%d reached the server, %d were served and %d refused; the budget stands at %+v", m.reached.Load(), served, refused, b.Tally)
	}
}

func TestABudgetHoldsThroughCrashes(t *testing.T) {
	m := newMetered(t, "50")
	random := rand.New(rand.NewPCG(1, 2))
	// A round ends soon after the server has got some of its calls, or when all are answered.
	for round := 0; round < 25 && m.budget("cap").Left > 0; round++ {
		mark, wait, over := m.reached.Load()+random.Int64N(4), m.burst(8), make(chan struct{})
		if round%5 == 4 {
			wait = m.burst(200)
		}
		go func() { wait(); close(over) }()
		for running := true; running && m.reached.Load() < mark; {
			select {
			case <-over:
				running = false
			case <-time.After(200 * time.Microsecond):
			}
		}
		time.Sleep(time.Duration(random.Int64N(int64(8 * time.Millisecond))))
		m.Kill()
		<-over
		m.Serve()
		if b, reached := m.budget("cap"), m.reached.Load(); reached > b.Used() || b.Used() > 50 || b.InFlight() != 0 {
			t.Fatalf("after crash %d, %d have reached the server and the budget stands at %+v", round, reached, b.Status)
		}
	}
	m.burst(200)()
	b := m.budget("cap")
	if m.reached.Load() > 50 || b.Used() != 50 || b.Unknown == 0 {
		t.Errorf("%d reached the server, and the budget stands at %+v with %d unknown", m.reached.Load(), b.Tally, b.Unknown)
	}
	m.Run("journal", "verify")
}

func TestHooksShareABudgetWithTheServerStopped(t *testing.T) {
	s := start(t)
	s.Run("budget", "set", "builds", "--command", "make", "--calls", "5")
	s.Stop()
	var allowed atomic.Int64
	var hooks sync.WaitGroup
	for i := range 16 {
		hooks.Go(func() {
			if answer, err := s.shellHook(i, "make test"); err == nil && answer == "" {
				allowed.Add(1)
			} else if !strings.Contains(answer, "has 0 calls left") {
				t.Errorf("a hook answered %q, %v", answer, err)
			}
		})
	}
	hooks.Wait()
	s.Serve()
	if b := s.budget("builds"); allowed.Load() != 5 || b.Unknowns != 5 {
		t.Errorf("%d were allowed, and %d are unknown", allowed.Load(), b.Unknowns)
	}
}

// The call passes the agent's hook and then the endpoint, and must count once.
func TestRealAgentsAreStoppedAtABudgetOfCalls(t *testing.T) {
	for _, name := range agenttest.Names() {
		t.Run(name, func(t *testing.T) {
			m := newMetered(t, "2")
			h := &hooked{Station: m.Station, agent: agenttest.New(t, name, m.Home)}
			h.connect()
			h.agent.Permit("interlock")
			use := func(text string) agenttest.Step { return h.agent.MCP("interlock", "paid__use", `{"text":"`+text+`"}`) }
			output := h.agent.Run("go", use("a"), use("b"), use("c"))
			if b := m.budget("cap"); m.reached.Load() != 2 || b.Tally != (budget.Tally{Spent: 2}) || !h.agent.Model.Told("has 0 calls left") {
				t.Errorf("%d reached the server, and the budget stands at %+v\n%s", m.reached.Load(), b.Tally, output)
			}
		})
	}
}

func TestBudgetsPage(t *testing.T) {
	m := newMetered(t, "12")
	m.Run("budget", "remove", "cap")
	m.AddUser(account.Reviewer)
	p := m.SignIn("admin")
	p.Go("/budgets")
	p.WaitText("No budgets")
	p.Review("budgets-empty")

	p.Press("Add budget")
	p.Type("[name=name]", "<b>Paid</b> search")
	p.Type("[name=limit]", "-3")
	p.Set("[name=unit]", "dollars")
	p.Set("[name=kind]", "mcp")
	p.Type("[name=capability]", "paid")
	p.Type("[name=price]", "0.25")
	p.Press("Add budget")
	p.WaitText("cannot be negative")
	p.Review("budgets-add")
	p.Type("[name=limit]", "$3")
	p.Press("Add budget")
	p.WaitText("$3.00 left of $3.00")
	p.WaitLive()
	m.burst(11)()
	p.WaitText("$0.25 left of $3.00")

	m.Run("budget", "set", "models", "--tokens", "2,000,000", "--per", "month")
	m.Run("budget", "set", "builds", "--command", "make", "--calls", "4")
	for i := range 4 {
		_, err := m.shellHook(i, "make test")
		must(t, err)
	}
	p.WaitText("4 unknown outcomes")
	p.Go("/")
	p.WaitText("The budget builds is used up")
	p.Press("Open it")
	p.Press("It happened")
	p.WaitText("3 unknown outcomes")
	p.Press("It did not")
	p.WaitText("1 left of 4 calls")
	p.Review("budget")
	list := p.NewTab("/budgets")
	list.Review("budgets")

	reviewer := m.SignIn(string(account.Reviewer))
	reviewer.Go("/budgets/builds")
	reviewer.WaitText("Unknown outcomes")
	reviewer.Wait(`!document.querySelector("main button")`)

	p.Press("Release all")
	p.WaitText("3 left of 4 calls")
	p.Press("Change limit")
	p.Type("[name=limit]", "1,000")
	p.Press("Save")
	p.WaitText("999 left of 1,000 calls")
	p.Press("Remove")
	p.WaitText("Budget removed.")
	p.WaitNoText("builds")
}

func TestATasksBudgetIsSetAndSettledOnThePage(t *testing.T) {
	r := newTasked(t, agenttest.Claude)
	broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Should-Retry", "false")
		http.Error(w, "nobody knows what this cost", http.StatusInternalServerError)
	}))
	defer broken.Close()
	r.Feed(brokered, "secret", "set", "KEY", "--kind", "use-only")
	r.Run("broker", "route", "on", "anthropic", "--secret", "KEY", "--url", broken.URL)
	p := r.SignIn("admin")
	p.Go("/budgets")
	p.Press("Add budget")
	p.Type("[name=name]", "refactor")
	p.Type("[name=limit]", "150,000") // room for one request
	p.Set("[name=unit]", "tokens")
	p.Set("[name=period]", "month")
	p.Set("[name=task]", r.task)
	p.Press("Add budget")
	p.WaitText("150,000 left of")

	other := tasked{r.hooked, r.Run("task", "new", "project", agenttest.Claude)}
	for _, each := range []tasked{other, r} {
		each.send("go", nil)
		each.ended()
	}
	if b := r.budget("refactor"); b.Task != r.task || b.Unknowns != 1 {
		t.Fatalf("the budget stands at %+v", b.Status)
	}
	p.Press("refactor")
	p.Press("Settle")
	p.Type("[name=used]", "1,234")
	p.Click("dialog[open] .primary")
	p.WaitText("148,766 left of")

	// The page is given a period that has ended, and must fetch the present one by itself.
	evaluate[bool](p, "an ended period", `!!(document.querySelector("[data-outdates] time").dateTime = "2000-01-01T00:00:00Z")`)
	p.Wait(`new Date(document.querySelector("[data-outdates] time").dateTime) > Date.now()`)
}
