// Command worldmesh simulates and serves worlds of the stock game.
package main

import (
	"github.com/worldmesh/worldmesh"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/flock"
	"github.com/worldmesh/worldmesh/game/interaction"
	"github.com/worldmesh/worldmesh/game/item"
	"github.com/worldmesh/worldmesh/game/life"
	"github.com/worldmesh/worldmesh/game/moderation"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/physics"
	"github.com/worldmesh/worldmesh/game/player"
	"github.com/worldmesh/worldmesh/game/poison"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/game/shop"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/game/warp"
	_ "github.com/worldmesh/worldmesh/with/parquet"
	_ "github.com/worldmesh/worldmesh/with/s3"
	"github.com/worldmesh/worldmesh/world"
)

func main() {
	worldmesh.Main(
		motion.Plugin, combat.Plugin, poison.Plugin, progress.Plugin, trade.Plugin, flock.Plugin, life.Plugin,
		physics.Plugin, world.Players, player.Plugin, interaction.Plugin, item.Plugin, shop.Plugin, moderation.Plugin,
		warp.Plugin,
	)
}
