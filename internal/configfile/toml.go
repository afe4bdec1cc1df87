package configfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// maxKeys bounds the TOML decoder, which compares each key with those before it and recurses for each dot.
const maxKeys = 50_000

func hasTooManyKeys(text []byte) bool {
	if len(text) < 2*maxKeys {
		return false
	}
	var parser unstable.Parser
	keys := 0
	for parser.Reset(text); keys <= maxKeys && parser.NextExpression(); {
		keys += countKeys(parser.Expression())
	}
	return keys > maxKeys
}

func countKeys(node *unstable.Node) (keys int) {
	if node.Kind == unstable.Key {
		return 1
	}
	for child := node.Children(); child.Next(); {
		keys += countKeys(child.Node())
	}
	return keys
}

func (d *Document) parseTOML() error {
	if hasTooManyKeys(d.text) {
		return &Error{Path: d.Path, Message: "has more than the limit of 50,000 keys"}
	}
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

// place is a key of a TOML file, or an element of an array of tables.
type place struct {
	parent   *place
	below    map[string]*place
	line     int // on which it is first named
	elements int // of an array of tables, so far
}

// enter returns the place of that name below p, which is new if no earlier line has named it.
func (p *place) enter(name string, line int) *place {
	if p.below == nil {
		p.below = map[string]*place{}
	}
	if p.below[name] == nil {
		p.below[name] = &place{parent: p, line: line}
	}
	return p.below[name]
}

// towards follows a path as far as statements name it, and reports whether that is all the way.
func (p *place) towards(path []string) (*place, bool) {
	for _, name := range path {
		if p.below[name] == nil {
			return p, false
		}
		p = p.below[name]
	}
	return p, true
}

func (p *place) isWithin(outer *place) bool {
	for p != nil && p != outer {
		p = p.parent
	}
	return p != nil
}

// statement is a table header or a key with its value, from the start of its
// first line to the end of its last, without the line break.
type statement struct {
	place      *place
	header     bool
	start, end int
}

// statements returns them all, and the root of their places.
func (d *Document) statements() (all []statement, root *place) {
	var parser unstable.Parser
	root = new(place)
	parser.Reset(d.text)
	for table := root; parser.NextExpression(); {
		expression := parser.Expression()
		s := statement{place: table, header: expression.Kind != unstable.KeyValue, start: -1}
		if s.header {
			s.place = root
		}
		for key := expression.Key(); key.Next(); {
			if s.start < 0 {
				s.start = bytes.LastIndexByte(d.text[:key.Node().Raw.Offset], '\n') + 1
			}
			line := d.jsonLine(s.start)
			s.place = s.place.enter(string(key.Node().Data), line)
			if expression.Kind == unstable.ArrayTable && key.IsLast() {
				s.place.elements++
			}
			if s.place.elements > 0 {
				s.place = s.place.enter(strconv.Itoa(s.place.elements-1), line)
			}
		}
		s.end = lineEnd(d.text, max(s.start, int(expression.Raw.Offset+expression.Raw.Length)))
		if s.header {
			table = s.place
		}
		all = append(all, s)
	}
	return all, root
}

func (d *Document) tomlLine(path []string) int {
	if d.places == nil {
		_, d.places = d.statements()
	}
	nearest, _ := d.places.towards(path)
	return nearest.line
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
		if above := e.Get(path[:i]...); above.Raw().Kind() == '[' { // the header would go into its last element
			return above.Errorf("must be a table, with single brackets")
		}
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
	statements, root := e.doc.statements()
	removed, named := root.towards(path)
	for _, s := range statements {
		if !named || !s.place.isWithin(removed) {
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
