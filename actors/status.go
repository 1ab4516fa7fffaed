package actors

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

const (
	// statusLimit is how long a node is given to describe itself, and countLimit storage to count a world's sleepers.
	statusLimit = time.Second
	countLimit  = 3 * time.Second
)

// Status describes a running cluster. It is the reply of GET /v1/cluster.
type Status struct {
	Nodes  []NodeStatus
	Worlds []WorldStatus
	// Templates names what instances can be made from.
	Templates []string `json:",omitempty"`
	// Regions holds the regions of the map that are awake.
	Regions []RegionStatus
}

// NodeStatus describes one member.
type NodeStatus struct {
	Name, Address    string
	Areas            []cluster.Area `json:",omitempty"`
	Leader, Draining bool
	// Silent is set if the node did not answer. Its regions are then missing.
	Silent            bool `json:",omitempty"`
	Regions, Entities int
	// Load is the processor time that its regions take, in seconds a second. TickSeconds is the slowest's tick.
	Load, TickSeconds   float64
	MigrationsPerSecond float64
}

// WorldStatus describes one world.
type WorldStatus struct {
	Name     string
	Tick     int64
	TickRate int
	Paused   bool
	// Entities counts them all, asleep or awake, with or without a position. While the world runs, those that are
	// crossing a border are left out.
	Entities int
	// Extent is the least rectangle of whole regions that has every entity with a position. It is nil if there is none.
	Extent      *world.Bounds `json:",omitempty"`
	RegionWidth int
	Bounds      *world.Bounds `json:",omitempty"`
	Wrap        bool
	// NoTerrain is set for a world that has a map of its own.
	NoTerrain   bool `json:",omitempty"`
	DeadLetters int  `json:",omitempty"`
	// Made is set for a world that was made while the cluster ran, and so can be deleted. An instance has a Template too.
	Made         bool   `json:",omitempty"`
	Template     string `json:",omitempty"`
	EmptySeconds int    `json:",omitempty"`
	// MigrationsPerSecond counts the entities that leave its regions.
	MigrationsPerSecond float64
	// Slow is set while some of its regions skip ticks.
	Slow *SlowWorld `json:",omitempty"`
}

// RegionStatus describes one region.
type RegionStatus struct {
	World, Region, Node string
	Entities            int
	Tick                int64
	TickSeconds         float64
	// Outbox counts the parcels that it has sent and not yet seen acknowledged.
	Outbox int
	// Area is the part of the map that it covers.
	Area struct{ MinX, MinZ, MaxX, MaxZ int64 }
	// Error says why it is stopped, if it is.
	Error string `json:",omitempty"`
	// Unreadable describes something in it that waits for a build which can read it. The rest of the region runs.
	Unreadable string `json:",omitempty"`
}

// statusQuestion asks a node about all of its regions, or tells it a world's clock and asks about that world's.
type statusQuestion struct {
	World string
	Clock *shard.Clock
}

type nodeReport struct {
	Regions             []regionReport
	Slow                map[string]SlowWorld
	Load                float64
	MigrationsPerSecond float64
	// Migrations has each world's part of MigrationsPerSecond.
	Migrations map[string]float64
}

type regionReport struct {
	shard.Status
	TickTime time.Duration
	Error    string
}

func (r *nodeReport) regions() []regionReport {
	if r == nil {
		return nil
	}
	return r.Regions
}

// Status asks every node to describe itself.
func (n *Node) Status(ctx context.Context) Status {
	status, entities, deadLetters := Status{Templates: n.Templates(), Regions: []RegionStatus{}}, map[string]int{}, map[string]int{}
	slow, extents := map[string]*SlowWorld{}, map[string]catalog.Extent{}
	migrations, asleep := map[string]float64{}, n.countSleepers(ctx)
	for member, report := range poll[nodeReport](ctx, n.peers, statusLimit, methodStatus, statusQuestion{}) {
		node := NodeStatus{
			Name: member.Name, Address: member.Address, Areas: member.Areas, Draining: member.Draining,
			Leader: member.Name == n.peers.members.View().Leader, Silent: report == nil,
		}
		if report != nil {
			node.Load, node.MigrationsPerSecond = report.Load, report.MigrationsPerSecond
			for name, rate := range report.Migrations {
				migrations[name] += rate
			}
			for name, part := range report.Slow {
				slow[name] = part.merge(slow[name])
			}
		}
		for _, r := range report.regions() {
			if entities[r.Region.World] += r.Entities; r.Entities > 0 {
				extents[r.Region.World] = extents[r.Region.World].With(r.Region.ID)
			}
			deadLetters[r.Region.World] += r.DeadLetters
			node.Entities += r.Entities
			node.TickSeconds = max(node.TickSeconds, r.TickTime.Seconds())
			onMap := !r.Region.ID.IsHome() && n.placement.clusterHosts(r.Region.World)
			if onMap || r.Error != "" || r.Unreadable != "" {
				node.Regions++
				status.Regions = append(status.Regions, r.describe(member.Name, n.worlds))
			}
		}
		status.Nodes = append(status.Nodes, node)
	}
	for w, sum := range asleep {
		spec, clock := w.Spec(), w.clock.get().At(n.time.now())
		status.Worlds = append(status.Worlds, WorldStatus{
			Name: spec.Name, Tick: clock.Due(n.time.now()), TickRate: clock.Rate, Paused: clock.Paused,
			Entities: entities[w.ID()] + sum.Entities, Extent: sum.Extent.Union(extents[w.ID()]).Bounds(spec),
			RegionWidth: n.worlds.regionWidth(spec.Name), MigrationsPerSecond: migrations[w.ID()],
			Bounds: spec.Bounds, Wrap: spec.Wrap, NoTerrain: spec.NoTerrain, DeadLetters: deadLetters[w.ID()],
			Slow: slow[w.ID()], Made: w.made() != nil, Template: w.Template(),
			EmptySeconds: cmp.Or(w.made(), &worldrecord.Made{}).EmptySeconds,
		})
	}
	slices.SortFunc(status.Nodes, func(a, b NodeStatus) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(status.Regions, func(a, b RegionStatus) int {
		return cmp.Or(cmp.Compare(a.World, b.World),
			cmp.Compare(a.Area.MinZ, b.Area.MinZ), cmp.Compare(a.Area.MinX, b.Area.MinX))
	})
	return status
}

// countSleepers starts to count those of every world, and returns what yields the sums, in the order of the worlds.
// Without storage they are the last that were known.
func (n *Node) countSleepers(ctx context.Context) iter.Seq2[*hostedWorld, catalog.Sum] {
	worlds := n.worlds.all()
	sums := make([]catalog.Sum, len(worlds))
	var counting sync.WaitGroup
	for i, w := range worlds {
		counting.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, countLimit)
			defer cancel()
			sums[i], _ = w.countSleepers(ctx)
		})
	}
	return func(yield func(*hostedWorld, catalog.Sum) bool) {
		counting.Wait()
		for i := 0; i < len(worlds) && yield(worlds[i], sums[i]); i++ {
		}
	}
}

func (r regionReport) describe(node string, worlds *registry) RegionStatus {
	status := RegionStatus{
		World: region.NameOf(r.Region.World), Region: r.Region.ID.String(), Node: node, Entities: r.Entities, Tick: r.Tick,
		TickSeconds: r.TickTime.Seconds(), Outbox: r.Outbox, Error: r.Error, Unreadable: r.Unreadable,
	}
	if !r.Region.ID.IsHome() {
		x, z := r.Region.ID.Cell()
		width, area := int64(worlds.regionWidth(r.Region.World)), &status.Area
		area.MinX, area.MinZ = int64(x)*width, int64(z)*width
		area.MaxX, area.MaxZ = area.MinX+width, area.MinZ+width
	}
	return status
}
