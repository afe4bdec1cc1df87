//go:build unix

package fleet_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/account"
	"interlock/internal/amount"
	"interlock/internal/broker"
	"interlock/internal/budget"
	"interlock/internal/capability"
	"interlock/internal/environment"
	"interlock/internal/fault"
	"interlock/internal/fleet/fleettest"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/internal/station/stationtest"
	"interlock/internal/task"
	"interlock/internal/wire"
)

const brokerKey = "marmalade-harbour-lantern"

// service starts one that needs the station's use-only secret KEY, and counts its requests.
func (s *shop) service(answer http.HandlerFunc) (url string, requests *atomic.Int64) {
	requests = &atomic.Int64{}
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if requests.Add(1); !strings.Contains(r.Header.Get("Authorization")+r.Header.Get("X-Api-Key"), brokerKey) {
			s.t.Error("a request came without the key")
		}
		answer(w, r)
	}))
	s.t.Cleanup(service.Close)
	must(s.t, s.Environment.Set(s.t.Context(), admin, environment.Setting{Ref: environment.Ref{Name: "KEY"}, Kind: environment.UseOnly, Value: brokerKey}))
	return service.URL, requests
}

func (s *shop) open(areas ...capability.AreaID) {
	_, err := s.Settings.SetAccess(s.t.Context(), admin, true)
	must(s.t, err)
	_, err = s.Settings.SetAreas(s.t.Context(), admin, true, areas...)
	must(s.t, err)
	s.laptop.Sync()
}

func (s *shop) limit(unit amount.Unit, limit string) (tally func() budget.Tally) {
	_, _, err := s.Budgets.Set(s.t.Context(), admin, budget.Spec{Name: "all", Meter: settings.Meter{Unit: unit}, Limit: limit})
	must(s.t, err)
	return func() budget.Tally {
		s.laptop.Sync()
		must(s.t, s.Journal.Flush(s.t.Context()))
		status, err := s.Budgets.Get(s.t.Context(), admin, "all")
		must(s.t, err)
		return status.Tally
	}
}

func TestAHostsOperationIsDecidedAndMadeAtTheStation(t *testing.T) {
	s := newShop(t, "await never")
	url, requests := s.service(func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, r.Header.Get("Authorization")) })
	_, err := s.Broker.SaveOperation(t.Context(), admin, broker.Draft{Name: "ticket", Method: "GET", URL: url, Secret: "KEY", Decision: policy.Ask})
	must(t, err)
	tally, other := s.limit(amount.Calls, "1"), s.Join(t, "other")
	s.open(capability.AreaBroker)
	other.Sync()
	call := func(h *fleettest.Host, from journal.Caller) (broker.Reply, error) {
		from.Route = journal.RouteEndpoint
		return h.Broker.Perform(t.Context(), broker.Call{Caller: from, Operation: "ticket"})
	}

	// The station believes in no run and no project that it does not have on that host.
	running := s.until(s.send(s.task("laptop"), "go"), "[running]")
	_, err = call(other, journal.Caller{Message: running.ID})
	wantFault(t, err, fault.Forbidden, "no such run")
	_, err = call(other, journal.Caller{Project: s.project})
	wantFault(t, err, fault.Forbidden, "no folder on this host")

	// A hook sees it first. It is asked about, reserved and recorded once all the same, under the hook's project.
	hooked, _ := s.laptop.Areas.Action("broker_ticket")
	hooked.HandOver, hooked.Key, hooked.Caller = true, "call", journal.Caller{Route: journal.RouteHook, Project: s.project, Session: "one", Task: "made-up"}
	_, err = s.laptop.Gate.Begin(t.Context(), hooked)
	must(t, err)
	replies := make(chan string, 1)
	go func() { replies <- fmt.Sprint(call(s.laptop.Host, journal.Caller{Client: "claude-code"})) }()
	must(t, s.Asks.Answer(t.Context(), admin, stationtest.NextAsk(t, s.Station).ID, gate.Once, ""))
	if reply := <-replies; reply != "HTTP 200 OK\n\nBearer "+capability.Withheld+" <nil>" {
		t.Errorf("the reply is %q", reply)
	}
	must(t, s.laptop.Gate.Report(t.Context(), hooked, journal.Outcome{Result: journal.Success}))
	if got := tally(); got != (budget.Tally{Spent: 1}) {
		t.Errorf("the budget has %+v", got)
	}
	rows := events(t, s.Station, journal.Filter{Kind: journal.KindCall, Name: "broker_ticket"})
	rows = slices.DeleteFunc(rows, func(e journal.Entry) bool { return strings.HasPrefix(e.Client, "other: ") })
	want := journal.Caller{Route: journal.RouteEndpoint, Client: "laptop: claude-code", Session: s.laptop.ID + ":one", Project: s.project}
	if len(rows) != 1 || rows[0].Caller != want || rows[0].Result != journal.Success {
		t.Errorf("the journal has %+v", rows)
	}

	_, err = call(other, journal.Caller{})
	if refusal, ok := errors.AsType[*gate.Refusal](err); !ok || !refusal.Budget {
		t.Errorf("past the budget: %v", err)
	}
	s.laptop.cut(t)
	_, err = call(s.laptop.Host, journal.Caller{})
	if wantFault(t, err, fault.Unavailable, "The station cannot be reached"); requests.Load() != 1 {
		t.Errorf("the service got %d requests", requests.Load())
	}
	if _, err := s.laptop.Environment.Credential("", "KEY"); err == nil {
		t.Error("the host has the key")
	}
}

func TestAHostsRunStreamsFromItsModelThroughTheStation(t *testing.T) {
	const (
		start = `data: {"type":"message_start","message":{"usage":{"input_tokens":100,"output_tokens":1}}}` + "\n"
		end   = `data: {"type":"message_delta","usage":{"output_tokens":50}}` + "\n" + `data: {"type":"message_stop"}` + "\n"
	)
	s := newShop(t, `for a; do case $a in --settings=*) cp "${a#*=}" settings.json; esac; done; say "ready "; await never`)
	more, left := make(chan struct{}, 1), make(chan struct{}, 2)
	url, requests := s.service(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, start)
		_ = http.NewResponseController(w).Flush()
		select {
		case <-more:
			_, _ = io.WriteString(w, end)
		case <-r.Context().Done():
			left <- struct{}{}
		}
	})
	_, err := s.Broker.SetRoute(t.Context(), admin, broker.RouteDraft{API: settings.Anthropic, Secret: "KEY", URL: url})
	must(t, err)
	tally, other := s.limit(amount.Tokens, "20000"), s.Join(t, "other")
	m := s.until(s.send(s.task("laptop"), "go"), "[running] ready")
	var given struct {
		Env map[string]string `json:"env"`
	}
	file, err := os.ReadFile(filepath.Join(string(s.laptop.folder), "settings.json"))
	must(t, errors.Join(err, json.Unmarshal(file, &given)))
	lease, token := given.Env["ANTHROPIC_BASE_URL"], given.Env["ANTHROPIC_AUTH_TOKEN"]
	ask := func(ctx context.Context, words int) (status int, body *bufio.Reader) {
		t.Helper()
		text := `{"model":"m","max_tokens":100,"messages":[{"role":"user","content":"` + strings.Repeat("a ", words) + `"}]}`
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, lease+"/v1/messages", strings.NewReader(text))
		must(t, err)
		request.Header.Set("X-Api-Key", token)
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		t.Cleanup(func() { _ = response.Body.Close() })
		return response.StatusCode, bufio.NewReader(response.Body)
	}
	refused := func(words int, why string) {
		t.Helper()
		status, body := ask(t.Context(), words)
		if text, _ := io.ReadAll(body); status == http.StatusOK || !strings.Contains(string(text), why) {
			t.Errorf("got %d %s, want %q", status, text, why)
		}
	}
	begun := func(ctx context.Context) *bufio.Reader {
		t.Helper()
		_, body := ask(ctx, 1)
		if line, err := body.ReadString('\n'); line != start {
			t.Fatalf("before the model has ended, the run has %q, %v", line, err)
		}
		return body
	}

	body := begun(t.Context())
	more <- struct{}{}
	if rest, err := io.ReadAll(body); string(rest) != end || err != nil || tally() != (budget.Tally{Spent: 150}) {
		t.Errorf("the rest is %q, %v, and the budget has %+v", rest, err, tally())
	}
	if rows := events(t, s.Station, journal.Filter{Route: journal.RouteModel}); len(rows) != 1 || rows[0].Message != m.ID || rows[0].Project != s.project {
		t.Errorf("the journal has %+v", rows)
	}
	refused(1<<20, "all") // which also takes the link several parts
	_, err = other.Broker.Open(t.Context(), journal.Caller{Provider: capability.Claude, Message: m.ID})
	wantFault(t, err, fault.Forbidden, "no such run")

	// The request at the station ends with its caller, and with the link. A part never passes for the whole.
	leaving, leave := context.WithCancel(t.Context())
	begun(leaving)
	leave()
	<-left
	body = begun(t.Context())
	s.laptop.cut(t)
	if _, err := io.ReadAll(body); err == nil {
		t.Error("a reply that broke off ended as a whole one does")
	}
	<-left
	if refused(1, "The station cannot be reached"); requests.Load() != 3 || token == brokerKey {
		t.Errorf("the model got %d requests, and the run had %q", requests.Load(), token)
	}
}

func TestAHostsAgentReachesWhatPeopleSeeAtTheStation(t *testing.T) {
	s := newShop(t, "")
	other := s.Join(t, "other")
	s.open(capability.AreaTasks, capability.AreaEnvironment, capability.AreaGovernance)
	other.Sync()
	hears := func(h *fleettest.Host, tool, arguments, words string) {
		t.Helper()
		result, err := h.Areas.Handle(t.Context(), &wire.Request{
			Method: wire.CallTool, Caller: wire.Caller{Project: s.project, Client: "agent"},
			Params: wire.Object{}.With("name", wire.Quote(tool)).With("arguments", jsontext.Value(arguments)),
		})
		if must(t, err); !strings.Contains(string(result.Encode()), words) {
			t.Errorf("%s gave %s, want %q", tool, result.Encode(), words)
		}
	}
	hears(s.laptop.Host, "task_create", `{"title":"Tidy up","provider":"claude"}`, "Tidy up")
	hears(s.laptop.Host, "environment_request_secret", `{"name":"TOKEN","reason":"To deploy"}`, "It waits")
	hears(s.laptop.Host, "governance_propose", `{"category":"shell","name":"make","decision":"allow","reason":"To build"}`, "The rule waits")
	hears(s.laptop.Host, "governance_deny", `{"category":"shell","name":"make"}`, "at the station")
	if proposed := events(t, s.Station, journal.Filter{Host: s.Store.Host, Text: "make"}); len(proposed) != 1 {
		t.Errorf("the station has the proposals %+v", proposed)
	}
	hears(other, "task_list", `{}`, "no folder on this host")
	list, err := s.Tasks.List(t.Context(), admin, task.Filter{})
	if must(t, err); len(list.Tasks) != 1 || list.Tasks[0].Host != s.laptop.ID || !strings.Contains(list.Tasks[0].Author, "laptop") {
		t.Errorf("the station has %+v", list.Tasks)
	}
	briefs, err := s.Environment.Briefs(account.Actor{Role: account.Agent, Project: s.project})
	if must(t, err); len(briefs) != 1 || briefs[0].Request != environment.Waiting {
		t.Errorf("the station has %+v", briefs)
	}
	s.laptop.cut(t)
	hears(s.laptop.Host, "task_list", `{}`, "The station cannot be reached")
}
