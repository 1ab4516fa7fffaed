package activity_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/game/activity"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

func Example() {
	w := worldtest.New(nil, `{"Name": "woods", "TickRate": 2}`, activity.Plugin, world.Players)
	deer := w.Spawn(worldtest.At(50, 0, 0), activity.AmbientType.With(activity.Ambient{}))
	w.Step(8)
	fmt.Println("alone, it is inactive:", worldtest.Has(w, deer, world.InactiveType))
	w.Join("ada")
	w.Step(3)
	fmt.Println("near a player:", worldtest.Has(w, deer, world.InactiveType))
	// Output:
	// alone, it is inactive: true
	// near a player: false
}
