package configfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

func (d *Document) parseTOML() error {
	if err := toml.Unmarshal(d.text, &d.table); err != nil {
		problem := &Error{Path: d.Path, Message: "not valid TOML"}
		if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := decode.Position()
			problem.Line = line
			problem.Message += fmt.Sprintf(" at column %d: look for a missing quote or bracket, a single backslash or a repeated key", column)
		}
		return problem
	}
	finite := json.MarshalFunc(func(f float64) ([]byte, error) {
		if math.IsInf(f, 0) || math.IsNaN(f) {
			return json.Marshal(fmt.Sprint(f))
		}
		return json.Marshal(f)
	})
	var err error
	if d.plain, err = json.Marshal(d.table, json.Deterministic(true), json.WithMarshalers(finite)); err != nil {
		return &Error{Path: d.Path, Message: "is nested too deeply"}
	}
	return nil
}

// statement is a table header or a key with its value, from the start of its
// first line to the end of its last, without the line break.
type statement struct {
	path       []string // with the index of each array table on the way
	header     bool
	start, end int
}

func (d *Document) statements() []statement {
	var (
		parser unstable.Parser
		all    []statement
		table  []string
		length = map[string]int{}
	)
	parser.Reset(d.text)
	for parser.NextExpression() {
		expression := parser.Expression()
		s := statement{header: expression.Kind != unstable.KeyValue, start: -1}
		if !s.header {
			s.path = slices.Clone(table)
		}
		for key := expression.Key(); key.Next(); {
			if s.start < 0 {
				s.start = bytes.LastIndexByte(d.text[:key.Node().Raw.Offset], '\n') + 1
			}
			s.path = append(s.path, string(key.Node().Data))
			id := pathKey(s.path)
			if expression.Kind == unstable.ArrayTable && key.IsLast() {
				length[id]++
			}
			if length[id] > 0 {
				s.path = append(s.path, strconv.Itoa(length[id]-1))
			}
		}
		s.end = lineEnd(d.text, max(s.start, int(expression.Raw.Offset+expression.Raw.Length)))
		if s.header {
			table = s.path
		}
		all = append(all, s)
	}
	return all
}

func pathKey(path []string) string { return strings.Join(path, "\x00") }

func (d *Document) tomlLine(path []string) int {
	if d.lines == nil {
		d.lines = map[string]int{}
		for _, s := range d.statements() {
			for n := range s.path {
				if id := pathKey(s.path[:n+1]); d.lines[id] == 0 {
					d.lines[id] = d.jsonLine(s.start)
				}
			}
		}
	}
	for ; len(path) > 0; path = path[:len(path)-1] {
		if line := d.lines[pathKey(path)]; line > 0 {
			return line
		}
	}
	return 0
}

// addTable writes a table at the end of the file, after a blank line, and ends
// with a line break only if the file did.
func (e *Edit) addTable(value any, path []string) error {
	var body bytes.Buffer
	if err := toml.NewEncoder(&body).SetTablesInline(true).Encode(value); err != nil {
		return fmt.Errorf("encode %s: %w", e.doc.Path, err)
	}
	keys := make([]string, len(path))
	for i, key := range path {
		keys[i] = tomlKey(key)
	}
	table, text := "["+strings.Join(keys, ".")+"]\n"+body.String(), e.doc.text
	switch {
	case len(text) > 0 && text[len(text)-1] != '\n':
		table = "\n\n" + strings.TrimSuffix(table, "\n")
	case e.exists:
		table = "\n" + table
	}
	if e.splice(splice{len(text), len(text), table}) != nil {
		return e.inline(path)
	}
	return nil
}

func tomlKey(key string) string {
	if key != "" && strings.Trim(key, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == "" {
		return key
	}
	quoted, _ := json.Marshal(key, lenient()) // a JSON string is also a TOML string
	return string(quoted)
}

// removeTable removes every statement at or below path, and the blank line
// before each of its headers. Comments on lines of their own stay.
func (e *Edit) removeTable(path []string) error {
	text := e.doc.text
	var cuts []splice
	for _, s := range e.doc.statements() {
		if len(s.path) < len(path) || !slices.Equal(s.path[:len(path)], path) {
			continue
		}
		cut := splice{start: s.start, end: s.end + breakAt(text, s.end)}
		if blank := cut.start - breakBefore(text, cut.start); s.header && (blank == 0 || text[blank-1] == '\n') {
			cut.start = blank
		}
		if n := len(cuts); n > 0 && cuts[n-1].end == cut.start {
			cut.start, cuts = cuts[n-1].start, cuts[:n-1]
		}
		if s.end == len(text) {
			cut.start -= breakBefore(text, cut.start)
		}
		cuts = append(cuts, cut)
	}
	if len(cuts) == 0 {
		return e.inline(path)
	}
	if first := &cuts[0]; first.start == 0 && text[0] == '[' { // the next table now opens the file
		first.end += breakAt(text, first.end)
		if len(cuts) > 1 {
			first.end = min(first.end, cuts[1].start)
		}
	}
	return e.splice(cuts...)
}

func (e *Edit) inline(path []string) error {
	return &Error{Path: e.doc.Path, Line: e.doc.tomlLine(path), Message: fmt.Sprintf(
		"%s cannot be edited inside an inline table. Write it with a [table] header, then try again.", strings.Join(path, "."))}
}
