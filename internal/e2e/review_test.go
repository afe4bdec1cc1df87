//go:build e2e

package e2e

import (
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

const desktop, phone, windowHeight = 1280, 360, 800

const axeFindings = `axe.run({resultTypes: ["violations"]}).then(({violations}) => violations
	.filter(({impact}) => impact === "serious" || impact === "critical")
	.flatMap(({id, nodes}) => nodes.slice(0, 3).map(({html, failureSummary}) => id + ": " + html.slice(0, 200) + "\n" + failureSummary)))`

const tablesCutOff = `[...document.querySelectorAll(".table")].filter((e) => e.scrollWidth > e.clientWidth + 1).map((e) => e.ariaLabel)`

// wordsRunTogether finds neighbouring elements whose words touch. templ drops the white space beside a component.
const wordsRunTogether = `(() => {
	const found = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
	const box = (text, at) => {
		const range = new Range();
		range.setStart(text, at);
		range.setEnd(text, at + 1);
		return range.getBoundingClientRect();
	};
	for (let last, text; text = texts.nextNode(); last = text) {
		if (!last || !/[\w:,·]$/.test(last.data) || !/^[\w·]/.test(text.data) || text.parentElement.closest("pre, .sr-only")) continue;
		const a = box(last, last.length - 1), b = box(text, 0);
		if (a.width && b.width && Math.abs(b.left - a.right) < 1 && Math.abs(b.top - a.top) < 6) found.push(last.data.slice(-30) + "|" + text.data.slice(0, 30));
	}
	return found;
})()`

// Review checks the page as it is now, in light, in dark and at phone width:
// axe-core finds nothing serious, and no words run together, and nothing sticks out
// sideways. It saves the screenshots under that name if they are wanted.
func (p *Page) Review(name string) {
	p.t.Helper()
	axe, err := os.ReadFile(peer(p.t, "axe-core/axe.min.js"))
	must(p.t, err)
	// The answers to an Ask that has just appeared are faded for a moment.
	p.Wait(`document.readyState === "complete" && !document.querySelector("[data-ask]:not([data-armed]) .answers")`)
	p.do(chromedp.Evaluate[chromedp.Void](string(axe)))
	for _, look := range []struct {
		name, scheme string
		width        int64
	}{{"phone", "light", phone}, {"dark", "dark", desktop}, {"light", "light", desktop}} {
		_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
			{Name: "prefers-color-scheme", Value: look.scheme}, {Name: "prefers-reduced-motion", Value: "reduce"},
		}})
		must(p.t, err)
		p.do(chromedp.EmulateViewport(look.width, windowHeight))
		for _, finding := range evaluate[[]string](p, "axe-core", axeFindings) {
			p.t.Errorf("%s, %s: %s", name, look.name, finding)
		}
		if width := evaluate[int64](p, "the width", `(scrollTo(0, 0), document.documentElement.scrollWidth)`); width > look.width {
			p.t.Errorf("%s, %s: the page is %d pixels wide in a window of %d", name, look.name, width, look.width)
		}
		for _, table := range evaluate[[]string](p, "the tables", tablesCutOff) {
			p.t.Errorf("%s, %s: a column of the table %q is out of view", name, look.name, table)
		}
		p.screenshot(name + "-" + look.name)
	}
	for _, words := range evaluate[[]string](p, "the words", wordsRunTogether) {
		p.t.Errorf("%s: a space is missing in %q", name, words)
	}
}

func (p *Page) screenshot(name string) {
	p.t.Helper()
	dir := os.Getenv("INTERLOCK_SCREENSHOTS")
	if dir == "" {
		return
	}
	image, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(100))
	must(p.t, err)
	must(p.t, os.MkdirAll(dir, 0o755))
	must(p.t, os.WriteFile(filepath.Join(dir, name+".png"), image, 0o644))
}
