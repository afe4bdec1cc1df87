package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// printed returns what each line that a command prints is like, or "" if it
// could be anything. It knows the commands that lines commonly take a folder,
// a number or a list of files from.
func (r *reader) printed(c *Command) Word {
	if c.Altered != "" || r.far || c.openFlags && c.Program != "basename" {
		return ""
	}
	switch c.Name {
	case "pwd":
		return r.get("PWD")
	case "mktemp":
		return r.temporary(c)
	case "basename":
		if len(c.operands) > 0 && !c.operands[0].starts("-") && !c.operands[0].Open() && c.operands[0].base() != ".." {
			return someName
		}
	case "dirname":
		if len(c.operands) == 1 && !c.operands[0].Open() {
			return Word(path.Dir(string(c.operands[0])))
		}
	case "date":
		if !slices.ContainsFunc(c.operands, func(w Word) bool { return leavesFolder(w) || w.starts("+/") || w.starts("+-") || w.starts("++") }) {
			return someName
		}
	case "whoami", "hostname", "uname", "nproc", "id", "uuidgen", "git describe", "git merge-base":
		return someName
	case "pgrep", "pidof":
		return someName
	case "echo":
		// One process id, say. Anything else may hold an option or an escape.
		if len(c.Argv) == 2 && isNumber(string(c.Argv[1])) {
			return c.Argv[1]
		}
	case "seq":
		if c.flags == nil {
			return someName
		}
	case "git branch":
		if c.hasFlag("--show-current") {
			return someName
		}
	case "git rev-parse":
		return r.revParse(c)
	}
	return r.printedFiles(c)
}

// printedFiles knows the commands that list files, and those that pass a list on.
func (r *reader) printedFiles(c *Command) Word {
	switch c.Name {
	case "sort", "uniq", "head", "tail", "tac", "grep", "rg":
		searches := c.Program == "grep" || c.Program == "rg"
		if searches && c.hasFlag("--files-with-matches") || c.hasFlag("--files") {
			return r.listing(c, c.operands[min(1, len(c.operands)):])
		}
		if len(c.operands) == 0 && !searches || searches && len(c.operands) == 1 && !c.hasFlag("-o") && !c.hasFlag("--recursive") {
			return r.stdin.files()
		}
	case "ls", "git ls-files":
		return r.listing(c, c.operands)
	case "git diff":
		if c.hasFlag("--name-only") {
			return r.listing(c, nil)
		}
	case "find":
		if found := c.found(); len(found) == 1 && c.actions == nil && !c.hasFlag("-printf") {
			return found[0]
		}
		if c.actions == nil && !c.hasFlag("-printf") {
			return r.listing(c, c.operands)
		}
	}
	return ""
}

// listing is a file below the working folder, if all the places searched are.
func (r *reader) listing(c *Command, places []Word) Word {
	if slices.ContainsFunc(places, leavesFolder) || c.hasRole(roleDir) {
		return ""
	}
	return someName
}

func leavesFolder(w Word) bool {
	return w.Open() || IsAbs(string(w)) || strings.Contains(string(w), "..")
}

func (r *reader) revParse(c *Command) Word {
	if c.hasFlag("--show-toplevel") {
		if dir := r.get("PWD"); !c.hasRole(roleDir) && r.env.Project != "" && (dir + "/").starts(r.env.Project+"/") {
			return Word(r.env.Project)
		}
		return ""
	}
	if slices.ContainsFunc(c.flags, func(f flag) bool { return !Listed("--short --abbrev-ref --verify", f.name) }) || slices.ContainsFunc(c.operands, leavesFolder) {
		return ""
	}
	return someName
}

// temporary returns the path that mktemp makes.
func (r *reader) temporary(c *Command) Word {
	folder, inFolder := c.value("--tmpdir")
	if given, ok := c.value("-p"); ok {
		folder, inFolder = given, true
	}
	template := Word("tmp.")
	if len(c.operands) > 0 {
		template = Word(strings.TrimRight(string(c.operands[0]), "X"))
		if !inFolder && !c.hasFlag("-t") {
			return template + someName
		}
	}
	return cmp.Or(folder, r.get("TMPDIR")) + "/" + template + someName
}
