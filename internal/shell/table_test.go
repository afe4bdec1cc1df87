package shell

import (
	"strings"
	"testing"
)

// Every trait and role that the table uses is one that its legend explains, no
// program has two blocks, and every other spelling leads somewhere.
func TestTableIsConsistent(t *testing.T) {
	legend, _, _ := strings.Cut(programs, "\n\n")
	legend = strings.Join(strings.FieldsFunc(legend, func(r rune) bool { return strings.ContainsRune(" \n,;*", r) }), " ")
	var check func(path string, n *node)
	check = func(path string, n *node) {
		for _, trait := range n.traits {
			if !Listed(legend, string(trait)) {
				t.Errorf("%s: unknown trait %s", path, trait)
			}
		}
		for _, entry := range n.options {
			if role := parseOption(entry).role; role != "" && !Listed(legend, string(role)) {
				t.Errorf("%s: unknown role in %s", path, entry)
			}
		}
		for _, sub := range n.subs {
			check(path+" "+sub.names[0], sub)
		}
		if pattern, err := ParsePattern(strings.ReplaceAll(path, "*", "x")); err != nil || n.same != nil && pattern.c.Name == path {
			t.Errorf("%s: %v", path, err)
		}
	}
	declared := map[string]bool{}
	for line := range strings.Lines(programs) {
		if header, _, _ := strings.Cut(line, ":"); !strings.ContainsAny(line[:1], " #\n") {
			for name := range strings.FieldsFuncSeq(header, func(r rune) bool { return r == ',' || r == '|' }) {
				if declared[name] {
					t.Errorf("%s has two blocks", name)
				}
				declared[name] = true
				check(name, lookup(name))
			}
		}
	}
}
