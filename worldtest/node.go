package worldtest

import (
	"context"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/engine/lockstep"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/sim/cuts"
	"github.com/worldmesh/worldmesh/world"
)

// Nodes is the number of nodes that a world runs on. They are numbered from 0.
const Nodes = 3

// NodeOf returns the node that runs an entity.
func (w *World) NodeOf(ref ecs.Ref) int {
	w.t.Helper()
	h := w.present(ref)
	return w.owner(engine.Arrival(w.holding(ref).build(), h, ecs.Load).To)
}

// owner returns a region's own node or, if that is down or too old for the region's data, the next that is not.
func (w *World) owner(key region.Key) int {
	_, i := w.cluster.Place(key)
	return w.nodesFor(key)[i]
}

// nodesFor lists the nodes that are up, from a region's own onwards. If none is, it lists the region's own.
func (w *World) nodesFor(key region.Key) (nodes []int) {
	own := int(xxh3.HashString(key.String()) % Nodes)
	for i := range Nodes {
		if node := (own + i) % Nodes; !w.down[node] {
			nodes = append(nodes, node)
		}
	}
	if nodes == nil {
		return []int{own}
	}
	return nodes
}

func (w *World) buildsFor(key region.Key) (builds []*world.World) {
	for _, node := range w.nodesFor(key) {
		builds = append(builds, w.builds[node])
	}
	return builds
}

func (w *World) up() (count int) {
	for _, down := range w.down {
		if !down {
			count++
		}
	}
	return count
}

// Crash kills a node. The others load its regions from storage, without their transient data. A paused world has saved
// everything else; to lose more, crash after [World.Run]. The test fails if storage holds anything twice.
func (w *World) Crash(node int) {
	w.t.Helper()
	if w.mustNumber(node); w.down[node] {
		w.t.Fatalf("worldtest: node %d is down already", node)
	}
	w.cluster.Crash(func(key region.Key) bool { return w.owner(key) == node })
	w.down[node] = true
	w.recover()
}

// Restart starts a node that has crashed. The others hand its regions back, and lose nothing in doing so.
func (w *World) Restart(node int) {
	w.t.Helper()
	if w.mustNumber(node); !w.down[node] {
		w.t.Fatalf("worldtest: node %d is up; Crash it first", node)
	}
	w.down[node] = false
	w.cluster.HandOver(func(key region.Key) bool { return w.owner(key) == node })
	w.recover()
}

// Upgrade stops every node, and starts those that were up with another game on the same storage. Data that the new game
// does not know is kept. Transient data is not.
func (w *World) Upgrade(plugins ...world.Plugin) {
	w.t.Helper()
	next, err := w.game(plugins).World(w.cluster.Build().Spec())
	w.check(err)
	w.Settle()
	w.builds = [Nodes]*world.World{next, next, next}
	w.check(w.cluster.Upgrade(next))
	w.recover()
}

// UpgradeNode is one step of a rolling upgrade, or of its rollback: one node hands its regions over, and comes back
// with another game. A running world runs on. A region that meets data too new for its node moves to one that can read
// it, and with no such node that data waits. Looks and changes then use the components of the game given here.
func (w *World) UpgradeNode(node int, plugins ...world.Plugin) {
	w.t.Helper()
	if w.mustNumber(node); w.down[node] {
		w.t.Fatalf("worldtest: node %d is down; Restart it first", node)
	}
	next, err := w.game(plugins).World(w.cluster.Build().Spec())
	w.check(err)
	w.builds[node] = next
	w.cluster.Roll(next)
	w.recover()
}

func (w *World) mustNumber(node int) {
	if node < 0 || node >= Nodes {
		w.t.Helper()
		w.t.Fatalf("worldtest: there is no node %d; they are numbered from 0 to %d", node, Nodes-1)
	}
}

// recover audits storage, and has a paused world's regions loaded where they now belong.
func (w *World) recover() {
	w.t.Helper()
	w.seen = nil
	w.cluster.Audit()
	w.check(w.cluster.Run(0))
	if !w.running && w.up() > 0 {
		w.Step(0)
	}
}

// CheckCuts fails the test if the cut shows in the next so many ticks. It runs copies of the world side by side: in
// huge regions, in its own, in the smallest that its Reach allows, and stopped and resumed half-way. It names the first
// tick, entity and field in which they differ. The world itself stays where it is.
func (w *World) CheckCuts(ticks int) {
	w.t.Helper()
	if ticks < 1 {
		w.t.Fatalf("worldtest: CheckCuts needs at least one tick, got %d", ticks)
	}
	if w.build().Template() != "" {
		w.t.Fatalf("worldtest: CheckCuts cannot copy an instance; give its template's text to New instead")
	}
	lines := w.look().lines
	load := func(regionChunks int) (*world.World, lockstep.Population, error) {
		spec := w.build().Spec()
		spec.RegionChunks = regionChunks
		recut, err := w.build().Game().World(spec)
		return recut, lockstep.Resume(recut, lines), err
	}
	w.check(cuts.NewCheck(w.build(), Nodes, load, w.Tick(), int64(ticks)).Run(context.Background()))
}
