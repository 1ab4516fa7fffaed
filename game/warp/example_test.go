package warp_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/warp"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

func Example() {
	w := worldtest.New(nil, `{"Name": "town", "Settings": {"warp": {"Places": [
		{"Name": "Old Mine", "Position": {"X": 900, "Y": 12, "Z": -40}},
		{"Name": "Market", "Position": {"X": 3, "Y": 64, "Z": 3}, "Yaw": 1.5}
	]}}}`, world.Players, warp.Plugin)
	ada := w.Join("Ada")
	fmt.Println(ada.Command("/warp"))
	fmt.Println(ada.Command("/warp moon"))
	fmt.Println(ada.Command("/warp old mine"), worldtest.Get(w, ada.Ref, ecs.TransformType).Position)
	// Output:
	// [The warps are: Market, Old Mine.]
	// [/warp: there is no warp "moon"; /warp lists them]
	// [Warped to Old Mine, in town.] {900 12 -40}
}
