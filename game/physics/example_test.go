package physics_test

import (
	"fmt"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/physics"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

var meadow = world.Plugin{Name: "meadow", Parts: []world.Part{
	world.Terrain(func(_ *world.World, _ ecs.ChunkPos, blocks *ecs.BlockChunk) {
		blocks.FillLayers(0, 64, ecs.Cell{Name: "Soil"})
	}),
}}

func Example() {
	w := worldtest.New(nil, `{"Name": "meadow"}`, motion.Plugin, physics.Plugin, meadow)
	sheep := w.Spawn(worldtest.At(0, 80, 0), physics.BodyType.With(physics.Person))
	w.Step(60)
	fmt.Println(worldtest.Get(w, sheep, ecs.TransformType).Position, worldtest.Get(w, sheep, physics.BodyType).OnGround)
	// Output: {0 64 0} true
}

func ExampleRoute() {
	report := physics.RouteEnded.Listen(func(_ world.Entity, end *physics.RouteEnd) { fmt.Println(end.To, end.Arrived) })
	w := worldtest.New(nil, `{"Name": "meadow"}`, motion.Plugin, physics.Plugin, meadow,
		world.Plugin{Name: "report", Parts: []world.Part{report}})
	sheep := w.Spawn(worldtest.At(0, 64, 0), physics.BodyType.With(physics.Person))
	for _, to := range []ecs.Vec3{{X: 20, Y: 64}, {X: 20, Y: 50}} {
		worldtest.Put(w, sheep, physics.RouteType, physics.Route{To: to, Speed: 8})
		w.Step(90)
	}
	// Output:
	// {20 64 0} true
	// {20 50 0} false
}

func ExampleProjectile() {
	report := physics.Struck.Listen(func(_ world.Entity, hit *physics.Impact) { fmt.Println(hit.Cell.Name, hit.Block) })
	w := worldtest.New(nil, `{"Name": "meadow"}`, motion.Plugin, physics.Plugin, meadow,
		world.Plugin{Name: "report", Parts: []world.Part{report}})
	w.Spawn(worldtest.At(0.5, 80, 0.5), physics.ProjectileType.With(physics.Projectile{Weight: 1, Seconds: 5}),
		motion.VelocityType.With(motion.Velocity{Velocity: ecs.Vec3{X: 30}}))
	w.Step(60)
	// Output: Soil (30, 63, 0)
}

// How far is it to the ground?
func ExampleCast() {
	sound := world.System{Name: "sound", Query: ecs.All(ecs.TransformType), Each: func(e world.Entity) {
		hit, found := physics.Cast(e, e.Position(), ecs.Vec3{Y: -10})
		fmt.Println(found, hit.Cell.Name, e.Position().Y-hit.Point.Y)
	}, Sees: []*world.View{physics.Bodies, world.Blocks}}
	w := worldtest.New(nil, `{"Name": "meadow"}`, motion.Plugin, physics.Plugin, meadow,
		world.Plugin{Name: "sonar", Parts: []world.Part{sound}})
	w.Spawn(worldtest.At(0.5, 69, 0.5))
	w.Step(1)
	// Output: true Soil 5
}

// An SDK sends the steps. Here a test does.
func Example_walking() {
	w := worldtest.New(nil, `{"Name": "meadow", "SpawnPoint": {"Y": 64}, "Settings": {"walking": {"Speed": 2}}}`,
		motion.Plugin, physics.Plugin, world.Players, physics.Walking, meadow)
	ada := w.Join("ada")
	w.Step(1)
	moves := slices.Repeat([]physics.Move{{X: 1000}}, 60)
	worldtest.Input(ada, physics.StepsInput, physics.Steps{First: 1, Moves: moves})
	w.Step(30)
	fmt.Printf("%.0f\n", worldtest.Get(w, ada.Ref, ecs.TransformType).Position)
	// Output: {2 64 0}
}
