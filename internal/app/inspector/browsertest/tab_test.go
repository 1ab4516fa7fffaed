package browsertest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// Keys that type nothing, as WebDriver numbers them.
const (
	tabKey, enter, control, escape = "\ue004", "\ue006", "\ue009", "\ue00c"
	home, left, up, right          = "\ue011", "\ue012", "\ue013", "\ue014"
)

// point is a place in the window.
type point struct{ X, Y float64 }

func (p point) plus(right, down float64) point { return point{p.X + right, p.Y + down} }

// browser opens an empty tab. An exception in it, or a breach of its security policy, fails the test.
type browser func(*testing.T) driver

// driver is one browser's way to work a tab. Its methods end the test if they fail.
type driver interface {
	navigate(url string)
	reload()
	resize(width, height int)
	screenshot() []byte
	// evaluate returns the JSON of a primitive or an array, once any promise has settled.
	evaluate(script string) []byte
	key(key string, down bool)
	// mouse moves to a point, and then has its button down or not.
	mouse(at point, down bool)
	wheel(at point, pixels int)
	// touch has so many fingers on the screen, which may be none.
	touch(fingers ...point)
}

// rig is what the tests in one browser share.
type rig struct {
	server
	browser browser
}

// tab is one page. Its methods act as a user does, wait for what they need, and end the test if they fail.
type tab struct {
	driver
	t *testing.T
}

// open loads a URL in a new tab. If the test fails, a picture of the tab is among its artifacts.
func (r rig) open(t *testing.T, url string) tab {
	page := tab{r.browser(t), t}
	page.resize(1280, 800)
	page.navigate(url)
	t.Cleanup(func() {
		if t.Failed() {
			page.photograph("failed")
		}
	})
	return page
}

// photograph keeps a picture, which "go test -artifacts" leaves on the disk.
func (page tab) photograph(name string) {
	if err := os.WriteFile(filepath.Join(page.t.ArtifactDir(), name+".png"), page.screenshot(), 0o600); err != nil {
		page.t.Error(err)
	}
}

// inspect opens the inspector, with what follows the # in its address, and waits for it to be connected.
func (r rig) inspect(t *testing.T, fragment string) tab {
	t.Helper()
	page := r.open(t, r.url()+"/#"+fragment)
	page.fill("#token", r.token+enter)
	page.await("#connection", "^(Live|Paused)$")
	return page
}

func evaluate[T any](page tab, format string, args ...any) (result T) {
	page.t.Helper()
	if err := json.Unmarshal(page.evaluate(fmt.Sprintf(format, args...)), &result); err != nil {
		page.t.Fatal(err)
	}
	return result
}

// run carries out a script whose value does not matter.
func (page tab) run(format string, args ...any) {
	page.t.Helper()
	page.evaluate("(async () => { " + fmt.Sprintf(format, args...) + "; return 0 })()")
}

// text returns what the user can read in an element, or "" if it is absent or hidden.
func (page tab) text(selector string) string {
	page.t.Helper()
	return evaluate[string](page, `{ const e = document.querySelector(%q);
		!e?.checkVisibility() ? "" : e.matches("input, textarea, select") ? e.value : e.innerText }`, selector)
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
func (page tab) centre(selector string) point {
	page.t.Helper()
	var at []float64
	testrig.Until(page.t, selector+" to be ready", func() bool {
		at = evaluate[[]float64](page, `{ const e = document.querySelector(%q); e?.scrollIntoView({block: "nearest"});
			const box = e?.getBoundingClientRect();
			e?.checkVisibility() ? [box.x + box.width / 2, box.y + box.height / 2] : [] }`,
			selector+":not(:disabled, [aria-disabled=true])")
		return len(at) > 0
	})
	return point{at[0], at[1]}
}

func (page tab) clickAt(at point) {
	page.mouse(at, true)
	page.mouse(at, false)
}

func (page tab) click(selector string) {
	page.t.Helper()
	page.clickAt(page.centre(selector))
}

func (page tab) tapAt(at point) {
	page.touch(at)
	page.touch()
}

func (page tab) press(keys string) {
	page.t.Helper()
	for _, key := range keys {
		page.key(string(key), true)
		page.key(string(key), false)
	}
}

// fill replaces a field's text, and presses Enter if the text ends with it.
func (page tab) fill(selector, text string) {
	page.t.Helper()
	page.click(selector)
	text, submit := strings.CutSuffix(text, enter)
	page.run(`document.querySelector(%q).select(); document.execCommand("insertText", false, %q)`, selector, text)
	if submit {
		page.press(enter)
	}
}

// choose picks an option of a list, which a browser draws outside the page.
func (page tab) choose(selector, value string) {
	page.t.Helper()
	page.until(`[...document.querySelector(%q).options].some((option) => option.value === %q)`, selector, value)
	page.run(`const e = document.querySelector(%q); e.value = %q; e.dispatchEvent(new Event("change"))`, selector, value)
}

// show opens a panel of the inspector.
func (page tab) show(panel string) {
	page.t.Helper()
	page.click(fmt.Sprintf(`#tabs [value=%q]`, panel))
}

// agree waits for a question, says yes to it, and waits for that to be carried out.
func (page tab) agree(pattern string) {
	page.t.Helper()
	page.await("#question", pattern)
	page.click("#agree")
	page.await("#question", "^$")
}

// join plays under a name, and waits until the map is on the player.
func (page tab) join(name string) {
	page.t.Helper()
	page.show("play")
	page.fill("#name", name+enter)
	page.await("#player-name", "^guest-"+name+"$")
	page.await("#vitals", "Coins")
}

// say types a line as a player does.
func (page tab) say(line string) {
	page.t.Helper()
	page.press(enter)
	page.fill("#line", line+enter)
}
