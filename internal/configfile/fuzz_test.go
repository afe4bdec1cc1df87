package configfile_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"interlock/internal/configfile"
	"interlock/internal/fault"
)

func FuzzEditJSON(f *testing.F) {
	fuzzEdit(f, "a.json", "", "\xfe\xff", "{ }", "\ufeff{\r\n\t\"a\": [1, 2,], // c\r\n\t\"s\": {\"y\": {}} /* d */\r\n}", `{"a":1,"a":2,"s":{}}`, "// only\n")
}

func FuzzEditTOML(f *testing.F) {
	fuzzEdit(f, "a.toml", "", "\xff\xfe", "[[s]]", "["+strings.Repeat("a.", 1000)+"a]\nb = 1", "a = 1 # c\r\n\r\n[s.y]\r\nb = '''\n[s.x]\n'''", "[[list]]\na.b = nan\n[[list]]\n[t]\nu = {v = 1}\n", "s = {y = 1}\n")
}

// fuzzEdit checks that an addition can be retracted to the byte, and that removing a member leaves the others.
func fuzzEdit(f *testing.F, name string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	path := filepath.Join(f.TempDir(), name)
	f.Fuzz(func(t *testing.T, original string) {
		must(t, os.WriteFile(path, []byte(original), 0o600))
		edit, err := configfile.Open(path)
		if err != nil {
			if !fault.Is(err, fault.Invalid) {
				t.Fatal(err)
			}
			return
		}
		members := edit.Get().Items()
		for _, member := range members {
			if line := member.Line(); line < 1 || line > strings.Count(original, "\n")+1 {
				t.Fatalf("%q is on line %d", member.Name(), line)
			}
		}
		if !edit.Get("s", "x").Exists() && edit.Set(map[string]string{"url": "u"}, "s", "x") == nil {
			if edit.Get("s", "x", "url").Text() != "u" {
				t.Fatalf("the value is not in %q", edit.Plan().After.Bytes)
			}
			added := string(edit.Plan().After.Bytes)
			if undone := edited(t, path, added, func(e *configfile.Edit) error { return e.Retract("s", "x") }); string(undone.After.Bytes) != original {
				t.Fatalf("was %q\nthen %q\n now %q", original, added, undone.After.Bytes)
			}
		}
		for _, member := range members[:min(len(members), 4)] {
			edited(t, path, original, func(e *configfile.Edit) error {
				refused := e.Remove(member.Name()) != nil
				left := slices.DeleteFunc(slices.Clone(members), func(n configfile.Node) bool { return !refused && n.Name() == member.Name() })
				now := e.Get().Items()
				if len(now) != len(left) || slices.ContainsFunc(left, func(n configfile.Node) bool { return string(e.Get(n.Name()).Raw()) != string(n.Raw()) }) {
					t.Fatalf("without %q, %q is %q", member.Name(), original, e.Plan().After.Bytes)
				}
				return nil
			})
		}
	})
}
