package configfile

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Node is one value of a document, decoded only when asked, so that a fault in
// one value does not hide its neighbours. The zero Node is a missing value.
type Node struct {
	doc        *Document
	path       []string
	lead       int // where its member name starts, or else start
	start, end int
}

// Exists reports whether the value is there.
func (n Node) Exists() bool { return n.end > n.start }

// Raw returns the value as standard JSON, whatever the file's format.
func (n Node) Raw() jsontext.Value {
	if !n.Exists() {
		return nil
	}
	return n.doc.plain[n.start:n.end:n.end]
}

// Path returns the names and indexes that lead to the value.
func (n Node) Path() []string { return n.path }

// Name returns the value's member name or array index.
func (n Node) Name() string {
	if len(n.path) == 0 {
		return ""
	}
	return n.path[len(n.path)-1]
}

// File returns the path of the file that holds an existing value.
func (n Node) File() string { return n.doc.Path }

// Get returns the value at a path below n.
func (n Node) Get(path ...string) Node {
	for _, name := range path {
		var found Node
		for _, item := range n.items() {
			if item.Name() == name {
				found = item
			}
		}
		n = found
	}
	return n
}

// Items returns an object's members or an array's elements, in order. Of two
// members with one name, it returns the last.
func (n Node) Items() []Node {
	items := n.items()
	last := make(map[string]int, len(items))
	for _, item := range items {
		last[item.Name()] = item.start
	}
	return slices.DeleteFunc(items, func(item Node) bool { return last[item.Name()] != item.start })
}

// items ignores the decoder's errors: the document was validated when parsed.
func (n Node) items() []Node {
	kind := n.Raw().Kind()
	if kind != '{' && kind != '[' {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(n.Raw()), lenient())
	next := func() (jsontext.Value, int) {
		value, _ := decoder.ReadValue()
		return value, n.start + int(decoder.InputOffset()) - len(value)
	}
	_, _ = decoder.ReadToken()
	var items []Node
	for decoder.PeekKind() != kind+2 { // the closing bracket
		value, start := next()
		name, lead := strconv.Itoa(len(items)), start
		if kind == '{' {
			unquoted, _ := jsontext.AppendUnquote(nil, value)
			name = string(unquoted)
			value, start = next()
		}
		items = append(items, Node{n.doc, append(slices.Clip(n.path), name), lead, start, start + len(value)})
	}
	return items
}

// Text returns a string, or a number or Boolean as written; otherwise "".
func (n Node) Text() string {
	switch raw := n.Raw(); raw.Kind() {
	case '"':
		text, _ := jsontext.AppendUnquote(nil, raw) // bad UTF-8 is replaced
		return string(text)
	case '0', 't', 'f':
		return string(raw)
	}
	return ""
}

// Texts returns the Text of each element of an array, or of a single value.
func (n Node) Texts() []string {
	if text := n.Text(); text != "" {
		return []string{text}
	}
	var texts []string
	for _, item := range n.items() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Is reports whether the value is that Boolean. A missing value is neither.
func (n Node) Is(want bool) bool { return string(n.Raw()) == strconv.FormatBool(want) }

// Decode stores the value in v, by its json tags. A missing value leaves v as it is.
func (n Node) Decode(v any) error {
	if !n.Exists() {
		return nil
	}
	err := json.Unmarshal(n.Raw(), v, lenient())
	if err == nil {
		return nil
	}
	wrong, want := n, "another type"
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		if inner := n.Get(slices.Collect(semantic.JSONPointer.Tokens())...); inner.Exists() {
			wrong, want = inner, typeName(semantic.GoType)
		}
	}
	return wrong.Errorf("must be %s", want)
}

func typeName(t reflect.Type) string {
	if t == nil {
		return "another type"
	}
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "a set of names with values"
	default:
		return "a number"
	}
}

// Line returns the line on which an existing value starts.
func (n Node) Line() int {
	if n.doc.isTOML() {
		return n.doc.tomlLine(n.path)
	}
	return n.doc.jsonLine(n.lead)
}

// Errorf returns an error at an existing value; the message follows its path.
func (n Node) Errorf(format string, args ...any) *Error {
	message := strings.Join(n.path, ".") + " " + fmt.Sprintf(format, args...)
	return &Error{Path: n.doc.Path, Line: n.Line(), Message: strings.TrimSpace(message)}
}

// jsonLine counts on from the last answer, so that asking in order is linear.
func (d *Document) jsonLine(offset int) int {
	if offset < d.counted.offset {
		d.counted.offset, d.counted.breaks = 0, 0
	}
	d.counted.breaks += bytes.Count(d.text[d.counted.offset:offset], []byte("\n"))
	d.counted.offset = offset
	return d.counted.breaks + 1
}
