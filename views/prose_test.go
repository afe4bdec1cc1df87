package views

import (
	"context"
	"html"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func renderProse(text string) string {
	var out strings.Builder
	_ = Prose(text).Render(context.Background(), &out) // a builder takes everything
	return out.String()
}

func TestProse(t *testing.T) {
	noise := regexp.MustCompile(`</?(bdi|div|svg|path|button|thead|tbody)[^>]*>`)
	for text, want := range map[string]string{
		"one\r\ntwo\r\n\r\nthree":           "<p>one\ntwo</p><p>three</p>",
		"## Done\nIt is **all `ok`**, *so*": "<h3>Done</h3><p>It is <strong>all <code>ok</code></strong>, <em>so</em></p>",
		"- a\n  - b\n\n- c\n3. d":           `<ul><li><p>a</p><ul><li><p>b</p></li></ul></li><li><p>c</p></li></ul><ol><li value="3"><p>d</p></li></ol>`,
		"1. run\n   ```\n   ls *\n   ```":   `<ol><li value="1"><p>run</p><pre>ls *</pre></li></ol>`,
		"```go\nif a < b {":                 "go<pre>if a &lt; b {</pre>",
		"> said\n---":                       "<blockquote><p>said</p></blockquote><hr>",
		"a | b\n-|-\n1 | 2 | 3":             "<table><tr><th>a</th><th>b</th></tr><tr><td>1</td><td>2 | 3</td></tr></table>",
		"rm *.o src/*/* 2*3*4 __init__ **x": "<p>rm *.o src/*/* 2*3*4 __init__ **x</p>",
		"![a](http://x/y) <img src=x>":      "<p>![a](http://x/y) &lt;img src=x&gt;</p>",
		"a\u202eb":                          `<p>a<span class="invisible" title="Invisible character">U+202E</span>b</p>`,
	} {
		if got := noise.ReplaceAllString(renderProse(text), ""); got != want {
			t.Errorf("%q\n got %s\nwant %s", text, got, want)
		}
	}
}

// Whatever the text, only known elements appear, each is closed, and no letter is lost or moved.
func TestProseAddsAndHidesNothing(t *testing.T) {
	pieces := []string{"\n", "\n\n", " ", "  ", "*", "**", "`", "```", "~~~", "- ", "1. ", "> ", "# ", "|", "-|-", "a", "b", "<script>", `"`, "[c](d)", "&lt;"}
	tag, letters := regexp.MustCompile(`<(/?)(\w+)[^>]*>`), regexp.MustCompile(`[^a-z]`)
	const known = " div p h3 hr ul ol li blockquote table thead tbody tr th td pre code em strong bdi button svg path "
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 60).Draw(t, "pieces"), "")
		page := renderProse(text)
		var open []string
		for _, m := range tag.FindAllStringSubmatch(page, -1) {
			switch {
			case !strings.Contains(known, " "+m[2]+" "):
				t.Fatalf("%s in %s", m[0], page)
			case m[2] == "hr":
			case m[1] == "":
				open = append(open, m[2])
			case open[len(open)-1] != m[2]:
				t.Fatalf("%s closes %v in %s", m[0], open, page)
			default:
				open = open[:len(open)-1]
			}
		}
		if shown := html.UnescapeString(tag.ReplaceAllString(page, "")); len(open) > 0 || letters.ReplaceAllString(shown, "") != letters.ReplaceAllString(text, "") {
			t.Fatalf("%q is shown as %s", text, page)
		}
	})
}

func BenchmarkProse(b *testing.B) {
	for name, piece := range map[string]string{"reply": "Some **bold** and `code`.\n\n- an item\n", "unclosed": " *a `` ", "nested": "> - "} {
		text := strings.Repeat(piece, 1<<20/len(piece))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				renderProse(text)
			}
		})
	}
}
