package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func isPlain(p *syntax.ParamExp) bool {
	return p.Param != nil && !p.Excl && !p.Length && p.Index == nil && p.Slice == nil && p.Repl == nil
}

// spread expands "$@" and "${array[@]}", which give several words even in quotes.
func (r *reader) spread(e *expansion, p *syntax.ParamExp, quoted bool) bool {
	index, _ := p.Index.(*syntax.Word)
	if p.Param == nil || p.Length || !e.split || p.Param.Value != "@" && (index == nil || index.Lit() != "@") {
		return false
	}
	args, known := r.list(argsKey)
	if !known || !isPlain(p) || p.Exp != nil {
		r.embedded(p)
		args = []Word{anyWords}
	}
	for i, arg := range args {
		if i > 0 {
			e.end()
		}
		if r.spend(len(arg) + 1); quoted {
			e.add(arg)
		} else {
			e.computed(arg)
		}
	}
	return true
}

func (r *reader) parameter(p *syntax.ParamExp) Word {
	if !isPlain(p) {
		r.embedded(p)
		if p.Length {
			return someName
		}
		return anyText
	}
	value := r.variable(p.Param.Value)
	if p.Exp == nil {
		return value
	}
	var operand Word
	r.maybe(func() { operand = r.text(p.Exp.Word) })
	switch p.Exp.Op {
	case syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if value == "" || value.Open() {
			r.assign(p.Param.Value, anyText)
		}
		fallthrough
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		if value != "" {
			return value
		}
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix, syntax.RemSmallPrefix, syntax.RemLargePrefix:
		return trim(value, string(operand), p.Exp.Op)
	}
	return anyText
}

// trim applies the forms of ${name%pattern} and ${name#pattern} that cut off an
// extension, a folder or a fixed text.
func trim(value Word, pattern string, op syntax.ParExpOperator) Word {
	text, fixed := string(value), Word(pattern).Literal() && !strings.ContainsAny(pattern, "*?[")
	prefix, suffix := value.Ends()
	fromEnd := op == syntax.RemSmallSuffix || op == syntax.RemLargeSuffix
	switch {
	case fixed && fromEnd && (value.Literal() || strings.HasSuffix(suffix, pattern)):
		return Word(strings.TrimSuffix(text, pattern))
	case fixed && !fromEnd && (value.Literal() || strings.HasPrefix(prefix, pattern)):
		return Word(strings.TrimPrefix(text, pattern))
	case pattern == ".*" && op == syntax.RemSmallSuffix && strings.Contains(suffix, "."):
		return value[:strings.LastIndexByte(text, '.')]
	case pattern == "*/" && op == syntax.RemLargePrefix && !strings.HasSuffix(text, "/") && !value.Open():
		return value.base()
	}
	return anyText
}

func (r *reader) variable(name string) Word {
	if n, err := strconv.Atoi(name); err == nil {
		args, _ := r.list(argsKey)
		r.spend(len(args))
		if n < 1 || n > len(args) || join(args[:n]).has(anyWords) {
			return anyText
		}
		return args[n-1]
	}
	if r.values(name) == nil && Listed("$ ? # ! RANDOM SRANDOM BASHPID PPID UID EUID USER LOGNAME HOSTNAME SECONDS EPOCHSECONDS LINENO", name) {
		return someName
	}
	return r.get(name)
}

// assignment applies one name=value.
func (r *reader) assignment(a *syntax.Assign) {
	if a.Index != nil || a.Array != nil {
		r.embedded(a)
		r.assign(a.Name.Value, anyText)
		return
	}
	value := r.text(a.Value)
	if a.Append {
		value = r.get(a.Name.Value) + value
	}
	if r.spend(len(value)) {
		r.assign(a.Name.Value, value)
	}
}

// declare reads export, local, declare and readonly.
func (r *reader) declare(clause *syntax.DeclClause) {
	// Assigning is no command of its own, unless a rule names it. Listing is.
	c := parse([]Word{Word(clause.Variant.Value)})
	c.Text, c.Parent, c.Far = r.span(clause), r.parent, r.far
	c.Thin = slices.ContainsFunc(clause.Args, func(a *syntax.Assign) bool { return a.Name != nil })
	r.visit(c)
	for _, a := range clause.Assigns {
		r.assignment(a)
	}
	for _, a := range clause.Args {
		switch {
		case a.Name == nil:
			r.declareWords(clause.Variant.Value, r.fields([]*syntax.Word{a.Value}))
		case !a.Naked:
			r.assignment(a)
		case clause.Variant.Value != "export":
			r.embedded(a)
			r.set(a.Name.Value, anyText)
		}
	}
	if clause.Variant.Value == "readonly" {
		r.set(blindKey, "") // a later assignment would fail
	}
}

// declareWords reads the options and the quoted or computed assignments of a declaration.
func (r *reader) declareWords(variant string, words []Word) {
	for _, w := range words {
		name, value, assigned := w.cut("=")
		switch {
		case w.starts("-"):
			// References, and attributes that change what is assigned.
			if variant != "export" && strings.ContainsAny(string(w), "nluir") {
				r.set(blindKey, "")
			}
		case !name.Literal():
			r.set(blindKey, "")
			r.set(alteredKey, "a computed variable")
		case assigned:
			r.assign(string(name), value)
		}
	}
}
