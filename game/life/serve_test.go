package life_test

import (
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/life"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

func TestStillLifeOnFourRegionsOutlastsTheStartCrashesAndHandovers(t *testing.T) {
	square := colony{{X: 31, Z: 31}: true, {X: 32, Z: 31}: true, {X: 31, Z: 32}: true, {X: 32, Z: 32}: true}
	place := world.Populate(func(p *world.Population) error {
		p.Place(square.blocks()...)
		p.Place(world.Block{At: ecs.BlockPos{X: 9}, Cell: ecs.Cell{Name: life.Block}})
		return nil
	})
	w := worldtest.New(t, `{"Name": "life", "RegionChunks": 1}`,
		life.Plugin, world.Plugin{Name: "square", Parts: []world.Part{place}})
	check := func(when string) {
		t.Helper()
		w.Run(4 * time.Second)
		for at := range square {
			if w.Block(at).Cell.Name != life.Block {
				t.Fatalf("after %s, the cell at %v is dead", when, at)
			}
		}
	}
	if check("the start"); w.Block(ecs.BlockPos{X: 9}).Cell.Name != "" {
		t.Fatal("a cell that is alone lives on, so the rule has not run")
	}
	for node := range worldtest.Nodes {
		w.Crash(node)
		check("a crash")
		w.Restart(node)
		check("a handover")
	}
}
