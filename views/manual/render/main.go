// Command render writes each page of docs as HTML into the folder that it is given.
package main

import (
	"bytes"
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"interlock/docs"
	"interlock/views/manual"
)

func main() {
	if err := writeAll(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func writeAll(dir string) error {
	old, err := filepath.Glob(filepath.Join(dir, "*.html"))
	for _, path := range old {
		err = errors.Join(err, os.Remove(path))
	}
	for _, page := range docs.Pages() {
		html, failed := render(page)
		err = errors.Join(err, failed, os.WriteFile(filepath.Join(dir, page.Name+".html"), html, 0o644))
	}
	return err
}

func render(page docs.Page) ([]byte, error) {
	// The default way of aligning a table's cells is an inline style, which the content policy forbids.
	markdown := goldmark.New(goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))))
	source := []byte(page.Markdown)
	tree := markdown.Parser().Parse(text.NewReader(source))
	err := ast.Walk(tree, func(node ast.Node, _ bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.Heading:
			node.SetAttributeString("id", manual.Anchor(string(node.Lines().Value(source))))
		case *ast.Link:
			if name, section, isPage := strings.Cut(string(node.Destination), ".md"); isPage && !strings.Contains(name, "/") {
				node.Destination = []byte(manual.URL(name, "") + section)
			}
		}
		return ast.WalkContinue, nil
	})
	html := bytes.NewBufferString("<!-- Code generated from docs/" + page.Name + ".md by go generate. DO NOT EDIT. -->\n")
	err = errors.Join(err, markdown.Renderer().Render(html, source, tree))
	return html.Bytes(), err
}
