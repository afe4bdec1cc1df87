package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A cd that fails leaves the shell stranded where it was, and what follows may run there.

// maxMadeDepth is how many folders above a made one are known to be made with it, and how many below a filled one.
const maxMadeDepth = 16

// making is what a line has done to a folder.
type making uint8

const (
	removed making = iota + 1
	made
	filled // with anything
)

// strand notes the folders in which a cd would fail to reach its target. There is one target for each, or one for all.
func (r *reader) strand(from, to []Word) {
	for i, dir := range from {
		if r.isMissing(to[min(i, len(to)-1)]) {
			r.stranded = append(r.stranded, dir)
		}
	}
}

// isMissing reports whether cd would fail to enter a folder, unless a program of the line makes it unseen.
func (r *reader) isMissing(dir Word) bool {
	if r.env.IsDir == nil || r.far || !dir.Literal() || r.made[dir] >= made {
		return false
	}
	for _, at := range append([]Word{dir}, above(dir)...) {
		if how := r.made[at]; how == removed || how == filled && !r.env.IsDir(string(at)) {
			return how == removed
		}
	}
	return !r.env.IsDir(string(dir))
}

// above returns the nearest folders that hold a clean path.
func above(name Word) (dirs []Word) {
	for len(dirs) < maxMadeDepth {
		end := strings.LastIndexByte(string(name), '/')
		if end <= 0 {
			break
		}
		name = name[:end]
		dirs = append(dirs, name)
	}
	return dirs
}

// noteMade remembers the folders that a command may make or remove.
func (r *reader) noteMade(c *Command) {
	for _, w := range c.Writes {
		switch {
		case w.Fills:
			r.make(w.Path, filled)
		case c.Program == "mkdir":
			r.make(w.Path, made)
		case w.Entry && w.Tree && Listed("rm rimraf mv", c.Program):
			r.make(w.Path, removed)
		}
	}
	for _, w := range c.scaffolded() {
		for _, dir := range c.Paths(w) {
			r.make(dir, filled)
		}
	}
}

func (r *reader) make(dir Word, how making) {
	if r.made == nil {
		r.made = map[Word]making{}
	}
	dir = Word(path.Clean(string(dir)))
	if how == removed {
		r.made[dir] = removed
		return
	}
	r.made[dir] = max(r.made[dir], how)
	for _, outer := range above(dir) {
		r.made[outer] = max(r.made[outer], made)
	}
}

// scaffolded returns the words that may name a new project's or build's folder, as in "cargo new demo" and "cmake -B build".
func (c *Command) scaffolded() []Word {
	const verbs, reach = "new init create create-* startproject setup venv worktree -B", 5
	words := c.Argv[:min(len(c.Argv), 2*reach)]
	verb := slices.IndexFunc(words, func(w Word) bool { return Listed(verbs, string(w)) })
	if verb < 0 || verb > reach {
		return nil
	}
	return words[verb+1:]
}

// goOn starts a statement that runs even if the cd before it has failed, and so may run where that started.
func (r *reader) goOn() {
	if r.stranded != nil && (r.testing > 0 || r.get(errexitKey) != "on") {
		r.mayBeIn(r.stranded)
	}
	r.stranded = nil
}

// tested reads a condition, inside which "set -e" has no effect.
func (r *reader) tested(condition ...*syntax.Stmt) {
	r.testing++
	r.stmts(condition)
	r.testing--
}

func (r *reader) mayBeIn(dirs []Word) { r.maybe(func() { r.set("PWD", dirs...) }) }

// afterFailure reads what runs if a cd has left the shell stranded, and reports whether the line may then go on there.
func (r *reader) afterFailure(stranded []Word, handler []*syntax.Stmt, read func()) bool {
	entered := r.values("PWD")
	r.maybe(func() {
		r.mayBeIn(stranded)
		read()
	})
	if slices.ContainsFunc(handler, leaves) {
		r.set("PWD", entered...)
		return false
	}
	return true
}

// assumeTested takes the folder of a condition such as "[ -d build ]" to be there, until the result is called.
func (r *reader) assumeTested(condition *syntax.Stmt) (forget func()) {
	var assumed []Word
	if name := testedFolder(condition); name != "" {
		assumed = slices.DeleteFunc(r.moved(r.values("PWD"), name), func(dir Word) bool { return !r.isMissing(dir) })
	}
	for _, dir := range assumed {
		r.make(dir, made)
	}
	return func() {
		for _, dir := range assumed {
			delete(r.made, dir)
		}
	}
}

func testedFolder(condition *syntax.Stmt) Word {
	var name *syntax.Word
	switch cmd := condition.Cmd.(type) {
	case *syntax.CallExpr:
		if len(cmd.Args) > 2 && slices.Contains([]string{"[", "test"}, cmd.Args[0].Lit()) && cmd.Args[1].Lit() == "-d" {
			name = cmd.Args[2]
		}
	case *syntax.TestClause:
		if test, ok := cmd.X.(*syntax.UnaryTest); ok && test.Op == syntax.TsDirect {
			name, _ = test.X.(*syntax.Word)
		}
	}
	if name == nil || condition.Negated {
		return ""
	}
	if quoted, ok := name.Parts[0].(*syntax.DblQuoted); ok && len(name.Parts) == 1 {
		name = &syntax.Word{Parts: quoted.Parts}
	}
	return Word(name.Lit())
}

// setErrexit follows "set -e" and "set +e".
func (r *reader) setErrexit(args []Word) {
	for i, w := range args {
		if w == "--" {
			return
		}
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
	if block, ok := stmt.Cmd.(*syntax.Block); ok {
		return slices.ContainsFunc(block.Stmts, leaves)
	}
	return calls(stmt, "exit return continue break")
}

func calls(stmt *syntax.Stmt, programs string) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && Listed(programs, call.Args[0].Lit())
}
