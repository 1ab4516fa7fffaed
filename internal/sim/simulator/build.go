package simulator

import (
	"cmp"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/broadcast"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// A build is the world as one version of the game makes it. During a rolling upgrade the nodes have different ones.

// Place returns the build that should run a region, and its place among [Cluster.Builds]. As in a real cluster, that
// is the first which has not found the region's data too new, or else the first.
func (c *Cluster) Place(key region.Key) (build *world.World, index int) {
	builds := []*world.World{c.build}
	if c.Builds != nil {
		builds = c.Builds(key)
	}
	able := func(w *world.World) bool { return !slices.Contains(c.tooOld[key], w) }
	index = max(slices.IndexFunc(builds, able), 0)
	return builds[index], index
}

// configOf returns what a node with a build of the first world loads regions with.
func (c *Cluster) configOf(build *world.World, node int) shard.Config {
	game, first := engine.WholeGame(build), []*world.World{build}
	worlds := func() []*world.World {
		known := first
		for _, w := range c.worlds[1:] {
			if !w.unknown[node] {
				known = append(known, w.buildOf(game))
			}
		}
		return known
	}
	return shard.Config{
		Game:      game,
		Exports:   func(string) int { return c.exports[node] },
		Universe:  engine.NewChangingUniverse(worlds, func() []world.Presence { return c.roster.Players(c.now) }),
		Homes:     func() int { return c.Homes },
		Slack:     func() time.Duration { return c.Slack },
		NetworkID: func() uint64 { c.lastNetworkID++; return c.lastNetworkID },
	}
}

// Build returns the world as the game that was started last makes it.
func (w *World) Build() *world.World {
	if c := w.cluster; w != c.World {
		return w.buildOf(engine.WholeGame(c.build))
	}
	return w.build
}

// buildOf returns a world other than the first, as a game makes it.
func (w *World) buildOf(game *world.Game) *world.World {
	if w.builds[game] == nil {
		built, err := game.World(w.build.Spec())
		if w.made != nil {
			built, err = w.made.World(game)
		}
		w.cluster.fail(err)
		w.builds[game] = cmp.Or(built, w.build)
	}
	return w.builds[game]
}

// moveIfOutdated hands a region over once it has met newer data, if some node has another build.
func (c *Cluster) moveIfOutdated(o *owner) {
	key := o.fence.Region
	if c.Builds == nil || !o.Status().Outdated {
		return
	}
	if !slices.Contains(c.tooOld[key], o.build) {
		c.tooOld[key] = append(c.tooOld[key], o.build)
	}
	if next, _ := c.Place(key); !slices.Contains(c.tooOld[key], next) {
		o.Release(true)
	}
}

// Upgrade stops every region, as the last node of a cluster does, and hosts another build's world on the same storage.
// That takes the place of the first world, and goes on with its clock, even if it has another name.
func (c *Cluster) Upgrade(w *world.World) error {
	old := slices.Clone(c.owners)
	for _, o := range old {
		c.input(o, func() { o.Release(false) })
	}
	if c.build = w; w.Spec().Name != c.name {
		c.name, c.boards = w.Spec().Name, [nodes]broadcast.Board{}
	}
	return c.RunUntil("the old build stops", time.Minute, func() bool {
		return !slices.ContainsFunc(old, func(o *owner) bool { return !o.dead })
	})
}

// Roll follows a change of [Cluster.Builds], which has added w. It hands over the regions that now belong to another
// build, and has w read players' input and figures.
func (c *Cluster) Roll(w *world.World) {
	c.build = w
	for _, o := range slices.Clone(c.owners) {
		if build, _ := c.Place(o.fence.Region); build != o.build {
			c.input(o, func() { o.Release(true) })
		}
	}
}
