package world

import (
	"fmt"
	"slices"
	"sort"

	"github.com/worldmesh/worldmesh/internal/patch/plane"
)

// maxBins is how many bins a histogram can have.
const maxBins = 64

// Histogram has the figure sort its measures into bins too, and returns it. Call it where the figure is defined. The
// edges, from 1 to 63 of them, must rise. Bin 0 takes the measures below the first edge, and each other those from its
// edge up to the next.
//
// A bin is a figure of its own, named like "Wealth_2", so it is written and read as any other is.
func (f *Figure) Histogram(edges ...float64) *Figure {
	f.edges, f.bins = slices.Clone(edges), nil
	for i := range len(edges) + 1 {
		f.bins = append(f.bins, &Figure{name: fmt.Sprintf("%s_%d", f.name, i), whole: f})
	}
	return f
}

// Bin returns one of the bins of a [Figure.Histogram].
func (f *Figure) Bin(i int) *Figure {
	if i < 0 || i >= len(f.bins) {
		panic(fmt.Sprintf("world: figure %s has %d bins, numbered from 0, and no bin %d", f.name, len(f.bins), i))
	}
	return f.bins[i]
}

// registerBins lists the bins right after their figure, among the game's.
func (f *Figure) registerBins(r *registrar) {
	sound := len(f.bins) != 1 && len(f.bins) <= maxBins
	for i, edge := range f.edges {
		sound = sound && plane.Finite(edge) && (i == 0 || edge > f.edges[i-1])
	}
	if !sound {
		r.refuse("the histogram of figure %q must have from 1 to %d finite edges that rise, got %v",
			f.name, maxBins-1, f.edges)
		return
	}
	for _, bin := range f.bins {
		if r.claim("figure", bin.name, bin) {
			r.game.figures = append(r.game.figures, bin)
		}
	}
}

func (f *Figure) binOf(x float64) int {
	return sort.Search(len(f.edges), func(i int) bool { return x < f.edges[i] })
}
