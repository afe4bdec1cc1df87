package shell

import (
	"cmp"
	"slices"
	"strings"
)

// computedText is the reason why a shell's input cannot be read.
const computedText = "It runs text that is only known when it runs."

// inner notes the script that a command runs, and returns a function for each
// command or line that it starts.
func (r *reader) inner(c *Command) (reads []func()) {
	if c.hasRole(roleInert) || c.asksForHelp() {
		return nil
	}
	c.Thin = c.node.hasAny(thin, isShell)
	for _, line := range c.values(roleLine) {
		reads = append(reads, func() { r.innerShell(c, line, nil) })
	}
	switch c.Name {
	case "find":
		return r.findActions(c)
	case "xargs", "parallel", "fd":
		return r.withInput(c)
	case "ssh":
		reads = append(reads, r.sshOptions(c)...)
	case "pnpm", "yarn", "bun":
		reads = append(reads, r.installedProgram(c)...)
	}
	if c.Program == "git" {
		reads = append(reads, r.gitConfig(c)...)
	}
	switch {
	case c.node.has(foreign):
		c.Unreadable = "It starts " + c.Program + ", whose language cannot be read."
	case c.node.has(isShell):
		reads = append(reads, r.shell(c)...)
	case c.node.has(interprets):
		reads = append(reads, r.interpreter(c)...)
	case c.node.hasAny(runs, runsLine, logsIn):
		reads = append(reads, r.wrapped(c)...)
	case c.node.has(runsEach):
		for _, line := range c.operands {
			if !Listed("npm:* pnpm:* yarn:* bun:*", string(line)) { // a task of package.json
				reads = append(reads, func() { r.innerShell(c, line, nil) })
			}
		}
	}
	return reads
}

// inside reads something that c starts. Only a builtin's changes outlast it.
func (r *reader) inside(c *Command, read func()) {
	outer := r.frame
	r.parent = c
	if Listed("eval command builtin", c.Program) {
		read()
	} else {
		r.subshell(func() {
			r.set("PWD", c.Dirs...)
			read()
		})
	}
	r.frame = outer
}

// inline reads text that the present shell runs, as eval does.
func (r *reader) inline(text Word) {
	if r.shells >= MaxShells {
		r.err = cmp.Or(r.err, ErrTooDeep)
	}
	if !r.spend(len(text) + 64) {
		return
	}
	if text.Open() {
		r.unreadable(text.String(), computedText)
		if text.single() == anyText {
			return
		}
	}
	r.shells++
	r.source(string(text))
	r.shells--
}

// innerShell reads text that a new shell runs, with args as $1, $2 and so on.
func (r *reader) innerShell(parent *Command, text Word, args []Word) {
	outer := r.frame
	r.parent = parent
	r.subshell(func() {
		r.newEra()
		if parent != nil && parent.node.has(isShell) && parent.hasFlag("-e") {
			r.set(errexitKey, "on")
		}
		if args != nil {
			r.setList(argsKey, args)
		}
		r.inline(text)
	})
	r.frame = outer
}

// shell reads sh and its kin, and source.
func (r *reader) shell(c *Command) []func() {
	switch {
	case c.hasRole(roleCode) && len(c.rest) > 0:
		return []func(){func() { r.innerShell(c, c.rest[0], c.rest[min(2, len(c.rest)):]) }}
	case c.hasRole(roleCode):
		c.Unreadable = computedText
		return nil
	case len(c.rest) == 0 || c.hasFlag("-s") || c.rest[0] == "-" || c.rest[0] == "/dev/stdin":
		return r.shellOnInput(c)
	case isStream(c.rest[0]) || c.rest[0].couldBeOption() && (len(c.rest) > 1 || c.rest[0].has(anyWords)):
		c.Unreadable = computedText
		return nil
	}
	c.script(c.rest[0], c.rest[1:])
	return nil
}

// shellOnInput reads a shell that takes its commands from standard input.
func (r *reader) shellOnInput(c *Command) []func() {
	switch stdin := r.stdin; {
	case stdin.text != "":
		return []func(){func() {
			r.stdin = input{lines: anyText}
			r.innerShell(c, stdin.text, nil)
		}}
	case stdin.file != "" && !isStream(stdin.file):
		c.script(stdin.file, nil)
	case stdin != input{}:
		c.Unreadable = "It pipes text into a shell."
	case !r.far && !c.node.has(far):
		c.Unreadable = "It starts a shell that takes commands from its input, where they cannot be seen."
	}
	return nil
}

func (c *Command) script(name Word, args []Word) {
	c.Scripts, c.ScriptArgs = c.Paths(name.single()), args
}

// interpreter reads python, node and the like. Their own language is not read.
func (r *reader) interpreter(c *Command) []func() {
	if module := c.values(roleModule); module != nil {
		c.Thin = true
		program, _, _ := module[0].cut(".__main__")
		return []func(){func() { r.run(slices.Concat([]Word{program}, c.rest), c.Text) }}
	}
	switch {
	case c.hasRole(roleCode):
	case len(c.rest) > 0 && c.rest[0] != "-":
		// "bun test" and "deno lint" are subcommands, not files.
		if c.node.root().subs == nil || strings.ContainsAny(string(c.rest[0]), "./") {
			c.script(c.rest[0], c.rest[1:])
		}
	case r.stdin.file != "":
		c.script(r.stdin.file, nil)
	}
	return nil
}

// wrapped reads a program whose operands are another command.
func (r *reader) wrapped(c *Command) []func() {
	argv := slices.Concat(c.values(roleProgram), c.rest)
	if split := c.values(roleSplit); split != nil {
		line := "env " + split[0] + quoted(argv)
		return []func(){func() { r.inline(line) }}
	}
	login := c.node.has(logsIn) || c.hasRole(roleLogin)
	if len(argv) == 0 || !c.node.hasAny(runs, runsLine) {
		if !login || c.hasRole(roleLine) {
			return nil
		}
		return r.beyond(c, r.shellOnInput(c))
	}
	if c.node.has(runsLine) || login && len(argv) == 1 {
		if c.Program == "eval" {
			return []func(){func() { r.inline(join(argv)) }}
		}
		return r.beyond(c, []func(){func() { r.innerShell(c, join(argv), nil) }})
	}
	if c.node.has(packaged) {
		argv[0] = packageProgram(argv[0])
	}
	if c.Name == "uv run" && strings.HasSuffix(string(argv[0]), ".py") {
		c.script(argv[0], argv[1:])
		return nil
	}
	reads := []func(){func() { r.start(argv) }}
	// After an unknown option, the command may also start one word later.
	if slices.ContainsFunc(c.words, func(w positional) bool { return w.after != "" }) &&
		len(argv) > 1 && argv[1].Literal() && blocks()[Program(string(argv[1]))] != nil {
		reads = append(reads, func() { r.start(argv[1:]) })
	}
	return r.beyond(c, reads)
}

// beyond makes reads happen where a wrapper puts them: with its variables, or
// on another computer.
func (r *reader) beyond(c *Command, reads []func()) []func() {
	for i, read := range reads {
		reads[i] = func() {
			if c.node.has(assigns) {
				r.declareWords("export", c.operands)
			}
			if c.node.has(far) {
				r.far = true
				r.set("PWD", anyText)
			}
			read()
		}
	}
	return reads
}

// installedProgram reads "yarn vercel", which runs a package's program without
// saying exec. Only the programs that deploy or remove are told from tasks.
func (r *reader) installedProgram(c *Command) []func() {
	if len(c.words) == 0 {
		return nil
	}
	first := c.words[0].Word
	if n := lookup(string(first)); !n.leadsTo(Deploy) && !n.has(removes) {
		return nil
	}
	argv := c.Argv[slices.Index(c.Argv[1:], first)+1:]
	return []func(){func() { r.start(argv) }}
}

// packageProgram returns the program that "npx @scope/name@1.2" would start.
func packageProgram(spec Word) Word {
	if spec.starts(".") || spec.starts("/") || spec == "" {
		return spec
	}
	if i := strings.IndexAny(string(spec[1:]), "@=<>"); i >= 0 {
		spec = spec[:i+1]
	}
	if scope, name, ok := spec.cut("/"); ok && spec.starts("@") {
		if name == "cli" {
			return scope[1:]
		}
		return name
	}
	return spec
}

// sshOptions reads the commands that ssh's options run on this computer.
func (r *reader) sshOptions(c *Command) (reads []func()) {
	for _, f := range c.flags {
		key, line := sshOption(f)
		if Listed("proxycommand localcommand remotecommand knownhostscommand", key) {
			reads = append(reads, func() { r.innerShell(c, line, nil) })
		}
	}
	return reads
}

func sshOption(f flag) (key string, value Word) {
	i := strings.IndexAny(string(f.value), "= ")
	if f.name != "-o" || i < 0 {
		return "", ""
	}
	return strings.ToLower(string(f.value[:i])), f.value[i+1:]
}
