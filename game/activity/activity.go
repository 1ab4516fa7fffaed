// Package activity lets the parts of a world that nobody is near stand still, so that their regions sleep. It shows a
// signal, and the engine's mark for entities that systems skip.
package activity

import (
	"cmp"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

// Ambient is on an entity that runs only near a [Keeper]. It wakes within a second of one coming, and becomes inactive
// three seconds after the last has gone. To have it start so, give it [world.InactiveType] too.
type Ambient struct {
	// Alone is the seconds for which it has run since it last heard from a keeper.
	Alone float64
}

// Keeper keeps running the [Ambient] entities in every chunk within a distance of it, which may be beyond Reach.
// A connected player who has none keeps the distance in the [Settings].
type Keeper struct {
	Distance float64 `codec:",min=0,max=512"`
}

// The plugin's components.
var (
	AmbientType = ecs.Define("activity.Ambient", codec.Derive(Ambient{}), ecs.Continuous)
	KeeperType  = ecs.Define("activity.Keeper", keeperCodec)
)

var keeperCodec = codec.Derive(Keeper{Distance: 64})

// Settings are found under "activity" in a world file. They are for players.
var Settings = world.DefineSettings(keeperCodec)

// patience is how many seconds an entity runs alone. Keepers signal once a second, so one or two may come late.
const patience = 3

var nearby = world.DefineSignal("activity.Nearby")

// Plugin adds keepers and ambient entities to a game.
var Plugin = world.Plugin{
	Name:       "activity",
	Parallel:   true,
	Needs:      []string{"world.Players"},
	Components: []ecs.Component{AmbientType, KeeperType},
	Parts: []world.Part{
		Settings,
		world.System{
			Name: "activity.keep", Query: ecs.Any(KeeperType, world.PlayerRefType).All(ecs.TransformType), Each: keep,
		},
		world.System{Name: "activity.tire", Query: ecs.All(AmbientType, ecs.TransformType), Batch: tire},
		nearby.Handle(ecs.All(AmbientType), func(e world.Entity) {
			world.Get(e, AmbientType).Alone = 0
			wake(e)
		}),
		world.Hook{Name: "activity", Query: ecs.All(AmbientType), Lost: wake},
	},
}

// keep has all keepers signal in the same tick, so that an entity hears once however many are near.
func keep(e world.Entity) {
	if e.Now()%int64(e.World().Spec().TickRate) != 0 {
		return
	}
	keeper := cmp.Or(world.Get(e, KeeperType), Settings.In(e.World()))
	nearby.SendNear(e, e.Position(), keeper.Distance)
}

func tire(b world.Batch) {
	all := world.Column(b, AmbientType)
	for i := range all {
		if all[i].Alone += b.Dt(); all[i].Alone > patience {
			world.Put(b.Entity(i), world.InactiveType, struct{}{})
		}
	}
}

func wake(e world.Entity) {
	if world.Has(e, world.InactiveType) {
		world.Remove(e, world.InactiveType)
	}
}
