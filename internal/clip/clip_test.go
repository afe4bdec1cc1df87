package clip

import "testing"

func TestNoCutSplitsACharacter(t *testing.T) {
	for _, c := range []struct {
		text                   string
		limit                  int
		bytes, marked, letters string
	}{
		{"abc", 3, "abc", "abc", "abc"},
		{"abcd", 3, "abc", "abc…", "ab…"},
		{"añb", 2, "a", "a…", "a…"},
		{"日本語", 3, "日", "日…", "日本語"},
		{"a\xffb", 3, "ab", "a\xffb", "a\xffb"},
	} {
		got := [...]string{Bytes(c.text, c.limit), Marked(c.text, c.limit), Letters(c.text, c.limit)}
		if want := [...]string{c.bytes, c.marked, c.letters}; got != want {
			t.Errorf("%q at %d: got %q, want %q", c.text, c.limit, got, want)
		}
	}
}
