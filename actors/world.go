package actors

import (
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// World is a world to host, and what it holds when it is new.
type World struct {
	World *world.World
	// Digest stands for what Populate yields, so that two different files never each populate a part.
	Digest   string
	Populate func(func(wire.Parcel)) error
}

// servedWorld is a node's knowledge of one world.
type servedWorld struct {
	*world.World
	name     string
	contents func(func(wire.Parcel)) error
	clock    *worldClock
	board    worldBoard
}

// World returns a hosted world, or nil if there is none of that name.
func (n *Node) World(name string) *world.World { return n.shard.Universe.World(name) }

// Worlds returns the hosted worlds, in the order in which they were given.
func (n *Node) Worlds() []*world.World { return n.shard.Universe.Worlds() }

// served returns a hosted world, or a refusal.
func (n *Node) served(name string) (*servedWorld, error) {
	if w := n.worlds[name]; w != nil {
		return w, nil
	}
	return nil, wire.Refuse(wire.Absent, "there is no world %.100q", name)
}

// openWorlds checks every world against storage before it changes any, and then populates those that are new.
func (n *Node) openWorlds() error {
	n.worlds = map[string]*servedWorld{}
	for _, given := range n.config.Worlds {
		fresh := worldrecord.New(given.World.Spec(), given.Digest)
		if n.worlds[fresh.Name] != nil {
			return fmt.Errorf("two worlds are named %q", fresh.Name)
		}
		n.worlds[fresh.Name] = &servedWorld{
			World: given.World, name: fresh.Name, contents: given.Populate, board: worldBoard{world: given.World},
			clock: &worldClock{storage: n.config.Storage, now: n.now, fresh: fresh},
		}
		if err := n.insist("reading a world", func() error {
			stored, err := worldrecord.Read(n.life, n.config.Storage, fresh.Name)
			if stored == nil {
				return err
			}
			return stored.Agrees(fresh)
		}); err != nil {
			return err
		}
	}
	for _, given := range n.config.Worlds {
		w := n.worlds[given.World.Spec().Name]
		if err := n.insist("opening a world", func() error { return n.openWorld(w) }); err != nil {
			return err
		}
	}
	n.nextNetworkID() // The first tick should not have to wait for a lease.
	return n.insist("reading the generation", n.readGeneration)
}

func (n *Node) openWorld(w *servedWorld) error {
	record, err := w.clock.changeRecord(n.life, func(record *worldrecord.Record) error { return record.Agrees(w.clock.fresh) })
	if err != nil || record.Populated {
		return err
	}
	if err := n.populate(w); err != nil {
		return err
	}
	_, err = w.clock.changeRecord(n.life, func(record *worldrecord.Record) error {
		if !record.Populated {
			record.Populated, record.Clock = true, shard.Clock{Version: 1, Rate: w.Spec().TickRate, Since: n.now()}
		}
		return nil
	})
	return err
}

func (n *Node) populate(w *servedWorld) error {
	population := shard.NewPopulation(n.shard, w.name)
	var refused error
	err := w.contents(func(parcel wire.Parcel) {
		if refused == nil {
			refused = population.Add(parcel)
		}
	})
	if err = errors.Join(err, refused); err != nil {
		return wire.Refuse(wire.Failed, "populating world %q: %v", w.name, err)
	}
	group, ctx := errgroup.WithContext(n.life)
	group.SetLimit(16)
	for first := range population.Commits() {
		group.Go(func() error { return n.config.Storage.Create(ctx, first) })
	}
	return group.Wait()
}
