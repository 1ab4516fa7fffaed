package world_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/internal/rigs/scene"
	"github.com/worldmesh/worldmesh/world"
)

func TestEdgesWrapOrStop(t *testing.T) {
	s := stage(cast(at(1, 60, -30, moving(4, -3)), at(2, 0, 0, moving(-1e6-1, 0)), at(3, 200, 0),
		at(4, 0, 0, moving(0, -1e-300))))
	s.Spec.Bounds = &world.Bounds{MinX: -32, MinZ: -32, MaxX: 64, MaxZ: 32}
	walled := s.Run(t, 1)
	wantPlace(t, walled, 1, math.Nextafter(64, 0), -32)
	wantPlace(t, walled, 2, -32, 0)

	s.Spec.Wrap = true
	torus := s.Run(t, 1)
	wantPlace(t, torus, 1, -32, 31)
	wantPlace(t, torus, 2, 31, 0)
	wantPlace(t, torus, 3, 8, 0)

	s.Spec.Bounds = &world.Bounds{MaxX: 64, MaxZ: 64}
	wantPlace(t, s.Run(t, 1), 4, 0, 0) // 64 less so little is 64, which is outside
}

func TestEntityThatCrossesBackAndForthRunsEachTickOnce(t *testing.T) {
	s := stage(cast(actor(1, -0.5, -0.5, moving(-1, -1), countType.With(0))), script(func(e world.Entity) {
		v := &world.Get(e, motion.VelocityType).Velocity
		v.X, v.Z = -v.X, -v.Z
		*world.Get(e, countType)++
	})).Run(t, 11)
	wantPlace(t, s, 1, 0.5, 0.5)
	if got := scene.Get(t, s, 1, countType); got != 11 {
		t.Errorf("it ran %d ticks of 11", got)
	}
}

func TestRidersAreNeverSeenApartFromTheirMount(t *testing.T) {
	s := stage(cast(actor(1, 0, 0, moving(20, 0), countType.With(0)), actor(2, -900, 5, moving(0, 7)),
		actor(3, 400, 0)),
		script(func(e world.Entity) {
			switch {
			case cue(e, 1, 3):
				e.Attach(id(2))
			case cue(e, 2, 2):
				e.Attach(id(1))
			case e.Now() > 2 && e.Ref() == id(3):
				if mount := counted.Resolve(e, id(1)); mount != nil {
					write(e, "%v", mount.DistanceSquared)
				}
			case cue(e, 5, 1):
				e.Despawn()
			}
		}, counted)).Run(t, 6)
	wantDiary(t, s, 3, "3: 0", "4: 0", "5: 0")
	wantPlace(t, s, 2, 80, 14) // set down where the mount was removed, and walking again
	wantPlace(t, s, 3, 80, 14)
	if s.Entities[id(2)].Has(world.Rider) || !s.Entities[id(3)].Has(world.Rider) {
		t.Errorf("only entity 3 should still ride:\n%s", s.Export)
	}
}

func TestAttachingThatCannotWorkLeavesTheEntityOnFoot(t *testing.T) {
	guild := ecs.NewHolder()
	guild.Ref = id(8)
	mounts := map[int]int{1: 2, 2: 1, 3: 3, 4: 77, 5: 8}
	s := stage(cast(actor(1, 1, 0), actor(2, 2, 0), actor(3, 3, 0), actor(4, 4, 0), actor(5, 5, 0), guild),
		script(func(e world.Entity) {
			if e.Now() == 1 {
				e.Attach(id(mounts[number(e.Ref())]))
			} else {
				write(e, "%d", number(e.Mount()))
			}
		})).Run(t, 2)
	for n := range mounts {
		wantPlace(t, s, n, float64(n), 0)
		wantDiary(t, s, n, "2: 0")
	}
}

// chaos has entities attach, detach, spawn, die, jump, lose their position and send messages, all at random.
func chaos(e world.Entity) {
	r := e.Rand()
	choice, other, far := r.IntN(24), id(1+r.IntN(40)), ecs.Vec3{X: 300 * r.NormFloat64(), Z: 300 * r.NormFloat64()}
	switch choice {
	case 0, 1, 2, 3:
		e.Attach(other)
	case 4:
		e.Detach()
	case 5:
		note.Send(e, e.Spawn(actor(0, far.X, far.Z, countType.With(1))), "born")
	case 6:
		world.SendDespawn(e, id(1+r.IntN(120)))
	case 7:
		world.Remove(e, ecs.TransformType)
	case 8, 9:
		world.SendPut(e, other, ecs.TransformType, ecs.Transform{Position: far})
	case 10:
		note.After(e, int64(number(other)%5), "timer")
	case 11, 12, 13:
		if near := counted.Nearest(e, e.World().Reach()); near != nil {
			note.Send(e, near.Ref(), "near")
		}
	default:
		note.Send(e, other, "far")
	}
}

func TestRandomPlayGivesOneResultForOneSeed(t *testing.T) {
	for seed := range uint64(25) {
		r := rand.New(rand.NewPCG(seed, 2))
		spec, b := randomSpec(r)
		var entities []*ecs.Holder
		for n := 1; n <= 40; n++ {
			x, z := randomCoordinate(r, b.MinX, b.MaxX), randomCoordinate(r, b.MinZ, b.MaxZ)
			entities = append(entities, actor(n, x, z, moving(200*r.NormFloat64(), 200*r.NormFloat64()),
				countType.With(0)))
		}
		s := stage(entities, script(chaos, counted))
		s.Spec, s.Spec.Seed = spec, int64(seed)
		first := s.Run(t, 14)
		if seed == 0 {
			s.Spec.Seed++
			if bytes.Equal(s.Run(t, 14).Export, first.Export) {
				t.Error("the seed changes nothing")
			}
		}
	}
}

func TestHooksHearOfComingAndGoingButNotOfBorders(t *testing.T) {
	s := stage(cast(actor(1, 0, 0), actor(2, 0, 0, moving(100, 0))),
		script(func(e world.Entity) {
			switch {
			case cue(e, 2, 2):
				world.Put(e, countType, 1)
				world.Put(e, countType, 2)
			case cue(e, 3, 2):
				world.Remove(e, countType)
			case cue(e, 4, 2):
				e.Despawn()
			}
		}),
		world.Hook{
			Query:   ecs.All(motion.VelocityType),
			Added:   func(e world.Entity, why ecs.AddReason) { note.Send(e, id(1), "added") },
			Removed: func(e world.Entity, why ecs.RemoveReason) { note.Send(e, id(1), "removed") },
		},
		world.Hook{
			Query:  ecs.All(countType),
			Gained: func(e world.Entity) { note.Send(e, id(1), "gained") },
			Lost:   func(e world.Entity) { note.Send(e, id(1), "lost") },
		}).Run(t, 6)
	wantDiary(t, s, 1, "2: added from 2", "3: gained from 2", "4: lost from 2", "5: removed from 2")
}

func TestPopulatingFromCodeFollowsTheSeed(t *testing.T) {
	s := stage(nil, world.Populate(func(p *world.Population) error {
		for range 20 {
			p.Spawn(at(0, 500*p.Rand().Float64(), 0))
		}
		return nil
	}))
	first := s.Run(t, 0)
	s.Spec.Seed++
	if second := s.Run(t, 0); len(first.Entities) != 20 || bytes.Equal(first.Export, second.Export) {
		t.Errorf("one seed gives\n%s\nand the next\n%s", first.Export, second.Export)
	}
}
