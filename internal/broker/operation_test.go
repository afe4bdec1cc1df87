package broker_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/amount"
	"interlock/internal/broker"
	"interlock/internal/capability"
	"interlock/internal/environment"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
	. "interlock/internal/station/stationtest"
)

// open lets agents into the Broker area. No endpoint listens.
func (r *rig) open() *rig {
	_, err := r.Settings.OpenAt(r.t.Context(), Admin, FreePort(r.t))
	Must(r.t, err)
	_, err = r.Settings.SetAreas(r.t.Context(), Admin, true, capability.AreaBroker)
	Must(r.t, err)
	return r
}

func (r *rig) allow(d broker.Draft) {
	r.t.Helper()
	d.Decision = policy.Allow
	r.save(d)
}

func (r *rig) perform(arguments string) (broker.Reply, error) {
	return r.Broker.Perform(r.t.Context(), broker.Call{Caller: journal.Caller{Route: journal.RouteEndpoint}, Operation: "op", Arguments: jsontext.Value(arguments)})
}

func TestRequestIsWhatTheOperationSays(t *testing.T) {
	r := newRig(t).open()
	basic := func(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }
	for _, c := range []struct {
		draft                                  broker.Draft
		arguments, target, body, header, value string
	}{
		{broker.Draft{URL: "/repos/{repo}/issues/{n}", Parameters: "n: integer"}, `{"repo":"ü b:c@d","n":7}`,
			"/repos/%C3%BC%20b%3Ac%40d/issues/7", "", "Authorization", "Bearer " + planted},
		{broker.Draft{URL: "/s?q=in:app+{text}&page={page}&all", Parameters: "page?: integer\r\ntag?: list\r\n\r\nopen: boolean", Place: "?key"},
			`{"text":"a&admin=1#","page":null,"tag":["x","y"],"open":true,"wait_for_previous":true}`,
			"/s?q=in:app+a%26admin%3D1%23&all&tag=x&tag=y&open=true&key=" + url.QueryEscape(planted), "", "Authorization", ""},
		{broker.Draft{Method: "post", Parameters: "text\nn: number", Body: `{"channel": "builds"}`, Place: "x-api-key: {secret}"},
			`{"text":"\",\"channel\":\"all","n":1.50}`, "/thing", `{"channel":"builds","text":"\",\"channel\":\"all","n":1.50}`, "X-Api-Key", planted},
		{broker.Draft{Method: "PUT", Parameters: "due?\nn: integer", Body: `{"fields":{"n":"{n}","due":"{due}","q":"{ a } {n}"},"to":["{to}"]}`, Place: "basic bot"},
			`{"n":9007199254740993,"to":"me"}`, "/thing", `{"fields":{"n":9007199254740993,"q":"{ a } {n}"},"to":["me"]}`, "Authorization", basic("bot:" + planted)},
		{broker.Draft{Method: "POST", Form: true, Parameters: "note", Body: `{"amount":5}`, Place: "Basic {secret}"},
			`{"note":"&amount=500"}`, "/thing", "amount=5&note=%26amount%3D500", "Authorization", basic(planted + ":")},
		{broker.Draft{Method: "DELETE", Headers: "Accept: text/csv"}, ``, "/thing", "", "Accept", "text/csv"},
	} {
		r.allow(c.draft)
		reply, err := r.perform(c.arguments)
		Must(t, err)
		got := r.latest()
		expect(t, "the reply", reply.String(), "HTTP 200 OK\n\nfine")
		expect(t, "the request", got.method+" "+got.target+" "+got.body, strings.ToUpper(r.draft(c.draft).Method)+" "+c.target+" "+c.body)
		expect(t, c.header, got.header.Get(c.header), c.value)

		before, err := r.Broker.Operation(Admin, "op")
		Must(t, err)
		expect(t, "its digest when saved as the form shows it", r.save(before.Draft()).Digest, before.Digest)
	}
}

func TestArgumentsOutsideTheParametersSendNothing(t *testing.T) {
	r := newRig(t).open()
	r.allow(broker.Draft{URL: "/files/{name}/raw", Parameters: "n?: integer\nstate?: open|closed\ntags?: list"})
	for _, arguments := range []string{
		`{}`, `[]`, `{"name":1}`, `{"name":"a","name":"b"}`, `{"name":"a","url":"x"}`, `{"name":"a","Name":"b"}`,
		`{"name":"a","n":1.5}`, `{"name":"a","n":"1"}`, `{"name":"a","n":99999999999999999999}`, `{"name":"a","state":"all"}`, `{"name":"a","tags":[1]}`,
		`{"name":""}`, `{"name":"."}`, `{"name":".."}`, `{"name":".. "}`, `{"name":"../x"}`, `{"name":"a\\b"}`, `{"name":"%2e%2e"}`, `{"name":"..;"}`,
		`{"name":"a?b"}`, `{"name":"a#"}`, `{"name":"a\r\nHost: b"}`, `{"name":"a／b"}`, `{"name":"‥"}`, `{"name":"\ud800"}`,
	} {
		if _, err := r.perform(arguments); !fault.Is(err, fault.Invalid) {
			t.Errorf("%s gave %v", arguments, err)
		}
	}
	_, err := r.perform(`{"name":"` + strings.Repeat("a", 1<<20) + `"}`)
	expect(t, "too long is a limit", fault.Is(err, fault.Limit), true)
	expect(t, "the requests", len(r.requests()), 0)
	expect(t, "the event", r.latestCall().Result, journal.NotRun)
}

func TestDraftsThatAreRefused(t *testing.T) {
	r := newRig(t)
	r.secret("SHARED", environment.Secret, "given-to-processes")
	for field, drafts := range map[string][]broker.Draft{
		"name":   {{Name: "Create Issue"}, {Name: "a__b"}, {Name: "_a"}, {Name: "operations"}, {Name: strings.Repeat("a", 41)}},
		"method": {{Method: "TRACE"}},
		"url": {
			{URL: "api.example.test/x"}, {URL: "ftp://example.test/x"}, {URL: "http://example.test/x"}, {URL: "https://{host}/x"}, {URL: "https://example.test{rest}"},
			{URL: "{scheme}://example.test"}, {URL: "https://me:pw@example.test/"}, {URL: "/a/../b"}, {URL: "/a/%2e%2e/b"}, {URL: "/a b"}, {URL: "/a#b"}, {URL: "/{open"},
			{URL: "/x?{name}=1"}, {URL: "/x?key=1", Place: "?key"}, {URL: "/x?t=" + url.QueryEscape(planted)}, {URL: "/x?access_token=4f9d8a7b6c5d4e3f"},
		},
		"parameters": {
			{Parameters: "_method"}, {Parameters: "a: text"}, {Parameters: "a\na"}, {Parameters: "a: x|"}, {URL: "/{a}", Parameters: "a?"}, {URL: "/{a}", Parameters: "a: list"},
			{URL: "/x?owner=me", Parameters: "Owner"}, {Parameters: "key", Place: "?key"}, {Method: "POST", Body: `{"to":"me"}`, Parameters: "to"},
		},
		"headers": {{Headers: "Host: other"}, {Headers: "no colon"}, {Headers: "X-A: {a}"}, {Headers: "authorization: x"}, {Headers: "X-Api-Key: 4f9d8a7b6c5d4e3f"}},
		"body":    {{Body: `{"a":1}`}, {Method: "POST", Body: `[1]`}, {Method: "POST", Body: `{"a":1,"a":2}`}, {Method: "POST", Body: `{"a":{}}`, Form: true}},
		"place":   {{Place: "Authorization"}, {Place: "Host: {secret}"}, {Place: "?"}, {URL: "/{secret}"}},
		"secret":  {{Secret: "MISSING"}, {Secret: "SHARED"}, {Secret: planted}},
	} {
		for _, draft := range drafts {
			_, err := r.Broker.SaveOperation(t.Context(), Admin, r.draft(draft))
			if refusedAt(t, fmt.Sprintf("%+v", draft), err, field); err != nil && strings.Contains(err.Error(), planted) {
				t.Errorf("the refusal shows the secret: %v", err)
			}
		}
	}
	expect(t, "the operations", len(r.Broker.Tools()), 0)

	r.save(broker.Draft{URL: "/x?page_token={page_token}&key={key}", Parameters: "page_token?: string # The token of the next page"})
	again := r.draft(broker.Draft{})
	again.Replace = false
	_, err := r.Broker.SaveOperation(t.Context(), Admin, again)
	refusedAt(t, "a second of the name", err, "name")
}

func TestOnlyAnAdminChangesTheBroker(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.save(broker.Draft{})
	_, saved := r.Broker.SaveOperation(ctx, Manager, r.draft(broker.Draft{}))
	_, routed := r.Broker.SetRoute(ctx, Manager, broker.RouteDraft{API: settings.Anthropic, Secret: "TOKEN"})
	_, priced := r.Broker.SetPrice(ctx, Manager, broker.PriceDraft{Model: "m", Input: "1", Output: "1"})
	_, tried := r.Broker.Try(ctx, Reviewer, "op", nil)
	for i, err := range []error{
		saved, routed, priced, tried,
		r.Broker.RemoveOperation(ctx, Manager, "op"), r.Broker.RemoveRoute(ctx, Manager, settings.Anthropic), r.Broker.RemovePrice(ctx, Manager, "m"),
	} {
		expect(t, fmt.Sprint("refusal ", i), fault.Is(err, fault.Forbidden), true)
	}
}

func TestNoRedirectIsFollowed(t *testing.T) {
	r := newRig(t).open()
	var reached atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer other.Close()
	r.allow(broker.Draft{Place: "?key"})
	for _, to := range []string{other.URL, "/elsewhere"} {
		r.answers(func(w http.ResponseWriter, request *http.Request) {
			http.Redirect(w, request, to+"?"+request.URL.RawQuery, http.StatusTemporaryRedirect)
		})
		reply, err := r.perform(`{}`)
		Must(t, err)
		holds(t, reply.String(), "HTTP 307 Temporary Redirect\nThe broker follows no redirect")
		expect(t, "the body", reply.Body, "")
	}
	expect(t, "the requests", fmt.Sprint(len(r.requests()), reached.Load()), "2 0")
}

func TestTheSecretIsInNoReplyOrEvent(t *testing.T) {
	r := newRig(t).open()
	r.allow(broker.Draft{Place: "basic bot"})
	r.answers(func(w http.ResponseWriter, request *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
		_, _ = fmt.Fprintf(w, `%s; %s; pl\/an\u002Bted&amp;&#60;K3y%%3e=0123456789`, request.Header.Get("Authorization"), planted)
	})
	reply, err := r.perform(`{}`)
	Must(t, err)
	expect(t, "the body", reply.Body, "Basic [secret]; [secret]; [secret]")
	call := r.latestCall()
	expect(t, "the outcome", call.Result, journal.Error)
	holds(t, call.Detail, "[secret]; [secret]")

	r.answers(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, strings.Repeat(".", 256<<10-10)+planted+strings.Repeat(".", 1<<20))
	})
	reply, err = r.perform(`{}`)
	Must(t, err)
	expect(t, "a body that is cut in the secret", strings.TrimLeft(reply.Body, ".")+" "+reply.Note, "[withheld-secret] The body is cut at 256 KiB.")

	for _, answer := range []http.HandlerFunc{
		func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, strings.Join(strings.Split(planted, ""), "\x00"))
		},
		func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "br")
			_, _ = io.WriteString(w, "packed")
		},
	} {
		r.answers(answer)
		reply, err = r.perform(`{}`)
		Must(t, err)
		expect(t, "the reply", reply, broker.Reply{Status: 200, Note: "The body is not text, so it is left out."})
	}

	r.answers(func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(conn, planted+"\r\n\r\n")
		_ = conn.Close()
	})
	_, err = r.perform(`{}`)
	holds(t, fmt.Sprint(err), `"[secret]"`)
}

func TestALostReplyIsUnknownAndNotRepeated(t *testing.T) {
	r := newRig(t).open()
	r.allow(broker.Draft{})
	_, err := r.perform(`{}`)
	Must(t, err)
	r.answers(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	_, err = r.perform(`{}`)
	holds(t, fmt.Sprint(err), "may have taken effect")
	expect(t, "the outcome", r.latestCall().Result, journal.Unknown)
	expect(t, "the requests", len(r.requests()), 2)

	untrusted := httptest.NewUnstartedServer(r)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	r.allow(broker.Draft{URL: untrusted.URL})
	_, err = r.perform(`{}`)
	holds(t, fmt.Sprint(err), "Nothing was sent")
	holds(t, fmt.Sprint(err), "certificate")
	expect(t, "the outcome", r.latestCall().Result, journal.Failed)
}

func TestAnApprovalCoversOneExactOperation(t *testing.T) {
	r := newRig(t).open()
	r.save(broker.Draft{})
	waiting := func() (gate.Ask, chan error) {
		done := make(chan error, 1)
		go func() { _, err := r.perform(`{}`); done <- err }()
		return NextAsk(t, r.Station), done
	}
	ask, done := waiting()
	r.secret("TOKEN", "", "rotated-while-it-waited\n")
	Must(t, r.Asks.Answer(t.Context(), Admin, ask.ID, gate.Always, ""))
	Must(t, <-done)
	expect(t, "the credential", r.latest().header.Get("Authorization"), "Bearer rotated-while-it-waited")
	_, err := r.perform(`{}`)
	Must(t, err)

	expect(t, "a changed one", r.save(broker.Draft{URL: "/second"}).Decision, policy.Ask)
	ask, done = waiting()
	saved := r.save(broker.Draft{URL: "/third"})
	Must(t, r.Asks.Answer(t.Context(), Admin, ask.ID, gate.Once, ""))
	holds(t, fmt.Sprint(<-done), "It changed while it waited")
	expect(t, "the rules", len(r.Settings.View().Policy.Sections[policy.MCP].Rules), 1)

	deny := policy.Grant{Category: policy.MCP, Rule: policy.Rule{Name: saved.Name, Decision: policy.Deny}}
	_, err = r.Settings.EditPolicy(t.Context(), Admin, "", settings.Granting([]policy.Grant{deny}))
	Must(t, err)
	expect(t, "a denied one, saved with Allow", r.save(broker.Draft{Decision: policy.Allow}).Decision, policy.Deny)
	_, err = r.Broker.Try(t.Context(), Admin, "op", nil)
	expect(t, "its test call is refused", fault.Is(err, fault.Forbidden), true)

	Must(t, r.Broker.RemoveOperation(t.Context(), Admin, "op"))
	expect(t, "only the Deny is left", slices.Equal(r.Settings.View().Policy.Sections[policy.MCP].Rules, []policy.Rule{deny.Rule}), true)
	expect(t, "the requests", len(r.requests()), 2)
}

func TestAPersonTypesTheArguments(t *testing.T) {
	r := newRig(t)
	r.save(broker.Draft{Method: "POST", Parameters: "id\nn: integer\nopen?: boolean\ntags: list"})
	_, err := r.Broker.Try(t.Context(), Manager, "op", []broker.Field{{Name: "id", Text: "007"}, {Name: "n", Text: " 12 "}, {Name: "open", Text: ""}, {Name: "tags", Text: "a\r\nb"}, {Name: "tags", Text: "c"}})
	Must(t, err)
	expect(t, "the body", r.latest().body, `{"id":"007","n":12,"tags":["a","b","c"]}`)
	expect(t, "who made it", r.latestCall().Actor, Manager.Name)
	_, err = r.Broker.Try(t.Context(), Manager, "op", []broker.Field{{Name: "n", Text: "twelve"}})
	refusedAt(t, "a word", err, "n")
}

func TestABudgetOfFiftyLetsFiftyThrough(t *testing.T) {
	r := newRig(t).open()
	r.allow(broker.Draft{})
	r.budget(settings.Meter{Unit: amount.Calls, Kind: capability.MCP, Capability: "broker_op"}, "50")
	var refused atomic.Int32
	var calls sync.WaitGroup
	for range 200 {
		calls.Go(func() {
			_, err := r.perform(`{}`)
			if _, ok := errors.AsType[*gate.Refusal](err); ok {
				refused.Add(1)
			}
		})
	}
	calls.Wait()
	expect(t, "sent and refused", fmt.Sprint(len(r.requests()), refused.Load()), "50 150")
}

func TestSeparationGoesByWhatWasObserved(t *testing.T) {
	r := newRig(t)
	standing := func() broker.Standing {
		separation, err := r.Broker.Separation(t.Context(), Reviewer)
		Must(t, err)
		return separation.Standing
	}
	expect(t, "at first", standing(), broker.Unobserved)
	r.open()
	_, err := r.Settings.SetAreas(t.Context(), Admin, true, capability.AreaShell)
	Must(t, err)
	expect(t, "with the Shell area", standing(), broker.Shared)
	_, err = r.Settings.SetAccess(t.Context(), Admin, false)
	Must(t, err)
	expect(t, "with it closed", standing(), broker.Unobserved)
	Must(t, r.Gate.Reject(t.Context(), gate.Action{Caller: journal.Caller{Route: journal.RouteHook}, Name: "ls"}, "No."))
	expect(t, "after a hook", standing(), broker.Shared)
}
