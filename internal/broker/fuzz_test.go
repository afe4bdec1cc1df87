package broker

import (
	"bytes"
	"io"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
	"interlock/internal/settings"
	"interlock/internal/vault"
	"interlock/internal/wire"
)

// An operation is the same after its form is saved untouched, and no arguments move its request or break its body.
func FuzzOperation(f *testing.F) {
	f.Add("GET", "https://example.test/a/{x}/b?q={q}&fixed=1", "q?: list # what to find\nstate: open|closed", "", "?key", `{"x":"a b","state":"open","q":["1","&"]}`)
	f.Add("POST", "https://example.test/{x}.{y}", "n: integer", `{"a":["{n}"],"b":{"c":"{x}"}}`, "basic me", `{"x":"é","y":"json","n":1}`)
	f.Add("POST", "https://example.test/%2{x}", "", "", "", `{"x":"f"}`)
	f.Fuzz(func(t *testing.T, method, address, parameters, body, place, given string) {
		o, err := Draft{Name: "op", Description: "d", Secret: "S", Method: method, URL: address, Parameters: parameters, Body: body, Place: place}.operation()
		if err != nil {
			return
		}
		if again, err := draftOf(o).operation(); err != nil || !reflect.DeepEqual(again, o) {
			t.Fatalf("%+v is saved again as %+v (%v)", o, again, err)
		}
		if schema := inputSchema(o.Parameters); !schema.IsValid() {
			t.Fatalf("its schema is %s", schema)
		}
		arguments, err := readArguments(o.Parameters, jsontext.Value(given))
		if err != nil {
			return
		}
		request, err := newRequest(t.Context(), o, arguments)
		if err != nil {
			return
		}
		fixed, err := url.Parse(expand(o.URL, func(string) string { return "x" }))
		if sent := request.URL; err != nil || origin(sent) != origin(fixed) || strings.Count(sent.Path, "/") != strings.Count(fixed.Path, "/") {
			t.Errorf("%s became %s (%v)", o.URL, sent, err)
		}
		if sent, _ := io.ReadAll(request.Body); len(sent) > 0 && !jsontext.Value(sent).IsValid() {
			t.Errorf("its body is %s", sent)
		}
	})
}

func origin(u *url.URL) string { return u.Scheme + "://" + strings.TrimSuffix(u.Host, ":") }

// A request goes on with the limit that was reserved for it and no other change, at a cost that is never negative.
func FuzzModelRequest(f *testing.F) {
	f.Add([]byte(`{"model":"m","max_tokens":9000,"thinking":{"budget_tokens":10},"messages":[{"content":[{"type":"image","source":{"type":"base64"}}]}]}`))
	f.Add([]byte(` {"service_tier":"auto","model":"m","max_output_tokens":null,"tools":[{"type":"function","name":"f"}],"input":[{"type":"tool_reference","name":"f"}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, d := range []*dialect{&anthropic, &openAI} {
			s, err := surveyOf(d, body)
			if err != nil {
				continue
			}
			s.limitOutput(100)
			s.pinSpeed()
			before, _ := wire.ParseObject(body) // an object that it cannot read differs from what is sent
			sent, err := wire.ParseObject(s.body)
			if _, repeats := surveyOf(d, s.body); err != nil || repeats != nil || string(sent.Get(d.limit)) != strconv.FormatInt(s.limit, 10) ||
				!bytes.Equal(sent.Without(d.limit, d.speed).Encode(), before.Without(d.limit, d.speed).Encode()) {
				t.Fatalf("with the limit %d it goes on as %s (%v, %v)", s.limit, s.body, err, repeats)
			}
			if cost := s.cost(dearest(s.order)); s.input < framing || cost.Tokens.Most < 0 || cost.Micros.Most < 0 {
				t.Errorf("its input is %d, and its cost %+v", s.input, cost)
			}
		}
	})
}

func dearest(o order) tariff {
	return tariff{[]settings.Price{{Model: "*", Input: maxRate, Output: maxRate, CacheRead: maxRate, CacheWrite: maxRate, Window: maxTokens}}, o}
}

// No reply gives money back to a budget.
func FuzzModelStream(f *testing.F) {
	f.Add([]byte(`{"type":"message_start","message":{"usage":{"input_tokens":99999999,"cache_creation_input_tokens":5,"cache_creation":{"ephemeral_1h_input_tokens":9}}}}
{"type":"message_delta","usage":{"output_tokens":1,"iterations":[{"type":"compaction","input_tokens":7}],"server_tool_use":{"web_search_requests":2}}}
{"type":"message_stop"}`))
	f.Add([]byte(`{"type":"response.completed","response":{"usage":{"input_tokens":5,"output_tokens":-1,"input_tokens_details":{"cached_tokens":9}}}}`))
	f.Fuzz(func(t *testing.T, events []byte) {
		for _, d := range []*dialect{&anthropic, &openAI} {
			x := passage{tariff: dearest(order{model: "gpt-5", anyRegion: true}), clean: newScrubber("a secret")}
			for data := range bytes.Lines(events) {
				if x.meter.feed(d, data); x.meter.ended {
					break
				}
			}
			spent := x.outcome()
			if n := spent.Tokens; min(n.Input, n.Output, n.CacheRead, n.CacheWrite, spent.CostMicros) < 0 || n.Total() > 0 && spent.CostMicros == 0 {
				t.Errorf("it spent %+v", spent)
			}
		}
	})
}

// Wherever a reply is cut, its credential is masked as in the whole reply.
func FuzzScrubber(f *testing.F) {
	f.Add(`k/e y+"é&\x`, `{"error":"%25\\u00`, `&amp;`, uint(24))
	f.Fuzz(func(t *testing.T, secret, before, after string, cut uint) {
		if len(secret) < vault.MinSecret || len(secret) > 64 || strings.ContainsAny(secret, capability.Mask[:1]+capability.Mask[len(capability.Mask)-1:]) {
			return
		}
		clean := newScrubber(secret)
		for _, form := range []string{secret, url.QueryEscape(secret), url.QueryEscape(url.QueryEscape(secret))} {
			text := before + form + after
			whole, limit := clean.text(text), int(cut%uint(len(text)))
			if strings.Contains(whole, secret) || !strings.Contains(whole, capability.Mask) {
				t.Fatalf("%q became %q", text, whole)
			}
			if head := clean.head(text[:min(len(text), limit+clean.reach())], limit); !strings.HasPrefix(whole, head) {
				t.Fatalf("cut at %d, %q became %q", limit, whole, head)
			}
		}
	})
}
