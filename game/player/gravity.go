package player

import (
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/physics"
	"github.com/worldmesh/worldmesh/world"
)

// lentType marks a player whose body came from [Rules.Gravity], and so goes in a world without that.
var lentType = ecs.Define("player.LentBody", world.Empty)

// abyss is the height below which a player has fallen off the map.
const abyss = -256

// hasPhysics reports whether the plugin runs in a world. All of a game's worlds know its components.
func hasPhysics(w *world.World) bool { return slices.Contains(w.Game().Plugins(), physics.Plugin.Name) }

// weigh gives a player a body once they move, so that one who only logs in stays where they were.
func weigh(e world.Entity, moving bool) {
	wanted := Settings.In(e.World()).Gravity && hasPhysics(e.World())
	switch lent := world.Has(e, lentType); {
	case wanted && moving && !world.Has(e, physics.BodyType):
		body := physics.Person
		body.Step, body.Buoyancy = 1, 1.1 // Walk has no way to jump or to swim up.
		world.Put(e, physics.BodyType, body)
		world.Put(e, lentType, struct{}{})
	case lent && !wanted:
		world.Remove(e, physics.BodyType)
		world.Remove(e, lentType)
	case lent && e.Position().Y < abyss:
		world.Get(e, motion.VelocityType).Velocity.Y = 0
		_ = e.Teleport(e.World(), e.World().Spec().SpawnPoint) // The world has checked its spawn point.
		e.Tell("You have fallen off the map, and are back at the spawn point.")
	}
}
