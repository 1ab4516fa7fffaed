// Package poison hurts an entity at intervals until it wears off. It is the shortest whole plugin: a component, its
// codec and a system.
package poison

import (
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/world"
)

// Poison deals its damage once in every TickInterval seconds, RemainingTicks more times.
type Poison struct {
	DamagePerTick  float64
	TickInterval   float64
	RemainingTicks int32
	// ElapsedTime is the seconds since it last hurt.
	ElapsedTime float64
	PoisonName  string
}

var poisonCodec = codec.Builder(Poison{DamagePerTick: 5, TickInterval: 1, RemainingTicks: 10, PoisonName: "Poison"},
	codec.Field("DamagePerTick", codec.Double, func(p *Poison) *float64 { return &p.DamagePerTick },
		codec.GreaterThan(0.0)),
	codec.Field("TickInterval", codec.Double, func(p *Poison) *float64 { return &p.TickInterval }, codec.AtLeast(0.0)),
	codec.Field("RemainingTicks", codec.Integer, func(p *Poison) *int32 { return &p.RemainingTicks }),
	codec.Field("ElapsedTime", codec.Double, func(p *Poison) *float64 { return &p.ElapsedTime }),
	codec.Field("PoisonName", codec.String, func(p *Poison) *string { return &p.PoisonName }, codec.NonNull[string]()),
)

// PoisonType is the component of an entity that is poisoned.
var PoisonType = ecs.Define("Poison", poisonCodec)

// Plugin adds poison to a game.
var Plugin = world.Plugin{
	Name:       "poison",
	Parallel:   true,
	Needs:      []string{"combat"},
	Components: []ecs.Component{PoisonType},
	Parts: []world.Part{
		world.Private(PoisonType),
		world.System{Name: "poison", Query: ecs.All(PoisonType), Each: work},
	},
}

func work(e world.Entity) {
	p := world.Get(e, PoisonType)
	if p.ElapsedTime += e.Dt(); p.ElapsedTime >= p.TickInterval && p.RemainingTicks > 0 {
		p.ElapsedTime = 0
		p.RemainingTicks--
		combat.Hurt(e, combat.Hit{Amount: p.DamagePerTick})
	}
	if p.RemainingTicks <= 0 {
		world.Remove(e, PoisonType)
	}
}
