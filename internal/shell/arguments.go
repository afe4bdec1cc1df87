package shell

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// arguments are a command's words, sorted out with the table's help.
type arguments struct {
	node     *node
	words    []positional // subcommands in their usual spelling, then operands
	spoken   []positional // the same before "docker image push" became "docker push"; else nil
	depth    int          // how many of words are subcommands
	flags    []flag
	operands []Word   // the words that are not subcommands, up to rest
	rest     []Word   // what it passes on: an inner command, or a script and its arguments
	actions  [][]Word // the commands of find -exec

	openFlags      bool // a computed word may be any option
	openSubcommand bool // a computed word stands where a subcommand may
}

// positional is a word that is not an option.
type positional struct {
	Word
	after string // the unknown option before it, whose value it may be
}

type flag struct {
	name  string // the usual spelling
	value Word
	role  role
	known bool
}

// parse sorts out the words of a command or of a rule.
func parse(argv []Word) *Command {
	c := &Command{Argv: argv, Program: Program(string(argv[0]))}
	c.node, c.Computed = lookup(c.Program), slices.ContainsFunc(argv, func(w Word) bool { return !w.Literal() })
	if same := c.node.same; same != nil {
		c.Program, c.node = same[0], lookup(same[0])
		c.descend(same[1:])
	}
	if c.Program == "find" {
		c.parseFind(argv[1:])
	} else {
		c.parseArguments(argv[1:])
	}
	c.Name = c.Program
	for _, w := range c.words[:c.depth] {
		c.Name += " " + w.String()
	}
	c.respell()
	return c
}

func (c *Command) parseArguments(args []Word) {
	ended, after := false, ""
	for i := 0; i < len(args); i++ {
		w := args[i]
		switch {
		case !ended && w == "--":
			ended, after = true, ""
			c.flags = append(c.flags, flag{name: "--", known: true})
		case !ended && c.isOption(w):
			i += c.parseOption(w, args[i+1:])
			last := c.flags[len(c.flags)-1]
			if last.role == roleModule || last.role == roleCode && c.node.has(interprets) {
				c.passOn(args[i+1:], "")
				return
			}
			if after = ""; !last.known && last.value == "" {
				after = last.name
			}
		case c.subcommand(w, after, args[i+1:]):
			after = ""
		case c.node.has(assigns) && strings.Index(string(w), "=") > 0:
			c.operands = append(c.operands, w)
		case c.passesOn():
			c.passOn(args[i:], after)
			return
		default:
			c.openFlags = c.openFlags || !ended && w.couldBeOption()
			c.operand(w, after)
			after = ""
		}
	}
}

func (c *Command) isOption(w Word) bool {
	switch {
	case w == "-":
		return c.node.hasAny(assigns, logsIn)
	case w.starts("+"):
		return c.node.has(isShell) || c.Program == "cargo" && len(c.words) == 0
	}
	return w.starts("-")
}

// passesOn reports whether the next operand starts an inner command or a script.
func (c *Command) passesOn() bool {
	return c.node.hasAny(runs, runsLine, isShell, interprets) && (len(c.operands) > 0 || !c.node.has(skipsOne))
}

func (c *Command) passOn(rest []Word, after string) {
	c.rest = rest
	c.words = slices.Grow(c.words, len(rest))
	for _, w := range rest {
		c.words, after = append(c.words, positional{w, after}), ""
	}
}

func (c *Command) operand(w Word, after string) {
	if !w.Literal() && (len(c.operands) == 0 || c.node.has(anywhere)) {
		c.openSubcommand = c.openSubcommand || slices.ContainsFunc(c.node.subs, func(sub *node) bool {
			return w.Open() || w.Could(sub.names[0])
		})
	}
	if after != "" {
		c.flags[len(c.flags)-1].value = w
	}
	c.words, c.operands = append(c.words, positional{w, after}), append(c.operands, w)
}

// subcommand takes w if it is a subcommand, or the value of an unknown option
// that stands before one.
func (c *Command) subcommand(w Word, after string, later []Word) bool {
	if len(c.operands) > 0 && !c.node.has(anywhere) {
		return false
	}
	sub, usual := c.node.sub(w)
	if sub == nil {
		if after == "" || len(c.node.subs) == 0 {
			return false
		}
		next := slices.IndexFunc(later, func(w Word) bool { return !w.starts("-") })
		if next >= 0 {
			sub, _ = c.node.sub(later[next])
		}
		if sub != nil {
			c.flags[len(c.flags)-1].value = w
		}
		return sub != nil
	}
	c.node, c.operands = sub, nil
	c.words = append(c.words, positional{Word: usual})
	c.depth = len(c.words)
	if sub.same != nil {
		c.spoken, c.words, c.node = c.words, nil, sub.root()
		c.descend(sub.same)
	}
	return true
}

func (c *Command) descend(subs []string) {
	for _, name := range subs {
		c.node, _ = c.node.sub(Word(name))
		c.words = append(c.words, positional{Word: Word(name)})
	}
	c.depth = len(c.words)
}

// parseOption adds the flags of one word, and returns how many later words it took.
func (c *Command) parseOption(w Word, later []Word) int {
	name, value, attached := w.cut("=")
	if !name.Literal() && (w.starts("--") || !w[:min(len(w), 1+len(anyText))].Literal()) {
		c.openFlags = true
	}
	c.openFlags = c.openFlags || w.has(anyWords)
	single := c.node.inherits(oneDash)
	if single && name.starts("--") {
		name = name[1:]
	}
	o, known := c.node.option(string(name))
	long := name.starts("--")
	if !known && long && c.node.inherits(abbreviates) {
		o, known = c.node.abbreviated(string(name))
	}
	if long || single || known && len(name) > 2 || len(w) == 1 || w.starts("+") && !c.node.has(isShell) {
		return c.addFlag(o, known, string(name), value, attached, later)
	}
	return c.parseCluster(w[1:], later)
}

// maxLetters bounds the flags that one huge word of unknown letters can add.
const maxLetters = 256

// parseCluster adds the flags of a word such as -rf or -n5.
func (c *Command) parseCluster(cluster Word, later []Word) int {
	for seen := ""; cluster != ""; {
		_, size := utf8.DecodeRuneInString(string(cluster))
		letter := "-" + string(cluster[:size])
		cluster = cluster[size:]
		o, known := c.node.option(letter)
		if o.value || o.attached || cluster.starts("=") {
			return c.addFlag(o, known, letter, Word(strings.TrimPrefix(string(cluster), "=")), cluster != "", later)
		}
		if !strings.Contains(seen, letter) && (known || len(seen) < maxLetters) {
			seen += letter
			c.addFlag(o, known, letter, "", true, nil)
		}
	}
	return 0
}

func (c *Command) addFlag(o option, known bool, spelling string, value Word, attached bool, later []Word) (taken int) {
	if !known {
		o.name = spelling
	}
	if o.value && !attached && len(later) > 0 {
		value, taken = later[0], 1
		c.openFlags = c.openFlags || value.has(anyWords)
	}
	if o.implies != "" {
		c.imply(strings.Split(o.implies, "+")...)
	}
	c.flags = append(c.flags, flag{o.name, value, o.role, known})
	return taken
}

func (c *Command) imply(names ...string) {
	for _, name := range names {
		c.flags = append(c.flags, flag{name: name, known: true})
	}
}

func (c *Command) hasFlag(name string) bool {
	return slices.ContainsFunc(c.flags, func(f flag) bool { return f.name == name })
}

// value returns the value of the last flag with the name.
func (c *Command) value(name string) (value Word, ok bool) {
	for _, f := range c.flags {
		if f.name == name {
			value, ok = f.value, true
		}
	}
	return value, ok
}

// values returns the values of the flags with a role.
func (c *Command) values(r role) []Word {
	var values []Word
	for _, f := range c.flags {
		if f.role == r {
			values = append(values, f.value)
		}
	}
	return values
}

func (c *Command) hasRole(r role) bool { return c.values(r) != nil }

// asksForHelp reports whether the command only prints its usage or version.
func (c *Command) asksForHelp() bool {
	return len(c.flags) == 1 && c.flags[0].value == "" && len(c.words) == c.depth &&
		(Listed("--help -help", c.flags[0].name) || c.depth == 0 && Listed("--version -version -V -h", c.flags[0].name))
}
