package browsertest

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/worldmesh/worldmesh/internal/rigs/browserrig"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// rig is what all the tests share.
type rig struct {
	server
	browser context.Context
}

func startBrowser(t *testing.T) context.Context {
	return browserrig.Start(t, chromedp.DisableGPU, chromedp.WindowSize(1200, 900))
}

// tab is one page. Its methods act as a user does, wait for what they need, and end the test if they fail.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// open loads a URL in a new tab. An exception in it, or a breach of its security policy, fails the test.
func (r rig) open(t *testing.T, url string) tab {
	return tab{t, browserrig.Open(t, r.browser, url)}
}

// inspect opens the inspector at an address, gives it the token, and waits for it to show the yard.
func (r rig) inspect(t *testing.T, address string) tab {
	t.Helper()
	page := r.open(t, "http://"+address)
	page.fill("#token", adminToken+kb.Enter)
	page.await("#legend", "Fighter")
	return page
}

func run[T any](page tab, action chromedp.Action[T]) T {
	page.t.Helper()
	return browserrig.Run(page.t, page.ctx, action)
}

func (page tab) do(steps ...chromedp.Action[chromedp.Void]) {
	page.t.Helper()
	run(page, chromedp.Steps(steps...))
}

func dispatch[P any](page tab, command cdp.Command[P, cdp.Empty], events ...P) {
	page.t.Helper()
	for _, event := range events {
		if _, err := chromedp.Call(page.ctx, command, event); err != nil {
			page.t.Fatal(err)
		}
	}
}

func evaluate[T any](page tab, format string, args ...any) T {
	page.t.Helper()
	return run(page, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
}

// text returns what the user can read in an element, or "" if it is absent or hidden.
func (page tab) text(selector string) string {
	page.t.Helper()
	return evaluate[string](page,
		`{ const e = document.querySelector(%q); e?.checkVisibility() ? e.value ?? e.innerText : "" }`, selector)
}

// await waits for an element's text to match a regular expression, and returns it.
func (page tab) await(selector, pattern string) (text string) {
	page.t.Helper()
	want := regexp.MustCompile(pattern)
	testrig.Eventually(page.t, selector+" to match "+pattern, func() error {
		if text = page.text(selector); !want.MatchString(text) {
			return fmt.Errorf("it has %q, and the page's alerts say %q", text, evaluate[string](page,
				`[...document.querySelectorAll("[role=alert]")].map((e) => e.textContent).join(" ").trim()`))
		}
		return nil
	})
	return text
}

// awaitChange waits for an element's text to differ from what it was.
func (page tab) awaitChange(selector, was string) {
	page.t.Helper()
	testrig.Until(page.t, selector+" to change from "+was, func() bool { return page.text(selector) != was })
}

func (page tab) until(condition string, args ...any) {
	page.t.Helper()
	testrig.Until(page.t, fmt.Sprintf(condition, args...), func() bool {
		return evaluate[bool](page, condition, args...)
	})
}

// centre returns the middle of an element, once it can be used.
func (page tab) centre(selector string) (x, y float64) {
	page.t.Helper()
	page.until(`document.querySelector(%q)?.checkVisibility() ?? false`,
		selector+":not(:disabled, [aria-disabled=true])")
	at := evaluate[[2]float64](page, `{ const e = document.querySelector(%q); e.scrollIntoView({block: "nearest"});
		const box = e.getBoundingClientRect(); [box.x + box.width / 2, box.y + box.height / 2] }`, selector)
	return at[0], at[1]
}

func (page tab) click(selector string) {
	page.t.Helper()
	page.do(chromedp.MouseClickXY(page.centre(selector)))
}

func (page tab) press(keys string) {
	page.t.Helper()
	page.do(chromedp.KeyEvent(keys))
}

// fill replaces a field's text, and presses Enter if the text ends with it.
func (page tab) fill(selector, text string) {
	page.t.Helper()
	page.click(selector)
	evaluate[chromedp.Void](page, `document.querySelector(%q).select()`, selector)
	text, enter := strings.CutSuffix(text, kb.Enter)
	dispatch(page, input.InsertText, input.InsertTextParams{Text: text})
	if enter {
		page.press(kb.Enter)
	}
}
