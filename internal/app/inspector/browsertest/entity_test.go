package browsertest

import (
	"regexp"
	"testing"
)

const wallet, save = `[aria-label="Wallet"]`, ".edited [type=submit]"

func namesAndTitlesAreText(t *testing.T, r rig) {
	page := r.inspect(t, "")
	page.await("#entities", "^100$")
	page.click("#map") // The statue stands at its centre.
	page.await("#entity-name", regexp.QuoteMeta("<img src=x onerror=alert(1)>, </h2><script>alert(2)</script>"))
	page.await("#components", regexp.QuoteMeta("<b>Odd</b>/name?"))
	page.await(`[aria-label="<b>Odd</b>/name?"]`,
		regexp.QuoteMeta(`"List": [[], {}, [1.50, -0]],`+"\n  "+`"Text": "a \"quoted\" {brace}, and: more"`))
	if n := evaluate[int](page, `document.querySelectorAll("aside :is(img, script, b)").length`); n > 0 {
		t.Errorf("%d names became elements", n)
	}

	page.press(escape)
	page.await("#entity-name", `^$`)
	page.press("nf")
	page.await("#entity-uuid", statue)
	page.until(`document.querySelector("#follow").ariaPressed === "true"`)
	// It is followed at three pixels to a block, and the stone is 4.5 blocks east and 5.5 north.
	page.await("#entity-region", "^1_1$")
	page.until(`location.hash.includes("zoom=3&")`)
	page.mouse(page.centre("#map").plus(13.5, -16.5), false)
	page.await("#place", `^X 100  Z 90  <i>Stone</i>$`)
}

func anEditKeepsEveryDigit(t *testing.T, r rig) {
	stored := func(path, want string) { r.await(t, "/v1/entities/"+statue+path, want) }
	page := r.inspect(t, "")
	page.fill("#find", statue+enter)
	page.await(wallet, `^\{"Coins": 9007199254740993\}$`)

	page.fill(wallet, `{"Coins": "many"}`)
	page.click(save)
	page.await(".edited .problem", `Coins`)
	page.await(wallet, `many`)
	stored("/components/Wallet", "9007199254740993")

	page.fill(wallet, `{"Coins": 9223372036854775807}`)
	page.key(control, true)
	page.press(enter)
	page.key(control, false)
	stored("/components/Wallet", "9223372036854775807")
	page.await(".edited", `^$`)

	page.click("#meta summary")
	page.fill(`[aria-label="Name of the new meta value"]`, "xp")
	page.fill(`[aria-label="JSON of the new meta value"]`, "42"+enter)
	stored("/meta/xp", "42")
	page.await(`[aria-label="xp"]`, `^42$`)

	page.click(`[aria-label="Remove Health"]`)
	page.agree("Remove Health")
	stored("/components/Health", "has no component")
	page.await(`[aria-label="Health"]`, `^$`)
}

func aSlipInTheEditorChangesNothing(t *testing.T, r rig) {
	const name, path = `[aria-label="Name of the new component"]`, "/v1/entities/" + statue
	page := r.inspect(t, "entity="+statue)
	before := r.call(t, "GET", path)

	remove := page.centre(`[aria-label="Remove Nameplate"]`)
	page.clickAt(remove)
	page.clickAt(remove)
	page.await("#question", "^Remove Nameplate")
	page.press(enter) // The focus is on Cancel.
	page.await("#question", "^$")

	for _, slip := range [][2]string{
		{`{"Coin": 500}`, `did you mean "Coins"`}, {"null", "null would reset Wallet"}, {" ", "cannot be empty"},
	} {
		page.fill(wallet, slip[0])
		page.click(save)
		page.await(".edited .problem", slip[1])
	}
	page.click(`.edited [aria-label="Revert"]`)
	page.click("#components summary")
	for _, slip := range [][2]string{
		{"wallet", "already has a component Wallet"}, {" ", "a name"}, {"Helth", `did you mean "Health"`},
	} {
		page.fill(name, slip[0]+enter)
		page.await("#components .adder .problem", slip[1])
	}
	if after := r.call(t, "GET", path); after != before {
		t.Errorf("the entity was\n%s\nand is\n%s", before, after)
	}
	page.click(`#components .adder [aria-label="Save anyway"]`)
	r.await(t, path, `"Helth":{}`)

	r.call(t, "PUT", path+"/meta/last_attack_time", "5")
	page.await(`.value:has([aria-label="last_attack_time"]) .tag`, "transient")
	page.await(`.value:has([aria-label="player_title"]) .heading`, `^player_title\s+Remove$`)
}
