package shell

import (
	"cmp"
	"slices"
	"strings"
)

// withInput reads xargs, parallel and fd -x, which complete a command with
// words from elsewhere.
func (r *reader) withInput(c *Command) []func() {
	argv, items := c.rest, []Word{cmp.Or(r.stdin.lines, anyText)}
	if typed := strings.TrimSpace(string(r.stdin.text)); isNumber(typed) {
		items = []Word{Word(typed)}
	}
	placeholder, replaces := c.value("--replace")
	placeholder = cmp.Or(placeholder, "{}")
	switch c.Program {
	case "fd":
		i := slices.IndexFunc(c.Argv, func(w Word) bool { return Listed("-x -X --exec --exec-batch", string(w)) })
		if i < 0 {
			return nil
		}
		argv, items, replaces = c.Argv[i+1:], []Word{"./" + someName}, true
		if slices.ContainsFunc(c.Argv[1:i], leavesFolder) {
			items = []Word{anyText}
		}
	case "parallel":
		if i := slices.IndexFunc(argv, func(w Word) bool { return w.starts(":::") }); i >= 0 {
			items = []Word{anyText}
			if list := argv[i+1:]; argv[i] == ":::" && len(list) <= maxUnrolled && !slices.Contains(list, ":::") {
				items = list
			}
			argv = argv[:i]
		}
		replaces = true
	default:
		if c.hasFlag("--arg-file") {
			items = []Word{anyText}
		}
		if len(argv) == 0 {
			return nil
		}
	}
	var reads []func()
	for _, item := range items {
		reads = append(reads, func() {
			completed, used := r.replace(argv, placeholder, item)
			if !replaces {
				completed, used = slices.Clone(argv), false
			}
			if !used && (c.Program != "xargs" || !replaces) {
				completed = append(completed, Word(strings.ReplaceAll(string(item), anyText, anyWords)))
			}
			r.stdin = input{}
			if c.Program == "parallel" {
				r.completedLine(c, completed, len(argv) == 0)
			} else if len(completed) > 0 {
				r.start(completed)
			}
		})
	}
	return reads
}

// completedLine reads a line of parallel, which quotes the words that it adds
// unless they are the whole command.
func (r *reader) completedLine(c *Command, words []Word, whole bool) {
	line := join(words)
	if !whole && !join(c.rest).Open() {
		line = Word(strings.NewReplacer(anyText, `"$1"`, anyWords, `"$@"`).Replace(string(line)))
	}
	r.innerShell(c, line, nil)
}

func (r *reader) replace(argv []Word, placeholder, item Word) (completed []Word, used bool) {
	for _, w := range argv {
		if n := strings.Count(string(w), string(placeholder)); n > 0 && r.spend(n*len(item)) {
			w, used = Word(strings.ReplaceAll(string(w), string(placeholder), string(item))), true
		}
		completed = append(completed, w)
	}
	return completed, used
}
