package views

import (
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
)

// Whatever a model writes, the page is well formed, loads nothing and leads nowhere.
func FuzzProse(f *testing.F) {
	f.Add("# a *b `c`*\n> - **d\n>   ```\"><e\n\n1. f | g\n-|-\n<script>&lt;[h](i)\u202e")
	f.Add("a|b\n-|-\n`|`|*\n---\n~~~ <img src=x>\n\x1b")
	f.Fuzz(func(t *testing.T, text string) {
		page := strings.Map(func(r rune) rune {
			if r < ' ' || r > '~' { // markup has none of these, and XML takes only some
				return ' '
			}
			return r
		}, strings.ReplaceAll(renderProse(text), "<hr>", "<hr/>"))
		decoder := xml.NewDecoder(strings.NewReader(page))
		decoder.Strict = false // an attribute may have no value
		known := strings.Fields("div p h3 hr ul ol li blockquote table thead tbody tr th td pre code em strong bdi span button svg path")
		for depth := 0; ; {
			token, err := decoder.RawToken()
			if errors.Is(err, io.EOF) && depth == 0 {
				return
			} else if err != nil {
				t.Fatalf("%v in %s", err, page)
			}
			switch token := token.(type) {
			case xml.StartElement:
				if depth++; !slices.Contains(known, token.Name.Local) {
					t.Fatalf("<%s> in %s", token.Name.Local, page)
				}
			case xml.EndElement:
				depth--
			}
		}
	})
}
