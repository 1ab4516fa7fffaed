package actors

import (
	"context"

	"github.com/worldmesh/worldmesh/internal/engine"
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

// hostedWorld is a node's part in one world: it populates it, follows its clock and announces its figures.
type hostedWorld struct {
	*world.World
	contents func(func(wire.Parcel)) error
	clock    *worldClock
	board    worldBoard
	sleepers sleeperTotals
	// learn acts on the stored record with a name.
	learn func(context.Context, string) (*worldrecord.Record, error)
	// lost, if set, is called in place of populating the world again.
	lost func()
	// group gives the world's regions one share of the cores.
	group turnGroup

	ticker *ticker
	store  *store
	peers  *peers
	// shard is what the world is populated with.
	shard shard.Config
	// life ends with the node's, or when the world is removed from it.
	life context.Context
	end  context.CancelFunc
}

func newHostedWorld(p *parts, given World) *hostedWorld {
	return hostWorld(p, given, worldrecord.New(given.World.Spec(), given.Digest))
}

// newMadeWorld is newHostedWorld for one that has a record already.
func newMadeWorld(p *parts, record *worldrecord.Record, built *world.World) *hostedWorld {
	w := hostWorld(p, World{World: built}, *record)
	w.clock.replica.EndRead(w.clock.replica.BeginRead(), record.Clock)
	w.clock.current.Store(new(record.Clock))
	return w
}

// made returns nil for a world that comes from a file.
func (w *hostedWorld) made() *worldrecord.Made { return w.clock.fresh.Made }

func hostWorld(p *parts, given World, fresh worldrecord.Record) *hostedWorld {
	w := &hostedWorld{
		World: given.World, contents: given.Populate, board: worldBoard{world: given.World},
		clock: &worldClock{storage: p.store, now: p.time.now, fresh: fresh}, store: p.store, peers: p.peers,
		shard: p.shard, ticker: p.ticker, learn: p.made.learn, lost: p.lost,
	}
	w.board.entry.Owner, w.board.entry.Group = w, new(turnGroup)
	w.board.asking.Interval = announceEvery
	w.clock.changed = func() {
		for _, h := range p.hosts.in(w.ID()) {
			h.wake()
		}
		w.announceSoon()
	}
	w.life, w.end = context.WithCancel(p.life)
	return w
}

// check returns an error if the world's file disagrees with what storage holds. It changes nothing.
func (w *hostedWorld) check() error {
	stored, err := worldrecord.Read(w.life, w.store, w.ID())
	if stored == nil {
		return err
	}
	return stored.Agrees(w.clock.fresh)
}

// open populates the world if it is new.
func (w *hostedWorld) open() error {
	record, err := w.clock.changeRecord(w.life, func(r *worldrecord.Record) error { return r.Agrees(w.clock.fresh) })
	if err != nil || record.Populated {
		return err
	}
	if err := w.populate(); err != nil {
		return err
	}
	_, err = w.clock.changeRecord(w.life, func(record *worldrecord.Record) error {
		if !record.Populated {
			record.Populated = true
			record.Clock = shard.Clock{Version: 1, Rate: w.Spec().TickRate, Since: w.clock.now()}
		}
		return nil
	})
	return err
}

func (w *hostedWorld) populate() error {
	config := w.shard
	if config.Universe.World(w.ID()) == nil { // A running node registers a world only once it is whole.
		config.Universe = engine.NewUniverse(append(config.Universe.Worlds(), w.World), config.Universe.Players)
	}
	return w.storeContents(config, w.contents)
}
