package views

import (
	"context"
	"io"
	"strings"

	"github.com/a-h/templ"
)

const (
	// maxNesting is how deep lists and quotations go. Deeper ones are plain paragraphs.
	maxNesting = 6
	// maxColumns is the width of the widest table. A wider one is a paragraph.
	maxColumns = 32
)

// Prose shows a model's Markdown: paragraphs, headings, lists, quotations, tables, code and emphasis. Everything in it
// is Text. HTML, links and images stay as they were written, so it loads nothing, leads nowhere and hides nothing. Its
// time is linear, and a text that is cut short anywhere, as a streaming one is, still reads well.
func Prose(text string) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		p := prose{ctx: ctx}
		p.WriteString(`<div class="prose written">`)
		p.blocks(strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), 0)
		p.WriteString(`</div>`)
		_, err := io.WriteString(w, p.String())
		return err
	})
}

type prose struct {
	strings.Builder
	ctx context.Context
}

func (p *prose) component(c templ.Component) {
	_ = c.Render(p.ctx, &p.Builder) // it fails only once the request is over, and then so does the page around it
}

func (p *prose) element(tag, text string) {
	p.WriteString("<" + tag + ">")
	p.inline(text)
	p.WriteString("</" + tag + ">")
}

func (p *prose) blocks(lines []string, depth int) {
	for len(lines) > 0 {
		lines = lines[p.block(lines, depth):]
	}
}

// block writes the block that the lines start with, and returns how many it took.
func (p *prose) block(lines []string, depth int) int {
	line := strings.TrimSpace(lines[0])
	switch {
	case line == "":
	case fenceOf(line) != "":
		return p.code(lines)
	case isRule(line):
		p.WriteString("<hr>")
	case headingOf(line) != "":
		p.element("h3", headingOf(line))
	case line[0] == '>' && depth < maxNesting:
		return p.quotation(lines, depth)
	case markerOf(line) != "" && depth < maxNesting:
		return p.list(lines, depth)
	case startsTable(lines):
		return p.table(lines)
	default:
		n := 1
		for n < len(lines) && !startsBlock(lines[n:]) {
			n++
		}
		p.element("p", strings.TrimSpace(strings.Join(lines[:n], "\n")))
		return n
	}
	return 1
}

func startsBlock(lines []string) bool {
	line := strings.TrimSpace(lines[0])
	return line == "" || line[0] == '>' || fenceOf(line) != "" || isRule(line) || headingOf(line) != "" || markerOf(line) != "" || startsTable(lines)
}

// lead returns the start of text that is made of those characters.
func lead(text, characters string) string {
	return text[:len(text)-len(strings.TrimLeft(text, characters))]
}

func isRule(line string) bool {
	return len(line) >= 3 && strings.ContainsRune("-*_", rune(line[0])) && lead(line, line[:1]) == line
}

func headingOf(line string) string {
	if marks := lead(line, "#"); marks != "" && len(marks) <= 6 && strings.HasPrefix(line[len(marks):], " ") {
		return strings.TrimSpace(line[len(marks):])
	}
	return ""
}

func fenceOf(line string) string {
	for _, mark := range [...]string{"`", "~"} {
		if fence := lead(line, mark); len(fence) >= 3 && !strings.Contains(line[len(fence):], mark) {
			return fence
		}
	}
	return ""
}

// markerOf returns the bullet or the number that starts an item, with its space.
func markerOf(line string) string {
	digits, ends := lead(line, "0123456789"), ".)"
	if digits == "" {
		ends = "-*+"
	}
	if n := len(digits); n < 10 && len(line) > n+1 && strings.IndexByte(ends, line[n]) >= 0 && line[n+1] == ' ' {
		return line[:n+2]
	}
	return ""
}

func indentOf(line string) int { return len(lead(line, " \t")) }

func outdent(line string, by int) string { return line[min(indentOf(line), by):] }

func (p *prose) code(lines []string) int {
	opening := strings.TrimSpace(lines[0])
	fence, indent := fenceOf(opening), indentOf(lines[0])
	var body []string
	for _, line := range lines[1:] {
		if closing := strings.TrimSpace(line); strings.HasPrefix(closing, fence) && lead(closing, fence[:1]) == closing {
			break
		}
		body = append(body, outdent(line, indent))
	}
	if language := strings.TrimSpace(opening[len(fence):]); language != "" {
		p.WriteString(`<div class="language">`)
		p.component(Text(language))
		p.WriteString(`</div>`)
	}
	p.component(Code(strings.Join(body, "\n")))
	return min(len(body)+2, len(lines))
}

func (p *prose) quotation(lines []string, depth int) int {
	var quoted []string
	for _, line := range lines {
		rest, is := strings.CutPrefix(strings.TrimSpace(line), ">")
		if !is {
			break
		}
		quoted = append(quoted, outdent(rest, 1))
	}
	p.WriteString("<blockquote>")
	p.blocks(quoted, depth+1)
	p.WriteString("</blockquote>")
	return len(quoted)
}

// list gives each item the number that it was written with.
func (p *prose) list(lines []string, depth int) int {
	tagOf := func(marker string) string {
		if len(marker) > 2 {
			return "ol"
		}
		return "ul"
	}
	tag, n := tagOf(markerOf(strings.TrimSpace(lines[0]))), 0
	p.WriteString("<" + tag + ">")
	for n < len(lines) {
		line, indent := strings.TrimSpace(lines[n]), indentOf(lines[n])
		marker := markerOf(line)
		if marker == "" || tagOf(marker) != tag {
			break
		}
		item := []string{line[len(marker):]}
		for n++; n < len(lines) && (indentOf(lines[n]) > indent || strings.TrimSpace(lines[n]) == ""); n++ {
			item = append(item, outdent(lines[n], indent+len(marker)))
		}
		if tag == "ol" {
			p.WriteString(`<li value="` + marker[:len(marker)-2] + `">`)
		} else {
			p.WriteString("<li>")
		}
		p.blocks(item, depth+1)
		p.WriteString("</li>")
	}
	p.WriteString("</" + tag + ">")
	return n
}

func startsTable(lines []string) bool {
	return len(lines) > 1 && strings.Contains(lines[0], "|") && strings.Count(lines[0], "|") <= maxColumns &&
		strings.Contains(lines[1], "|") && strings.Contains(lines[1], "-") && strings.Trim(lines[1], "|-: \t") == ""
}

func (p *prose) table(lines []string) int {
	columns := 0
	row := func(tag, line string) {
		line = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(line), "|"), "|")
		if columns == 0 {
			columns = strings.Count(line, "|") + 1
		}
		p.WriteString("<tr>")
		for _, cell := range strings.SplitN(line, "|", columns) {
			p.element(tag, strings.TrimSpace(cell))
		}
		p.WriteString("</tr>")
	}
	p.WriteString(`<div class="table" role="group" aria-label="Table" tabindex="0"><table><thead>`)
	row("th", lines[0])
	p.WriteString("</thead><tbody>")
	n := 2
	for ; n < len(lines) && strings.Contains(lines[n], "|"); n++ {
		row("td", lines[n])
	}
	p.WriteString("</tbody></table></div>")
	return n
}

// inline writes text with its code spans and emphasis. Underscores are left alone: they are far more often a name's.
func (p *prose) inline(text string) {
	// A mark that found no end is not looked for again, which keeps the time linear.
	endless := map[string]bool{}
	plain := 0
	for at := 0; ; {
		next := strings.IndexAny(text[at:], "`*")
		if next < 0 {
			break
		}
		at += next
		mark := lead(text[at:], text[at:at+1])
		rest := text[at+len(mark):]
		if len(mark) > 3 || endless[mark] || mark[0] == '*' && !opensEmphasis(text[:at], rest) {
			at += len(mark)
			continue
		}
		end := closing(rest, mark)
		if end < 0 {
			endless[mark] = true
			continue
		}
		p.component(Text(text[plain:at]))
		switch {
		case mark[0] == '`':
			p.component(Mono(rest[:end]))
		case mark == "*":
			p.element("em", rest[:end])
		default:
			p.element("strong", rest[:end])
		}
		at += end + 2*len(mark)
		plain = at
	}
	p.component(Text(text[plain:]))
}

// opensEmphasis tells a mark from the star of a product or of a glob.
func opensEmphasis(before, after string) bool {
	return (before == "" || strings.IndexByte(" \t\n(\"'", before[len(before)-1]) >= 0) && after != "" && strings.IndexByte(" \t\n./", after[0]) < 0
}

// closing returns where the first run that is exactly the mark starts, or -1.
func closing(text, mark string) int {
	for at := 0; ; {
		next := strings.IndexByte(text[at:], mark[0])
		if next < 0 {
			return -1
		}
		at += next
		run := lead(text[at:], mark[:1])
		if run == mark && (mark[0] == '`' || at > 0 && strings.IndexByte(" \t\n/", text[at-1]) < 0) {
			return at
		}
		at += len(run)
	}
}
