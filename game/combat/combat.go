// Package combat gives entities health, and ends them when it runs out. It shows messages between entities, transient
// meta, and an event that other plugins can intercept.
package combat

import (
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/meta"
	"github.com/worldmesh/worldmesh/world"
)

// Health is how much more damage an entity can take.
type Health struct{ Value, Max float64 }

// HealthType is the component of anything that can be hurt.
var HealthType = ecs.Define("Health", codec.Derive(Health{Value: 100, Max: 100}))

// Hit is damage done.
type Hit struct {
	Amount float64
	// Source is who gets the credit, or zero for nobody.
	Source ecs.Ref
}

// Damage hurts an entity, near or far.
var Damage = world.DefineMessage("Damage", codec.Builder(Hit{},
	codec.Field("Amount", codec.Double, func(h *Hit) *float64 { return &h.Amount }, codec.AtLeast(0.0)),
	codec.Field("Source", ecs.RefCodec, func(h *Hit) *ecs.Ref { return &h.Source }),
))

// The meta keys are transient: they cross borders, but do not outlast a crash.
var (
	LastAttacker = meta.Register[ecs.Ref, ecs.Ref](ecs.EntityMeta, nil,
		meta.Named("last_attacker"), meta.WithCodec(ecs.RefCodec))
	// LastAttackTime is a tick.
	LastAttackTime = meta.Register[ecs.Ref, int64](ecs.EntityMeta, nil, meta.Named("last_attack_time"))
	// Cooldowns holds the tick from which each action may be used again.
	Cooldowns = meta.Register(ecs.EntityMeta, func(ecs.Ref) map[string]int64 { return map[string]int64{} },
		meta.Named("cooldowns"))
)

// Death is the end of an entity's health. A listener that sets either flag should also give it some back.
type Death struct {
	// Killer is the last attacker, or zero.
	Killer ecs.Ref
	// Prevented calls the death off, and nobody is rewarded.
	Prevented bool
	// Respawns keeps the entity in the world, although it has died.
	Respawns bool
}

// Dying happens to an entity whose health has reached zero.
var Dying = world.DefineEvent[Death]("Dying")

// killXP is what the last attacker earns by a death.
const killXP = 10

// Plugin adds health and damage to a game.
var Plugin = world.Plugin{
	Name:       "combat",
	Parallel:   true,
	Needs:      []string{"progress"},
	Components: []ecs.Component{HealthType},
	Meta:       []meta.AnyKey{LastAttacker, LastAttackTime, Cooldowns},
	Parts: []world.Part{
		world.Visible(HealthType),
		Damage.Handle(ecs.All(HealthType), func(e world.Entity, _ ecs.Ref, hit Hit) { Hurt(e, hit) }),
	},
}

// Hurt damages the entity that is being visited, if it has health. To hurt another, send it [Damage].
func Hurt(e world.Entity, hit Hit) {
	health := world.Get(e, HealthType)
	if health == nil || e.Despawned() {
		return
	}
	if !hit.Source.IsZero() {
		*world.Meta(e, LastAttacker), *world.Meta(e, LastAttackTime) = hit.Source, e.Now()
	}
	if health.Value = max(health.Value-hit.Amount, 0); health.Value == 0 {
		die(e)
	}
}

func die(e world.Entity) {
	var death Death
	if attacker, ok := LastAttacker.GetIfPresent(e.Meta()); ok {
		death.Killer = *attacker
	}
	if death = Dying.Emit(e, death); death.Prevented {
		return
	}
	if !death.Killer.IsZero() {
		progress.GainXP.Send(e, death.Killer, progress.Gain{Amount: killXP})
	}
	if death.Respawns {
		LastAttacker.Remove(e.Meta())
	} else {
		e.Despawn()
	}
}

// Use reports whether an entity may take an action now. If so, it may not again for some ticks.
func Use(e world.Entity, action string, cooldown int64) bool {
	ready := *world.Meta(e, Cooldowns)
	if e.Now() < ready[action] {
		return false
	}
	ready[action] = e.Now() + cooldown
	return true
}
