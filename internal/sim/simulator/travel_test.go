package simulator_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// journey is a game in which walkers and players move between worlds at random, and walkers pay each other.
type journey struct {
	calm          bool
	trips, logins int
}

func (j *journey) game() *world.Game {
	pay := world.DefineMessage("Pay", world.Empty)
	return newGame(
		pay.Handle(walking, func(e world.Entity, _ ecs.Ref, _ struct{}) { world.Get(e, walkerType).Coins++ }),
		world.System{Name: "pay", Query: walking, Each: func(e world.Entity) {
			if !j.calm && e.Rand().IntN(4) == 0 {
				world.Get(e, walkerType).Coins--
				pay.Send(e, refOf(e.Rand().IntN(2*walkers)), struct{}{})
			}
		}},
		world.System{Name: "travel", Query: ecs.All(ecs.TransformType), Each: func(e world.Entity) {
			worlds, r := e.Universe().Worlds(), e.Rand()
			if to := worlds[r.IntN(len(worlds))]; !j.calm && to != e.World() && r.IntN(6) == 0 {
				j.trips++
				_ = e.Teleport(to, ecs.Vec3{X: 32 * walkers * r.Float64(), Z: 5}) // It is within the bounds.
			}
		}},
	)
}

func TestEntitiesAndPlayersTravelBetweenWorldsWhateverFails(t *testing.T) {
	const seeds = 12
	j := &journey{}
	game := j.game()
	for seed := range uint64(seeds) {
		if err := j.run(game, seed); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	if j.trips < 10*seeds || j.logins < 3*seeds {
		t.Errorf("only %d trips and %d logins were made", j.trips, j.logins)
	}
}

func (j *journey) run(game *world.Game, seed uint64) error {
	meadow, populate := newWorld(game, "meadow", 20, 0)
	c := must(simulator.New(meadow, seed, populate))
	mine := must(c.AddWorld(newWorld(game, "mine", 10, walkers)))
	moon, _ := newWorld(game, "moon", 5, 0)
	worlds := []*simulator.World{c.World, mine, must(c.AddWorld(moon, func(func(wire.Parcel)) error { return nil }))}

	j.calm = false
	sessions := []*simulator.Session{join(c, refOf(100)), join(c, refOf(101)), join(c, refOf(102))}
	population := 2*walkers + len(sessions)
	c.Check = func(audit *shard.Audit) error { // The audit itself fails on a second copy.
		if len(audit.Entities) != population {
			return fmt.Errorf("storage holds %d entities", len(audit.Entities))
		}
		return nil
	}
	c.Faults = storm(c)
	open := 0
	for i, s := range sessions { // Each player logs in again, perhaps in mid-journey, and half log out first.
		open++
		login := func(shard.Outcome) {
			sessions[i] = c.Join(world.PlayerRef{UUID: s.Ref}, func(outcome shard.Outcome) {
				if open, j.logins = open-1, j.logins+1; outcome.Cause != 0 {
					c.Failf("a login: %v", outcome.Err())
				}
			})
		}
		c.After(time.Duration(c.Rand.Int64N(int64(time.Second))), func() {
			if c.Rand.IntN(2) == 0 {
				s.Leave(login)
			} else {
				login(shard.Outcome{})
			}
		})
	}
	_ = c.Run(1500 * time.Millisecond) // An error stays, and is returned below.

	c.Faults = simulator.Faults{}
	_ = mine.Pause()
	stopped, running := mine.Tick(), c.Tick()
	if _ = c.Run(500 * time.Millisecond); mine.Tick() != stopped || c.Tick() != running+10 {
		c.Failf("a pause of one world must stop that world, and no other")
	}
	mine.Resume()
	j.calm = true
	_ = c.RunUntil("every login has an outcome", time.Minute, func() bool { return open == 0 })
	_ = c.Run(4 * time.Second)
	checkArrivals(c, worlds, sessions)
	return c.Run(0)
}

// checkArrivals checks that the worlds hold every walker and coin between them, and each session knows its player's.
func checkArrivals(c *simulator.Cluster, worlds []*simulator.World, sessions []*simulator.Session) {
	for _, w := range worlds {
		_ = w.Pause()
	}
	var found, coins int64
	for _, w := range worlds {
		lines, _ := w.Export()
		for _, walker := range walkersIn(lines) {
			found, coins = found+1, coins+walker.Coins
		}
	}
	if found != 2*walkers || coins != 10*found {
		c.Failf("%d walkers have %d coins", found, coins)
	}
	for _, s := range sessions {
		if at := c.Audit().Entities[s.Ref]; s.Region() != at || len(s.Heard) > 0 {
			c.Failf("a player is in %v, and their session says %v and was told %+v", at, s.Region(), s.Heard)
		}
	}
}
