package player

import (
	"errors"
	"fmt"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/interaction"
	"github.com/worldmesh/worldmesh/game/item"
	"github.com/worldmesh/worldmesh/world"
)

// fistDamage is what an attack does before any weapon adds to it.
const fistDamage = 10

// blow is an attack on its way to its target.
type blow struct {
	Aim    interaction.Aim
	Amount float64 `codec:",min=0"`
	Source ecs.Ref
}

var strike = world.DefineMessage("player.Strike", codec.Derive(blow{}))

var fighting = []world.Part{
	interaction.Rule{Name: "attack", Range: 4, Cooldown: 0.5, Prepare: wield, Do: attack}.Part(),
	strike.Handle(ecs.All(combat.HealthType), struck),
	strike.Returned(func(e world.Entity, _ ecs.Ref, _ blow) { e.Tell("Cannot attack: %v.", errNoTarget) }),
	// Nobody comes back to find that they were hurt as they left.
	strike.Fleeting(),
	combat.Damage.Fleeting(),
}

var errNoTarget = errors.New("there is nothing to hit")

// wield works out the damage, with the stack in the target slot as the weapon.
func wield(e world.Entity, use *interaction.Use) {
	hit := combat.Hit{Amount: fistDamage}
	if slot, ok := interaction.TargetSlot.GetIfPresent(&use.Context.Meta); ok {
		if weapon := world.Get(e, item.InventoryType).At(*slot); weapon != nil && item.Damage.Has(&weapon.Meta) {
			hit.Amount += *item.Damage.Get(&weapon.Meta, weapon)
		}
	}
	interaction.Damage.Put(&use.Interaction.Meta, hit)
}

func attack(e world.Entity, use *interaction.Use) error {
	target, hit, ok := use.Interaction.Strike(&use.Context)
	if !ok || target == e.Ref() {
		return errNoTarget
	}
	strike.Send(e, target, blow{use.Aim, hit.Amount, hit.Source})
	return nil
}

func struck(e world.Entity, attacker ecs.Ref, b blow) {
	if b.Aim.Reaches(e) {
		combat.Hurt(e, combat.Hit{Amount: b.Amount, Source: b.Source})
	} else {
		interaction.Reply.Send(e, attacker, fmt.Sprintf("Cannot attack: %v.", interaction.ErrTooFar))
	}
}
