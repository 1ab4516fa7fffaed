package game_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/poison"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/world"
)

// A game takes only the stock plugins that it wants, and is told which others those need.
func Example() {
	_, err := world.NewGame(poison.Plugin)
	fmt.Println(err)

	game, _ := world.NewGame(poison.Plugin, combat.Plugin, progress.Plugin)
	fmt.Println(game.Plugins(), game.Systems())
	// Output:
	// plugin "poison": it needs plugin "combat", which is missing; add that to the game's plugins
	// [combat poison progress] [poison]
}
