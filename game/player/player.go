// Package player gives connected players something to do: walk, fight, build, and type commands. It shows the join
// event, input, interactions and commands. Nothing in it runs where there is no player.
package player

import (
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/item"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/physics"
	"github.com/worldmesh/worldmesh/game/poison"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/world"
)

// Rules are the plugin's settings.
type Rules struct {
	// Speed is how fast a player walks, in blocks a second.
	Speed float64 `codec:",min=0,max=1000"`
	// Coins and Kit are what a player gets who joins with no wallet, or with no inventory.
	Coins int64 `codec:",min=0"`
	Kit   []item.Stack
	// Gravity gives each player a body with their first step, so that they fall, stop at blocks and climb steps of one.
	// It needs plugin physics.
	Gravity bool
}

// Settings are found under "player" in a world file.
var Settings = world.DefineSettings(codec.Derive(Rules{
	Speed: 8, Coins: 100, Kit: []item.Stack{{ID: "Stone", Quantity: 32}},
}))

// Plugin adds the stock rules for players to a game.
var Plugin = world.Plugin{
	Name:       "player",
	Parallel:   true,
	Needs:      []string{"world.Players", "combat", "interaction", "item", "motion", "poison", "progress", "trade"},
	Components: []ecs.Component{strideType, lentType},
	Parts: slices.Concat(walking, fighting, building, commands, travelling, []world.Part{
		Settings,
		world.OnJoin(equip),
		combat.Dying.Listen(respawn),
		progress.Promoted.Listen(func(e world.Entity, p *progress.Promotion) {
			e.Tell("You have reached level %d.", p.To)
		}),
	}),
}

var connected = ecs.All(world.PlayerRefType)

func equip(join *world.Join) error {
	h, rules := join.Holder, Settings.In(join.World)
	combat.HealthType.In(h).Ensure()
	motion.VelocityType.In(h).Ensure()
	if !h.Has(trade.WalletType) {
		h.PutValue(trade.WalletType.With(trade.Wallet{Coins: rules.Coins}))
	}
	if !h.Has(item.InventoryType) {
		h.PutValue(item.InventoryType.With(item.Inventory{Slots: rules.Kit}))
	}
	return nil
}

func respawn(e world.Entity, death *combat.Death) {
	if death.Prevented || !world.Has(e, world.PlayerRefType) {
		return
	}
	death.Respawns = true
	health := world.Get(e, combat.HealthType)
	health.Value = health.Max
	world.Remove(e, poison.PoisonType)
	if v := world.Get(e, motion.VelocityType); v != nil && world.Has(e, physics.BodyType) {
		*v = motion.Velocity{} // or one who died falling would land as hard at the spawn point
	}
	_ = e.Teleport(e.World(), e.World().Spec().SpawnPoint) // The world has checked its spawn point.
	e.Tell("You have died, and start again at the spawn point.")
}
