package main

import (
	"cmp"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/instance"
	"github.com/worldmesh/worldmesh/game/interaction"
	"github.com/worldmesh/worldmesh/world"
)

// The crypt is a row of halls that leads north from the origin, with the lich in the last.
const halls, hallLength = 4, 20

// A player asks a gate, which alone knows whether it is in range, and the gate lets them through.
var (
	knock = world.DefineMessage("Knock", codec.Derive(interaction.Aim{}))
	admit = world.DefineMessage("Admit", world.Empty)
)

var crypt = []world.Part{
	interaction.Rule{Name: "enter", Range: 6, Cooldown: 1, Do: func(e world.Entity, use *interaction.Use) error {
		knock.Send(e, *interaction.TargetEntity.Get(&use.Context.Meta, &use.Context), use.Aim)
		return nil
	}}.Part(),
	knock.Handle(ecs.All(lookType), func(e world.Entity, player ecs.Ref, aim interaction.Aim) {
		if *world.Get(e, lookType) == "Gate" && aim.Reaches(e) {
			admit.Send(e, player, struct{}{})
		}
	}),
	admit.Handle(ecs.All(world.PlayerRefType), passGate),
	knock.Fleeting(),
	admit.Fleeting(),
	world.Populate(haunt),
}

// passGate leads out of a crypt, or into one. A guild shares its crypt, which closes when it has stood empty a while.
func passGate(e world.Entity, _ ecs.Ref, _ struct{}) {
	if e.World().Template() == "crypt" {
		e.GoBack()
		return
	}
	party := cmp.Or(guildOf(e), e.Ref().String())
	instance.Enter(e, world.InstanceSpec{Template: "crypt", Name: "crypt-" + party, EmptySeconds: 30})
}

func (c canvas) drawCrypt() {
	c.box("Masonry", -9, -2, -halls*hallLength, 9, 7, 4)
	c.box("", -2, 0, -halls*hallLength+2, 2, 3, 3)
	c.drawArch(0, 0, 2)
	for hall := range int32(halls) {
		south := -hall*hallLength - 4
		c.box("", -8, 0, south-14, 8, 6, south)
		c.box("Awning", -1, -1, south-14, 1, -1, south)
		for _, pillar := range [][2]int32{{-5, 3}, {5, 3}, {-5, 11}, {5, 11}} {
			c.column("Masonry", pillar[0], south-pillar[1], 0, 6)
			c.column("Lamp", pillar[0], south-pillar[1], 3, 3)
		}
	}
}

// haunt fills each new crypt: every hall has one more beast than the last.
func haunt(p *world.Population) error {
	if p.World().Template() != "crypt" {
		return nil
	}
	for hall := range halls {
		for n := range hall + 1 {
			at := ecs.Vec3{X: float64(2*n-hall) + 0.5, Z: float64(-hall*hallLength - 15 + p.Rand().IntN(3))}
			h, kind := ecs.NewHolder(ecs.TransformType.With(ecs.Transform{Position: at})), "Skeleton"
			if n == halls-1 {
				kind = "Lich"
			}
			makeBeast(h, kind)
			p.Spawn(h)
		}
	}
	return nil
}
