package cli

import (
	"context"
	"fmt"

	"github.com/worldmesh/worldmesh/internal/cuts"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// checkCuts compares the largest regions on one node with the run's own cut, with the smallest regions on three nodes,
// and with a run that is exported and resumed on another cut half-way.
func (c *runCommand) checkCuts(ctx context.Context, a *app, start *origin) error {
	own := cuts.Cut{Nodes: c.Nodes, RegionChunks: start.world.Spec().RegionChunks}
	finest := cuts.Cut{Nodes: 3, RegionChunks: cuts.FewestChunks(start.world)}
	progress := newProgress(a, c.Ticks)
	defer progress.clear()
	check := cuts.Check{
		Load: func(regionChunks int) (*world.World, shard.LockstepPopulation, error) {
			recut, err := c.load(a.game, &regionChunks)
			if err != nil {
				return nil, nil, err
			}
			return recut.world, recut.populate, nil
		},
		From: start.tick, Ticks: c.Ticks, Cuts: []cuts.Cut{own, finest}, Progress: progress.reach,
		ResumeAfter: c.Ticks / 2, ResumeOn: cuts.Cut{Nodes: 2, RegionChunks: finest.RegionChunks + 1},
	}
	if err := check.Run(ctx); err != nil {
		return fmt.Errorf("--check-cuts: %w", err)
	}
	progress.clear()
	a.log.Info("every cut, and a resume, gave the same state at every tick", "cuts", fmt.Sprint(check.Cuts))
	return nil
}
