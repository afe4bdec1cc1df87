package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// redirected reads a statement with its redirections.
func (r *reader) redirected(stmt *syntax.Stmt) {
	if stmt.Redirs == nil {
		r.command(stmt.Cmd)
		return
	}
	stdin := r.stdin
	files := &Command{Text: r.span(stmt), Dirs: r.values("PWD"), Parent: r.parent, Far: r.far}
	for _, redirect := range stmt.Redirs {
		r.redirect(files, redirect)
	}
	r.command(stmt.Cmd)
	if r.stdin = stdin; slices.ContainsFunc(stmt.Redirs, divertsOutput) {
		r.output = ""
	}
	if files.Writes != nil || files.Inputs != nil {
		r.visit(files)
	}
}

// divertsOutput reports whether a redirection may take standard output away from a pipe or a substitution.
func divertsOutput(redirect *syntax.Redirect) bool {
	if redirect.N != nil {
		return redirect.N.Value == "1"
	}
	return strings.Contains(redirect.Op.String(), ">")
}

func (r *reader) redirect(files *Command, redirect *syntax.Redirect) {
	feed := func(in input) {
		if redirect.N == nil || redirect.N.Value == "0" {
			r.stdin = in
		}
	}
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		feed(input{text: r.document(redirect) + "\n"})
		return
	case syntax.WordHdoc:
		feed(input{text: r.text(redirect.Word) + "\n"})
		return
	}
	for _, target := range r.fields([]*syntax.Word{redirect.Word}) {
		descriptor := strings.Trim(string(target), "0123456789-") == ""
		switch {
		case target.starts("/dev/tcp/") || target.starts("/dev/udp/"):
			host, port, _ := target[len("/dev/tcp/"):].cut("/")
			c := parse([]Word{target[:len("/dev/tcp")]})
			c.Name, c.Text, c.Class, c.Hosts = string(c.Argv[0]), files.Text, Network, []Word{host + ":" + port}
			r.visit(c)
			feed(input{lines: anyText})
		case redirect.Op == syntax.DplIn:
			feed(input{lines: anyText})
		case redirect.Op == syntax.DplOut && descriptor:
		case redirect.Op == syntax.RdrIn:
			feed(input{file: target})
			files.Inputs = append(files.Inputs, target)
		default:
			r.write(files, target.single(), Write{})
		}
	}
}

// document returns the text of a here-document, and reads its substitutions
// unless its delimiter is quoted.
func (r *reader) document(redirect *syntax.Redirect) Word {
	if redirect.Hdoc == nil {
		return ""
	}
	if delimiter := redirect.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return Word(redirect.Hdoc.Lit())
	}
	var e expansion
	for _, part := range redirect.Hdoc.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			// Unlike in double quotes, \" keeps its backslash here.
			part = &syntax.Lit{Value: keepQuoteEscapes(lit.Value)}
		}
		r.parts(&e, []syntax.WordPart{part}, true)
	}
	return Word(e.current.String())
}

func keepQuoteEscapes(text string) string {
	if !strings.Contains(text, `\"`) {
		return text
	}
	return strings.NewReplacer(`\\`, `\\`, `\"`, `\\"`).Replace(text)
}

// write notes that a command changes a file, unless that is a stream or is on
// another computer.
func (r *reader) write(c *Command, target Word, kind Write) {
	if r.far || target == "" {
		return
	}
	for _, kind.Path = range c.Paths(target) {
		if !r.spend(len(kind.Path)) || isStream(kind.Path) && !kind.Entry {
			continue
		}
		kind.Path = r.throughLinks(kind.Path, kind.Entry)
		c.Writes = append(c.Writes, kind)
	}
}

func isStream(name Word) bool {
	return !name.Open() && Listed("/dev/null /dev/stdin /dev/stdout /dev/stderr /dev/tty /dev/zero /dev/fd/* /proc/self/fd/*", path.Clean(string(name)))
}

// throughLinks follows the links that the line itself has made.
func (r *reader) throughLinks(name Word, entry bool) Word {
	if r.links == nil || name.Open() {
		return name
	}
	for range maxValues {
		followed := false
		for end := 1; end <= len(name) && !followed; end++ {
			if end < len(name) && name[end] != '/' || end == len(name) && entry || !r.spend(end) {
				continue
			}
			if target, ok := r.links[Word(path.Clean(string(name[:end])))]; ok {
				name, followed = target+name[end:], true
			}
		}
		if !followed {
			return name
		}
	}
	return anyText
}
