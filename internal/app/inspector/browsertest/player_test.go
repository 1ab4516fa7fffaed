package browsertest

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

func aPlayerWalksAndTypesCommands(t *testing.T, r rig) {
	page := r.inspect(t, "")
	page.join("ada")
	page.mouse(point{5, 5}, false)
	page.say("/whoami")
	ada := regexp.MustCompile(`[-\w]{36}`).FindString(page.await("#replies", `You are guest-ada \(`))
	page.say("/title <u>the Bold</u>")
	page.say("<s>hello</s>")
	page.await("#log", regexp.QuoteMeta("guest-ada: <s>hello</s>"))

	page.key("d", true)
	r.await(t, "/v1/entities/"+ada, `"Region":"2_1"`)
	page.await("#place", `^X 1[3-9]\d  Z 100$`)
	page.key("d", false)

	page.show("entity")
	page.fill("#find", ada+enter)
	page.await("#entity-name", regexp.QuoteMeta("guest-ada, <u>the Bold</u>"))
	page.click("#deselect")
	page.press(enter + escape + "0") // The camera has left the player, and still goes along.
	page.say("/world crowd")
	page.await("#world", "^crowd$")
	page.click("#leave")
	page.await("#replies", "You have left")
	page.show("entity")
	page.fill("#find", ada+enter)
	page.await("#offline", "has logged out")
	page.await("#entity-name", "^guest-ada")
}

// game opens a page that is not the inspector, and gives it the SDK and the functions of testdata/game.js.
func (r rig) game(t *testing.T) tab {
	script, err := os.ReadFile("testdata/game.js")
	if err != nil {
		t.Fatal(err)
	}
	page := r.open(t, r.url()+"/healthz")
	page.run("%s", script)
	return page
}

func theSDKShowsAPlayerItsSurroundings(t *testing.T, r rig) {
	page := r.game(t)
	page.run(`await join({servers: [%q], name: "bo"}).then((p) => { bo = p })`, r.url())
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

	page.run(`await put(%q, "/v1/entities/" + bo.self.id + "/components/Wallet", %q)`,
		adminToken, `{"Coins": 9007199254740993}`)
	page.until(`bo.view.private.Wallet?.Coins === 9007199254740993n`)

	if refusal := evaluate[string](page, `bo.chat("a".repeat(9000)).then(() => "", String)`); refusal == "" {
		t.Error("a frame past the limit was sent")
	}
	page.run(`await bo.command("/whoami").then(() => bo.leave())`)
	page.until(`bo.state === "closed" && bo.heard.at(-1) === "end 1000"`)
}

func theSDKCarriesOnAtAnotherServer(t *testing.T, r rig) {
	page, relay, nobody := r.game(t), r.relay(t), testrig.Address(testrig.FreePort(t))
	page.run(`await join({servers: [%q, %q, %q], name: "cy", admin: %q}).then((p) => { cy = p })`,
		"http://"+nobody, "http://"+relay.Listen, r.url(), adminToken)
	who := evaluate[string](page, `cy.welcome.UUID`)

	// The first command takes effect and its answer is held back, so the SDK has to send it again.
	const silence = `{"type": "timeout", "stream": "downstream"}`
	if _, err := relay.Toxics.AddToxicJson(strings.NewReader(silence)); err != nil {
		t.Fatal(err)
	}
	page.run(`void (granted = Promise.all([cy.command("/xp 7"), cy.command("/xp 20")]))`)
	xp := func() string { return r.call(t, "GET", "/v1/entities/"+who+"/meta/xp") }
	testrig.Until(t, "the first command", func() bool { return xp() == "7" })
	relay.Stop()

	page.run(`await granted`)
	if got := xp(); got != "27" {
		t.Errorf("the player has %s xp, want 27", got)
	}
	page.until(`cy.heard.includes("reconnecting") && cy.state === "connected" && cy.self?.uuid === %q`, who)
	page.run(`await cy.leave()`)
}

func theSDKStopsWhenRefusedOrReplaced(t *testing.T, r rig) {
	page := r.game(t)
	const forge = `join({servers: [%q], token: async () => "forged"}).catch((e) => e.code)`
	if code := evaluate[int](page, forge, r.url()); code != 4001 {
		t.Errorf("a forged token ends with code %d, want 4001", code)
	}
	const login = `await join({servers: [%q], guest: "one-secret-for-both", name: "di"}).then((p) => { %s = p })`
	page.run(login, r.url(), "first")
	page.run(login, r.url(), "second")
	page.until(`first.heard.at(-1) === "end 4002" && second.state === "connected"`)
	if code := evaluate[int](page, `first.chat("anyone?").catch((e) => e.code)`); code != 4002 {
		t.Errorf("a request after the end fails with code %d, want 4002", code)
	}
	page.run(`await second.leave()`)
}
