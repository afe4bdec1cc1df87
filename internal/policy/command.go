package policy

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/shell"
)

// command is a command as one category sees it, or a host that is reached
// without a command.
type command struct {
	*shell.Command
	env      *Env
	category Category

	host       host              // Network
	script     file              // Scripts
	digest     capability.Digest // Scripts
	disposable bool              // it only removes what can be made again
}

// class returns the class of the commands that belong to the category.
func (c Category) class() shell.Class {
	switch c {
	case Deploy:
		return shell.Deploy
	case Network:
		return shell.Network
	default:
		return shell.Plain
	}
}

// term is a rule's name taken apart. A single word may be read in two ways:
// as a program, and as a host or a script's path.
type term struct {
	pattern  shell.Pattern
	commands bool // pattern is set
	host     host
	both     bool     // it names a command and its host
	script   string   // a path glob
	args     []string // the script's first arguments
}

func (e *entry) term(category Category) *term {
	t := e.parsed.Load()
	if t == nil {
		t = parseTerm(category, e.Name)
		e.parsed.Store(t)
	}
	return t
}

func parseTerm(category Category, name string) *term {
	t := &term{}
	if category == Network && !strings.Contains(name, " ") {
		if t.host = parseHost(name); strings.ContainsAny(name, ".:") || name == wildKey {
			return t
		}
	}
	pattern, err := shell.ParsePattern(name)
	if err != nil {
		return t
	}
	t.pattern, t.commands = pattern, true
	if bare, name := pattern.CutHost(); category == Network && parseHost(name).name != "" {
		t.pattern, t.host, t.both = bare, parseHost(name), true
	}
	if category == Scripts {
		fields, _ := shell.Fields(name)
		t.script, t.args = fields[0], fields[1:]
	}
	return t
}

// commandKey is a rule's program, or its host, or the key of its script's path.
func commandKey(category Category, name string) string {
	first, _, several := strings.Cut(name, " ")
	if strings.ContainsAny(first, `'"\`) {
		if fields, _ := shell.Fields(name); fields != nil {
			first = fields[0]
		}
	}
	switch {
	case category == Network && !several && strings.ContainsAny(name, ".:"):
		return parseHost(name).key()
	case category == Scripts && strings.ContainsAny(first, "/"+globChars):
		return globKey(first)
	case strings.Contains(first, "*"):
		return wildKey
	}
	return shell.PatternProgram(first)
}

func (c command) matching(index index) []*entry {
	if len(index) == 0 {
		return nil
	}
	keys := c.host.keys()
	if c.category == Scripts {
		keys = append(pathKeys(c.script.real+"/"+c.script.written), digestKey(c.digest))
	}
	if c.Command != nil && !slices.Contains(keys, c.Program) {
		keys = append(keys, c.Program)
	}
	var matches []*entry
	for _, key := range keys {
		for _, rule := range index[key] {
			if c.namedBy(rule) {
				matches = append(matches, rule)
			}
		}
	}
	return matches
}

func (c command) namedBy(rule *entry) bool {
	if rule.Digest != "" && (rule.Digest == c.digest || rule.Decision != Deny) {
		return rule.Digest == c.digest && c.trusts(rule)
	}
	if c.Command != nil && c.Lacks(rule.telltale()) {
		return false
	}
	t := rule.term(c.category)
	byHost := c.host.within(t.host)
	switch {
	case t.both:
		return byHost && c.runs(rule)
	case byHost, t.script != "" && c.isScript(rule):
		return c.trusts(rule)
	}
	return c.runs(rule)
}

// trusts reports whether a rule may match without naming the program: an Allow
// may not, once a variable has changed what runs.
func (c command) trusts(rule *entry) bool {
	return rule.Decision != Allow || c.Command == nil || c.Altered == "" ||
		c.category == Scripts && c.Altered == string(c.Argv[0])
}

// runs reports whether the rule names the command by its words.
func (c command) runs(rule *entry) bool {
	t := rule.term(c.category)
	switch {
	case c.Command == nil || !t.commands:
		return false
	case rule.Decision == Allow:
		// A script that is allowed by its path is allowed only there.
		return (c.category != Scripts || c.Altered == "") && t.pattern.Permits(c.Command)
	}
	return t.pattern.Catches(c.Command) == shell.Yes
}

func (c command) isScript(rule *entry) bool {
	t := rule.term(Scripts)
	g := c.env.anchor(t.script)
	names := func(name string) bool {
		return g.covers(c.env.fold(name)) && (!floats(t.script) || g.covers(c.env.fold(path.Base(name))))
	}
	if len(c.ScriptArgs) < len(t.args) || !slices.EqualFunc(t.args, c.ScriptArgs[:len(t.args)], func(want string, w shell.Word) bool {
		return w.Literal() && Wildcard(want, string(w))
	}) {
		return false
	}
	if rule.Decision == Allow {
		return !c.script.open && names(c.script.real)
	}
	return names(c.script.real) || names(c.script.written)
}

func (c command) within(a, b *entry) bool {
	ta, tb := a.term(c.category), b.term(c.category)
	switch {
	case c.category == Scripts && ta.script != "" && tb.script != "" && c.isScript(b):
		return c.isScript(a) && c.env.anchor(tb.script).covers(string(c.env.anchor(ta.script))) && len(ta.args) >= len(tb.args)
	case c.category == Scripts && ta.script != "" && c.isScript(a):
		// One script is narrower than its interpreter's name alone.
		return len(tb.args) == 0 && b.Decision != Deny
	}
	return ta.within(tb)
}

func (t *term) within(other *term) bool {
	words := t.commands && other.commands && t.pattern.Within(other.pattern)
	if other.both {
		return words && t.host.within(other.host)
	}
	return words || t.host.within(other.host)
}

func validateCommand(category Category, name string) error {
	t := parseTerm(category, name)
	_, address, _ := strings.Cut(name, "://")
	switch {
	case t.commands && strings.HasPrefix(name, "-"):
		return fault.Field("name", "%q starts with an option. A rule starts with its program, as in git push --force.", name)
	case t.commands:
		return nil
	case category != Network || strings.Contains(name, " "):
		return fault.Field("name", "%q is not one plain command. A rule is a program, then subcommands, then flags, with no variable, pipe or redirection.", name)
	case t.host.name == "":
		return fault.Field("name", "%q is not a host. Write example.com, *.example.com or localhost:3000.", name)
	case strings.ContainsAny(strings.TrimSuffix(cmp.Or(address, name), "/"), "/?#"):
		return fault.Field("name", "%q has a path, but a Network rule covers a whole host. Write %s.", name, t.host.name)
	}
	return nil
}
