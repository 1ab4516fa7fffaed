package combat_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/worldtest"
)

func Example() {
	w := worldtest.New(nil, `{"Name": "arena"}`, combat.Plugin, progress.Plugin)
	archer := w.Spawn(worldtest.At(-900, 0, 0))
	target := w.Spawn(worldtest.At(0, 0, 0), combat.HealthType.With(combat.Health{Value: 30, Max: 30}))
	worldtest.Send(w, target, combat.Damage, combat.Hit{Amount: 30, Source: archer})
	fmt.Println("dead:", w.Entity(target) == nil, "xp:", worldtest.Meta(w, archer, progress.XP))
	// Output: dead: true xp: 10
}
