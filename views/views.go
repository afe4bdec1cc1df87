// Package views holds the pages and the components that they are made of. A
// view takes the result types of operations, which hold no secret. The package
// comment of handlers shows how a page is put together.
//
// The components are in frame.templ (page header, card, live region, dialog),
// display.templ (table, pill, notice, empty state, facts), text.templ (outside
// text, code, diff, digest, time), form.templ and filter.templ. Whatever an
// agent, a server or a file supplied is shown with Text, Code or Diff.
//
// These classes complete them (see static/css):
//
//	stack [tight], row [between|end], grow, columns, split     arrangement
//	button [primary|danger|quiet] [small]                      on <button> and <a>
//	card-body, card-foot, list                                 directly inside a Card
//	row-link, fill, number, wide-only                          in a Table
//	muted, small, mono, nowrap, truncate, clamp, lines, tag    text
//
// and these attributes have behaviour (see static/js): data-open="ID" opens a
// Dialog and data-close closes it, data-copy="TEXT" copies, and data-key="k"
// presses the control when that key is typed.
package views

//go:generate templ generate

import (
	"net/url"
	"strings"
)

// Tone is the meaning that a colour stands for. It never stands alone: the
// components that take one also show a word, and an icon or an outline.
type Tone string

// The tones.
const (
	Neutral Tone = "neutral"
	Accent  Tone = "accent"
	Good    Tone = "good"
	Warn    Tone = "warn"
	Bad     Tone = "bad"
	Unsure  Tone = "unknown" // nobody observed it: grey and dashed
)

func (t Tone) class() string {
	if t == "" {
		return ""
	}
	return "tone-" + string(t)
}

func (t Tone) glyph() Glyph {
	switch t {
	case Good:
		return IconCheck
	case Warn:
		return IconWarning
	case Bad:
		return IconStop
	case Unsure:
		return IconQuestion
	default:
		return IconInfo
	}
}

// Link returns path with a query made of name and value pairs. Pairs with an
// empty value are left out.
func Link(path string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// queryOf is Link's query alone, for a form's field that holds several values.
func queryOf(pairs ...string) string { return strings.TrimPrefix(Link("", pairs...), "?") }
