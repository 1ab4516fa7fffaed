// Package demo is the world that serve hosts when it is given no file: flocks, traders, fighters, a shop, ponds and
// cells of life on a small torus. No entity in it is born or dies, so their count shows that a crash loses none.
package demo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/portable"
	"github.com/worldmesh/worldmesh/world"
)

// The file has no Settings, so that a game without the stock plugins can still host it.
const file = `{
  "Name": "demo",
  "Seed": 46,
  "RegionChunks": 4,
  "Bounds": {"MinX": 0, "MinZ": 0, "MaxX": 512, "MaxZ": 512},
  "Wrap": true,
  "SpawnPoint": {"X": 250, "Y": 64, "Z": 250},
  "Entities": [{"Components": {
    "Transform": {"Position": {"X": 262, "Y": 64, "Z": 262}},
    "Shop": {"Prices": {"Sword": 7}},
    "Wallet": {},
    "item.Inventory": {"Slots": [{"Id": "Sword", "Quantity": 50}]}
  }}],
  "Spawns": [
    {"Count": 900, "Speed": 12, "Components": {"Boid": {"Sight": 14, "Separation": 5, "Speed": 12}}},
    {"Count": 200, "Speed": 3, "Components": {"Wallet": {"Coins": 100}, "Trader": {"Every": 90}}},
    {"Count": 99, "Speed": 5, "Components": {"Health": {}}}
  ],
  "Blocks": [%s]
}`

// Patterns of life, with a slash between rows. The gun fires gliders, which an eater ends.
const (
	gun = "........................#/......................#.#/............##......##............##/" +
		"...........#...#....##............##/##........#.....#...##/##........#...#.##....#.#/" +
		"..........#.....#.......#/...........#...#/............##"
	eater  = "##/#.#/..#/..##"
	pulsar = "..###...###//#....#.#....#/#....#.#....#/#....#.#....#/..###...###//" +
		"..###...###/#....#.#....#/#....#.#....#/#....#.#....#//..###...###"
	bar = "##########"
)

// colonies repeat for ever. Each keeps clear of the borders, where in real time a late neighbour would break it up.
var colonies = []struct {
	pattern string
	x, z    int
}{
	{gun, 148, 28}, {eater, 148 + 84, 28 + 70},
	{gun, 276, 412}, {eater, 276 + 84, 412 + 70},
	{pulsar, 56, 60}, {pulsar, 440, 190}, {pulsar, 60, 450}, {pulsar, 440, 320},
	{bar, 310, 180}, {bar, 190, 330},
}

// rings are landmarks, under the colonies. The wall stands on the corner of four regions.
var rings = []struct {
	cell               string
	x, z, inner, outer int
}{
	{`"Name": "Stone"`, 256, 256, 20, 22},
	{water, 96, 300, 0, 13}, {water, 110, 312, 0, 9}, {water, 420, 70, 0, 11},
}

const water = `"Name": "Empty", "Fluid": {"Name": "Water", "Level": 8}`

// Suits reports whether a game has the plugins that set the demo world in motion.
func Suits(game *world.Game) bool { return slices.Contains(game.Plugins(), "flock") }

// Load returns the demo world, for a game.
func Load(game *world.Game) (*worldfile.File, error) {
	content := fmt.Appendf(nil, file, strings.Join(append(colonyBlocks(), ringBlocks()...), ","))
	var overrides worldfile.Overrides
	if Suits(game) {
		// With the default weights a flock draws together until it is a few pixels wide.
		overrides.Set = []string{"flock.Cohesion=0.02", "flock.Separation=0.6", "flock.Alignment=0.08"}
	}
	return worldfile.Parse("the demo world", content, game, overrides)
}

func block(x, y, z int, cell string) string {
	return fmt.Sprintf(`{"X": %d, "Y": %d, "Z": %d, %s}`, x, y, z, cell)
}

func colonyBlocks() (blocks []string) {
	for _, colony := range colonies {
		for z, row := range strings.Split(colony.pattern, "/") {
			for x, cell := range row {
				if cell == '#' {
					blocks = append(blocks, block(colony.x+x, 63, colony.z+z, `"Name": "Life"`))
				}
			}
		}
	}
	return blocks
}

func ringBlocks() (blocks []string) {
	for layer, ring := range rings {
		for x := -ring.outer; x < ring.outer; x++ {
			for z := -ring.outer; z < ring.outer; z++ {
				if r := int(portable.Hypot(float64(x)+0.5, float64(z)+0.5)); r >= ring.inner && r < ring.outer {
					blocks = append(blocks, block(ring.x+x, 31-layer, ring.z+z, ring.cell))
				}
			}
		}
	}
	return blocks
}
