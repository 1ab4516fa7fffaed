package shard_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/codec"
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

// charm is a component whose codec cannot read the number 13.
type charm struct{ Number int64 }

var charmType = ecs.Define("Charm", codec.Builder(charm{},
	codec.Field("Number", codec.Long, func(c *charm) *int64 { return &c.Number }),
	codec.AfterDecode(func(c *charm) {
		if c.Number == 13 {
			panic("unlucky")
		}
	})))

// charmed returns a game in which entity 0's charm becomes unreadable at tick 10.
func charmed(t *testing.T, more world.System, documents ...string) (*stage, *[]string) {
	plugin := riding(func(world.Entity) {})
	plugin.Components = append(plugin.Components, gaugeType, charmType)
	plugin.Parts = append(plugin.Parts, more, world.System{
		Name: "curse", Query: ecs.All(charmType), Each: func(e world.Entity) {
			if e.Ref() == refOf(0) && e.Now() == 10 {
				world.Get(e, charmType).Number = 13
			}
		},
	})
	s, faults := newStage(t, 1, plain, documents, plugin), new([]string)
	s.Fault = func(err error) { *faults = append(*faults, err.Error()) }
	return s, faults
}

func TestGhostThatCannotBeReadIsLeftOutAndReported(t *testing.T) {
	charms := world.DefineView("Charms", ecs.Query{}, world.Show(charmType))
	s, faults := charmed(t, world.System{
		Name: "sum", Query: ecs.All(gaugeType), Sees: []*world.View{charms}, Each: func(e world.Entity) {
			sum := int64(0)
			for _, n := range charms.Near(e, 4) {
				sum += 100 + world.Read(n, charmType).Number
			}
			world.Get(e, gaugeType).Level = float64(sum)
		},
	}, still(0, 33, `, "Charm": {}`), still(1, 31, `, "Gauge": {}`), still(2, 34, `, "Charm": {"Number": 7}`))
	s.run(t, 2*time.Second)
	s.expect(t, 1, `"Level":107`)
	if all := strings.Join(*faults, "\n"); !strings.Contains(all, "a ghost") || !strings.Contains(all, "unlucky") {
		t.Errorf("the faults do not name the ghost and the cause: %s", all)
	}
}

func TestMountThatCannotBeReadKeepsItsRider(t *testing.T) {
	s, _ := charmed(t, world.System{Name: "bolt", After: []string{"curse"}, Query: ecs.All(charmType),
		Each: func(e world.Entity) {
			if e.Now() == 10 {
				world.Get(e, ecs.TransformType).Position.X = 40
			}
		},
	}, still(0, 5, `, "Charm": {}`), still(1, 5, jockeyOf(0, 1)))
	s.run(t, 2*time.Second)
	s.expect(t, 0, "cannot read it")
	s.expect(t, 1, refOf(0).String())
}

func TestTimerThatWakesARegionDuringAStepFiresOnTimeAndSeesAcrossTheBorder(t *testing.T) {
	const wait = 400 // ticks, which is long enough for the region to sleep
	placed, alarm := world.DefineView("Placed", ecs.Query{}), world.DefineMessage("Alarm", world.Empty)
	plugin := riding(func(e world.Entity) {
		alarm.After(e, wait, struct{}{})
		world.Remove(e, jockeyType)
	})
	plugin.Components = append(plugin.Components, gaugeType)
	plugin.Parts = append(plugin.Parts, alarm.Handle(ecs.All(gaugeType), func(e world.Entity, _ ecs.Ref, _ struct{}) {
		world.Get(e, gaugeType).Log = fmt.Sprintf("%d near at %d", len(placed.Near(e, 4)), e.Now())
	}).Seeing(placed))
	s := newStage(t, 1, plain, []string{still(0, 31, jockeyOf(0, 0)+`, "Gauge": {}`), still(1, 33, "")}, plugin)
	_ = s.Step(2) // An error stays, and is returned below.
	s.run(t, 15*time.Second)
	if s.Asleep() != len(s.Contents()) {
		t.Fatal("some regions are still awake")
	}
	_ = s.Step(wait)
	if err := s.Pause(); err != nil {
		t.Fatal(err)
	}
	s.expect(t, 0, "1 near at 401")
}
