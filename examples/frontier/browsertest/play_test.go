//go:build frontier

package browsertest

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/rigs/hytalerig"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// TestPlayingFrontierThrough is one player's evening. Each part starts where the last has left her.
func TestPlayingFrontierThrough(t *testing.T) {
	server := startServer(t, writeIsle(t))
	p := open(t, server+"/game/?plain=0.2&name=ada")
	p.await("#place", `^frontier · 2, 18, 8 · node-\d$`)
	p.start()
	for _, part := range []struct {
		name string
		play func(page)
	}{
		{"walks over a border", walksOverABorder},
		{"digs and builds", digsAndBuilds},
		{"buys", buys},
		{"talks to her guild", talks},
		{"enters the crypt", entersTheCrypt},
		{"fights", fights},
		{"leaves the crypt", leavesTheCrypt},
		{"outlives killed nodes", outlivesKilledNodes},
		{"walks on an imported map", walksOnAnImportedMap},
	} {
		if !t.Run(part.name, func(t *testing.T) { part.play(page{t, p.ctx}) }) {
			return
		}
	}
}

// self is an expression for the player as the HTTP API has her.
const self = `(await (await fetch("/v1/entities/" + frontier.player.welcome.UUID)).json())`

func walksOverABorder(p page) {
	p.until(self + `.Region === "0_0"`)
	p.walkTo(2.5, -3)
	p.until(self + `.Region === "0_-1"`)
}

// The hole that she digs is filled with this block.
const hole = `frontier.player.view.blocks.at(4, 17, -6)?.name`

func digsAndBuilds(p page) {
	p.lookAt(4.5, 18, -5.5)
	p.mouse(left, `Object.values(frontier.hands.block?.block ?? {}).join() === "4,17,-6"`)
	p.await("#slots", "Grass")
	p.until(hole + ` === undefined`)

	p.hold("Planks")
	p.mouse(right, `frontier.hands.block?.cell.name === "Grass"`) // the far side of the hole
	p.await("#slots", "Planks 49")
	p.until(hole + ` === "Planks"`)
}

func buys(p page) {
	p.walkTo(-4.5, -3)
	p.lookAt(-6, 19, -6)
	offer := p.await("#hint", `Press (\d): Sword for 20`)
	p.obey(offer[0], "Digit"+offer[1])
	p.await("#slots", "Sword")
	p.await("#coins", "^10 coins$")
}

func talks(p page) {
	p.say("/guild Wolves")
	p.say("/g to the <b>crypt</b>")
	p.await("#log", `\[Wolves\] guest-ada: to the <b>crypt</b>`)
}

func entersTheCrypt(p page) {
	p.walkTo(9.5, -2.5)
	p.walkTo(9.5, -5.5)
	p.lookAt(9.5, 19.6, -8.5)
	p.obey("Press E", "KeyE")
	p.await("#place", "^crypt · 0, 0, -1 ")
}

// guard is an expression for the one skeleton in the first hall.
const guard = `[...frontier.player.view.entities.values()]
	.find((e) => e.components.Look === "Skeleton" && e.position.z > -20)`

func fights(p page) {
	p.until(guard)
	p.hold("Bow")
	p.lookAt(0.5, 1.6, -14)
	p.mouse(right, "true")
	p.until(guard + `?.components.Health.Value === 30`)
	p.await("#slots", "Arrow 29")

	// It comes for her, once she is in its sight.
	p.hold("Sword")
	p.walkTo(0.5, -5)
	p.until(`frontier.player.self?.components.Health.Value < 100`)
	p.repeat(`document.getElementById("coins").innerText === "20 coins"`, func() {
		at := evaluate[struct{ X, Z float64 }](p, guard+`?.position ?? {x: 0.5, z: -14}`)
		p.lookAt(at.X, 1.6, at.Z)
		p.mouse(left, "true")
	})
	p.until("!" + guard)
	p.await("#leaders", `guest-ada\s+10`)
}

func leavesTheCrypt(p page) {
	p.walkTo(0.5, -1)
	p.lookAt(0.5, 1.6, 2.5)
	p.obey("Press E", "KeyE")
	p.await("#place", "^frontier ")
}

// She loses the node that she is connected to, and then the one that runs her region.
func outlivesKilledNodes(p page) {
	slots := p.await("#slots", "(?s).*")[0]
	gateway := p.await("#place", `node-\d+`)[0]
	evaluate[bool](p, `document.getElementById("kill").click() ?? true`)
	p.until(`frontier.player.state === "connected" && frontier.player.welcome.Node !== %q`, gateway)
	p.walkTo(8, -3)

	var owner string
	p.repeat(`window.killed`, func() {
		owner = evaluate[string](p, self+`.Node ?? ""`)
		evaluate[bool](p, `window.killed = (await fetch("/v1/nodes/%s", {method: "DELETE"})).ok`, owner)
	})
	p.until(`![%q, undefined].includes(`+self+`.Node)`, owner)
	p.walkTo(2.5, -3)
	p.walkTo(2.5, 4)
	p.until(self + `.Region === "0_0"`)

	p.until(hole + ` === "Planks"`)
	p.await("#coins", "^20 coins$")
	if now := p.await("#slots", "(?s).*")[0]; now != slots {
		p.t.Errorf("she had %q, and has %q", slots, now)
	}
	// An output goes at most once, and a node's death may lose it.
	p.repeat(`document.getElementById("log").innerText.includes("still here")`, func() {
		evaluate[bool](p, `await frontier.player.command("/g still here") ?? true`)
	})
}

// writeIsle returns a world file whose Map is a Hytale world: a scrap of grass, with a hedge across it.
func writeIsle(t *testing.T) string {
	folder := t.TempDir()
	isle := hytalerig.Column(func(at ecs.BlockPos) ecs.Cell {
		switch {
		case at.X > 6 || at.Z > 6:
			return ecs.Cell{}
		case at.Z == 3 && (at.Y == 10 || at.Y == 11):
			return ecs.Cell{Name: "Plant_Bush"}
		}
		return hytalerig.Flat(at)
	})
	hytalerig.WriteWorld(t, filepath.Join(folder, "isle"),
		`{"Seed": 1, "SpawnProvider": {"SpawnPoint": {"X": 3.5, "Y": 10, "Z": 5.5}}}`,
		map[ecs.ChunkPos][]byte{{}: hytalerig.Stored(isle.BSON())})
	hytalerig.Write(t, filepath.Join(folder, "isle.json"), []byte(`{"Name": "isle", "Map": "isle"}`))
	return filepath.Join(folder, "isle.json")
}

func walksOnAnImportedMap(p page) {
	p.say("/world isle")
	p.await("#place", "^isle · 3, 10, 5 ")
	p.until(`frontier.player.view.blocks.at(3, 11, 3)?.name === "Plant_Bush"`)
	p.walkTo(3.5, 1.5)
	p.lookAt(3.5, 10, 1.4)
	testrig.Eventually(p.t, "the ground to be drawn in green", func() error {
		if r, g, b := p.colour(); g < r*5/4 || g < b*5/4 || g == 0 {
			return fmt.Errorf("it is %d, %d, %d", r>>8, g>>8, b>>8)
		}
		return nil
	})
}
