package lockstep

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// World runs a whole world in memory, on the caller's goroutine. Its nodes exchange the same bytes as those of
// a real run. After an error it is of no further use.
type World struct {
	nodes []*Node
}

// NewWorld populates a world that is spread over a number of nodes. Tick is the last tick that has run: 0,
// unless the population comes from an export.
func NewWorld(w *world.World, nodes int, tick int64, populate Population) (*World, error) {
	return NewWorldOn(nil, w, nodes, tick, populate)
}

// NewWorldOn is NewWorld for a world whose regions may slice their systems over some cores.
func NewWorldOn(cores engine.Cores, w *world.World, nodes int, tick int64, populate Population) (*World, error) {
	plan, err := NewPlan(nodes, populate)
	if err != nil {
		return nil, err
	}
	lw := &World{}
	for i := range nodes {
		lw.nodes = append(lw.nodes, NewNode(Config{World: w, Plan: plan, Index: i, Tick: tick, Cores: cores}))
	}
	if err := populate.Fill(lw.nodes); err != nil {
		return nil, err
	}
	return lw, lw.advance()
}

// Fill offers the whole population to each of the nodes.
func (populate Population) Fill(nodes []*Node) error {
	var refused error
	err := populate(func(p wire.Parcel) {
		for _, n := range nodes {
			if refused == nil {
				refused = n.Offer(p)
			}
		}
	})
	return cmp.Or(err, refused)
}

// Resume returns the population that the lines of an export hold, for a world with any size of region.
func Resume(w *world.World, lines []wire.Line) Population {
	return func(yield func(wire.Parcel)) error {
		for _, line := range lines {
			parcels, err := engine.ImportLine(w, line.JSON)
			if err != nil {
				return fmt.Errorf("resuming from %.100s: %w", line.JSON, err)
			}
			for _, p := range parcels {
				yield(p)
			}
		}
		return nil
	}
}

// Run runs a number of ticks.
func (lw *World) Run(ticks int) error {
	for range ticks {
		if err := lw.advance(); err != nil {
			return err
		}
	}
	return nil
}

// advance takes every node through one call of [Node.Advance], a round at a time.
func (lw *World) advance() error {
	for _, n := range lw.nodes {
		defer n.stepper.abandon()
	}
	frames := make([][][]byte, len(lw.nodes))
	for {
		for i, n := range lw.nodes {
			var err error
			if frames[i], err = n.Step(frames[i]); err != nil {
				return err
			}
		}
		if frames[0] == nil {
			return nil
		}
		for i := range frames {
			for j := range i {
				frames[i][j], frames[j][i] = frames[j][i], frames[i][j]
			}
		}
	}
}

// Tick returns the last tick that has run.
func (lw *World) Tick() int64 { return lw.nodes[0].Tick() }

// Figures returns the world's figures.
func (lw *World) Figures() []byte { return lw.nodes[0].Figures() }

// Counts sums up the run so far.
func (lw *World) Counts() (counts Counts) {
	for _, n := range lw.nodes {
		counts.Add(n.Counts())
	}
	return counts
}

// Lines returns the lines of an export, in order and without its header. [Resume] takes them back.
func (lw *World) Lines() ([]wire.Line, error) {
	var lines export.Lines
	for _, n := range lw.nodes {
		if err := n.Export(lines.Add); err != nil {
			return nil, err
		}
	}
	return slices.Collect(lines.Sorted()), nil
}
