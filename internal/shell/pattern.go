package shell

import (
	"errors"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Pattern is a rule's name for commands: a program, then subcommands, then
// flags. In a word, "*" stands for any text.
type Pattern struct{ c *Command }

// Match says whether a pattern names a command.
type Match uint8

// The matches.
const (
	No    Match = iota
	Maybe       // it depends on a computed word
	Yes
)

var errNotACommand = errors.New("a rule names one command, without variables, pipes or redirections")

// Fields splits a rule's name into words, as a shell would.
func Fields(name string) ([]string, error) {
	if !strings.ContainsAny(name, "'\"\\$`|&;<>()") {
		return strings.Fields(name), nil
	}
	var fields []string
	for w, err := range syntax.NewParser().WordsSeq(strings.NewReader(name)) {
		if err != nil {
			return nil, errNotACommand
		}
		r := reader{visit: func(*Command) {}, budget: MaxLine, scope: scope{vars: map[string]variable{}}}
		field := r.text(w)
		if !field.Literal() {
			return nil, errNotACommand
		}
		fields = append(fields, string(field))
	}
	return fields, nil
}

// ParsePattern reads a rule's name.
func ParsePattern(name string) (Pattern, error) {
	fields, err := Fields(name)
	if err != nil || len(fields) == 0 {
		return Pattern{}, errNotACommand
	}
	if last := len(fields) - 1; last > 0 && fields[last] == "*" {
		fields = fields[:last]
	}
	argv := make([]Word, len(fields))
	for i, field := range fields {
		argv[i] = Word(field)
	}
	c := parse(argv)
	c.classify()
	return Pattern{c}, nil
}

// PatternProgram returns the Program of the commands that a rule's first word names.
func PatternProgram(word string) string {
	program := Program(word)
	if b := blocks()[program]; b != nil && strings.HasPrefix(b.text, " =") {
		return lookup(program).same[0]
	}
	return program
}

// Telltale returns a word of a rule's name that no other spelling can stand for, or "".
// With [Command.Lacks], it tells most rules about one program apart without parsing them.
func Telltale(program, name string) (word string) {
	var known string
	if b := blocks()[program]; b != nil {
		known = b.text
	}
	if strings.ContainsAny(name, "'\"\\") {
		return ""
	}
	_, rest, _ := strings.Cut(name, " ")
	for field := range strings.FieldsSeq(rest) {
		if field[0] == '-' || strings.ContainsAny(field, "+:/*=!") {
			break
		}
		if !strings.Contains(known, field) {
			word = field
		}
	}
	return word
}

// Lacks reports whether no rule with that [Telltale] can name the command.
func (c *Command) Lacks(telltale string) bool {
	could := func(w positional) bool { return w.fits(Word(telltale)) != No }
	return telltale != "" && !c.node.hasAny(writesAll, removes) && !slices.ContainsFunc(c.words, could) && !slices.ContainsFunc(c.spoken, could)
}

// Command returns the pattern read as if it were a command.
func (p Pattern) Command() *Command { return p.c }

// CutHost splits a pattern such as "curl example.com" into command and host.
func (p Pattern) CutHost() (Pattern, string) {
	if !p.c.node.hasAny(hostAll, hostFirst, hostPort, hostColon) || len(p.c.operands) != 1 || p.c.rest != nil ||
		strings.ContainsAny(string(p.c.operands[0]), "/@") {
		return p, ""
	}
	bare := *p.c
	bare.words, bare.operands = bare.words[:bare.depth], nil
	return Pattern{&bare}, string(p.c.operands[0])
}

// Within reports whether p has all the words of other.
func (p Pattern) Within(other Pattern) bool { return other.Catches(p.c) == Yes }

// Permits reports whether the pattern, as an Allow, names the command. Unlike
// Catches, it gives no benefit of the doubt.
func (p Pattern) Permits(c *Command) bool {
	if c.Altered != "" && (c.Altered != string(c.Argv[0]) || path.Clean(c.Altered) != path.Clean(string(p.c.Argv[0]))) {
		return false
	}
	if strings.Contains(string(p.c.Argv[0]), "/") && !systemProgram(string(p.c.Argv[0])) && c.Altered == "" {
		return false
	}
	if !Wildcard(p.c.Program, c.Program) || p.flags(c, false) != Yes {
		return false
	}
	wanted := p.c.words
	if c.node.hasAny(writesAll, removes) && len(wanted) > 0 {
		return len(c.words) > 0 && !slices.ContainsFunc(c.words, func(w positional) bool {
			return !slices.ContainsFunc(wanted, w.permittedBy)
		})
	}
	return leads(wanted, c.words) || leads(wanted, c.spoken)
}

func leads(wanted, words []positional) bool {
	return len(words) >= len(wanted) && slices.EqualFunc(words[:len(wanted)], wanted, positional.permittedBy)
}

func (w positional) permittedBy(wanted positional) bool {
	return !w.Open() && w.fits(wanted.Word) == Yes
}

// Catches tells whether the pattern, as an Ask or a Deny, names the command.
func (p Pattern) Catches(c *Command) Match {
	if !Wildcard(p.c.Program, c.Program) {
		return No
	}
	wanted := p.words(c)
	match := c.holds(wanted, c.words)
	if c.spoken != nil {
		match = max(match, c.holds(wanted, c.spoken))
	}
	if match == No {
		return No
	}
	return min(match, p.flags(c, true))
}

// words returns the pattern's words, less those that c has as an option's value.
func (p Pattern) words(c *Command) []positional {
	isValue := func(w positional) bool {
		value, _ := c.value(w.after)
		return w.after != "" && value == w.Word
	}
	if !slices.ContainsFunc(p.c.words, isValue) {
		return p.c.words
	}
	return slices.DeleteFunc(slices.Clone(p.c.words), isValue)
}

// holds looks for the wanted words: subcommands in order, and the operands of
// a known command in any order.
func (c *Command) holds(wanted, words []positional) Match {
	match := Yes
	for i := 0; len(wanted) > 0; i++ {
		if i == len(words) {
			return No
		}
		if c.unordered(i) {
			for _, want := range wanted {
				best := No
				for _, w := range words[i:] {
					best = max(best, w.fits(want.Word))
				}
				match = min(match, best)
			}
			return match
		}
		fit := words[i].fits(wanted[0].Word)
		switch {
		case fit == Maybe && words[i].has(anyWords):
			return Maybe
		case fit != Yes && words[i].after != "" && i+1 < len(words) && words[i+1].fits(wanted[0].Word) == Yes:
		case fit != No:
			match, wanted = min(match, fit), wanted[1:]
		case words[i].after == "":
			return No
		}
	}
	return match
}

// unordered reports whether the words from position i on may come in any order.
func (c *Command) unordered(i int) bool {
	return c.node.root().has(anywhere) ||
		i >= c.depth && c.node.names != nil && c.node.subs == nil && c.rest == nil && !c.node.has(namedTask)
}

func (w Word) fits(wanted Word) Match {
	text, want := w.String(), string(wanted)
	if strings.Contains(text, "/") && !strings.Contains(text, "://") {
		text = path.Clean(text)
	}
	if strings.Contains(want, "/") && !strings.Contains(want, "://") {
		want = path.Clean(want)
	}
	switch {
	case Wildcard(want, text):
		return Yes
	case w.Could(want), w.Open() && strings.Contains(want, "*"):
		return Maybe
	}
	return No
}

func (p Pattern) flags(c *Command, doubt bool) Match {
	match := Yes
	for _, want := range p.c.flags {
		best := No
		if c.openFlags {
			best = Maybe
		}
		// The word after an unknown option is matched as a word.
		anyValue := want.value == "" || slices.Contains(p.c.words, positional{want.value, want.name})
		for _, f := range c.flags {
			abbreviated := doubt && !f.known && len(f.name) > 2 && strings.HasPrefix(want.name, f.name) && c.node.inherits(abbreviates)
			switch {
			case f.name != want.name && !abbreviated:
			case anyValue:
				best = Yes
			default:
				best = max(best, f.value.fits(want.value))
			}
		}
		match = min(match, best)
	}
	return match
}

// Rule returns the name of the least rule that is about this kind of command:
// its program and subcommands, and the task that it runs.
func (c *Command) Rule() string {
	name := c.Name
	if c.Altered == string(c.Argv[0]) {
		name = Quote(c.Altered) + strings.TrimPrefix(name, c.Program)
	}
	if module := c.values(roleModule); module != nil && module[0].Literal() {
		return name + " -m " + Quote(string(module[0]))
	}
	takesTask := c.node.names == nil || c.node.subs != nil || c.node.hasAny(namedTask, runs)
	if takesTask && len(c.words) > c.depth {
		if w := c.words[c.depth]; w.after == "" && w.Word != "" && strings.Trim(string(w.Word), "abcdefghijklmnopqrstuvwxyz0123456789:_-") == "" {
			name += " " + string(w.Word)
		}
	}
	return name
}

// ExactRule returns the name of a rule with all of the command's words, or ""
// if one of them is computed.
func (c *Command) ExactRule() string {
	fields := make([]string, len(c.Argv))
	for i, w := range c.Argv {
		if !w.Literal() && !w.Glob() {
			return ""
		}
		fields[i] = Quote(w.String())
	}
	return strings.Join(fields, " ")
}
