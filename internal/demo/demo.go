// Package demo is the world that serve hosts when it is given no file: flocks, traders, fighters and cells of life on
// a small torus. Nothing in it is born or dies, so its count of entities shows that a crash loses none.
package demo

import (
	"fmt"
	"strings"

	"github.com/worldmesh/worldmesh/internal/worldfile"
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
  "Spawns": [
    {"Count": 900, "Speed": 12, "Components": {"Boid": {"Sight": 14, "Separation": 4, "Speed": 12}}},
    {"Count": 200, "Speed": 3, "Components": {"Wallet": {"Coins": 100}, "Trader": {"Every": 90}}},
    {"Count": 100, "Speed": 5, "Components": {"Health": {}}}
  ],
  "Blocks": [%s]
}`

// Patterns of life, with a slash between rows.
const (
	glider    = ".#./..#/###"
	spaceship = "#..#./....#/#...#/.####"
	blinker   = "###"
	tumbler   = ".#.....#./#.#...#.#/#..#.#..#/..#...#../..##.##.."
	pentomino = ".##/##./.#."
)

// colonies each have a layer to themselves, so that none ever runs into another.
var colonies = []struct {
	pattern string
	x, z    int
}{
	{glider, 20, 100}, {glider, 150, 30}, {glider, 300, 400}, {glider, 440, 210},
	{spaceship, 60, 126}, {spaceship, 330, 300}, {spaceship, 200, 450},
	{tumbler, 252, 126}, {tumbler, 124, 382}, {blinker, 383, 128},
	{pentomino, 384, 384},
}

// Load returns the demo world, for a game.
func Load(game *world.Game) (*worldfile.File, error) {
	var blocks []string
	for layer, colony := range colonies {
		for z, row := range strings.Split(colony.pattern, "/") {
			for x, cell := range row {
				if cell == '#' {
					blocks = append(blocks,
						fmt.Sprintf(`{"X": %d, "Y": %d, "Z": %d, "Name": "Life"}`, colony.x+x, 63-layer, colony.z+z))
				}
			}
		}
	}
	content := fmt.Appendf(nil, file, strings.Join(blocks, ","))
	return worldfile.Parse("the demo world", content, game, worldfile.Overrides{})
}
