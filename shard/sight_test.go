package shard_test

import (
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

func TestMessageToASleepingRegionMakesALookerThatSeesAcrossTheBorder(t *testing.T) {
	placed := world.DefineView("Placed", ecs.Query{})
	plugin := riding(func(e world.Entity) {
		if e.Now() == 1 {
			world.SendPut(e, refOf(1), gaugeType, gauge{})
		}
	})
	plugin.Components = append(plugin.Components, gaugeType)
	plugin.Parts = append(plugin.Parts, world.System{
		Name: "count", Query: ecs.All(gaugeType), Sees: []*world.View{placed},
		Each: func(e world.Entity) { world.Get(e, gaugeType).Level = float64(len(placed.Near(e, 4))) },
	})
	s := newStage(t, 1, plain, []string{still(0, 500, jockeyOf(0, 0)), still(1, 31, ""), still(2, 33, "")}, plugin)
	if err := s.Step(0); err != nil {
		t.Fatal(err)
	}
	s.run(t, 15*time.Second)
	_ = s.Step(2) // An error stays, and is returned below.
	if err := s.Pause(); err != nil {
		t.Fatal(err)
	}
	s.expect(t, 1, `"Level":1`)
}
