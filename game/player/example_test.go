package player_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/interaction"
	"github.com/worldmesh/worldmesh/game/item"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/player"
	"github.com/worldmesh/worldmesh/game/poison"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

func Example() {
	w := worldtest.New(nil, `{"Name": "town"}`, world.Players, player.Plugin, combat.Plugin,
		interaction.Plugin, item.Plugin, motion.Plugin, poison.Plugin, progress.Plugin, trade.Plugin)
	ann, bob := w.Join("Ann"), w.Join("Bob")
	fmt.Println(ann.Command("/pay bob 30"), bob.Told())
	fmt.Println(bob.Command("/pay ann 1"), ann.Told())
	// Output:
	// [You have sent 30 coins to bob.] [You have received 30 coins.]
	// [You have sent 1 coin to ann.] [You have received 1 coin.]
}
