package configfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Document is a parsed file: TOML if its name ends in ".toml", otherwise JSON
// with optional comments and trailing commas. A blank file has no values. It is
// not for concurrent use.
type Document struct {
	Path     string
	Comments int  // the line of a JSON file's first comment, or 0
	Commas   int  // the line of a JSON file's first trailing comma, or 0
	Marked   bool // it starts with a byte order mark
	Wide     bool // it is UTF-16

	text   []byte
	plain  []byte         // standard JSON: at text's offsets, or converted from TOML
	table  map[string]any // TOML only
	places *place         // TOML only: its keys with their lines, once asked for

	counted struct{ offset, breaks int } // JSON only: where jsonLine last stopped
}

// Read parses the file at path. Its error is either Absent or an *Error.
func Read(path string) (*Document, error) {
	raw, err := ReadBytes(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, raw)
}

// Parse parses raw as the content of the file at path. Its error is an *Error.
func Parse(path string, raw []byte) (*Document, error) {
	d := &Document{Path: path, text: Text(raw)}
	d.Wide = bytes.HasPrefix(raw, []byte("\xff\xfe")) || bytes.HasPrefix(raw, []byte("\xfe\xff"))
	d.Marked = d.Wide || len(d.text) != len(raw)
	parse := d.parseJSON
	if d.isTOML() {
		parse = d.parseTOML
	}
	if err := parse(); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *Document) isTOML() bool { return filepath.Ext(d.Path) == ".toml" }

// Get returns the value at a path of member names and decimal array indexes.
// A nil document has no values.
func (d *Document) Get(path ...string) Node {
	if d == nil {
		return Node{}
	}
	const space = " \t\r\n"
	start := len(d.plain) - len(bytes.TrimLeft(d.plain, space))
	root := Node{doc: d, start: start, end: start + len(bytes.TrimRight(d.plain[start:], space))}
	return root.Get(path...)
}

// lenient reads JSON as JavaScript does, where the last of two equal names wins.
func lenient() json.Options {
	return json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

func (d *Document) parseJSON() error {
	if err := d.standardize(); err != nil {
		return err
	}
	root := d.Get()
	if !root.Exists() {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(d.plain), lenient())
	_, err := decoder.ReadValue()
	switch syntax, _ := errors.AsType[*jsontext.SyntacticError](err); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return d.errorAt(root.end, "the file is cut off: it ends inside a JSON value")
	case syntax != nil:
		return d.invalidAt(int(syntax.ByteOffset))
	case int(decoder.InputOffset()) < root.end:
		rest := bytes.TrimLeft(d.plain[decoder.InputOffset():], " \t\r\n")
		return d.errorAt(len(d.plain)-len(rest), "there is more text after the end of the JSON value")
	case d.plain[root.start] != '{':
		return d.errorAt(root.start, "the file must hold one JSON object")
	}
	return nil
}

func (d *Document) invalidAt(offset int) error {
	offset = min(offset, len(d.text)-1)
	hint := "look for a missing comma, quote or bracket"
	switch rest := d.text[offset:]; {
	case rest[0] == '\\':
		hint = "a backslash in a string must be doubled"
	case rest[0] == '\'', bytes.HasPrefix(rest, []byte("“")):
		hint = "strings need straight double quotes"
	}
	column := offset - bytes.LastIndexByte(d.text[:offset], '\n')
	return d.errorAt(offset, fmt.Sprintf("not valid JSON at column %d: %s", column, hint))
}

func (d *Document) errorAt(offset int, message string) error {
	return &Error{Path: d.Path, Line: lineAt(d.text, offset), Message: message}
}

// standardize makes plain from text at the same offsets: a comment becomes
// spaces, and a trailing comma a tab. It does not recurse, so depth is no danger.
func (d *Document) standardize() error {
	plain := bytes.Clone(d.text)
	d.plain = plain
	comma, previous := -1, byte(0)
	for i := 0; i < len(plain); i++ {
		c := plain[i]
		switch c {
		case ' ', '\t', '\r', '\n':
			continue
		case '"':
			i = stringEnd(plain, i) - 1
		case '/':
			end := commentEnd(plain, i)
			if end < 0 {
				return d.errorAt(i, "the file is cut off: it ends inside a comment")
			}
			if end > i {
				if d.Comments == 0 {
					d.Comments = lineAt(d.text, i)
				}
				for ; i < end; i++ {
					plain[i] = ' '
				}
				i--
				continue
			}
		case '}', ']':
			if comma >= 0 {
				plain[comma] = '\t'
				if d.Commas == 0 {
					d.Commas = lineAt(d.text, comma)
				}
			}
		}
		comma = -1
		if c == ',' && previous != '{' && previous != '[' {
			comma = i
		}
		previous = c
	}
	return nil
}

// stringEnd returns the offset after the double-quoted string that opens at i.
func stringEnd(text []byte, i int) int {
	for i++; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}

// commentEnd returns the offset after the JSON comment that opens at i: i itself
// if none does, and -1 if it is never closed.
func commentEnd(text []byte, i int) int {
	switch rest := text[i:]; {
	case bytes.HasPrefix(rest, []byte("//")):
		return lineEnd(text, i)
	case bytes.HasPrefix(rest, []byte("/*")):
		if n := bytes.Index(rest[2:], []byte("*/")); n >= 0 {
			return i + n + 4
		}
		return -1
	}
	return i
}

// lineEnd returns the offset of the first line break at or after i, or of the end.
func lineEnd(text []byte, i int) int {
	if n := bytes.IndexAny(text[i:], "\r\n"); n >= 0 {
		return i + n
	}
	return len(text)
}
