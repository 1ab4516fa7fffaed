package cli

import (
	"context"
	"fmt"

	"github.com/worldmesh/worldmesh/internal/engine/lockstep"
	"github.com/worldmesh/worldmesh/internal/sim/cuts"
	"github.com/worldmesh/worldmesh/world"
)

func (c *runCommand) checkCuts(ctx context.Context, a *app, start *origin) error {
	load := func(regionChunks int) (*world.World, lockstep.Population, error) {
		recut, err := c.load(a.game, &regionChunks)
		if err != nil {
			return nil, nil, err
		}
		return recut.world, recut.populate, nil
	}
	progress := newProgress(a, c.Ticks, "ticks")
	defer progress.clear()
	check := cuts.NewCheck(start.world, c.Nodes, load, start.tick, c.Ticks)
	check.Progress = progress.reach
	if err := check.Run(ctx); err != nil {
		return fmt.Errorf("--check-cuts: %w", err)
	}
	progress.clear()
	a.log.Info("every cut, and a resume, gave the same state at every tick")
	if cuts.Indivisible(start.world) {
		a.log.Warn("the world fits in the smallest region, so no border was tested; check it with wider Bounds too")
	}
	return nil
}
