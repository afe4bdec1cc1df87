package capability

import (
	"slices"
	"strings"
	"testing"
)

func TestDiffServers(t *testing.T) {
	before := Server{Command: "npx", Args: []string{"a@1"}, Env: map[string]string{"TOKEN": "one", "OLD": "1"}}
	after := Server{Command: "npx", Args: []string{"a@2", "--key", "two"}, Env: map[string]string{"TOKEN": "two", "NEW": ""}}
	want := []Change{
		{Name: "arguments", Edit: Modified, Before: "a@1", After: "a@2 --key [secret]"},
		{Name: "env.NEW", Edit: Added},
		{Name: "env.OLD", Edit: Removed, Before: "1"},
	}
	if got := DiffServers(before, after); !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestDiffTools(t *testing.T) {
	parse := func(definitions ...string) (tools []Tool) {
		for _, definition := range definitions {
			tool, err := ParseTool([]byte(definition))
			if err != nil {
				t.Fatal(err)
			}
			tools = append(tools, tool)
		}
		return tools
	}
	got := DiffTools(
		parse(`{"name":"a","inputSchema":{"properties":{"n":{"maximum":9007199254740992}}}}`, `{"name":"same"}`),
		parse(`{ "name": "same" }`, `{"name":"a","inputSchema":{"properties":{"n":{"maximum":9007199254740993}}}}`, `{"name":"b","description":"New"}`))
	want := []Change{
		{Name: "tool a: inputSchema.properties.n.maximum", Edit: Modified, Before: "9007199254740992", After: "9007199254740993"},
		{Name: "tool b", Edit: Added, After: "New"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestDiffFilesNamesTheCause(t *testing.T) {
	contents := map[Digest]string{}
	file := func(path, text string, executable bool) File {
		contents[Sum([]byte(text))] = text
		return File{path, int64(len(text)), executable, Sum([]byte(text))}
	}
	changes := DiffFiles(
		[]File{file("same", "x", false), file("ends", "a\nb\n", false), file("mode", "m", false), file("text", "a\nb\n", false), file("gone", "g\n", false)},
		[]File{file("same", "x", false), file("ends", "a\r\nb\r\n", false), file("mode", "m", true), file("text", "a\nc\n", false),
			file("lib/__pycache__/a.pyc", "\x00", false), file("image", "\x00\x01", false)},
		func(f File) ([]byte, bool) { return []byte(contents[f.Digest]), true })
	want := map[string]string{"ends": "line ends", "mode": "became executable", "text": "-b\n+c", "gone": "-g", "lib/__pycache__/a.pyc": "Python", "image": "not text"}
	for _, change := range changes {
		if !strings.Contains(change.Cause+change.Patch, want[change.Name]) {
			t.Errorf("%+v lacks %q", change, want[change.Name])
		}
	}
	if len(changes) != len(want) {
		t.Errorf("got %+v", changes)
	}
}
