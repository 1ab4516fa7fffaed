package life_test

import (
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// loaded returns a region that has been saved with some blocks, and loaded again.
func loaded(t *testing.T, w *world.World, id region.ID, blocks []world.Block) engine.Patch {
	t.Helper()
	config := engine.PatchConfig{Durable: true}
	saved, patch := engine.NewPatch(w, id, config), engine.NewPatch(w, id, config)
	if _, err := saved.Accept(engine.Placement(w, blocks)[0]); err != nil {
		t.Fatal(err)
	}
	saved.Land()
	saved.Save(false, func(row wire.Row) {
		if err := patch.Restore(row.Key, row.Value, false); err != nil {
			t.Fatal(err)
		}
	})
	return patch
}

// firstWrite returns the first tick, of one second's, in which a region writes a block, or 0.
func firstWrite(patch engine.Patch) int64 {
	for tick := int64(1); tick <= 30; tick++ {
		if patch.Tick(tick); len(patch.Drain()) > 0 {
			return tick
		}
	}
	return 0
}

func TestLoadedRegionWaitsToSeeItsNeighboursButNotForEver(t *testing.T) {
	w, west, east := newWorld(t, world.Spec{RegionChunks: 1}), region.Cell(0, 0), region.Cell(1, 0)
	column := func(x int32) []world.Block { return colony{{X: x, Z: 4}: true, {X: x, Z: 5}: true}.blocks() }
	show := func(patch engine.Patch, from region.ID, body []byte) {
		if err := patch.See(from, body); err != nil {
			t.Fatal(err)
		}
	}
	// With both halves, the square is still. Either would die alone.
	half := func() engine.Patch { return loaded(t, w, west, column(31)) }

	patch := half()
	patch.Tick(0)
	show(patch, east, loaded(t, w, east, column(32)).GhostsFor(west).Body)
	if got := firstWrite(patch); got != 0 {
		t.Errorf("a square whose other half is shown late changes, in tick %d", got)
	}
	if got := firstWrite(half()); got != 17 {
		t.Errorf("with no word from any neighbour, the rule starts in tick %d, want 17", got)
	}

	answered, stepped := half(), half()
	for _, id := range engine.Neighbours(w, west) {
		show(answered, id, nil)
	}
	stepped.SetPaused(true)
	woken := loaded(t, w, west, []world.Block{{Cell: ecs.Cell{Name: "Stone"}}})
	blinker := colony{{X: 32, Z: 4}: true, {X: 32, Z: 5}: true, {X: 32, Z: 6}: true}
	show(woken, east, loaded(t, w, east, blinker.blocks()).GhostsFor(west).Body)
	for name, patch := range map[string]engine.Patch{"answered": answered, "stepped": stepped, "woken": woken} {
		if got := firstWrite(patch); got != 1 {
			t.Errorf("a region that is %s starts in tick %d", name, got)
		}
	}
}
