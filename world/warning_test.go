package world_test

import (
	"math"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/rigs/scene"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// warningsOf populates a scene, runs two ticks of the region at its origin, and returns what the game warned of.
func warningsOf(t *testing.T, s scene.Scene) (warnings []string) {
	t.Helper()
	h := newHost(t, s)
	engine.OnWarning(h.world.Game(), func(warning string) { warnings = append(warnings, warning) })
	p := h.patch(origin)
	if err := engine.Populate(h.world, func(parcel wire.Parcel) { h.give(p, parcel) }); err != nil {
		t.Fatal(err)
	}
	for tick := range int64(2) {
		p.Tick(tick + 1)
		p.Figures()
	}
	if faults := p.Faults(); len(faults) > 0 {
		t.Fatal(faults)
	}
	return warnings
}

func TestSpawnWarnsOnceThatItIgnoresAHoldersRef(t *testing.T) {
	for n, want := range []int{0, 1} { // the UUID of entity 0 is the zero Ref
		for _, part := range []world.Part{
			script(func(e world.Entity) { e.Spawn(at(n, 1, 1)) }),
			world.Populate(func(p *world.Population) error { p.Spawn(at(n, 1, 1)); p.Spawn(at(n, 2, 2)); return nil }),
		} {
			warnings := warningsOf(t, stage(cast(actor(5, 1, 1)), part))
			if len(warnings) != want {
				t.Errorf("got %q, want %d warnings", warnings, want)
			} else if want > 0 {
				wantText(t, warnings, "Spawn at warning_test.go:", "holder's Ref", id(n).String())
			}
		}
	}
}

func TestFigureWarnsOnceThatItLeavesOutAValidEntity(t *testing.T) {
	root := world.DefineFigure("Root", countType, func(n *int64) float64 { return math.Sqrt(float64(*n)) })
	warnings := warningsOf(t, stage(cast(at(1, 1, 1, countType.With(-1))), root))
	if wantText(t, warnings, "tick 1: figure Root", "NaN", id(1).String()); len(warnings) != 1 {
		t.Errorf("got %q, want one warning", warnings)
	}
}

func TestATagThatLacksItsCommaGetsAWarning(t *testing.T) {
	type purse struct {
		Coins int `codec:"min=0"`
		Gems  int `codec:"minerals,min=0"`
	}
	warnings := warningsOf(t, stage(nil, world.DefineMessage("Fill", codec.Array(codec.Derive(purse{})))))
	if wantText(t, warnings, "message Fill has a field", "min=0", "after a comma"); len(warnings) != 1 {
		t.Errorf("got %q, want one warning", warnings)
	}
}
