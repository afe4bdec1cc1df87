package configfile

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Edit gathers changes to one file in memory. Nothing is written until its Plan
// is applied. A Node from Get describes the text as it was at that moment.
type Edit struct {
	doc    *Document
	before Content
	mark   []byte // the byte order mark, if any
	exists bool
	shown  map[string]bool
}

// Open starts an edit of the file at path, which need not exist. A file that
// cannot be parsed is refused with its line.
func Open(path string) (*Edit, error) {
	before, err := ReadContent(path)
	if err != nil {
		return nil, err
	}
	doc, err := Parse(path, before.Bytes)
	if err != nil {
		return nil, err
	}
	if doc.Wide {
		return nil, &Error{Path: path, Message: "is saved as UTF-16, which its program does not read. Save it as UTF-8, then try again."}
	}
	mark := before.Bytes[:len(before.Bytes)-len(doc.text)]
	return &Edit{doc: doc, before: before, mark: mark, exists: before.Exists, shown: map[string]bool{}}, nil
}

// Document returns the file as edited so far.
func (e *Edit) Document() *Document { return e.doc }

// Get returns the value at path in the file as edited so far.
func (e *Edit) Get(path ...string) Node { return e.doc.Get(path...) }

// Set gives the member at path this value, creating what leads to it. In TOML the
// value is a table, encoded by its toml tags. The value's strings are shown in the
// preview, except for the query of a URL.
func (e *Edit) Set(value any, path ...string) error {
	raw, err := e.encode(value)
	if err != nil {
		return err
	}
	if !e.doc.isTOML() {
		return e.setMember(raw, path)
	}
	if err := e.Remove(path...); err != nil {
		return err
	}
	return e.addTable(value, path)
}

// Append adds value to the end of the JSON array at path, creating what is missing.
func (e *Edit) Append(value any, path ...string) error {
	raw, err := e.encode(value)
	if err != nil {
		return err
	}
	switch array := e.Get(path...); {
	case !array.Exists():
		return e.setMember(jsontext.Value("["+string(raw)+"]"), path)
	case array.Raw().Kind() != '[' || e.doc.isTOML():
		return array.Errorf("must be a JSON list")
	default:
		return e.insert(array, "", raw)
	}
}

// Copy sets the member at path to its value in another version of the file. The
// preview does not show its strings.
func (e *Edit) Copy(from *Document, path ...string) error {
	if !e.doc.isTOML() {
		return e.setMember(from.Get(path...).Raw(), path)
	}
	table := from.table
	for _, key := range path {
		table, _ = table[key].(map[string]any)
	}
	return e.addTable(table, path)
}

// Remove takes out the member, element or table at path, if it is there, and
// leaves what held it.
func (e *Edit) Remove(path ...string) error { return e.remove(path, false) }

// Retract takes out a value that Set or Append added, together with whatever they
// created to hold it, the file included. Retracting every addition, in any order,
// gives back the original bytes.
func (e *Edit) Retract(path ...string) error {
	e.show(e.Get(path...).Raw())
	return e.remove(path, true)
}

func (e *Edit) remove(path []string, prune bool) error {
	if !e.Get(path...).Exists() {
		return nil
	}
	if !e.doc.isTOML() {
		return e.removeItem(path, prune)
	}
	created := breakAt(e.doc.text, 0) == 0
	err := e.removeTable(path)
	if err == nil && prune && created && len(e.doc.text) == 0 {
		e.exists = false
	}
	return err
}

// Show lets the preview show these strings of the file, which hold no secret.
func (e *Edit) Show(texts ...string) {
	for _, text := range texts {
		e.shown[text] = true
	}
}

func (e *Edit) show(raw jsontext.Value) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(raw), lenient())
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		e.Show(token.String())
	}
}

func (e *Edit) encode(value any) (jsontext.Value, error) {
	raw, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		return nil, fmt.Errorf("encode a value for %s: %w", e.doc.Path, err)
	}
	e.show(raw)
	return raw, nil
}

// Plan returns the changes so far.
func (e *Edit) Plan() Plan {
	after := Content{Exists: e.exists || len(e.mark) > 0, Bytes: append(bytes.Clone(e.mark), e.doc.text...)}
	return Plan{Path: e.doc.Path, Before: e.before, After: after, shown: e.shown}
}

// splice replaces a range of the text. Its "\n" stands for the file's line break.
type splice struct {
	start, end int
	text       string
}

// splice applies ordered, disjoint splices, unless the result would not parse.
func (e *Edit) splice(splices ...splice) error {
	old, eol := e.doc.text, "\n"
	if first := bytes.IndexByte(old, '\n'); first > 0 && old[first-1] == '\r' {
		eol = "\r\n"
	}
	var text []byte
	kept := 0
	for _, s := range splices {
		text = append(append(text, old[kept:s.start]...), strings.ReplaceAll(s.text, "\n", eol)...)
		kept = s.end
	}
	doc, err := Parse(e.doc.Path, append(text, old[kept:]...))
	if err != nil {
		return err
	}
	doc.Marked = e.doc.Marked
	e.doc, e.exists = doc, true
	return nil
}

// breakAt returns the length of the line break that starts at i, or 0.
func breakAt(text []byte, i int) int {
	switch {
	case bytes.HasPrefix(text[i:], []byte("\r\n")):
		return 2
	case bytes.HasPrefix(text[i:], []byte("\n")):
		return 1
	}
	return 0
}

// breakBefore returns the length of the line break that ends at i, or 0.
func breakBefore(text []byte, i int) int {
	switch {
	case bytes.HasSuffix(text[:i], []byte("\r\n")):
		return 2
	case bytes.HasSuffix(text[:i], []byte("\n")):
		return 1
	}
	return 0
}
