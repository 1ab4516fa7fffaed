package main

import (
	"errors"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/world"
)

// forestModel is a fire that starts along one edge of a forest, and spreads from each tree to its four neighbours.
var forestModel = world.Plugin{
	Name:     "forest",
	Parallel: true,
	Parts: []world.Part{
		forestSettings, burningFigure, burntFigure, world.Populate(plantForest),
		world.FieldSystem{Name: "forest.burn", Writes: []world.AnyField{forest}, Margin: 1, Each: burn},
	},
}

// plot is what stands in a cell. Each kind is a bit, so that four neighbours can be tested at once.
type plot uint8

const bare, tree, burning, burnt plot = 0, 1, 2, 4

var (
	forestSettings = world.DefineSettings(codec.Derive(struct {
		Density float64 `codec:",min=0,max=1"`
	}{Density: 0.6}))

	forest        = world.DefineField("Forest", bare)
	burningFigure = forest.FigureBy("Burning", func(_, _ int, p plot) (float64, bool) { return 1, p == burning })
	burntFigure   = forest.FigureBy("Burnt", func(x, _ int, p plot) (float64, bool) { return float64(x), p == burnt })
)

func plantForest(p *world.Population) error {
	bounds, density := p.World().Spec().Bounds, forestSettings.In(p.World()).Density
	if bounds == nil {
		return errors.New("a forest needs Bounds in the world file")
	}
	forest.Fill(p, *bounds, func(x, _ int) plot {
		switch {
		case p.Rand().Float64() >= density:
			return bare
		case int64(x) == bounds.MinX:
			return burning
		}
		return tree
	})
	return nil
}

func burn(t world.Tile) {
	for z := range t.Depth {
		next := forest.Next(t, z)
		left, right, up, down := forest.Row(t, -1, z), forest.Row(t, 1, z), forest.Row(t, 0, z-1), forest.Row(t, 0, z+1)
		for x, p := range next {
			if (p|left[x]|right[x]|up[x]|down[x])&burning == 0 {
				continue
			}
			switch p {
			case burning:
				next[x] = burnt
			case tree:
				next[x] = burning
			}
		}
	}
}
