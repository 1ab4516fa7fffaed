//go:build browsers && unix

package browsertest

import (
	"regexp"
	"strings"
	"testing"
)

// block is how wide one is on the map while playing.
const block = 16

func aPlayerFightsBuildsAndBuysByMouse(t *testing.T, r rig) {
	r = r.serve(t, "testdata/market.json")
	page := r.inspect(t, "")
	fightBuildAndBuy(page, r, page.clickAt)
	page.press("1")
	page.clickAt(page.centre("#map").plus(2*block, 0))
	page.await("#entity-uuid", statue)
	page.persist("a blow by key", func() { page.press("e") }, "#vitals", `Foe (\d|[1-6]\d) of`)
}

func aPlayerFightsBuildsAndBuysByTouch(t *testing.T, r rig) {
	r = r.serve(t, "testdata/market.json")
	page := r.inspect(t, "")
	page.resize(390, 780)
	fightBuildAndBuy(page, r, page.tapAt)
	page.touch(page.centre("#stick").plus(35, 0))
	page.await("#wares", "^$") // The shop is left behind.
	page.touch()
	r.await(t, "/v1/entities?where=PlayerRef&fields=Velocity.Velocity.X", `"Velocity.Velocity.X":0,`)
}

// persist repeats an action that a cooldown may refuse, until an element matches.
func (page tab) persist(what string, act func(), selector, pattern string) {
	page.t.Helper()
	for range 50 {
		act()
		page.until(`new RegExp(%q).test(document.querySelector(%q).innerText) ||
			document.querySelector("#replies").textContent.includes("not so fast")`, pattern, selector)
		if regexp.MustCompile(pattern).MatchString(page.text(selector)) {
			return
		}
	}
	page.t.Fatalf("%s was always too soon", what)
}

func fightBuildAndBuy(page tab, r rig, press func(point)) {
	page.join("ada")
	page.await("#inventory", "^Stone ×32$")
	middle, use := page.centre("#map"), func(selector string) { press(page.centre(selector)) }

	use("#wares button")
	page.await("#replies", "Bought Sword for 7 coins")
	page.await("#vitals", "Coins 93")
	use("#inventory :nth-child(2)")
	use(`#mode [value="attack"]`)
	page.await(`#mode [aria-pressed="true"]`, "Attack")
	press(middle.plus(2*block, 0))
	page.await("#vitals", "Foe 75 of 100") // The sword adds 15 to a fist.

	use(`#mode [value="break"]`)
	page.await(`#mode [aria-pressed="true"]`, "Break")
	press(middle.plus(-3*block, 0))
	page.await("#inventory", `Gold ×1$`)
	use("#inventory :nth-child(3)")
	use(`#mode [value="place"]`)
	page.await(`#mode [aria-pressed="true"]`, "Place")
	press(middle.plus(0, -2*block))
	r.await(page.t, "/v1/worlds/market/blocks/32/64/30", "Gold")
	page.await("#inventory", `^Stone ×32\s+Sword ×1$`)
}

// theDemoCanBePlayed also takes the picture for the manual.
func theDemoCanBePlayed(t *testing.T, r rig) {
	page := r.serve(t, "--nodes", "3").inspect(t, "")
	page.resize(1440, 860)
	page.await("#entities", "^1,200$")
	page.await("#key", `node-1\s+node-2\s+node-3`)
	page.clickAt(page.centre("#map").plus(8, 8))
	page.await("#entity-uuid", "-")
	page.await("#tick", `^([3-9]\d\d|[\d,]{5,})$`) // By then there are flocks.
	page.await("#entities", "^1,200$")
	page.photograph("demo")

	page.join("ada")
	page.say("/tp 258 64 258")
	page.click("#wares button")
	page.await("#inventory", "Sword ×1")
	page.press("4")
	page.clickAt(page.centre("#map").plus(0, -2*block))
	page.await("#inventory", "Stone ×31")
}

func aNameIsOnePlayerOrThereIsAWord(t *testing.T, r rig) {
	r = r.serve(t, "testdata/market.json")
	t.Run("first tab", func(t *testing.T) {
		page := r.inspect(t, "")
		page.join("ada")
		page.click("#wares button")
		page.await("#vitals", "Coins 93")
	})
	page := r.inspect(t, "")
	page.join("ada")
	page.await("#vitals", "Coins 93")

	page.click("#leave")
	page.await("#replies", "You have left")
	page.run("localStorage.clear()") // It is now as another browser is.
	page.join("ada")
	page.await("#replies", "Another player is also called guest-ada")
}

func linesAreKeptAndRepliesStayPut(t *testing.T, r rig) {
	page := r.serve(t, "testdata/market.json").inspect(t, "")
	page.join("ada")
	page.run(`const {Player} = await import("/client/browser/index.js");
		globalThis.bob = await Player.join({servers: [location.origin], name: "bob"})`)

	long := strings.Repeat("a", 600)
	page.say(long)
	page.await("#replies", "^Not sent: .*512 bytes")
	page.await("#line", "^"+long+"$")
	page.say("  /pay bob 3")
	page.await("#replies", `did you mean "guest-bob"`)
	if chat := page.text("#log"); chat != "" {
		t.Errorf("the chat has %q", chat)
	}

	page.say("/help")
	page.await("#replies", `/xp `)
	page.run(`for (let i = 1; i <= 25; i++) await bob.chat("line " + i)`)
	page.await("#log", "line 25$")
	page.until(`{ const e = document.querySelector("#replies"); e.scrollTop === 0 && e.scrollHeight <= e.clientHeight }`)
}

func keysWorkAnywhereAndSurpriseNobody(t *testing.T, r rig) {
	r = r.serve(t, "testdata/market.json", "--nodes", "2")
	page := r.inspect(t, "")
	page.reload() // Nothing has the focus.
	page.await("#entities", "^2$")
	page.press("n")
	page.await("#entity-uuid", "-")

	page.click(`[aria-label="Kill node-2"]`)
	page.await("#news", "has crashed")
	page.press(" ")
	page.await("#connection", "^Paused$")
	page.click("#pause")
	page.await("#connection", "^Live$")

	page.join("ada")
	page.run(`performance.clearResourceTimings(); performance.setResourceTimingBufferSize(1e5)`)
	page.press(" .")
	page.say("hello")
	page.await("#log", "hello")
	page.key("w", true)
	page.await("#wares", "^$") // The shop is left behind.
	page.key("w", false)
	page.await("#line", "^$")
	if evaluate[bool](page, `performance.getEntriesByType("resource").some(({name}) => name.endsWith("/pause"))`) {
		t.Error("a player's Space paused the world")
	}
	if nodes := page.text("#nodes"); strings.Contains(nodes, "node-3") {
		t.Errorf("the nodes are %q", nodes)
	}
}

func aValueKeepsUpOrSaysWhyNot(t *testing.T, r rig) {
	const transform, velocity = `[aria-label="Transform"]`, `[aria-label="Velocity"]`
	page := r.serve(t, "testdata/yard.json").inspect(t, "entity="+runner)
	moves := func() { page.awaitChange(transform, page.await(transform, "Position")) }
	page.click(transform)
	moves()
	page.run(`document.querySelector(%q).select()`, transform)
	page.await(".value:has("+transform+") .state", "held while selected")
	page.fill(transform, "{")
	page.await(".edited .state", "not saved")
	page.press(escape)
	moves()
	page.fill(transform, `{"Position": {"X": 1, "Y": 64, "Z": 30}}`)
	page.click(save)
	page.await(transform, "Rotation")
	moves()

	page.fill(velocity, "a draft")
	page.join("ada")
	page.press("d")
	page.show("entity")
	page.click("#deselect")
	page.await("#question", "Your change to Velocity has not been saved")
	// A question that comes as the last one closes can still be agreed to.
	page.run(`for (const id of ["#cancel", "#deselect"]) document.querySelector(id).click()`)
	page.centre("#agree")
	page.click("#cancel")
	page.await(velocity, "^a draft$")
	page.press(escape)
	page.agree("Leave this entity")
	page.await("#entity", "^$")
}
