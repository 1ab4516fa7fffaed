package browsertest

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func onlyTheAdminTokenOpensThePage(t *testing.T, r rig) {
	page := r.open(t, r.url())
	page.fill("#token", "wrong"+enter)
	page.await("#token-problem", "not the admin token")
	if shown := page.text("#nodes") + page.text("#legend"); shown != "" {
		t.Errorf("with no token the page shows %q", shown)
	}
	page.fill("#token", adminToken+enter)
	page.await("#connection", "^Live$")
	page.await("#nodes", `(?s)node-1.*Tick\s+[\d.]+ ms.*node-2`)
	page.until(`performance.getEntriesByType("resource").every(({name}) => name.startsWith(%q))`, r.url()+"/")
}

func everyPressOfPauseAndStepCounts(t *testing.T, r rig) {
	page := r.inspect(t, "")
	page.run(`performance.setResourceTimingBufferSize(1e5)`)
	page.click("#pause")
	page.await("#connection", "^Paused$")
	// A pause is set a few ticks ahead, and asking for it again replies with that tick.
	var tick int
	if _, err := fmt.Sscanf(r.call(t, "POST", "/v1/worlds/yard/pause"), `{"Tick":%d`, &tick); err != nil {
		t.Fatal(err)
	}
	digits := func(n int) string { return "^" + strings.Join(strings.Split(strconv.Itoa(n), ""), ",?") + "$" }
	page.await("#tick", digits(tick))
	page.click("#step")
	page.press("..........")
	stepped := page.await("#tick", digits(tick+11))
	page.press("   ")
	page.awaitChange("#tick", stepped)
	page.until(`performance.getEntriesByType("resource").filter(({name}) => name.endsWith("/resume")).length === 2`)
	page.await("#connection", "^Live$")
}

func aLostConnectionIsSaidAndMended(t *testing.T, r rig) {
	relay := r.relay(t)
	r.address = relay.Listen
	page := r.inspect(t, "")
	page.fill("#find", runner+enter)
	page.mouse(point{5, 5}, false)
	page.await("#place", "Z 20$")
	page.await("#components", "Velocity")

	relay.Stop()
	page.await("#connection", "^Connection lost$")
	page.await("#lost", "Trying again")
	page.await("#entity-problem", "^Out of date")
	const dimmed = `["#map", "#nodes", "#legend", ".totals", "#components .value"].filter((selector) =>
		getComputedStyle(document.querySelector(selector)).opacity < 1).length === %d`
	page.until(dimmed, 5)
	frozen := page.text("#place")

	if err := relay.Start(); err != nil {
		t.Fatal(err)
	}
	page.await("#connection", "^Live$")
	page.await("#lost", "^$")
	page.await("#entity-problem", "^$")
	page.until(dimmed, 0)
	page.awaitChange("#place", frozen)
}

func regionsMoveAndNoEntityIsLost(t *testing.T, r rig) {
	page := r.inspect(t, "")
	page.await("#entities", "^100$")
	page.click("#add-node")
	page.await("#nodes", "node-3")

	page.fill("#find", statue+enter)
	owner := page.await("#entity-node", `^node-\d$`)
	page.click(fmt.Sprintf(`[aria-label="Kill %s"]`, owner))
	page.await("#news", regexp.QuoteMeta(owner)+" has crashed")
	page.awaitChange("#entity-node", owner)
	page.until(`!document.querySelector("#nodes").innerText.includes(%q)`, owner)
	if evaluate[bool](page, `{ const kill = document.querySelector(".node button");
		kill.dispatchEvent(new MouseEvent("click", {detail: 2})); kill.ariaDisabled === "true" }`) {
		t.Error("the second half of a double click killed the next node")
	}

	page.click("#fit")
	page.await("#regions", "^9$")
	page.await("#entities", "^100$")
}
