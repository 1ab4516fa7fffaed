package poison_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/poison"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/worldtest"
)

func Example() {
	w := worldtest.New(nil, `{"Name": "swamp", "TickRate": 2}`, poison.Plugin, combat.Plugin, progress.Plugin)
	victim := w.Spawn(worldtest.At(0, 0, 0), combat.HealthType.With(combat.HealthType.Default()))
	worldtest.Put(w, victim, poison.PoisonType, poison.PoisonType.Default())
	w.Step(20)
	fmt.Println(worldtest.Get(w, victim, combat.HealthType).Value, worldtest.Has(w, victim, poison.PoisonType))
	// Output: 50 false
}
