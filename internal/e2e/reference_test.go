//go:build e2e

package e2e

import (
	"bufio"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"interlock/internal/mcptest"
	"interlock/internal/wire"
)

// direct starts a server, and returns a function that makes a request of it with nothing in between.
func direct(t *testing.T, env []string, command ...string) func(method, params string) *wire.Message {
	t.Helper()
	server := exec.Command(command[0], command[1:]...)
	server.Env = env
	input, err := server.StdinPipe()
	must(t, err)
	output, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	lines, id := bufio.NewReader(output), 0
	request := func(method, params string) *wire.Message {
		id++
		_, err := fmt.Fprintf(input, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
		must(t, err)
		for {
			line, err := wire.ReadLine(lines)
			must(t, err)
			if m, err := wire.Parse(line); err == nil && m.Method == "" {
				return m
			}
		}
	}
	request(wire.Initialize, `{"protocolVersion":"2025-11-25","clientInfo":{"name":"test","version":"1"},`+
		`"capabilities":{"elicitation":{"form":{},"url":{}},"sampling":{},"roots":{}}}`)
	_, err = fmt.Fprintln(input, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	must(t, err)
	request(wire.Ping, `{}`)
	return request
}

func TestReferenceServersAnswerAsTheyDoAlone(t *testing.T) {
	files := t.TempDir()
	call := func(tool, arguments string) [2]string {
		return [2]string{wire.CallTool, fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments)}
	}
	inFiles := func(name string) string { return string(wire.Quote(filepath.Join(files, name))) }
	for name, test := range map[string]struct {
		args     []string
		requests [][2]string
	}{
		"everything": {[]string{"stdio"}, [][2]string{
			call("echo", `{"message":"größe 😀 \"quoted\"\n"}`), call("get-sum", `{"a":0.1,"b":0.2}`), call("get-sum", `{"a":"wrong"}`),
			call("get-tiny-image", `{}`), call("get-resource-links", `{"count":2}`), call("get-structured-content", `{"location":"Chicago"}`),
			call("get-annotated-message", `{"messageType":"error","includeImage":true}`),
			{wire.ListPrompts, `{}`}, {wire.ListResources, `{}`}, {wire.ListTemplates, `{}`},
			{wire.GetPrompt, `{"name":"args-prompt","arguments":{"city":"Oslo"}}`}, {wire.GetPrompt, `{"name":"args-prompt"}`},
			{wire.ReadResource, `{"uri":"demo://resource/static/document/features.md"}`}, {wire.ReadResource, `{"uri":"demo://none"}`},
			{wire.Complete, `{"ref":{"type":"ref/prompt","name":"completable-prompt"},"argument":{"name":"department","value":"E"}}`},
		}},
		"filesystem": {[]string{files}, [][2]string{
			call("write_file", `{"path":`+inFiles("a.txt")+`,"content":"one\r\ntwo"}`), call("read_text_file", `{"path":`+inFiles("a.txt")+`}`),
			call("read_text_file", `{"path":`+inFiles("absent")+`}`), call("directory_tree", `{"path":`+inFiles(".")+`}`),
			call("list_allowed_directories", `{}`),
		}},
		"memory": {nil, [][2]string{
			call("create_entities", `{"entities":[{"name":"port","entityType":"fact","observations":["is open"]}]}`),
			call("search_nodes", `{"query":"open"}`), call("read_graph", `{}`), call("delete_entities", `{"entityNames":["port"]}`),
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			command := append([]string{peer(t, ".bin/mcp-server-"+name)}, test.args...)
			memory := "MEMORY_FILE_PATH=" + filepath.Join(s.Root, "memory.jsonl")
			url := s.connect(name, append([]string{"--no-prefix", "--env", memory, "--"}, command...)...)
			alone := direct(t, append(slices.Clone(s.Env), memory+".alone"), command...)
			for _, era := range mcptest.Eras {
				client := mcptest.Dial(t, url, era)
				listed := client.Request(wire.ListTools, `{}`).Result.Array("tools")
				own := alone(wire.ListTools, `{}`).Result.Array("tools")
				for _, tool := range own {
					if !slices.ContainsFunc(listed, func(other jsontext.Value) bool { return slices.Equal(tool, other) }) {
						t.Errorf("%s: not listed as it is: %s", era, tool)
					}
				}
				if len(own) < 9 {
					t.Errorf("the server lists only %d tools", len(own))
				}
				for _, request := range test.requests {
					if want, got := substance(alone(request[0], request[1])), substance(client.Request(request[0], request[1])); got != want {
						t.Errorf("%s: %s\n got: %s\nwant: %s", era, strings.Join(request[:], " "), got, want)
					}
				}
			}
		})
	}
}

func TestAClientsRootsDoNotReplaceTheApprovedFolders(t *testing.T) {
	s, approved, other := start(t), t.TempDir(), t.TempDir()
	url := s.connect("files", "--", peer(t, ".bin/mcp-server-filesystem"), approved)
	session := mcptest.Connect(t, url, wire.Legacy, nil, &mcp.Root{URI: "file://" + other}) //nolint:staticcheck // deprecated features are relayed for as long as clients use them
	for range 3 {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "files__list_allowed_directories"})
		if must(t, err); !strings.Contains(mcptest.Text(result), approved) || strings.Contains(mcptest.Text(result), other) {
			t.Fatalf("the server says %q", mcptest.Text(result))
		}
	}
}

// substance returns a reply's bytes less its id and what the modern era adds.
func substance(reply *wire.Message) string {
	result := reply.Result.Without("resultType", "ttlMs", "cacheScope")
	result = result.WithMeta(result.Object("_meta").Without(wire.MetaServer))
	return string((&wire.Message{Result: result, Error: reply.Error}).Append(nil))
}
