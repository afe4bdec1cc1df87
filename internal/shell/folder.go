package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (r *reader) changeDir(c *Command) {
	from := c.Dirs
	stack, _ := r.list(pushedKey)
	to := []Word{anyText}
	switch {
	case c.Program == "popd":
		if last := len(stack) - 1; last >= 0 && len(c.Argv) == 1 {
			to, stack = stack[last:], stack[:last]
		} else {
			stack = nil
		}
	case len(c.operands) == 0:
		if c.Program == "cd" {
			to = []Word{r.get("HOME")}
		}
	case c.operands[0] == "-":
		to = []Word{r.get("OLDPWD")}
	case c.operands[0].starts("+"), c.hasFlag("-n"):
		stack = nil
	case r.values("CDPATH") == nil || IsAbs(string(c.operands[0])):
		to = r.moved(from, c.operands[0])
	}
	if c.Program == "pushd" {
		stack = append(stack[max(0, len(stack)-MaxShells):], r.get("PWD"))
	}
	if c.Program != "cd" {
		r.setList(pushedKey, stack)
	}
	if slices.ContainsFunc(to, r.isMissing) {
		r.stranded = from
	}
	r.set("OLDPWD", from...)
	r.set("PWD", to...)
}

// isMissing reports whether cd would fail to enter a folder, unless a program of the line makes it unseen.
func (r *reader) isMissing(dir Word) bool {
	return r.env.IsDir != nil && !r.far && dir.Literal() && !r.made[dir] && !r.env.IsDir(string(dir))
}

// noteMade remembers the folders that a command may make.
func (r *reader) noteMade(c *Command) {
	for _, w := range c.Writes {
		if c.Program == "mkdir" || w.Fills {
			if r.made == nil {
				r.made = map[Word]bool{}
			}
			r.made[Word(path.Clean(string(w.Path)))] = true
		}
	}
}

// goOn starts a statement that runs even if the cd before it has failed, and so may run where that started.
func (r *reader) goOn() {
	if r.stranded != nil && r.get(errexitKey) != "on" {
		r.maybe(func() { r.set("PWD", r.stranded...) })
	}
	r.stranded = nil
}

// setErrexit follows "set -e" and "set +e".
func (r *reader) setErrexit(args []Word) {
	for i, w := range args {
		if w == "errexit" && i > 0 {
			w = args[i-1] + "e"
		}
		if w.starts("-") && strings.Contains(string(w), "e") {
			r.set(errexitKey, "on")
		} else if w.starts("+") && strings.Contains(string(w), "e") {
			r.set(errexitKey, "off")
		}
	}
}

// leaves reports whether a statement, as after "||", ends the shell, the function or the loop's round.
func leaves(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		return len(cmd.Args) > 0 && Listed("exit return continue break", cmd.Args[0].Lit())
	case *syntax.Block:
		return slices.ContainsFunc(cmd.Stmts, leaves)
	}
	return false
}

// maxPath is the longest folder name that is followed, as on Linux.
const maxPath = 4096

// moved returns the folders reached from dirs. Like cd, it reads ".." by name.
func (r *reader) moved(dirs []Word, to Word) []Word {
	dirs = locate(dirs, to)
	for i, dir := range dirs {
		if dir.Open() || len(dir) > maxPath {
			dirs[i] = anyText
		} else {
			dirs[i] = Word(path.Clean(string(dir)))
		}
	}
	return dirs
}
