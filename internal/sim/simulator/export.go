package simulator

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/node/past"
	"github.com/worldmesh/worldmesh/internal/node/pause"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// ExportRunning makes one attempt to export a running world, as actors/export.go does. The world goes on for up to
// readTime around each read of a log. Deaf is the share of the nodes that never hear of the export. After
// [past.ErrLost] it should be repeated.
func (w *World) ExportRunning(readTime time.Duration, deaf float64) (tick int64, lines []wire.Line, _ error) {
	c, ctx, clock := w.cluster, context.Background(), w.clock
	for node := range nodes {
		if !c.chance(deaf) {
			c.exports[node] = 1
		}
	}
	live := &past.Live{
		World: w.build, Catalog: c.catalog(), SaveAll: c.saveAll, Savers: 1, Readers: 1,
		Read: func(_ context.Context, key region.Key) (cluster.Stored, error) {
			stored := c.read(key)
			return stored, c.Run(c.upTo(readTime))
		},
	}
	defer live.Close()
	err := live.Mark(ctx, w.Tick)
	if err == nil {
		w.storeQuietly(pause.Unchanged(clock))
		err = live.Copy(ctx)
	}
	if clear(c.exports[:]); err != nil {
		return 0, nil, err
	}
	sorted, err := live.Export(ctx, c.configOf(c.build, 0).Universe)
	if err != nil {
		return 0, nil, err
	}
	defer sorted.Close()
	return sorted.Collect()
}

// RaiseStamp gives storage the stamp of a later time, as a region does that goes to sleep on a node whose clock is ahead.
func (c *Cluster) RaiseStamp(to time.Time) {
	c.table.Stamp = max(c.table.Stamp, uint64(to.UnixMicro()))
}

func (c *Cluster) saveAll(_ context.Context, key region.Key, above uint64) (stamp uint64, _ error) {
	outcome, err := c.await(func(done func(shard.Outcome)) {
		c.call(key, func(o *owner, ticket shard.Ticket) {
			respond := o.callers[ticket]
			o.callers[ticket] = func(outcome shard.Outcome) {
				stamp = max(stamp, o.Stamp())
				respond(outcome)
			}
			o.Hear(above)
			o.SaveAll(ticket)
		}, done)
	})
	return stamp, cmp.Or(err, outcome.Err())
}

// read is [cluster.StorageReader.Read].
func (c *Cluster) read(key region.Key) (stored cluster.Stored) {
	if l := c.logs[key]; l != nil {
		stored.Fence, stored.Seq, stored.State, stored.Records = l.fence, l.seq, l.state, slices.Clone(l.records)
	}
	stored.Fence.Generation = c.generation
	return stored
}
