// Package shell reads a command line and tells which commands it would run and
// which files it would write. It runs nothing and performs no I/O of its own.
package shell

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"
)

// The limits of what is read.
const (
	MaxLine   = 1 << 20 // bytes
	MaxShells = 32      // shells started inside one another
	maxHosts  = 256     // addresses in one command
)

// The errors of Read. Each means that the line was not read to its end.
var (
	ErrTooLong      = errors.New("the line is longer than the limit of 1 MiB")
	ErrTooDeep      = errors.New("the line nests more than the limit of 32 shells")
	ErrTooManyHosts = errors.New("a command names more than the limit of 256 addresses")
	ErrTooMuch      = errors.New("the line expands to more than the limit of 40 times its length")
)

// Env is where a line runs. Paths are absolute, with forward slashes; an empty
// one is unknown.
type Env struct {
	Dir, Project, Home, Temp string
	// IsDir and IsFile tell whether a path is a folder, or a file, now. They may be nil.
	IsDir, IsFile func(path string) bool
	// Server returns Interlock's server, if one is running. It may be nil.
	Server func() (Process, bool)
	Ports  []int // on which it listens
}

// Class is what a command is for.
type Class uint8

// The classes.
const (
	Plain   Class = iota
	Deploy        // it publishes, or changes something remote
	Network       // its job is transfer or remote login
)

// Command is one thing that a line would do. One with no Program stands for
// redirections alone, or for a part that is Unreadable.
type Command struct {
	Program string // in its usual spelling, without a folder
	Name    string // the program and its known subcommands
	Text    string // the source that it comes from
	Argv    []Word // as it would be started
	Class   Class
	Parent  *Command // the command that starts it, if one does

	// Computed is true when one of its words is only known when it runs.
	Computed bool
	// Thin is true for a wrapper, such as env, that only starts another command.
	Thin bool
	// Far is true when it runs on another computer or in a container.
	Far bool
	// Altered names what may make it another program than its name says: a
	// variable such as PATH, or a folder that is not the system's.
	Altered string
	// Unreadable says why what it runs cannot be known.
	Unreadable string
	// Unhooked is true for a coding agent that may start without its hooks.
	Unhooked bool
	// EndsServer is true when it signals Env.Server, whether or not it means to.
	EndsServer bool

	Dirs       []Word // the folders that it may run in
	Scripts    []Word // the script that it runs: one path for each of Dirs
	ScriptArgs []Word
	Hosts      []Word // the URLs or hosts that a Network command reaches
	Writes     []Write
	Inputs     []Word // the files redirected into it

	arguments
}

// Write is a file that a command would change. Its Path is absolute unless it
// is Open, and is not cleaned, because "link/.." depends on the link.
type Write struct {
	Path  Word
	Entry bool // the folder entry changes: a symbolic link at Path is not followed
	Tree  bool // everything inside Path changes too
	Fills bool // Path may be a folder that gets files from elsewhere, whose names are not known
}

// Read calls visit for each command of a line, in order. A command may be
// visited more than once.
func Read(line string, env Env, visit func(*Command)) error {
	if len(line) > MaxLine {
		return ErrTooLong
	}
	r := reader{env: env, visit: visit, budget: 40*len(line) + 1<<20}
	if env.Server != nil {
		r.env.Server = sync.OnceValues(env.Server)
	}
	r.vars = make(map[string]variable, 8)
	r.set("PWD", cmp.Or(Word(env.Dir), anyText))
	r.set("HOME", cmp.Or(Word(env.Home), anyText))
	r.set("TMPDIR", cmp.Or(Word(env.Temp), anyText))
	r.subshell(func() { r.source(line) })
	return r.err
}

// Paths returns the absolute paths that a word of the command may name.
func (c *Command) Paths(w Word) []Word { return locate(c.Dirs, w) }

// NamesOnly reports whether the command takes files by name without showing
// their contents, as ls does.
func (c *Command) NamesOnly() bool { return c.node != nil && c.node.inherits(namesOnly) }

// Opens reports whether the command may change any file that it names.
func (c *Command) Opens() bool { return c.node != nil && c.node.has(opens) }

// TakesRefs reports whether whatever is computed in the command stands where a
// branch or a commit is named.
func (c *Command) TakesRefs() bool {
	return c.node.has(refs) && !slices.ContainsFunc(c.Argv, func(w Word) bool { return w.starts("-") && !w.Literal() })
}

// Rehearses reports whether the command is certainly a dry run.
func (c *Command) Rehearses() bool {
	dry := c.values(roleDry)
	if len(dry) != 1 || dry[0] != "" && !Listed("true client server", string(dry[0])) || c.openFlags || slices.Contains(c.operands, "false") {
		return false
	}
	// An unknown option could take the flag for its value.
	for i, f := range c.flags {
		if strings.HasPrefix(f.name, "--no-d") || f.role == roleDry && i > 0 && !c.flags[i-1].known && c.flags[i-1].value == "" {
			return false
		}
	}
	return true
}

// Could reports whether a computed subcommand may put the command in a class.
func (c *Command) Could(class Class) bool {
	return c.node != nil && c.Class != class && c.openSubcommand && c.node.leadsTo(class)
}

// Knows reports whether the table says when the command's program is in a class.
func (c *Command) Knows(class Class) bool { return c.node.root().leadsTo(class) }

func locate(dirs []Word, w Word) []Word {
	if IsAbs(string(w)) || w.starts(anyText) || w.starts(anyWords) {
		return []Word{w}
	}
	paths := make([]Word, len(dirs))
	for i, dir := range dirs {
		paths[i] = dir + "/" + w
	}
	return paths
}
