package configfile

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// wasEmpty follows the opening bracket of a container that was empty before an
// insertion, and precedes the object added to a blank file. Its space is all that
// Retract needs to tell what was there from what an insertion created.
const wasEmpty = " \n"

func (e *Edit) setMember(value jsontext.Value, path []string) error {
	if old := e.Get(path...); old.Exists() {
		indent, _ := e.doc.indentAt(old.lead)
		return e.splice(splice{old.start, old.end, e.doc.format(value, indent)})
	}
	if len(path) == 0 {
		text, end := e.doc.format(value, "")+"\n", len(e.doc.text)
		if e.exists {
			text = wasEmpty + text
		}
		return e.splice(splice{end, end, text})
	}
	above := path[:len(path)-1]
	name, _ := jsontext.AppendQuote(nil, path[len(path)-1]) // bad UTF-8 is replaced
	switch parent := e.Get(above...); {
	case !parent.Exists():
		return e.setMember(slices.Concat([]byte("{"), name, []byte(":"), value, []byte("}")), above)
	case parent.Raw().Kind() != '{':
		return parent.Errorf("must be a JSON object")
	default:
		return e.insert(parent, string(name)+": ", value)
	}
}

// insert adds an item after a container's last, laid out as that one is.
func (e *Edit) insert(parent Node, name string, value jsontext.Value) error {
	d, items := e.doc, parent.items()
	if len(items) == 0 {
		outer, _ := d.indentAt(parent.start)
		inner := outer + d.indentUnit()
		return e.splice(splice{parent.start + 1, parent.start + 1, wasEmpty + inner + name + d.format(value, inner) + "\n" + outer})
	}
	last := items[len(items)-1]
	at, separator, trailing := last.end, splice{last.end, last.end, ","}, ""
	if comma := d.commaAfter(last); comma >= 0 {
		at, separator.text, trailing = comma+1, "", ","
	}
	indent, ownLine := d.indentAt(last.lead)
	if !ownLine {
		value = value.Clone()
		_ = value.Compact(lenient()) // it is valid
		return e.splice(separator, splice{at, at, " " + name + string(value) + trailing})
	}
	if end := lineEnd(d.plain, at); len(bytes.TrimSpace(d.plain[at:end])) == 0 {
		at = end // a comment stays beside the item that it describes
	}
	return e.splice(separator, splice{at, at, "\n" + indent + name + d.format(value, indent) + trailing})
}

func (e *Edit) removeItem(path []string, prune bool) error {
	d, above := e.doc, path[:len(path)-1]
	parent, item := d.Get(above...), d.Get(path...)
	items := parent.items()
	cuts := d.cutItem(items, slices.IndexFunc(items, func(n Node) bool { return n.start == item.start }))
	if len(items) == 1 {
		open := parent.start + 1
		bare := len(bytes.Trim(d.text[open:item.lead], " \t\r\n"))+len(bytes.Trim(d.text[item.end:parent.end-1], " \t\r\n")) == 0
		switch {
		case d.text[open] == ' ' && breakAt(d.text, open+1) > 0 && breakAt(d.text, item.end) > 0 && cuts[0].start == open+1:
			outer, _ := d.indentAt(parent.start)
			end := item.end + breakAt(d.text, item.end)
			if bytes.HasPrefix(d.text[end:], []byte(outer)) && d.commaAfter(item) < 0 {
				cuts = []splice{{start: open, end: end + len(outer)}}
			}
		case bare && prune && len(above) > 0:
			return e.removeItem(above, true)
		case bare && prune:
			return e.removeRoot(parent)
		case bare:
			cuts = []splice{{start: open, end: parent.end - 1}}
		}
	}
	if err := e.splice(cuts...); err != nil {
		return err
	}
	if parent.Raw().Kind() == '{' {
		return e.remove(path, prune) // a name can be there twice
	}
	return nil
}

// removeRoot removes an object that an insertion created, or else empties it.
func (e *Edit) removeRoot(root Node) error {
	text := e.doc.text
	before, end := root.start-breakBefore(text, root.start), root.end+breakAt(text, root.end)
	switch {
	case root.start == 0 && end == len(text):
		err := e.splice(splice{end: end})
		e.exists = false
		return err
	case before > 0 && before < root.start && text[before-1] == ' ':
		return e.splice(splice{start: before - 1, end: end})
	}
	return e.splice(splice{start: root.start + 1, end: root.end - 1})
}

// cutItem returns the cuts that remove one item, one comma and the item's own line break.
func (d *Document) cutItem(items []Node, i int) []splice {
	item := items[i]
	cut, comma := splice{start: item.lead, end: item.end}, d.commaAfter(item)
	if comma == item.end {
		cut.end++
	}
	indent, ownLine := d.indentAt(item.lead)
	if ownLine {
		lineStart := item.lead - len(indent)
		previous := lineStart - breakBefore(d.text, lineStart)
		previousLine := bytes.LastIndexByte(d.text[:previous], '\n') + 1
		commented := bytes.Count(d.text[previousLine:previous], []byte("//")) > bytes.Count(d.plain[previousLine:previous], []byte("//"))
		if !commented || breakAt(d.text, cut.end) > 0 { // otherwise the comment would swallow the rest of this line
			cut.start = previous
		}
	} else if i > 0 && d.text[cut.start-1] == ' ' {
		cut.start--
	}
	switch {
	case comma > item.end:
		return []splice{cut, {start: comma, end: comma + 1}}
	case comma < 0 && i > 0:
		comma = d.commaAfter(items[i-1])
		return []splice{{start: comma, end: comma + 1}, cut}
	}
	return []splice{cut}
}

// commaAfter returns the offset of the comma after an item, or -1.
func (d *Document) commaAfter(item Node) int {
	for i := item.end; ; i++ {
		switch c := d.plain[i]; {
		case d.text[i] == ',' && c != ' ':
			return i
		case c == '}' || c == ']':
			return -1
		}
	}
}

// indentAt returns the indentation of the line at offset, and whether only that precedes it.
func (d *Document) indentAt(offset int) (string, bool) {
	start := bytes.LastIndexByte(d.text[:offset], '\n') + 1
	rest := bytes.TrimLeft(d.text[start:offset], " \t")
	return string(d.text[start : offset-len(rest)]), len(rest) == 0 && start > 0
}

func (d *Document) indentUnit() string {
	for _, item := range d.Get().items() {
		if indent, ownLine := d.indentAt(item.lead); ownLine && indent != "" {
			return indent
		}
	}
	return "  "
}

func (d *Document) format(value jsontext.Value, prefix string) string {
	value = value.Clone()
	_ = value.Indent(jsontext.WithIndent(d.indentUnit()), lenient()) // it is valid
	return strings.ReplaceAll(string(value), "\n", "\n"+prefix)
}
