package spawner_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/activity"
	"github.com/worldmesh/worldmesh/game/physics"
	"github.com/worldmesh/worldmesh/game/spawner"
	"github.com/worldmesh/worldmesh/internal/rigs/scene"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

var keeper = activity.KeeperType.With(activity.Keeper{Distance: 64})

func newWorld(t *testing.T) *worldtest.World {
	w := worldtest.New(t, `{"Name": "w", "TickRate": 4, "RegionChunks": 1}`, plugins...)
	w.Spawn(worldtest.At(32, 0, 0), den)
	w.Spawn(worldtest.At(0, 0, 0), keeper)
	return w
}

func TestCreaturesAppearOnDryGroundOnAnyCut(t *testing.T) {
	w := newWorld(t)
	w.CheckCuts(40)
	w.Step(60)
	wolves := w.Refs(physics.BodyType)
	if len(wolves) != 3 {
		t.Errorf("there are %d wolves", len(wolves))
	}
	for _, wolf := range wolves {
		at := worldtest.Get(w, wolf, ecs.TransformType).Position
		if far := math.Hypot(at.X-32, at.Z); at.X >= 32 || at.Y != -3 || far < 7 || far > 17 {
			t.Errorf("a wolf is at %v", at)
		}
	}
}

func TestTheDeadAreReplacedExactlyWhateverCrashes(t *testing.T) {
	w := newWorld(t)
	for round := range 2 * worldtest.Nodes {
		w.Run(20 * time.Second)
		wolves := w.Refs(physics.BodyType)
		if len(wolves) != 3 {
			t.Fatalf("round %d has %d wolves", round, len(wolves))
		}
		w.Despawn(wolves[0])
		w.Run(time.Duration(round+1) * 300 * time.Millisecond)
		w.Crash(round % worldtest.Nodes)
		w.Restart(round % worldtest.Nodes)
	}
}

func TestACreatureMayBeASpawner(t *testing.T) {
	mothers := world.Plugin{Name: "mothers", Parts: []world.Part{
		spawner.Spawning.Listen(func(_ world.Entity, s *spawner.Spawn) {
			if s.Kind == "Mother" {
				s.Holder.PutValue(den)
			}
		}),
	}}
	w := worldtest.New(t, `{"Name": "w", "TickRate": 4}`, append(plugins, mothers)...)
	w.Spawn(worldtest.At(0, 0, 0), keeper,
		spawner.SpawnerType.With(spawner.Spawner{Kind: "Mother", Max: 1, Seconds: 1, Radius: 8}))
	if w.Step(60); len(w.Refs(physics.BodyType)) != 3 {
		t.Errorf("she has %d wolves", len(w.Refs(physics.BodyType)))
	}
}

func TestAnInstanceWithAnOldNameGetsCreaturesOfItsOwn(t *testing.T) {
	w := worldtest.New(t, `{"Name": "w", "TickRate": 4}`, plugins...)
	w.Add(`{"Name": "cave", "TickRate": 4, "Template": true}`)
	ada := w.Join("ada")
	worldtest.Put(w, ada.Ref, spawner.SpawnerType, spawner.Spawner{Kind: "Wolf", Max: 1, Seconds: 20, Radius: 8})
	for visit := range 2 {
		cave := w.MakeInstance(world.InstanceSpec{Template: "cave", Name: "cave-1"})
		cave.Teleport(ada.Ref, ecs.Vec3{})
		if cave.Step(4 * 45); len(cave.Refs(physics.BodyType)) != 1 {
			t.Fatalf("visit %d has %d wolves", visit, len(cave.Refs(physics.BodyType)))
		}
		cave.Delete()
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for want, s := range map[string]spawner.Spawner{
		`nothing makes kind "Wulf"`: {Kind: "Wulf", Max: 1, Seconds: 0.1, Radius: 8},
		"past the world's Reach":    {Kind: "Wolf", Max: 1, Seconds: 0.1, Radius: 17},
	} {
		entity := scene.At(1, 0, 0, spawner.SpawnerType.With(s), keeper)
		err := scene.Scene{Plugins: plugins, Entities: []*ecs.Holder{entity}}.Fault(t, 30)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v gave %v", s, err)
		}
	}
}
