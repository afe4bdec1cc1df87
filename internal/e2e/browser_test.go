//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"
)

// patience is how long a page may take to show what a test waits for.
const patience = 30 * time.Second

// painted resolves once the page has been drawn. Until then Chromium drops input.
const painted = "new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(() => drawn(true))))"

// Page is a tab of Chromium. Its methods wait for what they need, and end the
// test if it does not come. An error in the console fails the test.
type Page struct {
	t       *testing.T
	ctx     context.Context
	station *Station
}

// Browser starts a Chromium with a new profile.
func (s *Station) Browser() *Page {
	s.t.Helper()
	path, err := exec.LookPath("chromium")
	must(s.t, err)
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(path),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium has none for root
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("hide-scrollbars", true),
	)
	browser, cancel := chromedp.NewExecAllocator(context.Background(), options...)
	s.t.Cleanup(cancel)
	return s.tab(browser)
}

// SignIn starts a browser in which the user has signed in and is on the home page.
func (s *Station) SignIn(name string) *Page {
	s.t.Helper()
	p := s.Browser()
	p.Go("/login")
	p.SubmitName(name, password, "Sign in")
	p.WaitLive()
	return p
}

// SubmitName fills in a name and a password, and presses the button.
func (p *Page) SubmitName(name, password, button string) {
	p.t.Helper()
	p.Type("[name=name]", name)
	p.Type("[name=password]", password)
	p.Press(button)
}

// NewTab opens another tab of the same browser at the path.
func (p *Page) NewTab(path string) *Page {
	p.t.Helper()
	tab := p.station.tab(p.ctx)
	tab.Go(path)
	return tab
}

func (s *Station) tab(parent context.Context) *Page {
	s.t.Helper()
	ctx, cancel := chromedp.NewContext(parent)
	p := &Page{t: s.t, ctx: ctx, station: s}
	must(s.t, chromedp.Do(ctx))
	watched := make(chan struct{})
	s.t.Cleanup(func() { cancel(); <-watched })
	console, dialogs := chromedp.Console(ctx), chromedp.Events(ctx, page.JavascriptDialogOpening)
	go func() {
		defer close(watched)
		for message, err := range console {
			if err == nil && isError(message) {
				s.t.Errorf("in the console: %s", message)
			}
		}
	}()
	go func() {
		for _, err := range dialogs {
			if err != nil {
				return // the tab is closed
			}
			_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true}) // fails once the tab is closed
		}
	}()
	_, err := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	must(s.t, err)
	p.do(chromedp.EmulateViewport(desktop, windowHeight))
	return p
}

// isError leaves out refusals and lost connections, which tests cause on purpose and pages report.
func isError(message chromedp.ConsoleMessage) bool {
	if message.Source == "network" {
		// The refusal of a page is reported at the script that fetched it.
		asset := strings.Contains(message.URL, "/static/") && !strings.HasSuffix(message.URL, "/open.js")
		return asset || strings.Contains(message.Text, "status of 500")
	}
	if strings.Contains(message.Text, "Failed to fetch") || strings.Contains(message.Text, "network error") || strings.Contains(message.Text, "SSE reconnect") {
		return false
	}
	return message.IsException() || message.Type == "error"
}

func (p *Page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	must(p.t, chromedp.Do(ctx, steps...))
}

// script puts arguments into a JavaScript expression, as literals in place of each %s.
func script(format string, args ...string) string {
	literals := make([]any, len(args))
	for i, arg := range args {
		literals[i], _ = json.Marshal(arg) // a test's own strings are valid text
	}
	return fmt.Sprintf(format, literals...)
}

// evaluate waits until the expression is neither null, undefined nor false, and returns it.
func evaluate[T any](p *Page, what, expression string) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	wrapped := "(async () => { const value = await (" + expression + "); return value == null || value === false ? [] : [value] })()"
	var last error
	for ctx.Err() == nil {
		// An error may only mean that the page is being replaced.
		values, err := chromedp.Run(ctx, chromedp.Evaluate[[]T](wrapped, chromedp.EvalAwaitPromise))
		if len(values) == 1 {
			return values[0]
		} else if ctx.Err() == nil {
			last = err
		}
		time.Sleep(20 * time.Millisecond)
	}
	ctx, cancel = context.WithTimeout(p.ctx, patience)
	defer cancel()
	shown, _ := chromedp.Run(ctx, chromedp.Evaluate[string](`location.href + "\n" + document.body.innerText`))
	p.t.Fatalf("gave up waiting for %s (%v) on %s", what, last, shown)
	panic("unreachable")
}

// Go loads a path of the station, or a whole URL.
func (p *Page) Go(path string) {
	p.t.Helper()
	p.do(chromedp.Navigate(p.station.URL + strings.TrimPrefix(path, p.station.URL)))
}

// Wait waits until a JavaScript expression holds. Each %s in it is one of the arguments, quoted.
func (p *Page) Wait(expression string, args ...string) {
	p.t.Helper()
	expression = script(expression, args...)
	evaluate[bool](p, expression, "Boolean(await ("+expression+"))")
}

// WaitFor waits until an element matches the selector and is visible.
func (p *Page) WaitFor(selector string) {
	p.t.Helper()
	p.Wait(`[...document.querySelectorAll(%s)].some((e) => e.checkVisibility())`, selector)
}

// WaitText waits until the page shows the text.
func (p *Page) WaitText(text string) {
	p.t.Helper()
	p.Wait(`document.body.innerText.includes(%s)`, text)
}

// WaitNoText waits until the page does not show the text.
func (p *Page) WaitNoText(text string) {
	p.t.Helper()
	p.Wait(`document.readyState === "complete" && !document.body.innerText.includes(%s)`, text)
}

// WaitLive waits until the page hears of changes.
func (p *Page) WaitLive() {
	p.t.Helper()
	p.WaitFor(`[data-connection="open"]`)
}

// Text returns the text of the first element that matches, with its white space collapsed.
func (p *Page) Text(selector string) string {
	p.t.Helper()
	return strings.Join(strings.Fields(evaluate[string](p, selector, script(`document.querySelector(%s)?.innerText`, selector))), " ")
}

// point returns the middle of an element, once nothing covers it and it can be used.
func (p *Page) point(what, element string) (x, y float64) {
	p.t.Helper()
	at := evaluate[[2]float64](p, what, `(async () => {
		await `+painted+`;
		const element = `+element+`;
		if (!element || document.readyState !== "complete" || element.closest("[data-ask]:not([data-armed])")) return null;
		element.scrollIntoView({block: "center", inline: "nearest"});
		const box = element.getClientRects()[0], x = box.x + box.width / 2, y = box.y + box.height / 2;
		return element.contains(document.elementFromPoint(x, y)) && [x, y];
	})()`)
	return at[0], at[1]
}

func visible(selector string) string {
	return script(`[...(document.querySelector("dialog[open]") ?? document).querySelectorAll(%s)].filter((e) => e.checkVisibility())`, selector)
}

// Click clicks, with the mouse, the first visible element that matches. While a dialog is open, it looks only there.
func (p *Page) Click(selector string) {
	p.t.Helper()
	p.do(chromedp.MouseClickXY(p.point(selector, visible(selector)+"[0]")))
}

// Press is Click for the button, link, label or summary with exactly that text, or else one that starts with it.
func (p *Page) Press(label string) {
	p.t.Helper()
	p.do(chromedp.MouseClickXY(p.point(label, `((all, label) => {
		const words = (e) => e.getAttribute("aria-label") ?? e.innerText?.trim() ?? "";
		return all.find((e) => words(e) === label) ?? all.find((e) => words(e).startsWith(label));
	})(`+visible("button, a, label, summary")+script(`, %s)`, label))))
}

// Hover moves the mouse onto an element.
func (p *Page) Hover(selector string) {
	p.t.Helper()
	x, y := p.point(selector, visible(selector)+"[0]")
	p.do(chromedp.MouseEvent(chromedp.MouseMoved, x, y))
}

// Type replaces the text of a field, key by key.
func (p *Page) Type(selector, text string) {
	p.t.Helper()
	p.Click(selector)
	p.Wait(`(document.activeElement.select(), document.activeElement.matches(%s))`, selector)
	p.Keys("\b" + text)
}

// Keys types keys wherever the focus is. "\r" is Enter and "\t" is Tab.
func (p *Page) Keys(keys string) {
	p.t.Helper()
	p.Wait(painted)
	p.do(chromedp.KeyEvent(keys))
}

// Shortcut presses a key that moves the focus to a field. Keys would go on to type it there, whatever the page says.
func (p *Page) Shortcut(key string) {
	p.t.Helper()
	p.Wait(painted)
	_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: key, Text: key})
	must(p.t, err)
}

// Set gives a select its value, or pastes a long text into a field.
func (p *Page) Set(selector, value string) {
	p.t.Helper()
	evaluate[bool](p, selector, `((field, value) => {
		if (!field || document.readyState !== "complete") return false;
		field.value = value;
		for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, {bubbles: true}));
		return true;
	})(`+visible(selector)+script(`[0], %s)`, value))
}
