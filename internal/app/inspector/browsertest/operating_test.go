//go:build browsers && unix

package browsertest

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

func aTokenMayHaveAnyLetter(t *testing.T, r rig) {
	r.server = newServer(t, "testdata/market.json", "--data", t.TempDir())
	r.token = "grüße-aus-東京-à-tous-à"
	r.start(t)
	r.inspect(t, "").await("#entities", "^2$")
}

func aWatcherTooManyIsToldWhy(t *testing.T, r rig) {
	r = r.serve(t, "testdata/market.json")
	var last *websocket.Conn
	for range 32 {
		socket, _, err := websocket.Dial(t.Context(), r.url()+"/v1/watch", nil)
		if err == nil {
			err = wsjson.Write(t.Context(), socket, object{"Type": "Hello", "Version": 1, "Admin": r.token})
		}
		if err == nil {
			_, _, err = socket.Read(t.Context())
		}
		if err != nil {
			t.Fatal(err)
		}
		socket.CloseRead(t.Context()) // It answers pings.
		last = socket
	}
	page := r.open(t, r.url())
	page.fill("#token", r.token+enter)
	page.await("#lost", "^Cannot connect: the node has 32 watchers already")
	last.CloseNow()
	page.await("#connection", "^Live$")
}

func aQueryGivesATable(t *testing.T, r rig) {
	page := r.serve(t, still("first", 3, 0, 9, ""), "testdata/yard.json").inspect(t, "panel=query")
	page.fill("#where", `Walet.Coins > 1`+enter)
	page.await("#results .problem", "Wallet")
	page.fill("#where", `Wallet.Coins > 1 and World != "a.b"`+enter)
	page.await("#results table", `^Entity\s+Wallet.Coins\s+World\s+5747e000\s+9007199254740993\s+yard\s*$`)
	page.fill("#fields", "Transform.Position.X, Wallet"+enter)
	page.await("#results tbody", `96\s+\{"Coins":9007199254740993\}`)
	page.photograph("query")
	page.click("#results .link")
	page.await("#entity-uuid", statue)
	page.await("#world", "^yard$")

	page.fill("#fields", " ")
	page.fill("#where", "Health")
	page.fill("#limit", "7"+enter)
	page.await("#results .note", "^Only the first 7, as of ")
	page.fill("#where", "Wallet"+enter)
	page.await("#results tbody", `<b>Odd</b>`)
	page.fill("#where", "Shop"+enter)
	page.await("#results", `^Nothing matches`)
}

func playersAreKickedBannedAndPardoned(t *testing.T, r rig) {
	page := r.serve(t, "testdata/market.json").inspect(t, "")
	page.join("<b>ada")
	page.show("players")
	page.await("#players tbody", `^guest-<b>ada\s+market`)
	page.click(`[aria-label="Kick guest-<b>ada"]`)
	page.fill("#reason", "Cool off")
	page.agree("^Kick guest")
	page.await("#replies", "Cool off")

	page.join("<b>ada")
	page.fill("#player-filter", `"ADA\`+enter)
	page.await("#players", "^Nobody")
	page.fill("#player-filter", "ADA"+enter)
	page.click(`[aria-label="Ban guest-<b>ada"]`)
	page.fill("#reason", "Duping")
	page.agree("^Ban guest")
	page.await("#players tbody", `banned.*: Duping`)
	page.fill("#name", "<b>ada"+enter)
	page.await("#replies", "is banned until .*: Duping")
	page.photograph("players")

	page.click(`[aria-label="Pardon guest-<b>ada"]`)
	page.agree("^Pardon")
	page.await("#players tbody", `^guest-<b>ada\s+offline`)
	page.click("#banned-only")
	page.await("#players", "^Nobody")
	page.join("<b>ada")
}

func deadLettersAreRedirectedAndDropped(t *testing.T, r rig) {
	r = r.serve(t, "testdata/market.json")
	page := r.inspect(t, "entity="+statue+"&panel=letters")
	page.await("#letters", "^None")
	for i := range 2 {
		uuid := fmt.Sprintf("5747e000-0000-4000-8000-00000000001%d", i)
		r.call(t, "POST", "/v1/worlds/market/entities", `{"UUID": "`+uuid+`", "Components": {"Transform": {}}}`)
		r.call(t, "POST", "/v1/entities/"+uuid+"/messages/Bequeath", `{"Amount": 4}`)
	}
	page.await("#letter-count", "^2$")
	page.await("#letters", `(?s)^2 in all.*Pay\s+\{"Amount":4\}`)
	page.photograph("letters")

	page.click(`[aria-label="Redirect Pay"]`)
	page.await("#recipient", statue)
	page.fill("#recipient", runner)
	page.click("#agree")
	page.await("#question-problem", "there is no entity")
	page.fill("#recipient", statue)
	page.agree("^Redirect")
	page.await(wallet, "9007199254740997")
	page.await("#letter-count", "^1$")
	page.await("#letters", "^1 in all")
	page.click(`[aria-label="Drop Pay"]`)
	page.agree("lost for good")
	page.await("#letters", "^None")
	page.await("#letter-count", "^$")
}

func instancesAreMadeAndDeleted(t *testing.T, r rig) {
	crypt := still("crypt", 3, 0, 9, `"Template": true, "Bounds": {"MaxX": 64, "MaxZ": 64},`)
	r = r.serve(t, "testdata/market.json", crypt)
	page := r.inspect(t, "panel=instances")
	page.fill("#instance-name", "market"+enter)
	page.await("#instance-problem", "market")
	page.fill("#settings", `{}, "Players": 1`+enter)
	page.await("#instance-problem", "^Settings must be one JSON value")
	page.fill("#settings", " ")
	page.fill("#seed", "99999999999999999999"+enter)
	page.await("#instance-problem", "^Seed: out of range")
	page.fill("#seed", "009007199254740993")
	page.fill("#instance-name", "crypt one"+enter)
	page.await("#instances tbody", `^crypt one\s+crypt`)
	page.await("#instance-problem", "^$")
	page.click("#instances .link")
	page.await("#world", "^crypt one$")
	page.await("#entities", "^3$")
	page.photograph("instances")

	page.choose("#world", "market")
	page.join("ada")
	page.say("/world crypt one")
	page.await("#world", "^crypt one$")
	page.click(`[aria-label="Delete crypt one"]`)
	page.agree("^Delete crypt one")
	page.await("#instances", "^$")
	page.await("#world", "^market$")
	page.await("#wares", "Sword")
	page.await("#connection", "^Live$")
}

// afterSecond returns the first whole second of the archive's clock that is still to come, once it has passed.
func afterSecond(t *testing.T, r rig) time.Time {
	now := func() time.Time {
		var history struct{ Now time.Time }
		if err := json.Unmarshal([]byte(r.call(t, "GET", "/v1/history")), &history); err != nil {
			t.Fatal(err)
		}
		return history.Now
	}
	second := now().Truncate(time.Second).Add(time.Second)
	testrig.Until(t, "the next second", func() bool { return now().After(second) })
	return second
}

func theTimelineShowsThePastAndRewinds(t *testing.T, r rig) {
	const statuesWallet = "/v1/entities/" + statue + "/components/Wallet"
	r = r.serve(t, "testdata/market.json", "--archive", "file://"+t.TempDir())
	page := r.inspect(t, "")
	page.join("ada")
	r.await(t, "/v1/history", "Through")
	then := afterSecond(t, r)
	page.click("#wares button")
	page.await("#vitals", "Coins 93")
	r.call(t, "PUT", statuesWallet, `{"Coins": 1}`)

	page.show("players")
	page.click("#players .link")
	page.click("#past summary")
	page.until(`document.querySelector("#instant").max >= %d`, then.Unix())
	page.run(`const e = document.querySelector("#instant"); e.value = %d; e.dispatchEvent(new Event("input"))`,
		then.Unix())
	page.await("#past-values", `Wallet\s+\{"Coins": 100\}`)
	page.click("#put-back")
	page.agree("(?s)this player back.*Wallet")
	page.await(wallet, `"Coins": 100`)

	page.fill("#find", statue+enter)
	page.await("#past-values .changed", `^Wallet\s+\{"Coins": 9007199254740993\}$`)
	page.await("#put-back", "^$")
	r.call(t, "PUT", "/v1/entities/"+statue+"/meta/cheat", "1")
	page.await("#past-added", "^Added since: meta cheat$")
	page.photograph("timeline")
	page.click("#rewind")
	page.await("#question", "whole cluster")
	page.run(`const send = fetch; // The rewind's reply is lost, so it is asked for twice.
		window.fetch = (url, init) => url !== "/v1/rewind" ? send(url, init) :
			send(url, init).then(() => { window.fetch = send; throw new Error("lost") })`)
	page.click("#agree")
	page.await("#question-problem", "may still take effect")
	page.agree("(?s)whole cluster.*market: tick")
	page.await(wallet, "9007199254740993")
	page.await("#connection", "^Live$")
	page.click("#undo-rewind")
	page.agree("whole cluster")
	page.await(wallet, `^\{"Coins": 1\}$`)

	r.call(t, "DELETE", "/v1/entities/"+statue)
	page.await("#entity-problem", "gone")
	page.click("#instant")
	page.press(home + right)
	page.await("#past-note", "^In market at")
}
