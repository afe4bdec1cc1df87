package provider

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"interlock/internal/capability"
	"interlock/internal/fault"
)

// A line that is not known says nothing, and no count is negative.
func FuzzRunOutput(f *testing.F) {
	f.Add([]byte(`{"type":"stream_event","event":{"type":"message_start","message":{"id":"a"},"delta":{"text":"b"}}}
{"type":"result","total_cost_usd":0.5,"modelUsage":{"m":{"inputTokens":3,"outputTokens":4}},"stats":{"total_tokens":9,"input_tokens":5,"cached":1}}
{"type":"turn.completed","usage":{"input_tokens":5,"cached_input_tokens":9,"output_tokens":1}}`))
	f.Add([]byte(`{"type":"result","total_cost_usd":1e300,"stats":{"cached":-1}}`))
	f.Fuzz(func(t *testing.T, lines []byte) {
		for _, p := range []capability.Provider{capability.Claude, capability.Codex, capability.Gemini} {
			output := Output{Provider: p}
			for line := range bytes.Lines(lines) {
				u, known := output.Read(line)
				if n := u.Usage; !known && !reflect.ValueOf(u).IsZero() || min(n.Input, n.Output, n.CacheRead, n.CacheWrite, n.CostMicros) < 0 || !utf8.ValidString(u.Text) {
					t.Errorf("%s: %s gives %+v", p, line, u)
				}
			}
		}
	})
}

// The short cut reads what YAML reads, and what is kept is in proportion to the file.
func FuzzFrontMatter(f *testing.F) {
	f.Add("name: notes\ndescription: Takes notes, well\n")
	f.Add("description: a: b\nmetadata:\n  version: &v 1\n  tags: [a, *v]\n")
	f.Add("? " + strings.Repeat("k", 4000) + "\n: {" + strings.Repeat("a,", 2000) + "}\n")
	f.Fuzz(func(t *testing.T, lines string) {
		file := []byte("---\n" + lines + "\n---\nbody")
		kept := 0
		for _, field := range parseFrontMatter(file).rest {
			kept += len(field.Key) + len(field.Value)
		}
		if kept > 64*len(file) {
			t.Fatalf("%d bytes became %d", len(file), kept)
		}
		head := "---\n" + lines
		if fields, plain := plainFields(head); plain && len(fields) > 0 {
			var doc yaml.Node
			if err := yaml.Unmarshal([]byte(head), &doc); err != nil || len(doc.Content[0].Content) != 2*len(fields) {
				t.Fatalf("YAML does not read %q (%v)", fields, err)
			}
			for i, field := range fields {
				if pair := doc.Content[0].Content[2*i:]; field != (Field{pair[0].Value, pair[1].Value}) {
					t.Errorf("%q is %q: %q in YAML", field, pair[0].Value, pair[1].Value)
				}
			}
		}
	})
}

// A snippet is refused by a message for people, or gives the same servers inside a code fence.
func FuzzSnippet(f *testing.F) {
	for _, seed := range []string{
		`{"mcpServers": {"docs": {"command": "npx", "args": ["docs"], "env": {"A": "${B:-c}"}, "trust": true}}},`,
		"// VS Code\n\"mcp\": {\"servers\": {\"a\": {\"type\": \"sse\", \"url\": \"https://example.test\", \"headers\": {\"A\": \"b\"}}}}",
		"[mcp_servers.docs]\ncommand = 'npx'\nenabled_tools = ['a']\n[mcp_servers.docs.env]\nA = 1", `{"name": "a", "httpUrl": "https://example.test"}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		servers, err := ParseSnippet([]byte(text))
		if err != nil && !fault.Is(err, fault.Invalid) || err == nil && len(servers) == 0 {
			t.Fatalf("it gives no server: %v", err)
		}
		if err != nil || strings.Contains(text, "```") || strings.HasPrefix(text, "\ufeff") || !utf8.ValidString(text) {
			return
		}
		fenced, err := ParseSnippet([]byte("```json\n" + text + "\n```\n"))
		if err != nil || len(fenced) != len(servers) {
			t.Fatalf("in a fence it gives %+v (%v)", fenced, err)
		}
		for i, server := range servers {
			if fenced[i].Name != server.Name || !reflect.DeepEqual(fenced[i].Config, server.Config) {
				t.Errorf("%+v is %+v in a fence", server, fenced[i])
			}
		}
	})
}
