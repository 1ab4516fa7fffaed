package field_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/field"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

// A scent spreads over a border between regions, and fades.
func Example() {
	scent := world.DefineField[float32]("Scent", 0)
	w := worldtest.New(nil, `{"Name": "trail"}`, world.Plugin{Name: "scent", Parts: []world.Part{
		field.Diffuse(scent, field.Fixed(0.5)),
		field.Decay(scent, field.Fixed(0.25), 0.001),
		world.Populate(func(p *world.Population) error {
			scent.Place(p, ecs.BlockPos{}, 64)
			return nil
		}),
	}})
	w.Step(1)
	fmt.Println(worldtest.Field(w, scent, ecs.BlockPos{}), worldtest.Field(w, scent, ecs.BlockPos{X: -1}))
	w.Step(40)
	fmt.Printf("%q\n", w.Export())
	// Output:
	// 24 6
	// ""
}
