package broker_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"interlock/internal/amount"
	"interlock/internal/broker"
	"interlock/internal/budget"
	"interlock/internal/capability"
	"interlock/internal/environment"
	"interlock/internal/journal"
	"interlock/internal/settings"
	. "interlock/internal/station/stationtest"
)

const (
	message  = `{"model":"m","max_tokens":1000,"messages":[{"role":"user","content":"a private word"}]}`
	response = `{"model":"m","input":"hi"}`

	messageStart = "event: message_start\n" + `data: {"type":"message_start","message":{"usage":{"input_tokens":100,"cache_read_input_tokens":20,` +
		`"cache_creation_input_tokens":10,"cache_creation":{"ephemeral_1h_input_tokens":4},"output_tokens":1}}}` + "\n\n"
	messageEnd = ": a comment\n" + `data: {"type":"content_block_delta","delta":{"text":"\"usage\""}}` + "\n\n" +
		`data: {"type":"message_delta","usage":{"input_tokens":null,"output_tokens":50}}` + "\n\n" + `data: {"type":"message_stop"}` + "\n\n"
	responseUsage = `"usage":{"input_tokens":130,"input_tokens_details":{"cached_tokens":20,"cache_write_tokens":10},"output_tokens":50}`
)

var spent = journal.Tokens{Input: 100, Output: 50, CacheRead: 20, CacheWrite: 10}

// run is a Task's run on the model route.
type run struct {
	*rig
	*broker.Lease
	path string
}

func (r *rig) run(api settings.ModelAPI) run {
	r.t.Helper()
	_, err := r.Broker.SetRoute(r.t.Context(), Admin, broker.RouteDraft{API: api, Secret: "TOKEN", URL: r.url + "/v1/"})
	Must(r.t, err)
	provider, path := capability.Claude, "/v1/messages?beta=true"
	if api == settings.OpenAI {
		provider, path = capability.Codex, "/v1/responses"
	}
	lease, err := r.Broker.Open(r.t.Context(), journal.Caller{Provider: provider, Task: "task", Execution: "run"})
	Must(r.t, err)
	r.t.Cleanup(lease.Close)
	return run{r, lease, path}
}

func (r run) request(ctx context.Context, body string) *http.Request {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, r.URL+r.path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+r.Token)
	return request
}

// do returns the status and as much of the body as came, or 0 and the error.
func do(request *http.Request) (int, string) {
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		return 0, err.Error()
	}
	return reply.StatusCode, string(body)
}

func (r run) ask(body string) (int, string) { return do(r.request(r.t.Context(), body)) }

func (r *rig) price(d broker.PriceDraft) {
	r.t.Helper()
	_, err := r.Broker.SetPrice(r.t.Context(), Admin, d)
	Must(r.t, err)
}

func says(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if w.Header().Set("Content-Type", "text/event-stream"); strings.HasPrefix(body, "{") {
			w.Header().Set("Content-Type", "application/json")
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestTheRouteAddsTheKeyAndSettlesFromTheUsage(t *testing.T) {
	for name, c := range map[string]struct {
		api                          settings.ModelAPI
		body, reply, keyHeader, want string
		micros                       int64
	}{
		"a stream of a message": {settings.Anthropic, message, messageStart + messageEnd, "X-Api-Key", planted, 400 + 1000 + 10 + 6*5 + 4*8},
		"a message": {settings.Anthropic, message, `{"type":"message","usage":{"input_tokens":60,"output_tokens":45,"cache_read_input_tokens":20,"cache_creation_input_tokens":10,` +
			`"iterations":[{"type":"compaction","input_tokens":40,"output_tokens":5},{"type":"message","input_tokens":60,"output_tokens":45}]}}`, "X-Api-Key", planted, 1460},
		"a stream of a response": {settings.OpenAI, response, `data: {"type":"response.created","response":{"usage":null}}` + "\n\n" +
			`data: {"type":"response.incomplete","response":{` + responseUsage + "}}\n\n", "Authorization", "Bearer " + planted, 1460},
		"a response": {settings.OpenAI, response, `{"object":"response",` + responseUsage + `}`, "Authorization", "Bearer " + planted, 1460},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t).run(c.api)
			r.price(broker.PriceDraft{Model: "m", Input: "$4", Output: "20", CacheRead: "0.50"})
			r.answers(says(200, c.reply))
			request := r.request(t.Context(), c.body)
			request.Header["Anthropic-Beta"], request.Header["Cookie"], request.Header["Openai-Project"] = []string{"b"}, []string{"c"}, []string{"p"}
			status, reply := do(request)
			expect(t, "the reply", fmt.Sprint(status, reply), fmt.Sprint(200, c.reply))

			got := r.latest()
			expect(t, "the request", got.target+got.body, r.path+c.body)
			expect(t, "the key", got.header.Get(c.keyHeader), c.want)
			expect(t, "the headers that pass", got.header.Get("Anthropic-Beta")+got.header.Get("Cookie")+got.header.Get("Openai-Project"), "b")
			expect(t, "the token passes", strings.Contains(fmt.Sprint(got.header), r.Token), false)
			call := r.latestCall()
			expect(t, "the event", fmt.Sprint(call.Name, call.Route, call.Task, call.Result), fmt.Sprint("m", journal.RouteModel, "task", journal.Success))
			expect(t, "the tokens", call.Tokens, spent)
			expect(t, "the cost", call.CostMicros, c.micros)
			expect(t, "costs that pass for the provider's own", call.Tally().Cost.Measured, 0)
			expect(t, "the journal has the conversation", strings.Contains(fmt.Sprint(call), "private"), false)
		})
	}
}

func TestOnlyARunningExecutionGetsThrough(t *testing.T) {
	r := newRig(t).run(settings.Anthropic)
	other := r.run(settings.Anthropic)
	for want, changes := range map[int][]func(*http.Request){
		401: {func(q *http.Request) { q.Header.Del("Authorization") }, func(q *http.Request) { q.Header.Set("Authorization", "Bearer "+other.Token) }},
		403: {func(q *http.Request) { q.Header.Set("Origin", "null") }, func(q *http.Request) { q.Host = "example.test" }},
		404: {
			func(q *http.Request) { q.Method = http.MethodDelete }, func(q *http.Request) { q.URL.Path = "/v1/messages/batches" },
			func(q *http.Request) { q.URL.Path = "/v1/responses" }, func(q *http.Request) { q.URL.Path = "/v1/messages/../files" },
		},
		415: {func(q *http.Request) { q.Header.Set("Content-Encoding", "gzip") }},
	} {
		for _, change := range changes {
			request := r.request(t.Context(), message)
			change(request)
			status, _ := do(request)
			expect(t, "the status", status, want)
		}
	}
	for _, body := range []string{``, `[]`, `{}`, message + `{}`, `{"model":"m","max_tokens":1,"max_tokens":9000}`, `{"model":"m","max_tokens":-1}`, `{"model":"m","max_tokens":1e30}`} {
		status, _ := r.ask(body)
		expect(t, "the status of "+body, status, 400)
	}
	huge, recorder := r.request(t.Context(), message), httptest.NewRecorder()
	huge.ContentLength = 33 << 20
	r.Lease.ServeHTTP(recorder, huge)
	expect(t, "the status past the limit", recorder.Code, 413)

	r.Close()
	late := httptest.NewRecorder()
	r.Lease.ServeHTTP(late, r.request(t.Context(), message))
	expect(t, "the status after its end", late.Code, 401)

	Must(t, r.Environment.Remove(t.Context(), Admin, environment.Ref{Name: "TOKEN"}))
	_, reply := other.ask(message)
	holds(t, reply, "model route has no key")
	_, err := r.Broker.Open(t.Context(), journal.Caller{Provider: capability.Claude})
	holds(t, fmt.Sprint(err), "model route has no key")
	Must(t, r.Broker.RemoveRoute(t.Context(), Admin, settings.Anthropic))
	_, reply = other.ask(message)
	holds(t, reply, "turned off")
	lease, err := r.Broker.Open(t.Context(), journal.Caller{Provider: capability.Claude})
	expect(t, "with no route there is no lease", lease == nil && err == nil, true)
	expect(t, "the requests", len(r.requests()), 0)
}

func TestAnEventArrivesBeforeTheNextIsWritten(t *testing.T) {
	r := newRig(t).run(settings.Anthropic)
	r.budget(settings.Meter{Unit: amount.Tokens}, "100000")
	r.answers(func(w http.ResponseWriter, request *http.Request) {
		says(200, messageStart+"data: {")(w, request)
		_ = http.NewResponseController(w).Flush()
		<-request.Context().Done()
	})
	reply, err := http.DefaultClient.Do(r.request(t.Context(), message))
	Must(t, err)
	defer reply.Body.Close()
	first := make([]byte, len(messageStart))
	_, err = io.ReadFull(reply.Body, first)
	Must(t, err)
	expect(t, "the first event", string(first), messageStart)
	held := budget.Tally{Reserved: int64(len(message)) + 2000 + 1000}
	expect(t, "the budget in flight", r.tally(amount.Tokens), held)

	r.Close()
	call := r.latestCall()
	holds(t, call.Detail, "its run ended first")
	expect(t, "the budget after a stop", r.tally(amount.Tokens), held)
}

func TestWhatAFailureCosts(t *testing.T) {
	reserved := budget.Tally{Reserved: int64(len(message)) + 3000}
	const failure = `{"type":"error","error":{"message":"bad key ` + planted + `"}}`
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		status int
		result journal.Result
		tally  budget.Tally
	}{
		"a refusal":             {says(401, failure), 401, journal.Error, budget.Tally{}},
		"an overload":           {says(529, failure), 529, journal.Error, budget.Tally{}},
		"an error at once":      {says(200, "data: "+failure+"\n\n"), 200, journal.Error, budget.Tally{}},
		"a gateway's failure":   {says(504, failure), 504, journal.Unknown, reserved},
		"an error in the midst": {says(200, messageStart+"data: "+failure+"\n\n"), 200, journal.Unknown, reserved},
		"a stream cut short":    {says(200, messageStart), 0, journal.Unknown, reserved},
		"no usage":              {says(200, `{"type":"message"}`), 200, journal.Unknown, reserved},
		"an impossible usage":   {says(200, `{"type":"message","usage":{"input_tokens":-9,"output_tokens":1}}`), 200, journal.Unknown, reserved},
		"no reply":              {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, 502, journal.Unknown, reserved},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t).run(settings.Anthropic)
			r.budget(settings.Meter{Unit: amount.Tokens}, "100000")
			r.answers(c.answer)
			status, reply := r.ask(message)
			call := r.latestCall()
			expect(t, "the status", status, c.status)
			expect(t, "the outcome", call.Result, c.result)
			expect(t, "the budget", r.tally(amount.Tokens), c.tally)
			expect(t, "the key shows", strings.Contains(reply+call.Detail, planted), false)
			expect(t, "the requests", len(r.requests()), 1)
		})
	}
}

func TestABudgetIsNeverPassed(t *testing.T) {
	r := newRig(t).run(settings.Anthropic)
	worst := len(message) + 3000
	r.answers(says(200, fmt.Sprintf(`{"type":"message","usage":{"input_tokens":%d,"output_tokens":1000}}`, worst-1000)))
	r.budget(settings.Meter{Unit: amount.Tokens}, fmt.Sprint(11*worst-1))
	var requests sync.WaitGroup
	for range 40 {
		requests.Go(func() { r.ask(message) })
	}
	requests.Wait()
	expect(t, "the requests", len(r.requests()), 10)
	expect(t, "the budget", r.tally(amount.Tokens), budget.Tally{Spent: int64(10 * worst)})
	status, reply := r.ask(message)
	expect(t, "the status", status, http.StatusPaymentRequired)
	holds(t, reply, `"type":"billing_error"`)
	holds(t, r.Refusal(), amount.Tokens.Number(int64(worst-1)))

	r.path = "/v1/messages/count_tokens"
	r.answers(says(200, `{"input_tokens":5}`))
	status, _ = r.ask(message)
	expect(t, "the status of a count", status, 200)
	expect(t, "the budget after it", r.tally(amount.Tokens), budget.Tally{Spent: int64(10 * worst)})
}

func TestOneRequestAfterAnotherFindsTheFirstSettled(t *testing.T) {
	r := newRig(t).run(settings.Anthropic)
	r.answers(says(200, messageStart+messageEnd))
	r.budget(settings.Meter{Unit: amount.Tokens}, fmt.Sprint(len(message)+3000+4*int(spent.Total())))
	for _, want := range []int{200, 200, 200, 200, 200, 402} {
		status, _ := r.ask(message)
		expect(t, "the status", status, want)
	}
}

func TestWhatHasNoBoundIsRefusedOnlyUnderABudget(t *testing.T) {
	r := newRig(t).run(settings.OpenAI)
	r.answers(says(200, `{`+responseUsage+`}`))
	const search = `{"model":"m","input":"hi","tools":[{"type":"web_search"}]}`
	status, _ := r.ask(search)
	expect(t, "with no budget", fmt.Sprint(status, r.latest().body), fmt.Sprint(200, search))
	overview, err := r.Broker.Overview(t.Context(), Reviewer)
	Must(t, err)
	expect(t, "the models with no price", fmt.Sprint(overview.Unpriced), "[m]")

	r.budget(settings.Meter{Unit: amount.Tokens}, "1,000,000")
	status, _ = r.ask(search)
	expect(t, "the status", status, 400)
	holds(t, r.Refusal(), `no bound for its use of "web_search"`)
	r.ask(response)
	expect(t, "a request with no limit", r.latest().body, `{"max_output_tokens":32000,"model":"m","input":"hi"}`)
	expect(t, "the refusal after it", r.Refusal(), "")

	r.budget(settings.Meter{Unit: amount.Dollars}, "1")
	r.ask(response)
	holds(t, r.Refusal(), "m has no price")
	r.price(broker.PriceDraft{Model: "*", Input: "4", Output: "20"})
	r.ask(`{"model":"m","input":"hi","service_tier":"priority"}`)
	holds(t, r.Refusal(), "m@priority has no price")
	r.ask(response)
	expect(t, "the dollars", r.tally(amount.Dollars), budget.Tally{Spent: 120*4 + 10*5 + 50*20})
	expect(t, "the requests", len(r.requests()), 3)
}

func TestRoutesAndPricesThatAreRefused(t *testing.T) {
	r := newRig(t)
	for field, draft := range map[string]broker.RouteDraft{
		"api": {API: "gemini", Secret: "TOKEN"}, "secret": {API: settings.OpenAI, Secret: "NONE"},
		"url": {API: settings.OpenAI, Secret: "TOKEN", URL: "http://example.test"}, "max_output": {API: settings.OpenAI, Secret: "TOKEN", MaxOutput: "0"},
	} {
		_, err := r.Broker.SetRoute(t.Context(), Admin, draft)
		refusedAt(t, "a route", err, field)
	}
	for field, draft := range map[string]broker.PriceDraft{
		"model": {Model: "a b", Input: "1", Output: "1"}, "input": {Model: "m", Input: "-1", Output: "1"}, "output": {Model: "m", Input: "1"},
		"cache_read": {Model: "m", Input: "1", Output: "1", CacheRead: "10001"}, "cache_write": {Model: "m", Input: "1", Output: "1", CacheWrite: "1e3"},
		"window": {Model: "m", Input: "1", Output: "1", Window: "200"},
	} {
		_, err := r.Broker.SetPrice(t.Context(), Admin, draft)
		refusedAt(t, "a price", err, field)
	}
}

// BenchmarkFirstByte takes turns between a model on loopback and the route in front of it, under a
// budget in tokens and one in dollars. It reports the medians of the time to the first event.
func BenchmarkFirstByte(b *testing.B) {
	const turn = `{"role":"user","content":[{"type":"text","text":"%s"}]},`
	for _, size := range []int{1 << 10, 64 << 10, 512 << 10} {
		b.Run(fmt.Sprint(size>>10, "KiB"), func(b *testing.B) {
			model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				_, _ = io.Copy(io.Discard, request.Body)
				says(200, messageStart+messageEnd)(w, request)
			}))
			defer model.Close()
			rig := newRig(b)
			rig.url = model.URL
			routed := rig.run(settings.Anthropic)
			direct := run{rig, &broker.Lease{URL: model.URL}, routed.path}
			rig.price(broker.PriceDraft{Model: "m", Input: "4", Output: "20"})
			rig.budget(settings.Meter{Unit: amount.Tokens}, "1000000000000")
			rig.budget(settings.Meter{Unit: amount.Dollars}, "1000000")
			part := fmt.Sprintf(turn, strings.Repeat(`a line of code that says \"something\" and ends\n`, 20))
			body := `{"model":"m","max_tokens":128000,"stream":true,"messages":[` + strings.Repeat(part, size/len(part)) + `{"role":"user","content":"go"}]}`
			var times [2][]time.Duration
			for b.Loop() {
				for i, r := range []run{direct, routed} {
					times[i] = append(times[i], firstByte(b, r.request(b.Context(), body)))
				}
			}
			median := func(times []time.Duration) float64 {
				return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
			}
			b.ReportMetric(median(times[0]), "direct-ms")
			b.ReportMetric(median(times[1])-median(times[0]), "added-ms")
		})
	}
}

func firstByte(b *testing.B, request *http.Request) time.Duration {
	began := time.Now()
	reply, err := http.DefaultClient.Do(request)
	Must(b, err)
	defer reply.Body.Close()
	stream := bufio.NewReader(reply.Body)
	_, err = stream.Peek(1)
	took := time.Since(began)
	Must(b, err)
	if all, _ := io.ReadAll(stream); string(all) != messageStart+messageEnd {
		b.Fatalf("the reply is %s", all)
	}
	return took
}
