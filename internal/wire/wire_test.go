package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"
)

func TestMessagesPassUnchanged(t *testing.T) {
	for _, line := range []string{
		`{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/call","params":{"z":1.50,"name":"a","arguments":{"n":9007199254740993,"half":"\ud83d"}}}`,
		`{"jsonrpc":"2.0","id":"a","result":{"content":[{"type":"hologram"}],"new":null}}`,
		`{"jsonrpc":"2.0","id":1,"result":{}}`,
		`{"jsonrpc":"2.0","id":null,"error":{"code":-1,"message":"no","data":[1e400]}}`,
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`,
	} {
		m, err := ParseStrict([]byte(line))
		if err != nil {
			t.Errorf("%s: %v", line, err)
		} else if got := string(m.Append(nil)); got != line {
			t.Errorf("got  %s\nwant %s", got, line)
		}
	}
}

func TestStrictRefusals(t *testing.T) {
	call := func(params string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":` + params + `}`
	}
	for body, want := range map[string]int{
		call(`{"name":"a","name":"b"}`):                CodeInvalidRequest,
		call(`{"name":"a","n\u0061me":"b"}`):           CodeInvalidRequest,
		call(`{"name":"a","arguments":{"p":1,"p":2}}`): CodeInvalidRequest,
		call(`{"name":"a","NAME":"b"}`):                CodeInvalidParams,
		call(`{"name":"a","argumentſ":{"p":1}}`):       CodeInvalidParams,
		call(`[]`):                                    CodeInvalidRequest,
		call("{\"name\":\"\xff\"}"):                   CodeParse,
		call(`{"name":`):                              CodeParse,
		call(strings.Repeat(`{"a":`, 20000)):          CodeParse,
		call(`{}`) + "{}":                             CodeInvalidRequest,
		"[" + call(`{}`) + "]":                        CodeInvalidRequest,
		`{"id":1,"method":"ping"}`:                    CodeInvalidRequest,
		`{"jsonrpc":"2.0","id":null,"method":"ping"}`: CodeInvalidRequest,
		`{"jsonrpc":"2.0"}`:                           CodeInvalidRequest,
		``:                                            CodeParse,
	} {
		if _, err := ParseStrict([]byte(body)); err == nil || err.Code != want {
			t.Errorf("%.100s: got %+v, want code %d", body, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"m\",\"params\":{\"a\":[\r\n1,\n2]}}"))
	f.Add([]byte(`{"id":1,"error":{"code":1.5,"message":7}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Parse(data)
		if err != nil {
			return
		}
		line := m.Append(nil)
		again, err := Parse(line)
		if err != nil || bytes.ContainsAny(line, "\r\n") || !bytes.Equal(again.Append(nil), line) {
			t.Fatalf("%q became %q: %v", data, line, err)
		}
	})
}

func TestWithLeavesOneValueAndTheOriginal(t *testing.T) {
	const original = `{"a":1,"b":2,"a":3}`
	object, err := ParseObject([]byte(original))
	if err != nil {
		t.Fatal(err)
	}
	got := string(object.With("a", jsontext.Value("4")).Encode()) + string(object.Without("a").Encode()) + string(object.Encode())
	if want := `{"a":4,"b":2}{"b":2}` + original; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnyTextSurvivesAHeader(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.Just("=?base64?QQ==?=")).Draw(t, "text")
		spelled := EncodeHeader(text)
		got, ok := HeaderText(http.Header{HeaderName: {strings.TrimSpace(spelled)}}, HeaderName)
		if !ok || got != text || strings.ContainsAny(spelled, "\r\n\x00") {
			t.Fatalf("%q came back as %q", spelled, got)
		}
	})
}

func TestAbilitiesSurviveEncoding(t *testing.T) {
	for abilities := range CanListRoots << 1 {
		if abilities&CanSample == 0 && abilities&(CanSampleTools|CanSampleContext) != 0 {
			continue
		}
		declared, _ := ParseObject(abilities.Encode())
		if got := ParseAbilities(declared); got != abilities {
			t.Errorf("%b came back as %b", abilities, got)
		}
	}
}

func TestMirrors(t *testing.T) {
	parse := func(properties string) (Mirrors, error) {
		return ParseMirrors(Object{{"inputSchema", jsontext.Value(`{"properties":{` + properties + `}}`)}})
	}
	for _, invalid := range []string{
		`"a":{"type":"object","x-mcp-header":"A"}`,
		`"a":{"type":"string","x-mcp-header":"A B"}`,
		`"a":{"type":"array","items":{"type":"string","x-mcp-header":"A"}}`,
		`"a":{"anyOf":[{"type":"null"},{"properties":{"b":{"type":"string","x-mcp-header":"B"}}}]}`,
		`"a":{"$ref":"#/properties/a/$defs/b","$defs":{"b":{"type":"string","x-mcp-header":"B"}}}`,
		strings.Repeat(`"a":{"properties":{`, maxMirrorDepth) + `"b":{"type":"string","x-mcp-header":"B"}` + strings.Repeat("}}", maxMirrorDepth),
		`"a":{"type":"string","x-mcp-header":"A"},"b":{"type":"string","x-mcp-header":"a"}`,
	} {
		if _, err := parse(invalid); err == nil {
			t.Errorf("accepted %s", invalid)
		}
	}
	mirrors, err := parse(`"a":{"properties":{"n":{"type":"integer","x-mcp-header":"N"}}},"b":{"type":"string","x-mcp-header":"B"},` +
		`"data":{"default":{"x-mcp-header":"C"},"items":{"properties":{"x-mcp-header":{"type":"string"}}}}`)
	if err != nil {
		t.Fatal(err)
	}
	params, header := Object{{"arguments", jsontext.Value(`{"a":{"n":42.0}}`)}}, http.Header{}
	if mirrors.Check(header, params) == nil {
		t.Error("accepted a missing header")
	}
	if mirrors.Set(header, params); header.Get("Mcp-Param-N") != "42" || mirrors.Check(header, params) != nil {
		t.Errorf("headers are %v", header)
	}
	if header.Set("Mcp-Param-B", "x"); mirrors.Check(header, params) == nil {
		t.Error("accepted a header without its argument")
	}
}

func TestEventReader(t *testing.T) {
	var events EventReader
	events.Reset(strings.NewReader(": hello\r\nid: 1\r\nretry: 20\r\ndata:\r\n\r\nevent: e\ndata: a\ndata:b\n\nid: 2\ndata: cut"))
	if name, data, err := events.Next(); name != "e" || string(data) != "a\nb" || err != nil {
		t.Errorf("got %q %q %v", name, data, err)
	}
	if _, _, err := events.Next(); !errors.Is(err, io.EOF) || events.LastID != "1" || events.Retry != 20*time.Millisecond {
		t.Errorf("got %v after id %q and retry %v", err, events.LastID, events.Retry)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestAnEndlessLineIsRefused(t *testing.T) {
	if _, err := ReadLine(bufio.NewReaderSize(endless{}, 1<<20)); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}
