package graph_test

import (
	"fmt"
	"math/rand/v2"

	"github.com/worldmesh/worldmesh/graph"
)

// With no rewiring, a small world is a ring. In a model, take the random numbers from Population.Rand.
func ExampleSmallWorld() {
	for a, b := range graph.SmallWorld(rand.New(rand.NewPCG(1, 2)), 4, 2, 0) {
		fmt.Println(min(a, b), max(a, b))
	}
	// Unordered output:
	// 0 1
	// 1 2
	// 2 3
	// 0 3
}
