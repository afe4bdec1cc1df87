package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// hosts notes where a Network command goes.
func (r *reader) hosts(c *Command) {
	if c.Class != Network {
		return
	}
	c.Hosts = c.values(roleHost)
	operands := c.operands
	switch {
	case len(operands) == 0:
	case c.node.has(hostAll):
		c.Hosts = append(c.Hosts, operands...)
	case c.node.has(hostColon):
		c.Hosts = append(c.Hosts, slices.DeleteFunc(slices.Clone(operands), func(w Word) bool { return !isRemote(w) })...)
	case c.node.has(hostPort) && len(operands) > 1:
		c.Hosts = append(c.Hosts, operands[0]+":"+operands[1])
	case c.node.hasAny(hostFirst, hostPort):
		// HTTPie and its kin take a method first, and ":3000" for localhost.
		if len(operands) > 1 && Listed("GET POST PUT PATCH DELETE HEAD OPTIONS", strings.ToUpper(string(operands[0]))) {
			operands = operands[1:]
		}
		host := operands[0]
		if host.starts(":") && !host.starts("::") {
			host = "localhost" + host
		}
		c.Hosts = append(c.Hosts, host)
	}
	rerouted := c.hasRole(roleReroute) || slices.ContainsFunc(c.flags, func(f flag) bool {
		key, _ := sshOption(f)
		return Listed("hostname proxyjump proxycommand", key)
	})
	if rerouted || c.Hosts == nil {
		c.Hosts = append(c.Hosts, anyText)
	}
	if proxy := r.last(proxyKey); proxy != "" {
		c.Hosts = append(c.Hosts, proxy)
	}
	if len(c.Hosts) > maxHosts {
		c.Hosts, r.err = nil, ErrTooManyHosts
	}
}

// isRemote reports whether an operand of scp or rsync may be "host:path".
func isRemote(w Word) bool {
	first, _, _ := w.cut("/")
	return !IsAbs(string(w)) && (strings.Contains(string(first), ":") || first.Open())
}

// writes notes the files that a known writer changes.
func (r *reader) writes(c *Command) {
	if c.hasRole(roleInert) || c.asksForHelp() {
		return
	}
	for _, target := range c.values(roleWrite) {
		if target != "-" {
			r.write(c, target, Write{})
		}
	}
	targets, kind := r.targets(c)
	for _, target := range targets {
		r.write(c, target, kind)
	}
	if c.node.has(writesInto) {
		r.copies(c)
	}
}

func (r *reader) targets(c *Command) ([]Word, Write) {
	operands := c.operands
	if c.node.has(interprets) {
		operands = c.rest
	}
	rest := operands[min(1, len(operands)):]
	switch {
	case c.Program == "find" && c.hasFlag("-delete"):
		return c.found(), Write{Entry: true}
	case c.Program == "dd":
		for _, w := range operands {
			if w.starts("of=") || w.couldBeOption() {
				return []Word{Word(strings.TrimPrefix(string(w), "of="))}, Write{}
			}
		}
	case c.Program == "tar":
		return c.archived()
	case c.Program == "apply_patch":
		return r.patched(c), Write{}
	case c.Name == "git config":
		return r.configured(c), Write{}
	case c.Program == "zip":
		return operands[:min(1, len(operands))], Write{}
	case c.Program == "unzip", c.Program == "patch" && len(operands) == 0:
		into, _ := c.value("-d")
		return []Word{cmp.Or(into, ".")}, Write{Fills: true}
	case c.Program == "patch":
		return operands[:1], Write{}
	case c.Class == Network && len(operands) > 0 && (c.hasRole(roleHere) || c.Program == "wget" && !c.hasRole(roleWrite) && !c.hasFlag("--spider")):
		return []Word{cmp.Or(append(c.values(roleInto), ".")...) + "/" + operands[0].base()}, Write{}
	case c.node.has(removes):
		return operands, Write{Entry: true, Tree: c.hasFlag("--recursive") || c.Program == "rimraf"}
	case c.node.has(writesAll), c.Program == "install" && c.hasFlag("--directory"):
		return operands, Write{}
	case c.node.has(writesLast) && len(operands) > 1:
		return operands[len(operands)-1:], Write{Fills: true}
	case c.node.has(writesRest), c.node.has(editsIf) && c.hasRole(roleEdit):
		// A mode or a program that is given as an option leaves only files.
		if c.hasRole(roleCode) {
			return operands, Write{}
		}
		if len(rest) > 0 && operands[0] == "" { // BSD's sed -i ''
			return rest[1:], Write{}
		}
		return rest, Write{}
	}
	return nil, Write{}
}

// archived returns what tar writes: its archive, or the folder that it unpacks into.
func (c *Command) archived() ([]Word, Write) {
	if len(c.Argv) > 1 && !c.Argv[1].starts("-") {
		c = parse(slices.Concat([]Word{"tar", "-" + c.Argv[1]}, c.Argv[2:]))
	}
	if c.hasFlag("--extract") && !c.hasFlag("--to-stdout") {
		into, _ := c.value("--directory")
		return []Word{cmp.Or(into, ".")}, Write{Fills: true}
	}
	if file, _ := c.value("--file"); file != "-" && slices.ContainsFunc([]string{"--create", "--append", "--update"}, c.hasFlag) {
		return []Word{file}, Write{}
	}
	return nil, Write{}
}

// patched returns the files of Codex's apply_patch, which it also takes from a shell line.
func (r *reader) patched(c *Command) []Word {
	patch := cmp.Or(join(c.operands), r.stdin.text)
	var files []Word
	for _, name := range PatchedFiles(string(patch)) {
		files = append(files, Word(name))
	}
	if files == nil || patch.Open() {
		files = append(files, anyText)
	}
	return files
}

// PatchedFiles returns every file that a patch in Codex's format adds, changes, moves or
// deletes. Codex accepts indented headers, so an unchanged line that looks like one counts too.
func PatchedFiles(patch string) (files []string) {
	for line := range strings.Lines(patch) {
		for _, header := range [...]string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"} {
			if name, ok := strings.CutPrefix(strings.TrimSpace(line), header); ok {
				files = append(files, strings.TrimSpace(name))
			}
		}
	}
	return files
}

// configured returns the file outside the repository that git config changes.
func (r *reader) configured(c *Command) []Word {
	uses := func(list string) bool {
		return slices.ContainsFunc(c.flags, func(f flag) bool { return Listed(list, f.name) }) ||
			len(c.operands) > 0 && Listed(list, "--"+string(c.operands[0]))
	}
	file, given := c.value("--file")
	switch {
	case uses("--get* --list") || len(c.operands) < 2 && !uses("--unset* --remove-section --edit -e"):
		return nil
	case c.hasFlag("--global"):
		return []Word{r.get("HOME") + "/.gitconfig"}
	case c.hasFlag("--system"):
		return []Word{"/etc/gitconfig"}
	case given:
		return []Word{file}
	}
	return nil
}

// destination splits the operands of cp, mv, ln and the like. It is empty if
// nothing is written on this computer.
func (c *Command) destination() (sources []Word, destination Word) {
	sources, into := c.operands, c.values(roleInto)
	switch last := len(sources) - 1; {
	case into != nil:
		return sources, into[0] + "/"
	case last == 0 && c.Program == "ln":
		return sources, "./"
	case last == 0 && sources[0].has(anyWords):
		return sources, anyText
	case last < 1, c.Program == "install" && c.hasFlag("--directory"),
		c.node.has(hostColon) && isRemote(sources[last]) && !sources[last].Open():
		return nil, ""
	default:
		return sources[:last], sources[last].single()
	}
}

// copies notes the writes of a command whose destination is either the new
// name or a folder.
func (r *reader) copies(c *Command) {
	sources, destination := c.destination()
	folder := !c.hasFlag("--no-target-directory") && (len(sources) > 1 || r.isFolder(c, destination))
	recursive, deletes := c.Program == "mv" || c.hasFlag("--recursive"), c.hasFlag("--delete")
	fromLink := c.hasFlag("--symbolic") && !c.hasFlag("--relative")
	for _, source := range sources {
		target, kind := destination, Write{Entry: c.Program == "ln" || c.Program == "mv", Tree: recursive}
		if path.Base(string(source)) == "." || c.Program == "rsync" && strings.HasSuffix(string(source), "/") {
			kind.Tree = deletes // its contents go into the destination
		} else if folder {
			target = Word(strings.TrimSuffix(string(destination), "/")) + "/" + source.base()
		}
		filled := kind
		filled.Fills = recursive || c.Program == "ln"
		r.write(c, target, filled)
		switch c.Program {
		case "mv":
			r.write(c, source, kind)
		case "ln":
			r.link(c, source, target, fromLink)
		}
	}
}

func (r *reader) isFolder(c *Command, name Word) bool {
	if strings.HasSuffix(string(name), "/") || Listed(". ..", path.Base(string(name))) {
		return true
	}
	return c.names(name, r.env.IsDir)
}

// names reports whether a word may name a path that passes a test, which may be nil.
func (c *Command) names(w Word, test func(path string) bool) bool {
	return test != nil && slices.ContainsFunc(c.Paths(w), func(p Word) bool { return p.Literal() && test(string(p)) })
}

// link remembers a link that the line makes, for the writes after it. With
// fromLink, a relative source starts at the link's own folder.
func (r *reader) link(c *Command, source, name Word, fromLink bool) {
	if r.links == nil {
		r.links = map[Word]Word{}
	}
	for _, at := range c.Paths(name) {
		from := c.Dirs
		if fromLink {
			from = []Word{Word(path.Dir(string(at)))}
		}
		r.links[Word(path.Clean(string(at)))] = locate(from, source)[0]
	}
}
