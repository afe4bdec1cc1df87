package relay

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"interlock/internal/catalog"
)

func TestNamesAreFixed(t *testing.T) {
	for _, test := range [][3]string{
		{"docs", "search", "docs__search"},
		{"docs", "a_b", "docs__a_b"},
		{"my-docs", "Get-Sum", "my-docs__Get-Sum"},
		{"docs", "a.b", "docs__a_b_e04bd6ad"},
		{"docs", strings.Repeat("x", 70), "docs__" + strings.Repeat("x", 33) + "_b384a454"},
	} {
		if got := prefixed(test[0], test[1]); got != test[2] {
			t.Errorf("got %s, want %s", got, test[2])
		}
	}
}

func TestNamesArePortableAndDistinct(t *testing.T) {
	valid := regexp.MustCompile(`^[A-Za-z0-9_-]{1,48}$`)
	part := rapid.OneOf(rapid.StringMatching(`[a_.]{1,4}`), rapid.StringMatching(`a{45}[aé ]{1,30}`))
	rapid.Check(t, func(t *rapid.T) {
		pairs := rapid.SliceOfNDistinct(rapid.Custom(func(t *rapid.T) [2]string {
			return [2]string{part.Draw(t, "server"), part.Draw(t, "tool")}
		}), 2, 60, rapid.ID).Draw(t, "pairs")
		seen := map[string]bool{}
		for _, pair := range pairs {
			name := prefixed(pair[0], pair[1])
			if seen[name] || !valid.MatchString(name) {
				t.Fatalf("%q became %q", pair, name)
			}
			seen[name] = true
		}
	})
}

func TestAServerWithoutAPrefixTakesNoOthersName(t *testing.T) {
	of := func(name string, noPrefix bool) *server {
		return &server{Server: &catalog.Server{Name: name, NoPrefix: noPrefix}}
	}
	a, b, docs := of("a", true), of("b", true), of("docs", false)
	got := assignNames(
		[]offer{{a, "own"}, {a, "both"}, {a, "docs__search"}, {a, "guide_read"}, {b, "both"}, {docs, "search"}},
		func(name string) bool { return name == "guide_read" })
	if want := []string{"own", "a__both", "a__docs__search", "a__guide_read", "b__both", "docs__search"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
