package capability

import (
	"reflect"
	"strings"
	"testing"
)

// The encodings are spelled out: changing one would undo every stored approval.
func TestGoldenDigests(t *testing.T) {
	script := Sum([]byte("print(1)\n"))
	server := Server{
		Transport: Stdio, Command: "python", Args: []string{"server.py", "--token", "abc"}, Dir: "/srv",
		Env: map[string]string{"B": "${B}", "A": "1"}, Permissions: map[string]string{"trust": "true"},
	}
	tool, err := ParseTool([]byte(`{ "name": "a", "inputSchema": {"maximum": 9007199254740993, "default": "\u00e9"} }`))
	if err != nil {
		t.Fatal(err)
	}
	bundle := NewBundle([]File{{Path: "run.py", Executable: true, Digest: script}, {Path: "SKILL.md", Digest: Sum(nil)}})
	for encoding, got := range map[string]Digest{
		"9:interlock,6:server,1:1,\n5:stdio,6:python,4:/srv,0:,\n9:server.py,7:--token,8:[secret],\n1:A,1:1,1:B,4:${B},\n\n5:trust,4:true,\n" +
			"9:server.py,71:" + string(script) + ",\n": server.Digest([]File{{Path: "server.py", Digest: script}}),
		"9:interlock,4:tool,1:1,\n" + `70:{"inputSchema":{"default":"é","maximum":9007199254740993},"name":"a"},` + "\n":          tool.Digest,
		"9:interlock,5:skill,1:1,\n8:SKILL.md,5:false,71:" + string(Sum(nil)) + ",\n6:run.py,4:true,71:" + string(script) + ",\n": bundle.Digest,
	} {
		if got != Sum([]byte(encoding)) {
			t.Errorf("no digest has the encoding %q", encoding)
		}
	}
	if got := Sum(nil); got != "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855" {
		t.Errorf("the empty file is %s", got)
	}
}

func TestEveryFieldIsPartOfAServersIdentity(t *testing.T) {
	table := map[string]string{"a": "b"}
	seen := map[Digest]Server{}
	for _, server := range []Server{
		{}, {Transport: SSE}, {Command: "a"}, {Dir: "a"}, {URL: "a"}, {Args: []string{""}}, {Args: []string{"a", "b"}},
		{Args: []string{"b", "a"}}, {Args: []string{"a b"}}, {Env: table}, {Headers: table}, {Permissions: table},
	} {
		if other, clash := seen[server.Digest(nil)]; clash {
			t.Errorf("%+v and %+v share a digest", server, other)
		}
		seen[server.Digest(nil)] = server
	}
}

func TestParseToolRefuses(t *testing.T) {
	for _, definition := range []string{`{}`, `[]`, `{"name":"a","name":"b"}`, `{"name":1}`, `{"name":"a"`} {
		if _, err := ParseTool([]byte(definition)); err == nil {
			t.Errorf("%s was accepted", definition)
		}
	}
}

func TestExpand(t *testing.T) {
	lookup := func(name string) (string, bool) {
		value, ok := map[string]string{"A": "${B}", "TOKEN": "t"}[name]
		return value, ok
	}
	written := Server{Args: []string{"${A}/${env:TOKEN}", "${DIR:-x}", "$TOKEN", "${"}, Headers: map[string]string{"Authorization": "Bearer $TOKEN"}}
	want := Server{Args: []string{"${B}/t", "x", "$TOKEN", "${"}, Headers: map[string]string{"Authorization": "Bearer t"}}
	if got, err := written.Expand(lookup); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := (Server{URL: "${ONE}${TWO}${ONE}"}).Expand(lookup); err == nil || !strings.Contains(err.Error(), "ONE and TWO,") {
		t.Errorf("the error is %v", err)
	}
}

func TestUnpinned(t *testing.T) {
	commit := strings.Repeat("ab", 20)
	for line, want := range map[string]string{
		"npx -y @scope/server@latest /tmp":       "@scope/server@<version>",
		"npx -y server":                          "server@<version>",
		"npx server@^1.2.3":                      "server@<version>",
		"npx server@1.2.3-beta.1":                "",
		"npx --package=kit@1 run":                "kit@<version>",
		"npx github:org/repo":                    "github:org/repo#<commit>",
		"npx ./local":                            "",
		`C:\node\npx.cmd server`:                 "server@<version>",
		"cmd /c npx -y server":                   "server@<version>",
		"uvx --python 3.12 mcp-server-git":       "mcp-server-git==<version>",
		"uvx mcp-server-git==0.6.2":              "",
		"uvx --from git+https://h/r@" + commit:   "",
		"uvx --from git+https://h/r@main run":    "git+https://h/r@<commit>",
		"docker run -i --rm -e TOKEN mcp/github": "mcp/github@sha256:<digest>",
		"docker run mcp/github@sha256:" + commit: "",
		"node server.js":                         "",
	} {
		words, got := strings.Fields(line), ""
		if unpinned := (Server{Command: words[0], Args: words[1:]}).Unpinned(); unpinned != nil {
			got = unpinned.Pinned
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestReach(t *testing.T) {
	server := Server{
		Command: "npx", Args: []string{"@scope/server", "--root=/srv/docs", "${HOME}/notes", "postgres://app:abc@db:5432/app"},
		Env: map[string]string{"API": "https://api.example.com/v1?key=abc", "CACHE": "~/cache"},
	}
	want := Reach{[]string{"${HOME}/notes", "/srv/docs", "~/cache"}, []string{"https://api.example.com", "postgres://db:5432"}}
	if got := server.Reach(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}
