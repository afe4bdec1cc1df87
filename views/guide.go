package views

import (
	"context"
	"io"
	"strings"

	"github.com/a-h/templ"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"interlock/docs"
)

// markdown renders a page of the manual, with its links to other pages leading into the Guide.
func markdown(page docs.Page) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		// The default way of aligning a table's cells is an inline style, which the content policy forbids.
		tables := extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))
		md := goldmark.New(goldmark.WithExtensions(tables), goldmark.WithParserOptions(parser.WithAutoHeadingID()))
		source := []byte(page.Markdown)
		tree := md.Parser().Parse(text.NewReader(source))
		err := ast.Walk(tree, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
			if link, ok := node.(*ast.Link); ok && entering {
				link.Destination = []byte(guideLink(string(link.Destination)))
			}
			return ast.WalkContinue, nil
		})
		if err != nil {
			return err
		}
		return md.Renderer().Render(w, source, tree)
	})
}

func guideLink(destination string) string {
	name, section, isPage := strings.Cut(destination, ".md")
	if !isPage || strings.Contains(name, "/") {
		return destination
	}
	return "/guide/" + name + section
}

func hitURL(hit docs.Hit) string {
	if hit.Section == "" {
		return "/guide/" + hit.Page
	}
	return "/guide/" + hit.Page + "#" + string(parser.NewContext().IDs().Generate([]byte(hit.Section), ast.KindHeading))
}
