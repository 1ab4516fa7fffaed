package life_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/life"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

func Example() {
	w := worldtest.New(nil, `{"Name": "board"}`, life.Plugin)
	for _, x := range []int32{-1, 0, 1} {
		w.PutBlock(world.Block{At: ecs.BlockPos{X: x}, Cell: ecs.Cell{Name: life.Block}})
	}
	w.Step(1)
	fmt.Printf("%q %q\n", w.Block(ecs.BlockPos{X: 1}).Name, w.Block(ecs.BlockPos{Z: 1}).Name)
	// Output: "" "Life"
}
