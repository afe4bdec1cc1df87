package shell

import (
	"path"
	"strings"
)

// Word is a word after expansion. What is only known when the line runs stands
// in it as a mark: a Unicode noncharacter, which survives the parsing of an
// inner shell's text. A mark typed into a line only makes its word less certain.
type Word string

const (
	anyText  = "\uFDD0" // any text, within one word
	anyWords = "\uFDD1" // any text, which may split into several words
	someName = "\uFDD2" // a name or number: never an option, and never leaving its folder
	globStar = "\uFDD3" // an unquoted *
	globOne  = "\uFDD4" // an unquoted ?
	globSet  = "\uFDD5" // an unquoted [

	markStart = "\xef\xb7" // the bytes that all marks start with
	allMarks  = anyText + anyWords + someName + globStar + globOne + globSet
)

func (w Word) has(marks string) bool {
	return strings.Contains(string(w), markStart) && strings.ContainsAny(string(w), marks)
}

// Literal reports whether the word is exactly known.
func (w Word) Literal() bool { return !w.has(allMarks) }

// Open reports whether part of the word could be any text at all.
func (w Word) Open() bool { return w.has(anyText + anyWords) }

// Glob reports whether the word is a file name pattern, and otherwise known.
func (w Word) Glob() bool { return !w.Literal() && !w.has(anyText+anyWords+someName) }

// String returns the word for people, with "…" for what is computed.
func (w Word) String() string {
	if w.Literal() {
		return string(w)
	}
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(anyText+anyWords+someName, r) {
			return '…'
		}
		return unglob(r)
	}, string(w))
}

func unglob(r rune) rune {
	if i := strings.IndexRune(globStar+globOne+globSet, r); i >= 0 {
		return rune("*?["[i/len(globStar)])
	}
	return r
}

// Ends returns the known text before the word's first mark and after its last.
func (w Word) Ends() (prefix, suffix string) {
	s := string(w)
	first := strings.IndexAny(s, allMarks)
	if first < 0 {
		return s, s
	}
	suffix = s[strings.LastIndexAny(s, allMarks)+len(anyText):]
	if w.has(globSet) {
		suffix = suffix[strings.LastIndexByte(suffix, ']')+1:]
	}
	return s[:first], suffix
}

// Could reports whether the word may turn out to be text.
func (w Word) Could(text string) bool {
	if w.Literal() {
		return string(w) == text
	}
	if w.Glob() {
		ok, _ := path.Match(w.String(), text)
		return ok
	}
	prefix, suffix := w.Ends()
	return w.has(anyWords) || strings.HasPrefix(text, prefix) && strings.HasSuffix(text, suffix)
}

func (w Word) starts(prefix string) bool { return strings.HasPrefix(string(w), prefix) }

func (w Word) cut(separator string) (before, after Word, found bool) {
	b, a, found := strings.Cut(string(w), separator)
	return Word(b), Word(a), found
}

// couldBeOption reports whether a word that is not written as an option may become one.
func (w Word) couldBeOption() bool { return w.starts(anyText) || w.has(anyWords) }

// single returns the word as it is inside quotes, where it cannot split.
func (w Word) single() Word { return Word(strings.ReplaceAll(string(w), anyWords, anyText)) }

// base returns the last segment of a path, which cannot lead out of a folder.
func (w Word) base() Word {
	base := Word(path.Base(string(w)))
	if base.Open() {
		_, suffix := base.Ends()
		return someName + Word(suffix)
	}
	return base
}

func join(words []Word) Word {
	var b strings.Builder
	for i, w := range words {
		if i > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(string(w))
	}
	return Word(b.String())
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// Quote returns text as one word of a line or of a rule's name.
func Quote(text string) string {
	if text != "" && !strings.ContainsAny(text, " \t\n'\"\\$`|&;<>()#{}") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// quoted returns words as the end of a line, each after a space.
func quoted(words []Word) Word {
	var b strings.Builder
	for _, w := range words {
		b.WriteString(" " + Quote(string(w)))
	}
	return Word(b.String())
}

// IsAbs reports whether a path with forward slashes is absolute, on any system.
func IsAbs(name string) bool {
	return strings.HasPrefix(name, "/") || len(name) > 2 && name[1:3] == ":/"
}

// Wildcard reports whether text fits a pattern in which "*" stands for any text.
func Wildcard(pattern, text string) bool {
	head, pattern, starred := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, head)
	if !ok || !starred {
		return ok && text == ""
	}
	for {
		part, rest, more := strings.Cut(pattern, "*")
		if !more {
			return strings.HasSuffix(text, part)
		}
		if _, text, ok = strings.Cut(text, part); !ok {
			return false
		}
		pattern = rest
	}
}

// Listed reports whether name fits one of the space-separated patterns of list.
func Listed(list, name string) bool {
	for pattern := range strings.FieldsSeq(list) {
		if Wildcard(pattern, name) {
			return true
		}
	}
	return false
}
