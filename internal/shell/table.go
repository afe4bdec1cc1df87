package shell

import (
	_ "embed" // the table of programs
	"path"
	"slices"
	"strings"
	"sync"
)

// programs is everything known about programs. Its first lines give its format.
//
//go:embed programs.txt
var programs string

// trait is a fact about a program or subcommand; programs.txt explains each.
type trait string

const (
	abbreviates trait = "abbreviates"
	agent       trait = "agent"
	anywhere    trait = "anywhere"
	assigns     trait = "assigns"
	controls    trait = "controls"
	deploys     trait = "deploy"
	far         trait = "far"
	foreign     trait = "foreign"
	harmless    trait = "harmless"
	hostAll     trait = "host-all"
	hostColon   trait = "host-colon"
	hostFirst   trait = "host-first"
	hostPort    trait = "host-port"
	interprets  trait = "interprets"
	isShell     trait = "shell"
	local       trait = "local"
	logsIn      trait = "login"
	namedTask   trait = "task"
	namesOnly   trait = "names"
	networks    trait = "network"
	oneDash     trait = "one-dash"
	opens       trait = "opens"
	ownOptions  trait = "own-options"
	packaged    trait = "package"
	refs        trait = "refs"
	removes     trait = "removes"
	runs        trait = "runs"
	runsEach    trait = "runs-each"
	runsLine    trait = "runs-line"
	skipsOne    trait = "skip"
	thin        trait = "thin"
	writesAll   trait = "writes-all"
	writesInto  trait = "writes-into"
	writesLast  trait = "writes-last"
	writesRest  trait = "writes-rest"
	editsIf     trait = "edits"
)

// role is what an option means for the reader; programs.txt explains each.
type role string

const (
	roleCode    role = "code"
	roleDeploy  role = "deploy"
	roleDir     role = "dir"
	roleDry     role = "dry"
	roleEdit    role = "edit"
	roleHere    role = "here"
	roleHost    role = "host"
	roleInert   role = "inert"
	roleInto    role = "into"
	roleLine    role = "line"
	roleLogin   role = "login"
	roleModule  role = "module"
	roleProgram role = "program"
	roleReroute role = "reroute"
	roleSplit   role = "split"
	roleUnhooks role = "unhooks"
	roleWrite   role = "write"
)

// node is a program or one of its subcommands.
type node struct {
	names   []string // the first is the usual one
	parent  *node
	subs    []*node
	traits  []trait
	options []string // as the table spells them
	same    []string // the command that this is another spelling of
}

// option is one entry of node.options, taken apart.
type option struct {
	name     string // the usual spelling
	implies  string // further options, separated by "+"
	value    bool   // it takes a value, attached or as the next word
	attached bool   // it may take a value, but only attached
	role     role
}

// block is the text of one program, parsed when it is first met.
type block struct {
	names, text string
	once        sync.Once
	root        *node
}

var blocks = sync.OnceValue(func() map[string]*block {
	index := make(map[string]*block, 768)
	for rest := programs; rest != ""; {
		end := strings.IndexByte(rest, '\n') + 1
		for end < len(rest) && rest[end] == ' ' {
			end += strings.IndexByte(rest[end:], '\n') + 1
		}
		if rest[0] != '#' && rest[0] != '\n' {
			header, text, _ := strings.Cut(rest[:end], ":")
			for names := range strings.SplitSeq(header, ",") {
				b := &block{names: names, text: text}
				for name := range strings.SplitSeq(names, "|") {
					index[name] = b
				}
			}
		}
		rest = rest[end:]
	}
	return index
})

// Program returns the usual name of the program that a word starts: no folder,
// no ".exe", no version as in "python3.13", and lower case.
func Program(word string) string {
	name := strings.ToLower(path.Base(word))
	for _, extension := range []string{".exe", ".cmd"} {
		name = strings.TrimSuffix(name, extension)
	}
	b := blocks()[name]
	if b == nil && strings.HasPrefix(name, "mkfs.") {
		return "mkfs"
	}
	if stem := strings.TrimRight(name, "0123456789."); b == nil && stem != name && Listed("python pip pypy ruby perl php lua ksh", stem) {
		b = blocks()[stem]
	}
	if b != nil {
		name, _, _ = strings.Cut(b.names, "|")
	}
	return name
}

// lookup returns what is known of a program: nothing, if it has no names.
func lookup(program string) *node {
	b := blocks()[program]
	if b == nil {
		return &node{}
	}
	b.once.Do(func() {
		b.root = &node{names: strings.Split(b.names, "|")}
		targets := []*node{b.root}
		for line := range strings.Lines(b.text) {
			if subs, facts, ok := strings.Cut(line, ": "); ok {
				targets, line = b.root.declare(strings.Fields(subs)), facts
			}
			for _, n := range targets {
				n.learn(line)
			}
		}
	})
	return b.root
}

// declare returns the nodes that a path of subcommands names, adding new ones.
func (n *node) declare(subs []string) []*node {
	if len(subs) == 0 {
		return []*node{n}
	}
	var nodes []*node
	for spellings := range strings.SplitSeq(subs[0], ",") {
		names := strings.Split(spellings, "|")
		i := slices.IndexFunc(n.subs, func(sub *node) bool { return sub.names[0] == names[0] })
		if i < 0 {
			i, n.subs = len(n.subs), append(n.subs, &node{names: names, parent: n})
		}
		nodes = append(nodes, n.subs[i].declare(subs[1:])...)
	}
	return nodes
}

func (n *node) learn(facts string) {
	for fact := range strings.FieldsSeq(facts) {
		switch fact[0] {
		case '-':
			n.options = append(n.options, fact)
		case '=':
			n.same = strings.Split(fact[1:], "/")
		case '.':
		default:
			n.traits = append(n.traits, trait(fact))
		}
	}
}

func (n *node) has(t trait) bool { return slices.Contains(n.traits, t) }

func (n *node) hasAny(traits ...trait) bool { return slices.ContainsFunc(traits, n.has) }

func (n *node) inherits(t trait) bool { return n.has(t) || n.parent != nil && n.parent.inherits(t) }

func (n *node) root() *node {
	if n.parent == nil {
		return n
	}
	return n.parent.root()
}

func (n *node) class() Class {
	switch {
	case n.has(deploys):
		return Deploy
	case n.has(networks):
		return Network
	case n.has(local) || n.parent == nil:
		return Plain
	}
	return n.parent.class()
}

func (n *node) leadsTo(class Class) bool {
	return n.class() == class || slices.ContainsFunc(n.subs, func(sub *node) bool { return sub.leadsTo(class) })
}

// sub returns the subcommand that a word names, and its usual spelling.
func (n *node) sub(w Word) (*node, Word) {
	if !w.Literal() {
		return nil, w
	}
	for _, sub := range n.subs {
		for _, name := range sub.names {
			if name == string(w) {
				return sub, Word(sub.names[0])
			}
			if strings.Contains(name, "*") && Wildcard(name, string(w)) {
				return sub, w
			}
		}
	}
	return nil, w
}

// option finds an option by any of its spellings, here or in a parent.
func (n *node) option(spelling string) (option, bool) {
	for ; n != nil; n = n.parent {
		for _, entry := range n.options {
			if strings.Contains(entry, spelling) && slices.Contains(spellings(entry), spelling) {
				return parseOption(entry), true
			}
		}
		if n.parent != nil && n.parent.has(ownOptions) {
			break
		}
	}
	return option{}, false
}

// abbreviated finds the only long option that starts with prefix.
func (n *node) abbreviated(prefix string) (found option, ok bool) {
	for _, entry := range n.options {
		if strings.Contains(entry, prefix) {
			if ok {
				return option{}, false
			}
			found, ok = parseOption(entry), true
		}
	}
	return found, ok
}

func spellings(entry string) []string {
	if end := strings.IndexAny(entry, "=?!+"); end >= 0 {
		entry = entry[:end]
	}
	return strings.Split(entry, "|")
}

func parseOption(entry string) option {
	var o option
	entry, o.implies, _ = strings.Cut(entry, "+")
	if i := strings.IndexAny(entry, "=?!"); i >= 0 {
		o.value, o.attached, o.role = entry[i] == '=', entry[i] == '?', role(entry[i+1:])
		entry = entry[:i]
	}
	o.name = entry[strings.LastIndexByte(entry, '|')+1:]
	return o
}
