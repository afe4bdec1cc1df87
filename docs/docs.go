// Package docs embeds the manual, which is also the Guide and its two tools.
package docs

import (
	"cmp"
	"embed"
	"slices"
	"strings"
	"sync"

	"interlock/internal/fault"
)

//go:embed *.md
var files embed.FS

// contents is the page whose links give the others their order.
const contents = "README"

// Page is one topic of the manual.
type Page struct {
	Name     string // the file's, without .md
	Title    string
	Markdown string
}

// Pages returns the contents page, then the others in its order.
var Pages = sync.OnceValue(func() []Page {
	entries, _ := files.ReadDir(".") // reading embedded files cannot fail
	index, _ := files.ReadFile(contents + ".md")
	pages := make([]Page, len(entries))
	for i, entry := range entries {
		text, _ := files.ReadFile(entry.Name())
		title, _, _ := strings.Cut(string(text), "\n")
		pages[i] = Page{strings.TrimSuffix(entry.Name(), ".md"), strings.Trim(title, "# \r"), string(text)}
	}
	place := func(p Page) int { return strings.Index(string(index), "("+p.Name+".md)") }
	slices.SortStableFunc(pages, func(a, b Page) int { return cmp.Compare(place(a), place(b)) })
	return pages
})

// Read returns the page with that name, with or without .md.
func Read(name string) (Page, error) {
	names := make([]string, 0, len(Pages()))
	for _, page := range Pages() {
		if page.Name == strings.TrimSuffix(name, ".md") {
			return page, nil
		}
		names = append(names, page.Name)
	}
	return Page{}, fault.New(fault.NotFound, "The guide has no such page. It has: %s.", strings.Join(names, ", "))
}
