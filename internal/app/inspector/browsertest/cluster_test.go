package browsertest

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func onlyTheAdminTokenOpensThePage(t *testing.T, r rig) {
	page := r.open(t, r.url())
	page.fill("#token", "wrong"+kb.Enter)
	page.await("#token-problem", "not the admin token")
	if shown := page.text("#nodes") + page.text("#legend"); shown != "" {
		t.Errorf("with no token the page shows %q", shown)
	}
	page.fill("#token", adminToken+kb.Enter)
	page.await("#connection", "^Live$")
	page.await("#nodes", `(?s)node-1.*Tick\s+[\d.]+ ms.*node-2`)
	page.until(`performance.getEntriesByType("resource").every(({name}) => name.startsWith(%q))`, r.url()+"/")
}

func theWorldPausesStepsAndResumes(t *testing.T, r rig) {
	page := r.inspect(t, r.address)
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
	stepped := page.await("#tick", digits(tick+1))
	page.centre("#step") // It is ready again once the step has settled.
	page.click("#pause")
	page.await("#connection", "^Live$")
	page.awaitChange("#tick", stepped)
}

func aLostConnectionIsSaidAndMended(t *testing.T, r rig) {
	relay := r.relay(t)
	page := r.inspect(t, relay.Listen)
	page.fill("#query", runner+kb.Enter)
	page.await("#place", "Z 20$")

	relay.Stop()
	page.await("#connection", "^Connection lost$")
	page.await("#lost", "Trying again")
	page.await("#entity-problem", "^Out of date")
	frozen := page.text("#place")

	if err := relay.Start(); err != nil {
		t.Fatal(err)
	}
	page.await("#connection", "^Live$")
	page.await("#lost", "^$")
	page.await("#entity-problem", "^$")
	page.awaitChange("#place", frozen)
}

func regionsMoveAndNoEntityIsLost(t *testing.T, r rig) {
	page := r.inspect(t, r.address)
	page.await("#entities", "^100$")
	page.click("#add-node")
	page.await("#nodes", "node-3")

	page.fill("#query", statue+kb.Enter)
	owner := page.await("#entity-node", `^node-\d$`)
	page.click(fmt.Sprintf(`[aria-label="Kill %s"]`, owner))
	page.await("#news", regexp.QuoteMeta(owner)+" has crashed")
	page.awaitChange("#entity-node", owner)
	page.until(`!document.querySelector("#nodes").innerText.includes(%q)`, owner)

	page.click("#fit")
	page.await("#regions", "^9$")
	page.await("#entities", "^100$")
}
