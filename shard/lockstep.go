package shard

import (
	"github.com/worldmesh/worldmesh/internal/engine/lockstep"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// The lockstep clock is in internal/engine/lockstep, where these are documented without their prefix.
type (
	// LockstepWorld runs a whole world in memory.
	LockstepWorld lockstep.World
	// LockstepNode is one node's part of a run.
	LockstepNode lockstep.Node
	// LockstepRegion is one region of a node.
	LockstepRegion lockstep.Region
	// LockstepPlan says which node runs which region.
	LockstepPlan lockstep.Plan
	// LockstepCounts sums up a node, or a run.
	LockstepCounts lockstep.Counts
	// LockstepPopulation yields a world's first parcels.
	LockstepPopulation lockstep.Population
)

// LockstepConfig describes one node of a lockstep run.
type LockstepConfig struct {
	World      *world.World
	Plan       *LockstepPlan
	Index      int
	Tick, Last int64
	Each       func([]*LockstepRegion) error
	Stopped    func(*LockstepRegion)
}

// NewLockstepNode returns an empty node. Offer it the population, then Step until it settles.
func NewLockstepNode(config LockstepConfig) *LockstepNode {
	inner := lockstep.Config{
		World: config.World, Plan: (*lockstep.Plan)(config.Plan),
		Index: config.Index, Tick: config.Tick, Last: config.Last,
	}
	if config.Each != nil {
		inner.Each = func(regions []*lockstep.Region) error {
			covered := make([]*LockstepRegion, len(regions))
			for i, r := range regions {
				covered[i] = (*LockstepRegion)(r)
			}
			return config.Each(covered)
		}
	}
	if config.Stopped != nil {
		inner.Stopped = func(r *lockstep.Region) { config.Stopped((*LockstepRegion)(r)) }
	}
	return (*LockstepNode)(lockstep.NewNode(inner))
}

// NewLockstepWorld populates a world that is spread over a number of nodes, and has run up to a tick.
func NewLockstepWorld(w *world.World, nodes int, tick int64, populate LockstepPopulation) (*LockstepWorld, error) {
	lw, err := lockstep.NewWorld(w, nodes, tick, lockstep.Population(populate))
	return (*LockstepWorld)(lw), err
}

// NewLockstepPlan divides a world among nodes.
func NewLockstepPlan(nodes int, populate LockstepPopulation) (*LockstepPlan, error) {
	plan, err := lockstep.NewPlan(nodes, lockstep.Population(populate))
	return (*LockstepPlan)(plan), err
}

// LockstepResume returns the population that the lines of an export hold.
func LockstepResume(w *world.World, lines []wire.Line) LockstepPopulation {
	return LockstepPopulation(lockstep.Resume(w, lines))
}

// Fill offers the whole population to each of the nodes.
func (populate LockstepPopulation) Fill(nodes []*LockstepNode) error {
	inner := make([]*lockstep.Node, len(nodes))
	for i, n := range nodes {
		inner[i] = n.inner()
	}
	return lockstep.Population(populate).Fill(inner)
}

func (c *LockstepCounts) Add(other LockstepCounts) { (*lockstep.Counts)(c).Add(lockstep.Counts(other)) }
func (r *LockstepRegion) Work()                    { (*lockstep.Region)(r).Work() }

func (n *LockstepNode) inner() *lockstep.Node                  { return (*lockstep.Node)(n) }
func (n *LockstepNode) Offer(p wire.Parcel) error              { return n.inner().Offer(p) }
func (n *LockstepNode) Step(frames [][]byte) ([][]byte, error) { return n.inner().Step(frames) }
func (n *LockstepNode) Tick() int64                            { return n.inner().Tick() }
func (n *LockstepNode) Figures() []byte                        { return n.inner().Figures() }
func (n *LockstepNode) Counts() LockstepCounts                 { return LockstepCounts(n.inner().Counts()) }
func (n *LockstepNode) Export(yield func(wire.Line)) error     { return n.inner().Export(yield) }

func (lw *LockstepWorld) inner() *lockstep.World          { return (*lockstep.World)(lw) }
func (lw *LockstepWorld) Run(ticks int) error             { return lw.inner().Run(ticks) }
func (lw *LockstepWorld) Tick() int64                     { return lw.inner().Tick() }
func (lw *LockstepWorld) Figures() []byte                 { return lw.inner().Figures() }
func (lw *LockstepWorld) Counts() (counts LockstepCounts) { return LockstepCounts(lw.inner().Counts()) }
func (lw *LockstepWorld) Lines() ([]wire.Line, error)     { return lw.inner().Lines() }
