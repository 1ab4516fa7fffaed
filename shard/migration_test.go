package shard_test

import (
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

func TestBothClocksCountOnlyCrossingsAsMigrations(t *testing.T) {
	breeding := riding(func(e world.Entity) {
		for _, x := range []float64{1, 500} {
			e.Spawn(ecs.NewHolder(ecs.TransformType.With(ecs.Transform{Position: ecs.Vec3{X: x}})))
		}
	})
	documents := []string{
		mover(0, 1, 1, 100, 0, ""), // it crosses in tick 4, with its rider
		still(1, 100, jockeyOf(0, 1)),
		still(2, 200, jockeyOf(3, 1)), // it goes to a mount that has no position, and back
		`{"UUID": "` + refOf(3).String() + `"}`,
	}
	s := newStage(t, 1, plain, documents, breeding)
	run, err := shard.NewLockstepWorld(s.world, 1, 0, s.populate(documents))
	if err != nil {
		t.Fatal(err)
	}
	if ran, stepped := run.Run(5), s.Step(5); ran != nil || stepped != nil {
		t.Fatal(ran, stepped)
	}
	if ran := run.Counts().Migrations; ran != 2 || s.Migrations != 2 {
		t.Errorf("lockstep counts %d migrations and a step %d, want 2", ran, s.Migrations)
	}
}

func TestComingIntoAWorldOrLeavingItIsNoMigration(t *testing.T) {
	s := newStage(t, 1, plain, nil, world.Players)
	s.must(t, s.spawnOrder(1, 1, 1))
	s.must(t, s.order(wire.Edit{Verb: wire.Remove, Ref: refOf(1)}))
	parcels, err := engine.ImportLine(s.world, []byte(still(2, 70, "")))
	if err != nil {
		t.Fatal(err)
	}
	inject := s.order(wire.Edit{})
	inject.Task, inject.Site, inject.Parcel = shard.TaskInject, parcels[0].To, parcels[0]
	s.must(t, inject)
	s.Join(world.PlayerRef{UUID: refOf(7)}, func(shard.Outcome) {})
	s.run(t, time.Second)
	s.expect(t, 7, "PlayerRef")
	s.must(t, s.order(wire.Edit{Verb: wire.RemoveComponent, Ref: refOf(7), Name: "PlayerRef"}))
	if s.run(t, time.Second); s.Migrations != 0 {
		t.Errorf("%d migrations were counted", s.Migrations)
	}
}
