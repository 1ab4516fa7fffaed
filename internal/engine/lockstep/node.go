package lockstep

import (
	"bytes"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

const (
	// maxLandings bounds the rounds between two ticks, in case hooks answer each arrival with another.
	maxLandings = 256
	// offerBatch is how many offered parcels wait before their regions take them in.
	offerBatch = 1 << 15
)

// Config describes one node of a lockstep run.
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
}

// Node is one node's part in the lockstep clock, as a state machine that [Node.Step] turns.
//
// Between two ticks come rounds. In a round each node sends each other one frame, which counts and holds all that it
// has for that node's regions, so a round is closed once a frame has come from everyone. Frames also carry flags, from
// which every node works out the same next round:
//
//	tick ─► arrivals and writes ─► land ─► ghosts, figures ─► settled ─► messages ─► tick
//	             ▲           │                                            ▲       │
//	             └── seek ◄──┘ if there are riders           if any missed └ seek ◄┘
//
// A tick after which nothing has to land takes one round: its leavers, whom no view shows and no figure counts, wait
// in their new regions' inboxes for the next tick, or until the world is read or searched. While every region
// everywhere is idle or coasts, most ticks take none.
//
// While a node is settled its regions hold the state after a tick, and it can be read.
type Node struct {
	config Config
	name   string // of the world
	tick   int64
	byID   map[region.ID]*Region
	// awake lists the regions that have had work lately, or have a timer. A tick costs nothing for the others.
	awake  []*Region
	chosen []*Region // the regions of the current job
	job    func(*Region)
	leased atomic.Uint64 // blocks of network ids

	// next takes the frames of the round under way, or none when settled.
	next     func(heard []frame) error
	settled  bool
	out, in  []frame // by node
	raised   flags   // by this node, for the next round
	flags    flags   // by any node, in the last round
	mail     bool    // some node holds a message for the next tick
	landed   bool    // every region has landed since the tick
	gathered bool    // every entity has been sent to the region that it stands in, since the tick
	landings int
	offers   int

	riders, missed []unrouted
	index          index

	figures, shared []byte
	// resting is the sum of the figures of the regions that are not awake, unless it is stale.
	resting      []byte
	restingStale bool
	// told is the world-wide state as this node last sent it, if it has the home of that state.
	told []byte
	// edition counts the times that figures and shared have been settled.
	edition                 int
	migrations, undelivered int64
}

// NewNode returns an empty node. Offer it the population, then Step until it settles.
func NewNode(config Config) *Node {
	n := &Node{
		config: config, name: config.World.Spec().Name, tick: config.Tick,
		byID: map[region.ID]*Region{},
		out:  make([]frame, config.Plan.nodes), in: make([]frame, config.Plan.nodes),
	}
	n.next = func([]frame) error { return n.await(n.land) }
	if config.Plan.owner(region.Home(0)) == config.Index {
		n.region(region.Home(0)).unlanded = true // It keeps the world-wide state, even of an empty world.
	}
	return n
}

// Offer gives the node a parcel of the population, which it keeps if it is the one to. Every node must be offered
// every parcel, before its first Step.
func (n *Node) Offer(p wire.Parcel) error {
	id := entrance(&p)
	if n.config.Plan.owner(id) != n.config.Index {
		return nil
	}
	if r := n.region(id); p.Target.IsZero() {
		r.post(&p)
	} else if err := n.route(r, &p); err != nil {
		return err
	}
	if n.offers++; n.offers%offerBatch != 0 {
		return nil
	}
	return n.work((*Region).hasInbox, (*Region).admit)
}

// entrance returns the region by which a parcel of the population enters the world.
func entrance(p *wire.Parcel) region.ID {
	if p.To.ID == 0 {
		return region.HomeOf(p.Target[:])
	}
	return p.To.ID
}

// Step takes the frames that the other nodes sent in the last round, by node, and returns the next round's. It returns
// nil when the node has settled, and then a Step with nil begins the next tick. All nodes settle at the same Step.
// A fault in game code is an error, and after an error the node is of no further use.
func (n *Node) Step(frames [][]byte) ([][]byte, error) {
	if frames != nil {
		if err := n.receive(frames); err != nil {
			return nil, err
		}
	}
	n.settled = false
	if err := n.next(n.in); err != nil || n.settled {
		return nil, err
	}
	if n.busy() {
		n.raised |= flagBusy
	}
	frames = make([][]byte, len(n.out))
	for i := range n.out {
		if n.out[i].flags = n.raised; i != n.config.Index {
			frames[i] = n.out[i].encode()
			n.out[i].reset()
		}
	}
	self := n.config.Index
	n.in[self], n.out[self] = n.out[self], n.in[self]
	n.out[self].reset()
	n.raised = 0
	return frames, nil
}

// receive decodes a round, and hands each region its share.
func (n *Node) receive(frames [][]byte) error {
	n.flags = 0
	for i := range n.in {
		f := &n.in[i]
		if i != n.config.Index {
			if err := f.decode(frames[i]); err != nil {
				return fmt.Errorf("the frame from node %d: %w", i+1, err)
			}
		}
		n.flags |= f.flags
		for j := range f.parcels {
			n.region(f.parcels[j].To.ID).post(&f.parcels[j])
		}
		for _, shown := range f.ghosts {
			n.region(shown.To).show(shown)
		}
		if f.newShared {
			n.shared = bytes.Clone(f.shared)
		}
	}
	n.mail = n.mail || n.flags&flagMail != 0
	return nil
}

// await ends a Step with a round, whose frames go to next.
func (n *Node) await(next func([]frame) error) error {
	n.next = next
	return nil
}

// land follows each round between a tick and its settling.
func (n *Node) land(heard []frame) error {
	if n.landings++; n.landings > maxLandings {
		return fmt.Errorf("tick %d: hooks were still sending entities or writes after %d rounds",
			n.tick, maxLandings)
	}
	if n.flags&flagRiders != 0 && !n.gathered {
		return n.gather()
	}
	if n.flags&flagRiders != 0 {
		return n.board()
	}
	if n.landed && n.flags&flagLanding == 0 {
		n.settle(heard)
		return nil
	}
	if err := n.work((*Region).mustLand, (*Region).land); err != nil {
		return err
	}
	n.landed = true
	n.publish()
	return n.await(n.land)
}

// board sends riders to their mounts, once everything else has arrived.
func (n *Node) board() error {
	n.landed = false
	if err := n.work((*Region).hasInbox, (*Region).admit); err != nil {
		return err
	}
	return n.seek(&n.riders, func() error {
		if err := n.work((*Region).owesBounces, (*Region).bounce); err != nil {
			return err
		}
		return n.await(n.land)
	})
}

// publish adds this node's figures to the round, and the world-wide state if it has changed here.
func (n *Node) publish() {
	parts := [][]byte{n.restingFigures()}
	for _, r := range n.awake {
		if r.figures != nil {
			parts = append(parts, r.figures)
		}
	}
	figures := n.merge(parts)
	home := n.byID[region.Home(0)]
	changed := home != nil && !bytes.Equal(home.shared, n.told)
	if changed {
		n.told = bytes.Clone(home.shared)
	}
	for i := range n.out {
		n.out[i].figures = figures
		if changed {
			n.out[i].shared, n.out[i].newShared = n.told, true
		}
	}
}

func (n *Node) merge(parts [][]byte) []byte {
	if parts = slices.DeleteFunc(parts, func(part []byte) bool { return len(part) == 0 }); len(parts) == 0 {
		return nil
	}
	return engine.MergeFigures(n.config.World, parts)
}

func (n *Node) settle(heard []frame) {
	var parts [][]byte
	for i := range heard {
		parts = append(parts, heard[i].figures)
	}
	n.figures = n.merge(parts)
	n.edition++
	n.settled, n.landed, n.gathered, n.landings, n.next = true, false, false, 0, n.deliver
}

// deliver brings the messages of the last tick to their targets, whose places are now fixed.
func (n *Node) deliver([]frame) error {
	if !n.mail {
		return n.advance(nil)
	}
	if err := n.work((*Region).hasInbox, (*Region).admit); err != nil {
		return err
	}
	if err := n.work((*Region).hasMail, (*Region).deliver); err != nil {
		return err
	}
	return n.seek(&n.missed, func() error {
		if n.flags&flagFound == 0 {
			return n.advance(nil)
		}
		return n.await(n.advance)
	})
}

// advance runs the next tick.
func (n *Node) advance([]frame) error {
	if err := n.rest(); err != nil {
		return err
	}
	n.mail = false
	n.tick++
	n.index.expire(n.tick)
	if n.flags&flagBusy == 0 && !n.catchesUp() {
		n.settled, n.next = true, n.deliver
		return nil
	}
	slices.Reverse(n.awake) // The regions that ran last are still in the processor's cache.
	if err := n.work((*Region).mustTick, (*Region).advance); err != nil {
		return err
	}
	if n.landed = true; slices.ContainsFunc(n.chosen, (*Region).mustLand) {
		n.raised |= flagLanding
	} else {
		n.publish()
	}
	return n.await(n.land)
}
