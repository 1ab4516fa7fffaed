package world_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/internal/rigs/scene"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

var horn = world.DefineSignal("Horn")

// blowing is a scene in which entities 1 and 2 blow the horn in tick 1.
func blowing(distance float64, entities ...*ecs.Holder) scene.Scene {
	return stage(entities,
		horn.Handle(ecs.All(diaryType), func(e world.Entity) { write(e, "horn") }),
		script(func(e world.Entity) {
			if e.Now() == 1 && number(e.Ref()) <= 2 {
				horn.SendNear(e, e.Position(), distance)
			}
		}))
}

func TestSignalReachesWholeChunksOnceHoweverManySendIt(t *testing.T) {
	speed := func(x float64) ecs.Value { return motion.VelocityType.With(motion.Velocity{Velocity: ecs.Vec3{X: x}}) }
	s := blowing(100, actor(1, 0, 0), actor(2, 20, 5), actor(3, 127.9, -128), actor(4, 128, 0), actor(5, -128.1, 0),
		actor(6, 130, 0, speed(-5)), actor(7, 125, 0, speed(5))).Run(t, 3)
	for _, n := range []int{1, 2, 3, 6} {
		wantDiary(t, s, n, "2: horn")
	}
	for _, n := range []int{4, 5, 7} {
		wantDiary(t, s, n)
	}
}

func TestSignalGoesRoundATorus(t *testing.T) {
	for distance, far := range map[float64][]string{20: nil, 512: {"2: horn"}} {
		torus := blowing(distance, actor(1, 2, 2), actor(3, 199, 195), actor(4, 100, 100))
		torus.Spec.Wrap, torus.Spec.Bounds = true, &world.Bounds{MaxX: 200, MaxZ: 200}
		s := torus.Run(t, 3)
		wantDiary(t, s, 3, "2: horn")
		wantDiary(t, s, 4, far...)
	}
}

func TestSignalRefusesAnAbsurdDistance(t *testing.T) {
	for _, distance := range []float64{-1, 513, math.NaN()} {
		if err := blowing(distance, actor(1, 0, 0)).Fault(t, 1); !strings.Contains(fmt.Sprint(err), "from 0 to 512") {
			t.Errorf("a distance of %g gave %v", distance, err)
		}
	}
}

func TestOnlySystemsThatNameTheMarkRunForTheInactive(t *testing.T) {
	still := actor(1, 0, 0, world.InactiveType.With(struct{}{}),
		motion.VelocityType.With(motion.Velocity{Velocity: ecs.Vec3{X: 1}}))
	s := stage(cast(still),
		script(func(e world.Entity) { write(e, "ran") }),
		world.ChunkSystem{Name: "chunk", Entities: new(anyone), Each: func(world.Chunk) { panic("it has counted") }},
		world.System{Name: "dream", Query: ecs.All(world.InactiveType), Each: func(e world.Entity) { write(e, "dreamt") }},
	).Run(t, 1)
	wantDiary(t, s, 1, "1: dreamt")
	wantPlace(t, s, 1, 0, 0)
}

// A signal goes beyond Reach, to those whom its sender does not know.
func ExampleDefineSignal() {
	alarm, ring := world.DefineSignal("Alarm"), world.DefineMessage("Ring", world.Empty)
	guard := ecs.Define("Guard", world.Empty)
	w := worldtest.New(nil, `{"Name": "town"}`, world.Plugin{
		Name: "watch", Components: []ecs.Component{guard},
		Parts: []world.Part{
			ring.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, _ struct{}) { alarm.SendNear(e, e.Position(), 300) }),
			alarm.Handle(ecs.All(guard), func(e world.Entity) { fmt.Println("heard at", e.Position().X) }),
		},
	})
	w.Spawn(worldtest.At(290, 0, 0), guard.With(struct{}{}))
	w.Spawn(worldtest.At(900, 0, 0), guard.With(struct{}{}))
	worldtest.Send(w, w.Spawn(worldtest.At(0, 0, 0)), ring, struct{}{})
	// Output: heard at 290
}
