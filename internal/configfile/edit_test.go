package configfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"interlock/internal/configfile"
)

type failer interface {
	Helper()
	Fatal(...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// edited returns the text after a change, which it does not apply.
func edited(t failer, path, text string, change func(*configfile.Edit) error) configfile.Plan {
	t.Helper()
	must(t, os.WriteFile(path, []byte(text), 0o600))
	edit, err := configfile.Open(path)
	must(t, err)
	must(t, change(edit))
	return edit.Plan()
}

func TestEditsFollowTheFilesLayout(t *testing.T) {
	set := func(e *configfile.Edit) error { return e.Set(map[string]string{"url": "u"}, "s", "x") }
	remove := func(e *configfile.Edit) error { return e.Remove("s", "x") }
	for _, c := range []struct {
		file, before string
		change       func(*configfile.Edit) error
		after        string
	}{
		{"a.json", "{\r\n\t\"a\": 1 // one\r\n}", set, "{\r\n\t\"a\": 1, // one\r\n\t\"s\": {\r\n\t\t\"x\": {\r\n\t\t\t\"url\": \"u\"\r\n\t\t}\r\n\t}\r\n}"},
		{"a.json", "\ufeff" + `{"s": {"a": "${TOKEN}",}}`, set, "\ufeff" + `{"s": {"a": "${TOKEN}", "x": {"url":"u"},}}`},
		{"a.json", "{\"s\": {\n  \"x\": 1,\n  \"y\": 2\n}}", remove, "{\"s\": {\n  \"y\": 2\n}}"},
		{"a.json", "{\"s\": {\n  \"y\": 2, // y\n  \"x\": 1}}", remove, "{\"s\": {\n  \"y\": 2 // y\n  }}"},
		{"a.json", "{\"s\": {\n  \"x\": 1\n}}", remove, `{"s": {}}`},
		{"a.json", `{"s": {"x": 1, "y": 2, "x": 3}}`, remove, `{"s": { "y": 2}}`},
		{"a.toml", "# mine\r\na = 1\r\n", set, "# mine\r\na = 1\r\n\r\n[s.x]\r\nurl = 'u'\r\n"},
		{"a.toml", "a = 1\n\n[s.x]\nargs = [\n 'a', # b\n]\n\n[s.x.env]\nK = '''\n[s.y]\n''' # k\n\n# next\n[s.y]\nb = 2\n", remove, "a = 1\n\n# next\n[s.y]\nb = 2\n"},
		{"a.toml", "[s]\nx = {a = 1}\ny.b = 2\n", remove, "[s]\ny.b = 2\n"},
	} {
		if got := string(edited(t, filepath.Join(t.TempDir(), c.file), c.before, c.change).After.Bytes); got != c.after {
			t.Errorf("%q\n got %q\nwant %q", c.before, got, c.after)
		}
	}
}

func drawJSON(t *rapid.T, eol string, depth int, object bool) string {
	gap := func() string {
		return rapid.SampledFrom([]string{"", "", " ", eol, eol + "  ", eol + "\t", " " + eol, " /* , } */ ", " // \"x\", " + eol, "/*" + eol + "*/"}).Draw(t, "gap")
	}
	text, end := "[", "]"
	if object {
		text, end = "{", "}"
	}
	count := rapid.IntRange(0, 3).Draw(t, "count")
	for i := range count {
		if text += gap(); object {
			text += fmt.Sprintf(`"k%d"%s:%s`, i, gap(), gap())
		}
		if depth > 0 && rapid.Bool().Draw(t, "nested") {
			text += drawJSON(t, eol, depth-1, rapid.Bool().Draw(t, "object"))
		} else {
			text += rapid.SampledFrom([]string{`1`, `null`, `"http://a/*b"`, `"\\"`, `"é,\"}"`}).Draw(t, "value")
		}
		if text += gap(); i < count-1 || rapid.Bool().Draw(t, "trailing") {
			text += ","
		}
	}
	return text + gap() + end
}

func containers(n configfile.Node) []configfile.Node {
	var all []configfile.Node
	if kind := n.Raw().Kind(); kind == '{' || kind == '[' {
		all = append(all, n)
	}
	for _, item := range n.Items() {
		all = append(all, containers(item)...)
	}
	return all
}

func drawFile(t *rapid.T) string {
	eol := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "eol")
	return rapid.SampledFrom([]string{"", "\ufeff", "// top" + eol}).Draw(t, "head") + drawJSON(t, eol, 2, true) +
		rapid.SampledFrom([]string{"", eol, " // end"}).Draw(t, "tail")
}

func TestRetractingAdditionsGivesBackTheJSON(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.json")
	rapid.Check(t, func(t *rapid.T) {
		original := drawFile(t)
		var added [][]string
		plan := edited(t, path, original, func(e *configfile.Edit) error {
			places := containers(e.Get())
			for i := range rapid.IntRange(1, 3).Draw(t, "additions") {
				place := rapid.SampledFrom(places).Draw(t, "place").Path()
				at := append(slices.Clone(place), fmt.Sprint("new", i), "deep")[:len(place)+rapid.IntRange(1, 2).Draw(t, "depth")]
				if e.Get(place...).Raw().Kind() == '[' {
					at = append(slices.Clone(place), fmt.Sprint(len(e.Get(place...).Items())))
					must(t, e.Append([]int{7}, place...))
				} else {
					must(t, e.Set([]int{7}, at...))
				}
				if e.Get(at...).Get("0").Text() != "7" {
					t.Fatal("the value is not there")
				}
				added = append(added, at)
			}
			return nil
		})
		undone := edited(t, path, string(plan.After.Bytes), func(e *configfile.Edit) error {
			for _, at := range slices.Backward(added) {
				must(t, e.Retract(at...))
			}
			return nil
		})
		if got := string(undone.After.Bytes); got != original || !undone.After.Exists {
			t.Fatalf("was %q\nthen %q\n now %q", original, plan.After.Bytes, got)
		}
	})
}

func TestRemovingAnItemKeepsTheOthers(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.json")
	values := func(items []configfile.Node) (all []string) {
		for _, item := range items {
			all = append(all, string(item.Raw()))
		}
		return all
	}
	rapid.Check(t, func(t *rapid.T) {
		edited(t, path, drawFile(t), func(e *configfile.Edit) error {
			place := rapid.SampledFrom(containers(e.Get())).Draw(t, "place")
			items := place.Items()
			if len(items) == 0 {
				return e.Remove(append(slices.Clone(place.Path()), "0")...)
			}
			i := rapid.IntRange(0, len(items)-1).Draw(t, "item")
			must(t, e.Remove(items[i].Path()...))
			if got, want := values(e.Get(place.Path()...).Items()), values(slices.Delete(items, i, i+1)); !slices.Equal(got, want) {
				t.Fatalf("got %q, want %q", got, want)
			}
			return nil
		})
	})
}

func TestRetractingATableGivesBackTheTOML(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.toml")
	rapid.Check(t, func(t *rapid.T) {
		var lines []string
		for i, form := range rapid.SliceOfN(rapid.SampledFrom([]string{"", "# [s.x]", "a@ = 1 # c", "[s.y@]", "[[list]]", "b@ = '''\n[s.x]\n'''"}), 0, 6).Draw(t, "lines") {
			lines = append(lines, strings.ReplaceAll(form, "@", fmt.Sprint(i)))
		}
		original := strings.ReplaceAll(strings.Join(lines, "\n"), "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "eol"))
		names := []string{"x", `a "b".c`}
		plan := edited(t, path, original, func(e *configfile.Edit) error {
			must(t, e.Set(map[string]string{"url": "u"}, "s", names[0]))
			return e.Set(map[string][]string{"args": {"a"}}, "s", names[1])
		})
		undone := edited(t, path, string(plan.After.Bytes), func(e *configfile.Edit) error {
			for _, name := range rapid.Permutation(names).Draw(t, "order") {
				must(t, e.Retract("s", name))
			}
			return nil
		})
		if got := string(undone.After.Bytes); got != original || !undone.After.Exists {
			t.Fatalf("was %q\nthen %q\n now %q", original, plan.After.Bytes, got)
		}
	})
}

func TestRetractingLeavesABlankFileAndRemovesACreatedOne(t *testing.T) {
	for _, name := range []string{"a.json", "a.toml"} {
		for _, original := range []configfile.Content{{}, {Exists: true}, {Exists: true, Bytes: []byte("\n")}} {
			path := filepath.Join(t.TempDir(), "new", name)
			must(t, configfile.Plan{Path: path, After: original}.Apply())
			for _, change := range []func(*configfile.Edit) error{
				func(e *configfile.Edit) error { return e.Set(map[string]int{"n": 1}, "s", "x") },
				func(e *configfile.Edit) error { return e.Set(map[string]int{"n": 2}, "t", "y") },
				func(e *configfile.Edit) error { return e.Retract("s", "x") },
				func(e *configfile.Edit) error { return e.Retract("t", "y") },
			} {
				edit, err := configfile.Open(path)
				must(t, err)
				must(t, change(edit))
				must(t, edit.Plan().Apply())
			}
			if now, err := configfile.ReadContent(path); err != nil || !now.Equal(original) {
				t.Errorf("%s was %+v and is %+v (%v)", name, original, now, err)
			}
		}
	}
}

func TestAnInlineTableIsRefused(t *testing.T) {
	edited(t, filepath.Join(t.TempDir(), "a.toml"), "\ns = {x = {a = 1}}\n", func(e *configfile.Edit) error {
		for _, err := range []error{e.Remove("s", "x"), e.Set(map[string]int{"a": 1}, "s", "y")} {
			if err == nil || !strings.Contains(err.Error(), "line 2: s.") {
				t.Errorf("got %v", err)
			}
		}
		return nil
	})
}
