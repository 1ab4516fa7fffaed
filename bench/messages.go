package main

import (
	"cmp"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
)

// messagesRow times a game in which each of a million entities sends a message to another at every tick. It takes the
// difference between a long run and a short one, since both find every target once, and hash a tick's messages.
func (r *runner) messagesRow() row {
	const entities, short, long = 1_000_000, 4, 64
	game := runner{binary: filepath.Join(r.dir, "gifts.exe"), dir: r.dir, ownEntities: entities}
	build := exec.Command("go", "-C", "..", "build", "-o", game.binary, "./internal/rigs/gifts/million")
	if output, err := build.CombinedOutput(); err != nil {
		game.err = fmt.Errorf("building the game of messages: %w\n%s", err, output)
	}
	best := map[int]float64{short: math.Inf(1), long: math.Inf(1)}
	for range r.rounds {
		for _, ticks := range []int{short, long} {
			seconds, _, _ := game.once(scene{width: 4096, depth: 4096, spawn: drifters, nodes: 1}, ticks)
			best[ticks] = min(best[ticks], seconds)
		}
	}
	r.err = cmp.Or(r.err, game.err)
	tick := (best[long] - best[short]) / (long - short)
	return row{
		work: "million messages a second, among 1,000,000", figure: entities / tick / 1e6, target: 5, floor: true,
		from: fmt.Sprintf("%.0f ms a tick", tick*1e3),
	}
}
