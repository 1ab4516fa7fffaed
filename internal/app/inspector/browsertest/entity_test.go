package browsertest

import (
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

func namesAndTitlesAreText(t *testing.T, r rig) {
	page := r.inspect(t, r.address)
	page.click("#map") // The statue stands at its centre.
	page.await("#entity-name", regexp.QuoteMeta("<img src=x onerror=alert(1)>, </h2><script>alert(2)</script>"))
	page.await("#components", regexp.QuoteMeta("<b>Odd</b>/name?"))
	page.await(`[aria-label="<b>Odd</b>/name?"]`,
		regexp.QuoteMeta(`"List": [[], {}, [1.50, -0]],`+"\n  "+`"Text": "a \"quoted\" {brace}, and: more"`))
	if n := evaluate[int](page, `document.querySelectorAll("aside :is(img, script, b)").length`); n > 0 {
		t.Errorf("%d names became elements", n)
	}

	page.press(kb.Escape)
	page.await("#entity-name", `^$`)
	page.press("nf")
	page.await("#entity-uuid", statue)
	page.until(`document.querySelector("#follow").ariaPressed === "true"`)
	// It is followed at three pixels to a block, and the stone is 4.5 blocks east and 5.5 north.
	x, y := page.centre("#map")
	page.do(chromedp.MouseEvent("mouseMoved", x+13.5, y-16.5))
	page.await("#place", `^X 100  Z 90  <i>Stone</i>$`)
}

func anEditKeepsEveryDigit(t *testing.T, r rig) {
	const wallet, save = `[aria-label="Wallet"]`, ".edited [type=submit]"
	stored := func(path, want string) {
		t.Helper()
		testrig.Until(t, path+" to have "+want, func() bool {
			return strings.Contains(r.call(t, "GET", "/v1/entities/"+statue+path), want)
		})
	}
	page := r.inspect(t, r.address)
	page.fill("#query", statue+kb.Enter)
	page.await(wallet, `^\{"Coins": 9007199254740993\}$`)

	page.fill(wallet, `{"Coins": "many"}`)
	page.click(save)
	page.await(".edited .problem", `Coins`)
	page.await(wallet, `many`)
	stored("/components/Wallet", "9007199254740993")

	page.fill(wallet, `{"Coins": 9223372036854775807}`)
	page.do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl)))
	stored("/components/Wallet", "9223372036854775807")
	page.await(".edited", `^$`)

	page.click("#meta summary")
	page.fill(`[aria-label="Name of the new meta value"]`, "xp")
	page.fill(`[aria-label="JSON of the new meta value"]`, "42"+kb.Enter)
	stored("/meta/xp", "42")
	page.await(`[aria-label="xp"]`, `^42$`)

	page.click(`[aria-label="Remove Health"]`)
	stored("/components/Health", "has no component")
	page.await(`[aria-label="Health"]`, `^$`)
}
