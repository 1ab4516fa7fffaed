package lockstep

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/engine/service"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// offerBatch is how many offered parcels wait before their regions take them in.
const offerBatch = 1 << 15

// Config describes one node of a run.
type Config struct {
	World *world.World
	Plan  *Plan
	// Index is this node's number in the plan.
	Index int
	// Tick is the last tick that has run: 0, unless the run resumes.
	Tick int64
	// Last, if known, is the tick after which the run ends. No region is then behind.
	Last int64
	// Each calls Work on every region given, in any order or all at once, and returns when they have finished.
	// Nil calls them in turn.
	Each func([]*Region) error
	// Stopped, if set, is told of a region that has stopped for being empty. Each may be given it again later.
	Stopped func(*Region)
	// Cores, if set, lets a region slice its systems over more goroutines.
	Cores engine.Cores
	// Context, if set, ends the calls to services.
	Context context.Context
}

// Node takes one node's regions through the ticks of a run. Between two calls of [Node.Advance] it is settled: its
// regions hold the state after a tick, and it can be read. After an error it is of no further use.
type Node struct {
	config Config
	name   string // of the world
	tick   int64
	// err is the first failure. From then on work and exchange do nothing, so the steps of a tick need not check.
	err     error
	offers  int
	started bool

	regions   roster
	rounds    rounds
	directory directory
	sorters   sorters
	worldwide worldwide
	stepper   stepper
	caller    service.Caller

	job func(*Region)
	// mail is set while some node holds a message for the next tick.
	mail bool
	// claims is how far the last tick's claims on lattices have got, on all nodes.
	claims claimStage
	// gatheredAt is the last tick after which gather has run.
	gatheredAt int64

	idRanges                atomic.Uint64 // how many the regions have taken
	migrations, undelivered int64
}

// NewNode returns an empty node. Offer it the population, and then Advance it.
func NewNode(config Config) *Node {
	n := &Node{
		config: config, name: config.World.Spec().Name, tick: config.Tick, gatheredAt: config.Tick - 1,
		regions: roster{byID: map[region.ID]*Region{}}, rounds: newRounds(config.Index, config.Plan.nodes),
	}
	if config.Plan.owner(region.Home(0)) == config.Index {
		n.region(region.Home(0)).unlanded = true // It keeps the world-wide state, even of an empty world.
	}
	return n
}

// Offer gives the node a parcel of the population, which it keeps if it owns the parcel's region. Every node must be
// offered every parcel.
func (n *Node) Offer(p wire.Parcel) error {
	id := p.To.ID
	if id == 0 {
		id = region.HomeOf(p.Target[:])
	}
	if n.config.Plan.owner(id) != n.config.Index {
		return nil
	}
	switch r := n.region(id); {
	case p.Kind == wire.Message:
		p.To.ID = id
		n.enqueue(p)
		n.rounds.raise(flagMail)
	case p.Target.IsZero():
		r.inbox = append(r.inbox, p)
	default:
		n.route(r, &p)
	}
	if n.offers++; n.offers%offerBatch == 0 {
		n.work((*Region).hasInbox, (*Region).receive)
	}
	return n.err
}

func (n *Node) fail(err error) { n.err = cmp.Or(n.err, err) }

// work has a job done by those of the regions that are awake and need it, and returns them.
func (n *Node) work(needs func(*Region) bool, job func(*Region)) []*Region {
	if n.err != nil { // Jobs may still be running.
		return nil
	}
	return n.assign(n.regions.chooseAwake(needs), job)
}

// assign has some regions do a job, and routes what they send.
func (n *Node) assign(regions []*Region, job func(*Region)) []*Region {
	if n.job = job; n.config.Each == nil {
		for _, r := range regions {
			r.Work()
		}
	} else if n.err = n.config.Each(regions); n.err != nil {
		return nil
	}
	for _, r := range regions {
		n.collect(r)
	}
	if n.dispatchBatches() {
		n.rounds.raise(flagMail)
	}
	return regions
}
