package simulator

import (
	"cmp"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/broadcast"
	"github.com/worldmesh/worldmesh/internal/node/pause"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// narrowRegions is the most in a world that starts with all of them awake, as on a real node.
const narrowRegions = 256

// World is one of the worlds that a [Cluster] hosts.
type World struct {
	// Firsts are the commits that populate the world.
	Firsts []*shard.Commit

	cluster *Cluster
	// name is the world's ID.
	name string
	// build is the first world as the game that was started last makes it. Any other is in builds, by game, as well.
	build  *world.World
	builds map[*world.Game]*world.World
	// made is nil for a world from a file. Otherwise some nodes may not yet know of it, or may know it to be deleted.
	made    *worldrecord.Made
	unknown [nodes]bool
	deleted bool
	// clock is the stored one, and replicas holds each node's copy.
	clock    shard.Clock
	replicas [nodes]pause.Replica
	boards   [nodes]broadcast.Board
	// reported holds the regions that have ever given a part, which in a wide world are few.
	reported map[region.Key]bool
	// hold is that which the first node has on the world, or nil.
	hold *pause.Hold
}

// AddWorld hosts another world of the same game, which populate fills.
func (c *Cluster) AddWorld(build *world.World, populate func(func(wire.Parcel)) error) (_ *World, err error) {
	w := c.host(build, shard.Clock{Version: 1, Rate: build.Spec().TickRate, Since: c.now})
	if w.Firsts, err = firstsOf(c.configOf(c.build, 0), w.name, populate); err != nil {
		return nil, err
	}
	w.Populate()
	return w, c.err
}

func (c *Cluster) host(build *world.World, clock shard.Clock) *World {
	w := &World{cluster: c, name: build.ID(), build: build, clock: clock}
	w.builds, w.clock.Paused = map[*world.Game]*world.World{engine.WholeGame(build): build}, c.resting
	w.readClock()
	c.worlds = append(c.worlds, w)
	c.World = c.worlds[0]
	c.changes++
	return w
}

// firstsOf returns the commits that populate a world.
func firstsOf(config shard.Config, id string, populate func(func(wire.Parcel)) error) ([]*shard.Commit, error) {
	population, sites := shard.NewPopulation(config, id), map[region.Key]bool{}
	var refused error
	if err := populate(func(p wire.Parcel) {
		sites[p.Site(id)], refused = true, cmp.Or(refused, population.Add(p))
	}); err != nil {
		return nil, err
	}
	if len(sites) > narrowRegions {
		population.Sleep()
	}
	return slices.Collect(population.Commits()), refused
}

// Populate stores the world's first commits. A node that started beside the others, and is slow, may do so at any time.
func (w *World) Populate() {
	for _, first := range w.Firsts {
		w.cluster.create(first)
	}
}

// worldOf returns a region's world, or nil if it has none that is hosted.
func (c *Cluster) worldOf(key region.Key) *World {
	for _, w := range c.worlds {
		if w.name == key.World {
			return w
		}
	}
	return nil
}

// Tick returns the tick that the world's clock shows.
func (w *World) Tick() int64 { return w.clock.Due(w.cluster.now) }

// Site returns the region that holds an edit's block or dead letters.
func (w *World) Site(edit *wire.Edit) region.Key {
	if !edit.Verb.AtBlock() {
		return broadcast.Home(w.name)
	}
	at := ecs.Vec3{X: float64(edit.Block[0]), Y: float64(edit.Block[1]), Z: float64(edit.Block[2])}
	return region.Key{World: w.name, ID: engine.RegionAt(w.build, at)}
}

// Export returns the lines of an export of a world that is at rest, in no order.
func (w *World) Export() (all []wire.Line, err error) {
	c, waiting := w.cluster, 0
	for _, key := range c.keys {
		if key.World != w.name {
			continue
		}
		waiting++
		c.insist(func(respond func(shard.Outcome)) {
			c.reach(key, func(o *owner) { o.Export(o.expect(respond)) })
		}, func(outcome shard.Outcome) {
			lines, err := shard.DecodeLines(outcome.Body)
			c.fail(err)
			all, waiting = append(all, lines...), waiting-1
		})
	}
	err = c.RunUntil("every region exports", time.Minute, func() bool { return waiting == 0 })
	return all, err
}
