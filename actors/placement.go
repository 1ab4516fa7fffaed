package actors

import (
	"context"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// Storage may hold worlds that this node was not given. Their regions run on the nodes that were. When there is no such
// node they run anywhere, dormant, until they have sent their players home.

// clusterHosts reports whether this node, or any that is staying, was given a world.
func (n *Node) clusterHosts(world string) bool {
	if world == "" || n.worlds[world] != nil {
		return true
	}
	return n.joined.Load() && slices.ContainsFunc(n.members.View().Members, func(m cluster.Member) bool {
		return !m.Draining && (len(m.Worlds) == 0 || slices.Contains(m.Worlds, world))
	})
}

// restless reports whether a region of a world that nobody hosts has yet to run dormant. One that has never run has no
// players, and may belong to a world that a node is populating before it joins.
func restless(info cluster.Info) bool { return info.State != shard.Asleep && info.Fence.Epoch > 0 }

// dueTicks returns the tick, at some moment, of each world that the cluster hosts and that has a region in storage.
func (n *Node) dueTicks(ctx context.Context, stored []cluster.Info, at time.Time) (map[string]int64, error) {
	due, seen := map[string]int64{}, map[string]bool{"": true}
	for _, info := range stored {
		name := info.Fence.Region.World
		if seen[name] {
			continue
		}
		if seen[name] = true; n.worlds[name] != nil {
			due[name] = n.worlds[name].clock.get().Due(at)
		} else if n.clusterHosts(name) {
			record, err := worldrecord.Read(ctx, n.config.Storage, name)
			if err != nil {
				return nil, err
			}
			if record != nil && record.Populated {
				due[name] = record.Clock.Due(at)
			}
		}
	}
	return due, nil
}

// awaitEvictions returns once the players of every world that nobody hosts are offline. It takes two clear looks, since
// a player may pass from a region that the first has yet to see to one that it has seen.
func (n *Node) awaitEvictions(ctx context.Context) error {
	for r, clean := (retry{}), 0; clean < 2; {
		stored, err := n.config.Storage.List(ctx)
		if err != nil {
			return retriable(err)
		}
		waiting := map[region.Key]uint64{}
		for _, info := range stored {
			if key := info.Fence.Region; restless(info) && !n.clusterHosts(key.World) {
				waiting[key] = info.Fence.Epoch
			}
		}
		if len(waiting) == 0 {
			return nil
		}
		for _, report := range poll[nodeReport](ctx, n, statusLimit, methodStatus, statusQuestion{}) {
			for _, r := range report.regions() {
				// A region that cannot be read must not stop every backup.
				if r.Settled && r.Epoch == waiting[r.Region] || r.Error != "" {
					delete(waiting, r.Region)
				}
			}
		}
		if clean++; len(waiting) > 0 {
			if clean = 0; !r.again(ctx, n) {
				return wire.Refuse(wire.Unavailable, "players are still leaving a world that is no longer hosted")
			}
		}
	}
	return nil
}
