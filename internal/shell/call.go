package shell

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// call reads a simple command. Assignments before it hold for it alone.
func (r *reader) call(call *syntax.CallExpr) {
	argv := r.fields(call.Args)
	mark := len(r.log)
	for _, a := range call.Assigns {
		r.assignment(a)
	}
	r.output = ""
	if len(argv) == 0 || r.err != nil {
		return
	}
	temporary := slices.Clone(r.log[mark:])
	if !r.callsFunction(argv) {
		r.run(argv, r.span(call))
	}
	for _, c := range slices.Backward(temporary) {
		r.vars[c.name] = c.was
	}
}

// callsFunction reads the functions that a name may stand for, and reports
// whether it certainly stands for one.
func (r *reader) callsFunction(argv []Word) bool {
	if r.functions == nil {
		return false
	}
	definitions := r.values(functionKey + string(argv[0]))
	certain := definitions != nil
	for _, definition := range definitions {
		if i, err := strconv.Atoi(string(definition)); err == nil {
			r.callFunction(r.functions[i], argv[1:])
		} else {
			certain = false
		}
	}
	r.output = ""
	return certain
}

// run reads a program being started, and whatever that starts in turn.
func (r *reader) run(argv []Word, text string) {
	if !r.spend(16 + 16*len(argv)) {
		return
	}
	text = Word(text).String()
	if !argv[0].Literal() {
		r.unreadable(text, "The name of its program is only known when it runs.")
		// The name after a computed folder may still meet a Deny.
		if argv[0].base() != Word(path.Base(string(argv[0]))) || !argv[0].base().Literal() {
			return
		}
	}
	c := parse(argv)
	c.Text, c.Parent, c.Far, c.Dirs = text, r.parent, r.far, r.values("PWD")
	for _, dir := range c.values(roleDir) {
		c.Dirs = r.moved(c.Dirs, dir)
	}
	c.Altered = string(r.last(alteredKey))
	c.Unhooked = c.node.has(agent) && !c.Far && (r.last(agentHomeKey) != "" || c.dropsHooks())
	c.EndsServer = r.endsServer(c)
	c.classify()
	r.checksOutFiles(c)
	r.byPath(c)
	r.hosts(c)
	r.writes(c)
	r.noteMade(c)
	inner := r.inner(c)
	c.Thin = c.Thin && c.Altered == "" && len(inner) > 0
	r.visit(c)
	for _, read := range inner {
		r.inside(c, read)
	}
	r.builtin(c)
	if len(inner) == 0 || !r.output.isAboutProcesses() { // or else sudo, say, prints what its command does
		r.output = cmp.Or(r.printedProcesses(c), r.printed(c))
	}
}

// start is run for a command that has no source of its own, since another has put it together.
func (r *reader) start(argv []Word) { r.run(argv, string(join(argv))) }

// classify gives the command its class.
func (c *Command) classify() {
	c.Class = c.node.class()
	switch {
	case c.asksForHelp():
		c.Class = Plain
	case c.hasRole(roleDeploy), c.sendsChange():
		c.Class = Deploy
	case c.node.has(hostColon) && len(c.operands) > 0 && !slices.ContainsFunc(c.operands, isRemote):
		c.Class = Plain
	}
}

// byPath notes a program that is named by a path. Outside the system's folders
// it is not the program that its name suggests, and is taken for a script.
func (r *reader) byPath(c *Command) {
	name := string(c.Argv[0])
	if !strings.Contains(name, "/") || systemProgram(name) {
		return
	}
	if c.Altered == "" {
		c.Altered = name
	}
	installed := Listed("bin sbin .bin Scripts", path.Base(path.Dir(name))) && (c.node.names != nil || IsAbs(name) && path.Ext(name) == "")
	if !installed {
		c.Scripts, c.ScriptArgs = locate(r.values("PWD"), c.Argv[0]), c.Argv[1:]
	}
}

func systemProgram(name string) bool {
	return Listed("/bin /sbin /usr/bin /usr/sbin /usr/local/bin /usr/local/sbin /opt/homebrew/bin /snap/bin /run/current-system/sw/bin", path.Dir(name))
}

// builtin applies what a command does to the shell itself.
func (r *reader) builtin(c *Command) {
	args := c.Argv[1:]
	switch c.Argv[0] {
	case "cd", "pushd", "popd":
		r.changeDir(c)
	case "read", "mapfile", "readarray", "getopts", "unset", "wait":
		r.forget(c)
	case "printf":
		if name, ok := c.value("-v"); ok {
			r.declareWords("export", []Word{name + "=" + anyText})
		}
	case "export", "declare", "typeset", "local", "readonly":
		r.declareWords(c.Program, args)
	case "shift":
		r.set(argsKey, anyText)
	case "set":
		r.setErrexit(args)
		if len(c.words) > 0 || c.hasFlag("--") {
			r.set(argsKey, anyText)
		}
	case "source", ".":
		r.newEra()
	case "hash", "enable":
		if c.hasFlag("-p") || c.hasFlag("-f") {
			r.set(alteredKey, c.Argv[0])
		}
		if c.hasFlag("-p") && len(c.operands) > 0 { // a name now stands for that program
			r.subshell(func() { r.run([]Word{c.operands[0], anyWords}, c.Text) })
		}
	case "alias":
		for _, w := range c.operands {
			if _, value, ok := w.cut("="); ok {
				r.subshell(func() { r.inline(value + " " + anyWords) })
			}
		}
	case "trap":
		if len(c.operands) > 1 && c.operands[0] != "-" {
			r.maybe(func() { r.inline(c.operands[0]) })
			r.traps = append(r.traps, c.operands[0])
		}
	}
}

// forget reads a builtin that gives the variables it names new values.
func (r *reader) forget(c *Command) {
	value := Word(anyText)
	if c.Program == "read" && len(c.operands) == 1 && r.stdin.lines != "" {
		value = r.stdin.lines
	}
	for _, w := range c.words {
		if c.Program == "unset" {
			r.set(functionKey+string(w.Word), anyText)
		}
		if syntax.ValidName(string(w.Word)) || c.Program != "wait" && !w.Literal() {
			r.declareWords("export", []Word{w.Word + "=" + value})
		}
	}
}
