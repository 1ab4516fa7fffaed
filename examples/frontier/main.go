// Frontier is a small survival game, played in a browser. `make play` starts it.
//
// Walking, digging, building, fighting and shopping are stock plugins. This package adds the rest, a file for each:
// the land, beasts, gear, guilds and the crypt. Its client is in web/.
package main

import (
	"slices"

	"github.com/worldmesh/worldmesh"
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/activity"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/instance"
	"github.com/worldmesh/worldmesh/game/interaction"
	"github.com/worldmesh/worldmesh/game/item"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/physics"
	"github.com/worldmesh/worldmesh/game/player"
	"github.com/worldmesh/worldmesh/game/poison"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/game/shop"
	"github.com/worldmesh/worldmesh/game/spawner"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/game/warp"
	"github.com/worldmesh/worldmesh/world"
)

// lookType tells clients which model to draw, such as "Wolf".
var lookType = ecs.Define("Look", codec.String)

var frontier = world.Plugin{
	Name:       "frontier",
	Parallel:   true,
	Needs:      []string{"player", "walking", "shop", "spawner", "instance"},
	Components: []ecs.Component{lookType, beastType, renownType},
	Parts: slices.Concat(beasts, gear, guilds, crypt, []world.Part{
		world.Visible(lookType),
		world.Terrain(func(w *world.World, at ecs.ChunkPos, blocks *ecs.BlockChunk) {
			if c := (canvas{uint64(w.Spec().Seed), at, blocks}); w.Template() == "crypt" {
				c.drawCrypt()
			} else {
				c.drawLand()
			}
		}),
	}),
}

var plugins = []world.Plugin{
	frontier, world.Players, player.Plugin, interaction.Plugin, item.Plugin, shop.Plugin, trade.Plugin,
	motion.Plugin, physics.Plugin, physics.Walking, activity.Plugin, spawner.Plugin,
	combat.Plugin, poison.Plugin, progress.Plugin, instance.Plugin, warp.Plugin,
}

func main() { worldmesh.Main(plugins...) }
