package browsertest

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

func aPlayerWalksAndTypesCommands(t *testing.T, r rig) {
	page := r.inspect(t, r.address)
	page.fill("#name", "ada"+kb.Enter)
	page.await("#player-name", "^guest-ada$")
	page.await("#entity-region", "^1_1$")
	id := page.text("#entity-id")

	dispatch(page, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "d", Code: "KeyD"})
	page.await("#entity-region", "^2_1$")
	dispatch(page, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyUp", Key: "d", Code: "KeyD"})
	page.await("#entity-id", "^"+id+"$")

	page.press("/whoami" + kb.Enter)
	page.await("#log", `You are guest-ada \(`)
	page.fill("#line", "/title <u>the Bold</u>"+kb.Enter)
	page.await("#entity-name", regexp.QuoteMeta("guest-ada, <u>the Bold</u>"))
	page.fill("#line", "<s>hello</s>"+kb.Enter)
	page.await("#log", regexp.QuoteMeta("guest-ada: <s>hello</s>"))

	page.fill("#line", "/world crowd"+kb.Enter)
	page.await("#world", "^crowd$")
	page.click("#leave")
	page.await("#log", "You have left")
	page.await("#entity-problem", "gone")
}

// game opens a page that is not the inspector, and gives it the SDK and the functions of testdata/game.js.
func (r rig) game(t *testing.T) tab {
	script, err := os.ReadFile("testdata/game.js")
	if err != nil {
		t.Fatal(err)
	}
	page := r.open(t, r.url()+"/healthz")
	evaluate[chromedp.Void](page, "%s", script)
	return page
}

func theSDKShowsAPlayerItsSurroundings(t *testing.T, r rig) {
	page := r.game(t)
	evaluate[chromedp.Void](page, `join({servers: [%q], name: "bo"}).then((p) => { bo = p })`, r.url())
	page.until(`bo.self?.components.PlayerRef.Username === "guest-bo" && bo.self.position.x === 124`)
	page.until(`[...bo.view.entities.values()].some((e) => e.uuid === %q && e.position.z === 96)`, statue)
	page.until(`bo.view.blocks.at(100.5, 64, 90)?.name === "<i>Stone</i>"`)
	page.until(`bo.view.blocks.at(100, -2.5, 90)?.name === "Clay"`)
	page.until(`bo.view.blocks.at(101, 64, 90) === undefined`)
	if evaluate[bool](page, `bo.heard.includes("a view of nothing")`) {
		t.Error("a view was announced before the player was in it")
	}

	// Any one input may be lost, so each look sends another.
	page.until(`bo.input("Walk", {X: 0, Z: -1}) > bo.view.applied && bo.view.applied > 0 && bo.self.position.z < 100`)

	evaluate[chromedp.Void](page, `put(%q, "/v1/entities/" + bo.self.id + "/components/Wallet", %q)`,
		adminToken, `{"Coins": 9007199254740993}`)
	page.until(`bo.view.private.Wallet?.Coins === 9007199254740993n`)

	if refusal := evaluate[string](page, `bo.chat("a".repeat(9000)).then(() => "", String)`); refusal == "" {
		t.Error("a frame past the limit was sent")
	}
	evaluate[chromedp.Void](page, `bo.command("/whoami").then(() => bo.leave())`)
	page.until(`bo.state === "closed" && bo.heard.at(-1) === "end 1000"`)
}

func theSDKCarriesOnAtAnotherServer(t *testing.T, r rig) {
	page, relay, nobody := r.game(t), r.relay(t), testrig.Address(testrig.FreePort(t))
	evaluate[chromedp.Void](page, `join({servers: [%q, %q, %q], name: "cy", admin: %q}).then((p) => { cy = p })`,
		"http://"+nobody, "http://"+relay.Listen, r.url(), adminToken)
	who := evaluate[struct{ UUID string }](page, `cy.welcome`).UUID

	// The first command takes effect and its answer is held back, so the SDK has to send it again.
	const silence = `{"type": "timeout", "stream": "downstream"}`
	if _, err := relay.Toxics.AddToxicJson(strings.NewReader(silence)); err != nil {
		t.Fatal(err)
	}
	evaluate[chromedp.Void](page, `void (granted = Promise.all([cy.command("/xp 7"), cy.command("/xp 20")]))`)
	xp := func() string { return r.call(t, "GET", "/v1/entities/"+who+"/meta/xp") }
	testrig.Until(t, "the first command", func() bool { return xp() == "7" })
	relay.Stop()

	evaluate[chromedp.Void](page, `granted`)
	if got := xp(); got != "27" {
		t.Errorf("the player has %s xp, want 27", got)
	}
	page.until(`cy.heard.includes("reconnecting") && cy.state === "connected" && cy.self?.uuid === %q`, who)
	evaluate[chromedp.Void](page, `cy.leave()`)
}

func theSDKStopsWhenRefusedOrReplaced(t *testing.T, r rig) {
	page := r.game(t)
	const forge = `join({servers: [%q], token: async () => "forged"}).catch((e) => e.code)`
	if code := evaluate[int](page, forge, r.url()); code != 4001 {
		t.Errorf("a forged token ends with code %d, want 4001", code)
	}
	const login = `join({servers: [%q], guest: "one-secret-for-both", name: "di"}).then((p) => { %s = p })`
	evaluate[chromedp.Void](page, login, r.url(), "first")
	evaluate[chromedp.Void](page, login, r.url(), "second")
	page.until(`first.heard.at(-1) === "end 4002" && second.state === "connected"`)
	if code := evaluate[int](page, `first.chat("anyone?").catch((e) => e.code)`); code != 4002 {
		t.Errorf("a request after the end fails with code %d, want 4002", code)
	}
	evaluate[chromedp.Void](page, `second.leave()`)
}
