package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/interaction"
	"github.com/worldmesh/worldmesh/game/item"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/physics"
	"github.com/worldmesh/worldmesh/portable"
	"github.com/worldmesh/worldmesh/world"
)

const (
	eyeHeight               = 1.6
	arrowSpeed, arrowDamage = 40, 20
	appleHealth             = 25
	// safeLanding is the speed of a fall of four blocks.
	safeLanding = 16
	// abyss is the height at which a fall off the edge of an imported map ends.
	abyss = -64
)

var gear = []world.Part{
	interaction.Rule{Name: "shoot", Cooldown: 0.4, Do: shoot}.Part(),
	interaction.Rule{Name: "eat", Cooldown: 0.5, Do: eat}.Part(),
	interaction.Starting.Listen(limitBuilding),
	physics.Struck.Listen(func(arrow world.Entity, hit *physics.Impact) {
		if !hit.Body.IsZero() {
			archer := world.Get(arrow, physics.ProjectileType).Source
			combat.Damage.Send(arrow, hit.Body, combat.Hit{Amount: arrowDamage, Source: archer})
		}
	}),
	physics.Landed.Listen(func(e world.Entity, landing *physics.Landing) {
		if landing.Speed > safeLanding {
			combat.Hurt(e, combat.Hit{Amount: 3 * (landing.Speed - safeLanding)})
		}
	}),
	world.System{Name: "abyss", Query: ecs.All(physics.BodyType, combat.HealthType), Each: func(e world.Entity) {
		if e.Position().Y < abyss {
			combat.Hurt(e, combat.Hit{Amount: world.Get(e, combat.HealthType).Max})
		}
	}},
}

// consume takes one item from a player.
func consume(e world.Entity, id string) error {
	bag := world.Get(e, item.InventoryType)
	slot := bag.Find(id)
	if slot < 0 {
		return fmt.Errorf("you have no %s", id)
	}
	bag.TakeOne(slot)
	return nil
}

func shoot(e world.Entity, _ *interaction.Use) error {
	if world.Get(e, item.InventoryType).Find("Bow") < 0 {
		return errors.New("you have no Bow")
	}
	if err := consume(e, "Arrow"); err != nil {
		return err
	}
	from := *world.Get(e, ecs.TransformType)
	from.Position.Y += eyeHeight
	up, level := portable.Sincos(float64(from.Rotation.Pitch))
	left, ahead := portable.Sincos(float64(from.Rotation.Yaw))
	way := ecs.Vec3{X: -left * level, Y: up, Z: -ahead * level}
	e.Spawn(ecs.NewHolder(
		ecs.TransformType.With(from),
		lookType.With("Arrow"),
		motion.VelocityType.With(motion.Velocity{Velocity: way.Scale(arrowSpeed)}),
		physics.ProjectileType.With(physics.Projectile{Source: e.Ref(), Weight: 0.4, Seconds: 3}),
	))
	return nil
}

func eat(e world.Entity, _ *interaction.Use) error {
	health := world.Get(e, combat.HealthType)
	if health.Value >= health.Max {
		return errors.New("you are not hungry")
	}
	if err := consume(e, "Apple"); err != nil {
		return err
	}
	health.Value = min(health.Value+appleHealth, health.Max)
	return nil
}

// limitBuilding narrows two stock rules, which would let a player dig any block and place any item.
func limitBuilding(e world.Entity, use *interaction.Use) {
	switch c := &use.Context; use.Interaction.Name {
	case "break":
		if name := *interaction.HitDetail.Get(&c.Meta, c); name == "Bedrock" || name == "Masonry" {
			use.Refusal = errors.New("it is too hard")
		}
	case "place":
		held := world.Get(e, item.InventoryType).At(*interaction.TargetSlot.Get(&c.Meta, c))
		if held != nil && slices.Contains([]string{"Bow", "Arrow", "Apple"}, held.ID) {
			use.Refusal = errors.New("that item is not a block")
		}
	}
}
