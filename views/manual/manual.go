// Package manual holds the pages of docs as HTML. They are rendered ahead of
// time, because merely linking a Markdown library would slow the start of every
// process, and so every hook call.
package manual

//go:generate go run ./render pages

import (
	"embed"
	"strings"
	"unicode"
)

//go:embed pages
var pages embed.FS

// HTML returns the page with that name.
func HTML(name string) (string, error) {
	html, err := pages.ReadFile("pages/" + name + ".html")
	return string(html), err
}

// URL returns the Guide's address for a page and, unless it is empty, for the section with that heading.
func URL(page, heading string) string {
	return strings.TrimSuffix("/guide/"+page+"#"+Anchor(heading), "#")
}

// Anchor returns a heading's id. It is the one that GitHub gives, so links work in both places.
func Anchor(heading string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}
