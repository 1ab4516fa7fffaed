// Package progress keeps experience, levels and titles. It shows persistent meta: data that any entity can have with no
// component for it, and that is saved whenever it changes.
package progress

import (
	"math"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/meta"
	"github.com/worldmesh/worldmesh/world"
)

// The meta keys. Read and change them with [world.Meta].
var (
	XP    = meta.RegisterPersistent(ecs.EntityMeta, "xp", codec.Long, func(ecs.Ref) int64 { return 0 })
	Level = meta.RegisterPersistent(ecs.EntityMeta, "level", codec.Long, func(ecs.Ref) int64 { return 1 })
	Title = meta.RegisterPersistent(ecs.EntityMeta, "player_title", codec.String, func(ecs.Ref) string { return "" })
)

// Gain is experience earned.
type Gain struct{ Amount int64 }

// GainXP gives any entity experience.
var GainXP = world.DefineMessage("GainXP", codec.Builder(Gain{},
	codec.Field("Amount", codec.Long, func(g *Gain) *int64 { return &g.Amount }, codec.AtLeast[int64](0)),
))

// Promotion is a rise in level.
type Promotion struct{ From, To int64 }

// Promoted happens to an entity whose level has risen.
var Promoted = world.DefineEvent[Promotion]("Promoted")

// Plugin adds experience to a game.
var Plugin = world.Plugin{
	Name:     "progress",
	Parallel: true,
	Meta:     []meta.AnyKey{XP, Level, Title},
	Parts: []world.Part{
		GainXP.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, gain Gain) { Grant(e, gain.Amount) }),
	},
}

const xpPerLevel = 100

// Grant gives experience to the entity that is being visited. Its level rises while xp is at least 100 times that.
func Grant(e world.Entity, amount int64) {
	xp, level := world.Meta(e, XP), world.Meta(e, Level)
	*xp += min(amount, math.MaxInt64-max(*xp, 0))
	if before, earned := *level, *xp/xpPerLevel+1; earned > before {
		*level = earned
		Promoted.Emit(e, Promotion{From: before, To: earned})
	}
}
