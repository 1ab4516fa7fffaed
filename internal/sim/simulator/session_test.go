package simulator_test

import (
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

func join(c *simulator.Cluster, ref ecs.Ref) (s *simulator.Session) {
	if err := c.Await(func(done func(shard.Outcome)) { s = c.Join(world.PlayerRef{UUID: ref}, done) }); err != nil {
		c.Failf("a login: %v", err)
	}
	return s
}

// flee has a player jump a region at each tick for a while, and then stand still or vanish.
func flee(vanish bool) world.Part {
	return world.System{Name: "flee", Query: ecs.All(world.PlayerRefType), Each: func(e world.Entity) {
		if e.Now() >= 40 && e.Now() < 44 {
			world.Get(e, ecs.TransformType).Position.X += 32
		} else if e.Now() == 50 && vanish {
			e.Despawn()
		}
	}}
}

// outlastNotices loses every notice while the player flees, and then the notes that would send heartbeats after them.
func outlastNotices(c *simulator.Cluster) *simulator.Session {
	s := join(c, refOf(99))
	c.Unaudited, c.Faults = true, simulator.Faults{LoseNotice: 1}
	_ = c.Run(3 * time.Second)
	c.Crash(func(region.Key) bool { return true })
	c.Faults = simulator.Faults{}
	_ = c.Run(shard.DefaultPlayerGrace + 5*time.Second)
	return s
}

func TestSessionFindsAPlayerWhoseMovesItMissed(t *testing.T) {
	eachSeed(t, 3, newGame(flee(false)), func(c *simulator.Cluster) {
		s := outlastNotices(c)
		if at := c.Audit().Entities[s.Ref]; at.ID != region.Cell(4, 0) || s.Region() != at || len(s.Heard) > 0 {
			c.Failf("the player is in %v, and the session says %v and was told %+v", at, s.Region(), s.Heard)
		}
	})
}

func TestSessionEndsWhenItsPlayerVanishesUnannounced(t *testing.T) {
	eachSeed(t, 3, newGame(flee(true)), func(c *simulator.Cluster) {
		if s := outlastNotices(c); len(s.Heard) != 1 || s.Heard[0].Kind != wire.LoggedOut {
			c.Failf("the session was told %+v", s.Heard)
		}
	})
}
