package shell

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxUnrolled is how many items of a for loop are read one by one.
const maxUnrolled = 32

// reader walks one line.
type reader struct {
	scope
	frame
	env    Env
	visit  func(*Command)
	err    error
	budget int // the work left, roughly in bytes

	functions []*function
	traps     []Word          // the handlers that the present shell runs when it ends
	links     map[Word]Word   // the links that the line has made, and their targets
	made      map[Word]making // the folders that it has made or removed
	stranded  []Word          // where the shell still is if the last statement's cd has failed
	testing   int             // how many conditions the present statement is in
	output    Word            // what the last statement prints, if that is known
}

// frame is the part of a reader that holds for one inner shell or wrapper.
type frame struct {
	src    string // the text being walked
	stdin  input
	parent *Command
	far    bool
	shells int
}

// input is what a command finds on its standard input.
type input struct {
	text  Word // a here-document or here-string
	file  Word // a redirected file
	lines Word // what each line from a pipe is like
}

// files returns what each line from a pipe is like, unless the lines are about processes.
func (in input) files() Word {
	if in.lines.isAboutProcesses() {
		return ""
	}
	return in.lines
}

type function struct {
	body            *syntax.Stmt
	src             string
	called, running bool
}

// spend charges work, and reports whether reading may go on.
func (r *reader) spend(work int) bool {
	if r.budget -= work; r.budget < 0 && r.err == nil {
		r.err = ErrTooMuch
	}
	return r.err == nil
}

func (r *reader) unreadable(text, reason string) {
	r.visit(&Command{Text: text, Unreadable: reason, Parent: r.parent, Far: r.far})
}

// source reads text in the present shell. A shell runs the statements before a
// syntax error, so those are read too.
func (r *reader) source(text string) {
	outer := r.src
	r.src = text
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(text)) {
		if err != nil {
			r.unreadable(Word(text).String(), "It is not valid shell syntax ("+err.Error()+").")
			break
		}
		if r.stmt(stmt); r.err != nil {
			break
		}
	}
	r.src = outer
}

// subshell reads something whose changes do not outlast it. At its end come its
// traps, and the functions that nothing in it called but a later line may.
func (r *reader) subshell(read func()) {
	mark, era, traps, functions := len(r.log), r.era, r.traps, len(r.functions)
	r.traps = nil
	read()
	output := r.output
	for _, handler := range r.traps {
		r.maybe(func() { r.inline(handler) })
	}
	for i := functions; i < len(r.functions) && r.spend(1); i++ {
		if !r.functions[i].called {
			r.newEra()
			r.callFunction(r.functions[i], []Word{anyWords})
		}
	}
	r.undo(mark)
	r.era, r.traps, r.output, r.stranded = era, traps, output, nil
}

// maybe reads something that may or may not run.
func (r *reader) maybe(read func()) {
	mark := len(r.log)
	read()
	r.spend(len(r.log) - mark)
	r.merge(mark, false)
}

// repeat reads a loop's body until another round would teach nothing new.
func (r *reader) repeat(read func()) {
	for again := true; again; {
		mark := len(r.log)
		read()
		again = r.spend(len(r.log)-mark) && r.merge(mark, true)
	}
}

func (r *reader) stmts(stmts []*syntax.Stmt) {
	for _, stmt := range stmts {
		r.stmt(stmt)
	}
}

func (r *reader) stmt(stmt *syntax.Stmt) {
	if !r.spend(16) {
		return
	}
	r.goOn()
	if stmt.Background || stmt.Coprocess {
		r.subshell(func() { r.redirected(stmt) })
		return
	}
	r.redirected(stmt)
}

func (r *reader) command(cmd syntax.Command) {
	r.output = ""
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		r.call(cmd)
		return
	case *syntax.BinaryCmd:
		r.binary(cmd)
		return
	case *syntax.Block:
		r.stmts(cmd.Stmts)
	case *syntax.Subshell:
		r.subshell(func() { r.stmts(cmd.Stmts) })
	case *syntax.IfClause:
		r.branches(cmd)
	case *syntax.WhileClause:
		r.repeat(func() { r.stmts(cmd.Cond); r.stmts(cmd.Do) })
	case *syntax.ForClause:
		r.loop(cmd)
	case *syntax.CaseClause:
		r.text(cmd.Word)
		for _, item := range cmd.Items {
			r.fields(item.Patterns)
			r.maybe(func() { r.stmts(item.Stmts) })
		}
	case *syntax.FuncDecl:
		r.define(cmd)
	case *syntax.DeclClause:
		r.declare(cmd)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			r.stmt(cmd.Stmt)
		}
	case *syntax.CoprocClause:
		r.subshell(func() { r.stmt(cmd.Stmt) })
	default:
		r.embedded(cmd)
	}
	r.output = ""
}

// define notes a function. One with no name is an error to bash, but zsh runs it at once.
func (r *reader) define(f *syntax.FuncDecl) {
	if f.Name == nil {
		r.unreadable("()", "It has a function with no name.")
		r.stmt(f.Body)
		return
	}
	r.set(functionKey+f.Name.Value, Word(strconv.Itoa(len(r.functions))))
	r.functions = append(r.functions, &function{body: f.Body, src: r.src})
}

// branches reads an if. What one branch sets is unknown to the next.
func (r *reader) branches(clause *syntax.IfClause) {
	r.tested(clause.Cond...)
	if len(clause.Cond) == 0 { // an else
		r.stmts(clause.Then)
		return
	}
	condition, stranded := clause.Cond[len(clause.Cond)-1], r.stranded
	r.stranded = nil
	then := func() {
		defer r.assumeTested(condition)()
		r.stmts(clause.Then)
	}
	otherwise := func() {
		if clause.Else != nil {
			r.branches(clause.Else)
		}
	}
	var handler []*syntax.Stmt
	switch {
	case stranded == nil:
		r.maybe(then)
		r.maybe(otherwise)
		return
	case condition.Negated:
		then, otherwise, handler = otherwise, then, clause.Then
	case clause.Else != nil && len(clause.Else.Cond) == 0:
		handler = clause.Else.Then
	}
	r.maybe(then)
	r.afterFailure(stranded, handler, otherwise)
}

// binary reads a pipeline, or a list joined by && and ||, without recursing
// along it.
func (r *reader) binary(cmd *syntax.BinaryCmd) {
	isPipe := func(c *syntax.BinaryCmd) bool { return c.Op == syntax.Pipe || c.Op == syntax.PipeAll }
	chain := []*syntax.BinaryCmd{cmd}
	for {
		left := chain[len(chain)-1].X
		inner, ok := left.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(inner) != isPipe(cmd) || left.Redirs != nil {
			break
		}
		chain = append(chain, inner)
	}
	slices.Reverse(chain)
	if isPipe(cmd) {
		r.pipeline(chain)
		return
	}
	r.andOr(chain)
}

// andOr reads statements joined by && and ||. What follows && does not run after a failed cd, but what follows the list does.
func (r *reader) andOr(chain []*syntax.BinaryCmd) {
	r.tested(chain[0].X)
	mark := len(r.log)
	var stranded []Word
	if !slices.ContainsFunc(chain, func(link *syntax.BinaryCmd) bool { return link.Op == syntax.OrStmt }) {
		defer r.assumeTested(chain[0].X)()
	}
	for _, link := range chain {
		if stranded == nil {
			stranded = r.stranded
		}
		if r.stranded = nil; link.Op == syntax.AndStmt {
			r.stmt(link.Y)
			continue
		}
		r.merge(mark, false)
		read := func() { r.stmt(link.Y) }
		switch {
		case stranded == nil:
			r.maybe(read)
		case calls(link.Y, "cd pushd"): // which says for itself where it would fail
			r.maybe(func() { r.set("PWD", stranded...); read() })
			stranded = nil
		case !r.afterFailure(stranded, []*syntax.Stmt{link.Y}, read):
			stranded = nil
		}
		mark = len(r.log)
	}
	r.merge(mark, false)
	if r.output = ""; stranded != nil {
		r.stranded = stranded
		r.set(errexitKey, "off") // which does not see a failure inside a list
	}
}

func (r *reader) pipeline(chain []*syntax.BinaryCmd) {
	stdin := r.stdin
	r.subshell(func() { r.stmt(chain[0].X) })
	for _, link := range chain {
		r.stdin = input{lines: cmp.Or(r.output, anyText)}
		r.subshell(func() { r.stmt(link.Y) })
	}
	r.stdin = stdin
}

func (r *reader) loop(clause *syntax.ForClause) {
	iter, ok := clause.Loop.(*syntax.WordIter)
	if !ok {
		r.embedded(clause.Loop)
		r.repeat(func() { r.stmts(clause.Do) })
		return
	}
	items := r.fields(iter.Items)
	if len(items) == 0 || len(items) > maxUnrolled || clause.Select {
		items = []Word{anyText}
	}
	for _, item := range items {
		read := r.repeat
		if item.Literal() {
			read = r.maybe
		}
		r.assign(iter.Name.Value, item.single())
		read(func() { r.stmts(clause.Do) })
	}
	r.set(iter.Name.Value, anyText)
}

// embedded reads the substitutions and assignments inside a test, an
// arithmetic expression or a parameter expansion.
func (r *reader) embedded(node syntax.Node) {
	counted := func(target syntax.ArithmExpr) {
		if w, ok := target.(*syntax.Word); ok && syntax.ValidName(w.Lit()) {
			r.assign(w.Lit(), someName)
		}
	}
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			r.substitute(node.Stmts)
			return false
		case *syntax.ProcSubst:
			r.substitute(node.Stmts)
			return false
		case *syntax.ParamExp:
			if node.Exp != nil && node.Param != nil && (node.Exp.Op == syntax.AssignUnset || node.Exp.Op == syntax.AssignUnsetOrNull) {
				r.assign(node.Param.Value, anyText)
			}
		case *syntax.BinaryArithm:
			if op := node.Op.String(); strings.HasSuffix(op, "=") && !Listed("== != <= >=", op) {
				counted(node.X)
			}
		case *syntax.UnaryArithm:
			counted(node.X)
		}
		return r.spend(1)
	})
}

// substitute reads a command substitution and returns what it prints.
func (r *reader) substitute(stmts []*syntax.Stmt) Word {
	r.subshell(func() { r.stmts(stmts) })
	if len(stmts) != 1 {
		return anyText
	}
	return cmp.Or(r.output, anyText)
}

func (r *reader) callFunction(f *function, args []Word) {
	if f.running {
		r.unreadable(f.src, "A function in it calls itself.")
		return
	}
	f.called, f.running = true, true
	src, outerArgs := r.src, r.get(argsKey)
	r.src = f.src
	r.setList(argsKey, args)
	r.maybe(func() { r.stmt(f.body) })
	r.set(argsKey, outerArgs)
	r.src, f.running = src, false
}

// span returns the source of a node.
func (r *reader) span(node syntax.Node) string {
	from, to := int(node.Pos().Offset()), int(node.End().Offset())
	if from > to || to > len(r.src) {
		return ""
	}
	return r.src[from:to]
}
