package player_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// replaceWorld kills every region, and starts again with only the given world on the same storage.
func (r *rig) replaceWorld(w *world.World) {
	r.Crash(everywhere)
	r.must(r.Upgrade(w))
}

func (r *rig) otherWorld() *world.World {
	w, err := r.world.Game().World(world.Spec{Name: "other", TickRate: 10, SpawnPoint: ecs.Vec3{X: -500, Z: -9}})
	r.must(err)
	return w
}

// The world goes while its players log in and out, cross borders and trade, and comes back later.
func TestWorldThatGoesAndReturnsLosesAndDoublesNothing(t *testing.T) {
	for seed := range uint64(16) {
		c := &crowd{rig: newRig(t, seed), granted: map[ecs.Ref]int{}}
		for _, ref := range trio {
			c.join(ref)
		}
		c.Check = func(audit *shard.Audit) error { // The audit itself fails on a second copy.
			for _, ref := range append([]ecs.Ref{shopRef}, trio...) {
				if _, exists := audit.Entities[ref]; !exists {
					return fmt.Errorf("seed %d: %v is lost", seed, ref)
				}
			}
			return nil
		}
		for range 14 {
			c.After(time.Duration(c.Rand.Int64N(int64(time.Second))), c.visit)
		}
		c.Faults = simulator.Faults{Lose: 0.03, Repeat: 0.1, Slow: 0.05, LoseCommitReply: 0.1}
		c.run(time.Duration(c.Rand.Int64N(int64(time.Second))))
		c.Faults.Crash, c.Faults.Usurp, c.Faults.Handover = 0.005, 0.002, 0.005
		c.replaceWorld(c.otherWorld())
		c.run(time.Duration(c.Rand.Int64N(int64(2 * time.Second))))
		c.Faults = simulator.Faults{}
		if seed%4 != 0 { // Otherwise it is back before all have left it.
			c.must(c.RunUntil("every request has an outcome", time.Minute, func() bool { return c.open == 0 }))
			for _, ref := range trio {
				expect(t, "the world of a login", c.join(ref).Region().World, "other")
			}
		}
		c.replaceWorld(c.world)
		c.must(c.RunUntil("every request has an outcome", time.Minute, func() bool { return c.open == 0 }))
		c.run(time.Second)
		if c.checkTotals(); t.Failed() {
			t.Fatalf("with seed %d", seed)
		}
	}
}

func TestWorldThatIsGoneSleepsAndKeepsAllButItsPlayers(t *testing.T) {
	alarm := world.DefineMessage("Alarm", world.Empty)
	r := newRig(t, 1, world.Plugin{Name: "saddle", Parts: []world.Part{
		world.Command{Name: "ride", Run: func(call world.Call) error {
			alarm.After(call.Entity, 80, struct{}{})
			call.Attach(shopRef)
			return nil
		}},
		alarm.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, _ struct{}) { e.Tell("ring") }),
	}})
	r.command(r.join(ann), "/ride")
	r.run(time.Second)
	move := wire.Edit{Verb: wire.Teleport, Ref: shopRef, Body: []byte(`{"X": 70, "Z": 5}`)}
	r.Submit(shard.Order{Key: r.newKey(), Task: shard.TaskEdit, Edit: move}, func(shard.Outcome) {})
	r.must(r.RunUntil("the mount and its rider are in one parcel", time.Second, func() bool {
		return slices.ContainsFunc(r.Audit().Pending, func(p wire.Parcel) bool { return len(p.Carries) == 2 })
	}))
	r.replaceWorld(r.otherWorld())
	r.run(15 * time.Second)
	expect(t, "a read of the shop", r.read(shopRef).Cause, wire.Absent)
	claim := shard.Order{Key: r.newKey(), Task: shard.TaskStorePlayer, Edit: wire.Edit{
		Ref: shopRef, Body: fmt.Appendf(nil, `{"UUID": "%v"}`, shopRef),
	}}
	outcome, err := r.Do(claim)
	r.must(err)
	expect(t, "a claim on the shop's UUID", outcome.Cause, wire.Exists)

	s := r.join(ann)
	expect(t, "position", r.get(ann).Components.Transform.Position, ecs.Vec3{X: -500, Z: -9})
	r.command(s, "/pay %v 5", shopRef)
	r.told(s, "5 coins are back")
	r.run(3 * time.Second)
	expect(t, "alarms so far", len(s.Heard), 0)
	r.run(4 * time.Second)
	r.told(s, "ring")

	r.replaceWorld(r.world)
	r.run(time.Second)
	stall := r.get(shopRef)
	expect(t, "the shop's position", stall.Components.Transform.Position, ecs.Vec3{X: 70, Z: 5})
	expect(t, "the shop's swords", stall.count("Sword"), swords)
}
