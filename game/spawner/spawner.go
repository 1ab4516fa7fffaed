// Package spawner keeps creatures about wherever there are players, and nowhere else. It shows activity, and a count
// that stays right across borders and crashes.
package spawner

import (
	"fmt"
	"math"
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/activity"
	"github.com/worldmesh/worldmesh/game/physics"
	"github.com/worldmesh/worldmesh/world"
)

// Spawner spawns creatures on dry ground round its entity, which may be a player. It runs only while a keeper is near.
// Its creatures are ambient, and are removed when they become inactive.
type Spawner struct {
	// Kind tells the listeners of [Spawning] what to make.
	Kind string `codec:",required,nonempty"`
	// Max is how many of its creatures may be in its world at once, however far they roam.
	Max int `codec:",min=0,max=1000"`
	// Seconds is the time between two tries.
	Seconds float64 `codec:",above=0,max=86400"`
	// Radius is how far away they appear: from half of it to all of it. It must be within Reach.
	Radius float64 `codec:",min=0"`
}

// SpawnerType is the component of a spawner.
var SpawnerType = ecs.Define("spawner.Spawner", codec.Derive(Spawner{Max: 4, Seconds: 5, Radius: 16}))

// Spawn is a creature that is about to appear.
type Spawn struct {
	Kind string
	// Holder has only a Transform, until the listener that knows the kind gives it the rest.
	Holder *ecs.Holder
	// Prevented calls the spawn off.
	Prevented bool
}

// Spawning happens to a spawner that has room for a creature, and has found it a place.
var Spawning = world.DefineEvent[Spawn]("spawner.Spawning")

// brood is a spawner's creatures in one world. It forgets those in a world that it has left, which may have closed.
type brood struct {
	World string
	Alive []ecs.Ref
}

// origin is on a creature.
type origin struct{ Spawner ecs.Ref }

var (
	broodType  = ecs.Define("spawner.Brood", codec.Derive(brood{}))
	originType = ecs.Define("spawner.Origin", codec.Derive(origin{}))
	gone       = world.DefineMessage("spawner.Gone", world.Empty)
)

// Plugin adds spawners to a game.
var Plugin = world.Plugin{
	Name:       "spawner",
	Parallel:   true,
	Needs:      []string{"activity", "physics"},
	Components: []ecs.Component{SpawnerType, broodType, originType},
	Parts: []world.Part{
		world.System{Name: "spawner.start", Query: ecs.All(SpawnerType).None(broodType), Each: start},
		world.System{
			Name: "spawner", Query: ecs.All(SpawnerType, broodType, ecs.TransformType),
			// It looks from where it began the tick.
			Before: []string{"motion"}, Sees: []*world.View{world.Blocks}, Each: spawn,
		},
		world.Hook{Name: "spawner.vanish", Query: ecs.All(originType, world.InactiveType), Gained: world.Entity.Despawn},
		world.Hook{Name: "spawner.gone", Query: ecs.All(originType), Removed: func(e world.Entity, _ ecs.RemoveReason) {
			gone.Send(e, world.Get(e, originType).Spawner, struct{}{})
		}},
		gone.Handle(ecs.All(broodType), func(e world.Entity, creature ecs.Ref, _ struct{}) {
			b := world.Get(e, broodType)
			b.Alive = slices.DeleteFunc(b.Alive, func(ref ecs.Ref) bool { return ref == creature })
		}),
	},
}

// start has a new spawner wait for a keeper, unless it is one. One that is ambient already is left as it is: it may be
// another spawner's creature, which would be removed.
func start(e world.Entity) {
	world.Put(e, broodType, brood{})
	if !world.Has(e, world.PlayerRefType) && !world.Has(e, activity.KeeperType) && !world.Has(e, activity.AmbientType) {
		world.Put(e, activity.AmbientType, activity.Ambient{})
		world.Put(e, world.InactiveType, struct{}{})
	}
}

func spawn(e world.Entity) {
	s := *world.Get(e, SpawnerType)
	every := max(int64(math.Round(s.Seconds/e.Dt())), 1)
	if ref := e.Ref(); (e.Now()+int64(ref[0])<<8+int64(ref[15]))%every != 0 {
		return
	}
	b := world.Get(e, broodType)
	if here := home(e.World()); b.World != here {
		*b = brood{World: here}
	}
	if len(b.Alive) >= s.Max {
		return
	}
	at, found := findPlace(e, s.Radius)
	if !found {
		return
	}
	creature := ecs.NewHolder(ecs.TransformType.With(ecs.Transform{Position: at}))
	if Spawning.Emit(e, Spawn{Kind: s.Kind, Holder: creature}).Prevented {
		return
	}
	if len(creature.Names()) == 1 {
		panic(fmt.Sprintf("spawner: nothing makes kind %.80q; listen to spawner.Spawning, and fill in its Holder", s.Kind))
	}
	activity.AmbientType.In(creature).Ensure()
	originType.In(creature).Put(origin{e.Ref()})
	b.Alive = append(b.Alive, e.Spawn(creature))
}

// home is what a brood knows a world by. An instance that has the name of an earlier one has none of its creatures.
func home(w *world.World) string {
	if w.Template() != "" {
		return w.ID()
	}
	return w.Spec().Name
}

// A spawner tries so many columns at a time, and looks so far up and down each.
const columns, climb = 8, 16

// findPlace returns a place on solid ground with two dry and free cells above it, as level with the spawner as it can.
func findPlace(e world.Entity, radius float64) (ecs.Vec3, bool) {
	if reach := e.World().Reach(); !(radius <= reach) {
		panic(fmt.Sprintf("spawner: a Radius of %g is past the world's Reach of %g; lower one or raise the other",
			radius, reach))
	}
	rules := physics.Settings.In(e.World())
	free := func(at ecs.BlockPos) bool { return !rules.Solid(e.Block(at)) && !rules.Wet(e.Block(at)) }
	for range columns {
		way := ecs.Vec3{X: float64(2*e.Rand().Float64()) - 1, Z: float64(2*e.Rand().Float64()) - 1}
		if squared := way.Dot(way); squared < 0.25 || squared > 1 {
			continue
		}
		level := world.BlockAt(e.Position().Add(way.Scale(radius)))
		for up := range int32(climb + 1) {
			for _, at := range [...]ecs.BlockPos{level.Add(0, up, 0), level.Add(0, -up, 0)} {
				if rules.Solid(e.Block(at.Add(0, -1, 0))) && free(at) && free(at.Add(0, 1, 0)) {
					return ecs.Vec3{X: float64(at.X) + 0.5, Y: float64(at.Y), Z: float64(at.Z) + 0.5}, true
				}
			}
		}
	}
	return ecs.Vec3{}, false
}
