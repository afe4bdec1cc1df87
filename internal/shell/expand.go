package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxBraces is how many words one brace expansion may give before it counts as computed.
const maxBraces = 256

// expansion collects the fields that words expand to.
type expansion struct {
	fields  []Word
	current strings.Builder
	started bool // current is a field even if it is empty
	split   bool // unquoted text is split and globbed
}

func (e *expansion) add(text Word) {
	e.current.WriteString(string(text))
	e.started = true
}

func (e *expansion) end() {
	if e.started {
		field := e.current.String()
		if !strings.Contains(field, "]") {
			field = strings.ReplaceAll(field, globSet, "[")
		}
		e.fields = append(e.fields, Word(field))
	}
	e.current.Reset()
	e.started = false
}

// unquoted adds one byte that the shell may take as a pattern.
func (e *expansion) unquoted(b byte) {
	if i := strings.IndexByte("*?[", b); i >= 0 && e.split {
		e.add([]Word{globStar, globOne, globSet}[i])
		return
	}
	e.current.WriteByte(b)
	e.started = true
}

// computed adds the unquoted value of a variable or substitution.
func (e *expansion) computed(value Word) {
	if !e.split {
		e.add(value)
		return
	}
	for _, b := range []byte(strings.ReplaceAll(string(value), anyText, anyWords)) {
		if b == ' ' || b == '\t' || b == '\n' {
			e.end()
		} else {
			e.unquoted(b)
		}
	}
}

// fields expands the words of a command, and reads the commands inside them.
func (r *reader) fields(words []*syntax.Word) []Word {
	e := expansion{split: true, fields: make([]Word, 0, len(words))}
	for _, w := range words {
		if lit, ok := w.Parts[0].(*syntax.Lit); ok && len(w.Parts) == 1 && !strings.ContainsAny(lit.Value, `\*?[{~`) {
			e.fields = append(e.fields, Word(lit.Value))
			r.spend(len(lit.Value) + 1)
			continue
		}
		braced := *w
		syntax.SplitBraces(&braced)
		alternatives := braces(braced.Parts)
		if alternatives == nil {
			r.embedded(w)
			e.fields = append(e.fields, anyWords)
		}
		for _, parts := range alternatives {
			r.parts(&e, parts, false)
			e.end()
		}
	}
	return e.fields
}

// text expands a word that stays one word, such as the value of an assignment.
func (r *reader) text(w *syntax.Word) Word {
	if w == nil {
		return ""
	}
	var e expansion
	r.parts(&e, w.Parts, false)
	return Word(e.current.String())
}

// braces returns the alternatives of a word, or nil if they are too many.
func braces(parts []syntax.WordPart) [][]syntax.WordPart {
	words := [][]syntax.WordPart{nil}
	for _, part := range parts {
		brace, ok := part.(*syntax.BraceExp)
		if ok && brace.Sequence {
			part, ok = &syntax.Lit{Value: someName}, false
		}
		if !ok {
			for i := range words {
				words[i] = append(words[i], part)
			}
			continue
		}
		var endings, longer [][]syntax.WordPart
		for _, elem := range brace.Elems {
			inner := braces(elem.Parts)
			if endings = append(endings, inner...); inner == nil || len(endings)*len(words) > maxBraces {
				return nil
			}
		}
		for _, word := range words {
			for _, ending := range endings {
				longer = append(longer, slices.Concat(word, ending))
			}
		}
		words = longer
	}
	return words
}

func (r *reader) parts(e *expansion, parts []syntax.WordPart, quoted bool) {
	for i, part := range parts {
		var value Word
		switch part := part.(type) {
		case *syntax.Lit:
			text := part.Value
			if i == 0 && !quoted {
				text = r.tilde(e, text, len(parts) == 1)
			}
			r.spend(len(text))
			literal(e, text, quoted)
			continue
		case *syntax.SglQuoted:
			r.spend(len(part.Value))
			if part.Dollar {
				e.add(ansiC(part.Value))
			} else {
				e.add(Word(part.Value))
			}
			continue
		case *syntax.DblQuoted:
			e.started = e.started || len(part.Parts) == 0
			r.parts(e, part.Parts, true)
			continue
		case *syntax.ParamExp:
			if r.spread(e, part, quoted) {
				continue
			}
			value = r.parameter(part)
		case *syntax.CmdSubst:
			value = r.substitute(part.Stmts)
		case *syntax.ProcSubst:
			r.substitute(part.Stmts)
			value = "/dev/fd/" + someName
		case *syntax.ArithmExp:
			r.embedded(part)
			value = someName
		case *syntax.ExtGlob:
			value = someName
			if strings.ContainsAny(part.Pattern.Value, "$`") {
				r.unreadable(part.Pattern.Value, "It has a substitution inside an extended glob.")
			}
		default:
			value = anyText
		}
		if !r.spend(len(value)) {
			return
		}
		switch {
		case quoted:
			e.add(value)
		case r.values("IFS") != nil && e.split:
			e.add(anyWords)
		default:
			e.computed(value)
		}
	}
}

func literal(e *expansion, text string, quoted bool) {
	for i := 0; i < len(text); i++ {
		escaped := text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\", text[i+1]) >= 0)
		if escaped {
			i++
		}
		if escaped || quoted {
			e.add(Word(text[i : i+1]))
		} else {
			e.unquoted(text[i])
		}
	}
}

// tilde expands a leading "~", also after "name=", and returns the rest of text.
func (r *reader) tilde(e *expansion, text string, whole bool) string {
	if name, value, ok := strings.Cut(text, "=~"); ok && syntax.ValidName(name) {
		e.add(Word(name + "="))
		text = "~" + value
	}
	user, _, slash := strings.Cut(text, "/")
	if !strings.HasPrefix(user, "~") || !slash && !whole {
		return text
	}
	switch user {
	case "~":
		e.add(r.get("HOME"))
	case "~+":
		e.add(r.get("PWD"))
	case "~" + path.Base(r.env.Home):
		e.add(Word(r.env.Home))
	default:
		e.add(anyText)
	}
	return text[len(user):]
}

// ansiC decodes the inside of $'...'.
func ansiC(text string) Word {
	var b strings.Builder
	number := func(digits, alphabet string, most, base int) (uint64, string) {
		n := min(most, len(digits)-len(strings.TrimLeft(digits, alphabet)))
		value, _ := strconv.ParseUint(digits[:n], base, 32)
		return value, digits[n:]
	}
	for {
		before, rest, _ := strings.Cut(text, `\`)
		b.WriteString(before)
		if rest == "" {
			break
		}
		var value uint64
		if i := strings.IndexByte(`abeEfnrtv\'"?`, rest[0]); i >= 0 {
			value, text = uint64("\a\b\x1b\x1b\f\n\r\t\v\\'\"?"[i]), rest[1:]
		} else if i := strings.IndexByte("xuU", rest[0]); i >= 0 {
			value, text = number(rest[1:], "0123456789abcdefABCDEF", 2<<i, 16)
			if len(text) == len(rest)-1 {
				return Word(b.String()) + anyText
			}
		} else if rest[0] >= '0' && rest[0] <= '7' {
			value, text = number(rest, "01234567", 3, 8)
		} else if rest[0] == 'c' {
			return Word(b.String()) + anyText
		} else {
			value, text = '\\', rest
		}
		if rest[0] == 'u' || rest[0] == 'U' {
			b.WriteRune(rune(value & 0x1fffff))
		} else {
			b.WriteByte(byte(value & 0xff))
		}
	}
	// A NUL ends the string.
	decoded, _, _ := strings.Cut(b.String(), "\x00")
	return Word(decoded)
}
