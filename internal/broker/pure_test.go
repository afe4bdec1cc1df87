package broker

import (
	"encoding/base64"
	"fmt"
	"net"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"interlock/internal/journal"
	"interlock/internal/settings"
	"interlock/internal/wire"
)

func TestNoArgumentLeavesItsPlace(t *testing.T) {
	o, err := Draft{Name: "op", Method: "GET", URL: "https://example.test/a/{x}{y}/b?q={q}&fixed=1", Secret: "S"}.operation()
	if err != nil {
		t.Fatal(err)
	}
	text := rapid.OneOf(rapid.String(), rapid.StringOfN(rapid.RuneFrom([]rune("./\\%2eE?#&=;:@{}q \r\n")), 0, 5, -1), rapid.StringMatching(`[a-z.:@ ]{1,4}`))
	rapid.Check(t, func(t *rapid.T) {
		x, y, q := text.Draw(t, "x"), text.Draw(t, "y"), text.Draw(t, "q")
		request, err := newRequest(t.Context(), o, wire.Object{}.With("x", wire.Quote(x)).With("y", wire.Quote(y)).With("q", wire.Quote(q)))
		if err != nil {
			return
		}
		sent, err := url.ParseRequestURI(request.URL.RequestURI())
		if err != nil || request.URL.Host != "example.test" || !slices.Equal(strings.Split(sent.JoinPath().Path, "/"), []string{"", "a", x + y, "b"}) ||
			sent.Query().Encode() != (url.Values{"q": {q}, "fixed": {"1"}}).Encode() {
			t.Fatalf("the request is %s (%v)", request.URL, err)
		}
	})
}

func TestScrubberFindsEverySpelling(t *testing.T) {
	eachByte := func(format string) func(rune) string {
		return func(r rune) (text string) {
			for _, b := range []byte(string(r)) {
				text += fmt.Sprintf(format, b)
			}
			return text
		}
	}
	eachUnit := func(format string) func(rune) string {
		return func(r rune) (text string) {
			for _, unit := range utf16.AppendRune(nil, r) {
				text += fmt.Sprintf(format, unit)
			}
			return text
		}
	}
	spellings := []func(rune) string{
		func(r rune) string { return string(r) }, func(r rune) string { return url.QueryEscape(string(r)) },
		func(r rune) string { return fmt.Sprintf("&#%d;", r) }, func(r rune) string { return fmt.Sprintf("&#x%X;", r) },
		eachByte("%%%02x"), eachByte("%%25%02X"), eachByte(`\x%02x`), eachUnit(`\u%04X`), eachUnit(`\\u%04x`),
	}
	rapid.Check(t, func(t *rapid.T) {
		secret := "k" + rapid.StringOfN(rapid.RuneFrom([]rune(`abZ019-_/+= "\%&<é😀`)), 10, 30, -1).Draw(t, "secret") + "k"
		var spelled string
		for _, r := range secret {
			spelled += rapid.SampledFrom(spellings).Draw(t, "spelling")(r)
		}
		clean := newScrubber(secret)
		if got := clean.text("50% (" + spelled + `) \`); got != `50% ([secret]) \` {
			t.Fatalf("%s became %s", spelled, got)
		}
		before := rapid.StringN(0, 5, -1).Draw(t, "before")
		packed := url.QueryEscape(base64.StdEncoding.EncodeToString([]byte(before + secret + "more")))
		if got := clean.text(packed); !strings.Contains(got, "[secret]") {
			t.Fatalf("%s stayed", got)
		}
		if other := rapid.StringOf(rapid.RuneFrom([]rune(`\ux%&#;25d8+k`))).Draw(t, "other"); clean.text(other) != other {
			t.Fatalf("%s was changed", other)
		}
	})
}

func TestBounds(t *testing.T) {
	const tool, image = `{"name":"t","input_schema":{"type":"object"}}`, `{"type":"image","source":{"type":"base64","data":"AAAA"}}`
	const reference = `{"type":"tool_reference","tool_name":"t"}`
	said := func(parts string) string { return `"messages":[{"role":"user","content":[` + parts + `]}]` }
	const byWindow, none = -1, -2
	for _, c := range []struct {
		dialect *dialect
		members string
		extra   int // the tokens beyond the request's bytes, the framing and the output
	}{
		{&anthropic, said(`{"type":"tool_use","input":{"type":"web_search","content":[{"type":"x"}]}}`) + `,"container":null`, 0},
		{&anthropic, `"context_management":{"edits":[{"type":"clear_thinking_20251015","keep":{"type":"thinking_turns"}}]}`, 0},
		{&anthropic, said(`{"type":"mid_conv_system","content":[{"type":"text"}]}`) + `,"fallback_credit_token":"t"`, 0},
		{&openAI, `"input":[{"type":"input_image"}]`, 50_000 - len(`{"type":"input_image"}`)},
		{&anthropic, said(`{"type":"document","source":{"type":"text","data":"x"}}`), 0},
		{&anthropic, said(`{"type":"tool_result","content":[` + image + `]}`), 10_000 - len(image)},
		{&anthropic, said(`{"type":"image","content":[` + image + `]}`), 10_000 - len(`{"type":"image","content":[]}`+image)},
		{&anthropic, said(reference+","+reference) + `,"tools":[` + tool + `]`, 2 * len(tool)},
		{&anthropic, said(`{"type":"document","source":{"type":"base64","data":"x"}}`), byWindow},
		{&anthropic, `"tools":[{"type":"web_search_20250305"}]`, none},
		{&anthropic, `"tools":[{"typ\u0065":"code_execution_20260120"}]`, none},
		{&anthropic, said(`{"type":"tool_addition","tool":{"type":"tool_definition","definition":{"type":"web_fetch_20250910"}}}`), none},
		{&anthropic, `"context_management":{"edits":[{"type":"compact_20260112"}]}`, none},
		{&anthropic, `"mcp_servers":[{}]`, none},
		{&anthropic, `"Max_Tokens":999999`, none},
		{&openAI, `"input":[{"type":"reasoning","id":"r","encrypted_content":"x","summary":[{"type":"summary_text"}]}],"background":false`, 0},
		{&openAI, `"tools":[{"type":"tool_search","execution":"client"},{"type":"custom","format":{"type":"grammar"}}]`, 0},
		{&openAI, `"previous_response_id":"r"`, byWindow},
		{&openAI, `"input":[{"id":"stored"}]`, byWindow},
		{&openAI, `"input":[{"type":"reasoning","id":"r"}]`, byWindow},
		{&openAI, `"input":[{"type":"function_call_output","output":[{"type":"input_file"}]}]`, byWindow},
		{&openAI, `"input":[{"type":"additional_tools","tools":[{"type":"namespace","tools":[{"type":"mcp"}]}]}]`, none},
		{&openAI, `"tools":[{"type":"tool_search"}]`, none},
		{&openAI, `"input":[{"type":"agent_message","content":[{"type":"encrypted_content"}]},{"type":"configuration_update","reasoning":{"effort":"low"}}]`, 0},
		{&openAI, `"input":[{"type":"configuration_update","tools":{"add":[{"definition":{"type":"web_search"}}]}}]`, none},
		{&openAI, `"prompt":{"id":"p"}`, none},
		{&openAI, `"reasoning":{"mode":"pro"}`, none},
		{&openAI, `"background":true`, none},
	} {
		body := `{"model":"m","` + c.dialect.limit + `":7,` + c.members + `}`
		found, err := surveyOf(c.dialect, []byte(body))
		if err != nil {
			t.Fatal(body, err)
		}
		want := [2]int64{}
		if c.extra >= 0 {
			most := int64(len(body) + framing + 7 + c.extra)
			want = [2]int64{most, most}
		} else if c.extra == byWindow {
			want[1] = 200_007
		}
		for i, window := range []int64{0, 200_000} {
			if got := found.cost(tariff{[]settings.Price{{Model: "m", Window: window}}, found.order}).Tokens; got.Most != want[i] || (got.Unknown == "") != (want[i] > 0) {
				t.Errorf("%s with a window of %d: %+v; want %d", c.members, window, got, want[i])
			}
		}
	}
}

func TestLimitOutput(t *testing.T) {
	for body, want := range map[string]string{
		`{"model":"m", "max_tokens" : 128000 }`:                                `{"model":"m", "max_tokens" : 32000 }`,
		`{"model":"m","max_tokens":500}`:                                       `{"model":"m","max_tokens":500}`,
		`{"model":"m","max_tokens":0}`:                                         `{"model":"m","max_tokens":0}`,
		`{"max_tokens":null,"model":"m"}`:                                      `{"max_tokens":32000,"model":"m"}`,
		` {"model":"m"}`:                                                       ` {"max_tokens":32000,"model":"m"}`,
		`{"model":"m","max_tokens":128000,"thinking":{"budget_tokens":40000}}`: `{"model":"m","max_tokens":72000,"thinking":{"budget_tokens":40000}}`,
	} {
		found, err := surveyOf(&anthropic, []byte(body))
		if err != nil {
			t.Fatal(err)
		}
		if found.limitOutput(32000); string(found.body) != want || !strings.Contains(want, fmt.Sprint(found.limit)) {
			t.Errorf("%s became %s, with a limit of %d", body, found.body, found.limit)
		}
	}
}

func TestNoUsageCostsMoreThanItsWorstCase(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rate := func() settings.Rate { return settings.Rate(rapid.Int64Range(0, int64(maxRate)).Draw(t, "rate")) }
		upTo := func(most int64) int64 { return rapid.Int64Range(0, most).Draw(t, "tokens") }
		price, input, output := settings.Price{Input: rate(), Output: rate(), CacheRead: rate(), CacheWrite: rate()}, upTo(maxTokens), upTo(maxTokens)
		u := usage{Tokens: journal.Tokens{Input: upTo(input), Output: upTo(output)}}
		u.CacheWrite = upTo(input - u.Input)
		u.CacheRead, u.hourWrites = upTo(input-u.Input-u.CacheWrite), upTo(u.CacheWrite)
		if cost, worst := u.cost(price), worstCost(price, input, output, u.hourWrites > 0); cost < 0 || cost > worst {
			t.Fatalf("it costs %d of at most %d", cost, worst)
		}
	})
}

func TestTheClosestPriceWins(t *testing.T) {
	prices := []settings.Price{{Model: "*"}, {Model: "opus-5*"}, {Model: "opus-5"}, {Model: "opus-*"}, {Model: "opus-*@fast"}}
	for name, want := range map[string]string{"opus-5": "opus-5", "opus-5-6": "opus-5*", "opus-4": "opus-*", "x": "*", "opus-5@fast": "opus-*@fast", "x@fast": "", "opus-5@fast@us": ""} {
		if got, _ := priceOf(prices, name); got.Model != want {
			t.Errorf("%s has the price of %q; want %q", name, got.Model, want)
		}
	}
}

func TestWhoseProgramsConnect(t *testing.T) {
	for want, cases := range map[Standing][][]int{Unobserved: {nil}, Apart: {{1001}}, Shared: {{1000}, {0}, {1001, 1000}}} {
		for _, peers := range cases {
			if got := weighUsers(1000, peers, nil, nil); got.Standing != want {
				t.Errorf("with the users %v it is %+v", peers, got)
			}
		}
	}
	if runtime.GOOS != "linux" {
		return
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	address := listener.Addr().(*net.TCPAddr)
	before := connectedUsers(address.Port)
	conn, err := net.Dial("tcp", address.String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if after := connectedUsers(address.Port); len(before) > 0 || !slices.Contains(after, os.Getuid()) {
		t.Errorf("the users are %v, then %v", before, after)
	}
}
