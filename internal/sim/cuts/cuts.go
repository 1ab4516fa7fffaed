// Package cuts checks that a game gives the same state however its world is cut, and finds where it does not.
package cuts

import (
	"context"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/cores"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/engine/lockstep"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// Cut is a way to divide a world.
type Cut struct{ Nodes, RegionChunks int }

func (c Cut) String() string {
	return fmt.Sprintf("--nodes %d --region-chunks %d", c.Nodes, c.RegionChunks)
}

// Whole is the cut that the others are compared with. Its only borders are far out, and along the two axes.
var Whole = Cut{Nodes: 1, RegionChunks: world.MaxRegionChunks}

// FewestChunks returns the smallest RegionChunks that a world's Reach allows.
func FewestChunks(w *world.World) int { return int(math.Ceil(w.Reach() / ecs.ChunkSize)) }

// Indivisible reports whether no cut puts a border inside a world's Bounds.
func Indivisible(w *world.World) bool {
	b, width := w.Spec().Bounds, float64(FewestChunks(w)*ecs.ChunkSize)
	within := func(low, high int64) bool { return math.Floor(float64(low)/width) == math.Floor(float64(high-1)/width) }
	return b != nil && within(b.MinX, b.MaxX) && within(b.MinZ, b.MaxZ)
}

// Loader returns a world with regions of a given width, and its population.
type Loader func(regionChunks int) (*world.World, lockstep.Population, error)

// Check runs a world on several cuts side by side, in memory.
type Check struct {
	Load Loader
	// From is the last tick that has run.
	From, Ticks int64

	Cuts []Cut
	// Resumes gives the cut of one more run, by the number of ticks after which it starts from an export. It goes on
	// until the next takes its place.
	Resumes map[int64]Cut

	// Progress, if set, is told how many ticks have been compared.
	Progress func(ticks int64)
}

// NewCheck returns the usual check of a world on some nodes: its own cut, the smallest regions on three nodes, and a
// run that is exported and resumed on another cut half-way.
func NewCheck(w *world.World, nodes int, load Loader, from, ticks int64) Check {
	own := Cut{Nodes: nodes, RegionChunks: w.Spec().RegionChunks}
	finest := Cut{Nodes: 3, RegionChunks: FewestChunks(w)}
	return Check{
		Load: load, From: from, Ticks: ticks, Cuts: []Cut{own, finest},
		Resumes: map[int64]Cut{ticks / 2: {Nodes: 2, RegionChunks: finest.RegionChunks + 1}},
	}
}

// trial is one of the runs.
type trial struct {
	name  string
	world *lockstep.World
	lines []wire.Line
}

// Run compares every run with the [Whole] after each tick, and returns the first [*Difference], or a fault.
func (c Check) Run(ctx context.Context) error {
	var trials []*trial
	for _, cut := range slices.Compact(append([]Cut{Whole}, c.Cuts...)) {
		t, err := c.start(cut, c.From, c.Load)
		if err != nil {
			return err
		}
		trials = append(trials, t)
	}
	straight := len(trials)
	for done := int64(0); ctx.Err() == nil; done++ {
		if cut, ok := c.Resumes[done]; ok {
			resumed, err := c.resume(cut, trials[0])
			if err != nil {
				return err
			}
			if d := firstDifference(trials); d != nil { // the run that gives way has had its last tick
				return d
			}
			trials = append(trials[:straight], resumed)
		}
		if d := firstDifference(trials); d != nil {
			return d
		}
		if c.Progress != nil {
			c.Progress(done)
		}
		if done == c.Ticks {
			return nil
		}
		var ticking errgroup.Group
		for _, t := range trials {
			ticking.Go(func() error { return t.run(1) })
		}
		if err := ticking.Wait(); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func firstDifference(trials []*trial) *Difference {
	for _, t := range trials[1:] {
		if d := compare(trials[0], t); d != nil {
			return d
		}
	}
	return nil
}

func (c Check) start(cut Cut, tick int64, load Loader) (*trial, error) {
	w, populate, err := load(min(cut.RegionChunks, world.MaxRegionChunks))
	if err != nil {
		return nil, err
	}
	t := &trial{name: cut.String()}
	var sliced engine.Cores
	if cut != Whole { // Slicing is one more way to cut, and lets the race detector see a Parallel plugin's mistakes.
		sliced = cores.Eager(3)
	}
	if t.world, err = lockstep.NewWorldOn(sliced, w, cut.Nodes, tick, populate); err != nil {
		return nil, fmt.Errorf("with %s: %w", t.name, err)
	}
	return t, t.run(0)
}

// resume starts a trial from the lines of another.
func (c Check) resume(cut Cut, from *trial) (*trial, error) {
	t, err := c.start(cut, from.world.Tick(), func(chunks int) (*world.World, lockstep.Population, error) {
		w, _, err := c.Load(chunks)
		return w, lockstep.Resume(w, from.lines), err
	})
	if err == nil {
		t.name += fmt.Sprintf(", resumed at tick %d", from.world.Tick())
	}
	return t, err
}

func (t *trial) run(ticks int) (err error) {
	if err = t.world.Run(ticks); err == nil {
		t.lines, err = t.world.Lines()
	}
	if err != nil {
		return fmt.Errorf("with %s: %w", t.name, err)
	}
	return nil
}
