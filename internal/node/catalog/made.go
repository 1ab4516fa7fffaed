package catalog

import (
	"context"
	"slices"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/shard"
)

// This file is for the worlds that are made and deleted.

// MadeWorlds returns, in order, the IDs of the made worlds that have any row.
func (c Catalog) MadeWorlds(ctx context.Context) (ids []string, _ error) {
	entries, versions := table.Prefix(rowEntry), table.Prefix(rowVersion)
	entries.Firsts, versions.Firsts = true, true
	found, err := c.Table.Scan(ctx, entries, versions)
	if err != nil {
		return nil, err
	}
	for _, row := range slices.Concat(found.Rows...) {
		if key, err := readRegion(row.Key[1:] + number(region.ID(0))); err != nil {
			return nil, err
		} else if region.IsMade(key.World) {
			ids = append(ids, key.World)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// Drop forgets a region that has retired, unless it has had a custodian since a fence.
func (c Catalog) Drop(ctx context.Context, fence shard.Fence) error {
	return c.revise(ctx, fence.Region, func(r *revision) error {
		if r.generation != fence.Generation || r.entry.Epoch > fence.Epoch || !r.entry.Exists() {
			return nil
		}
		if err := r.index(ctx, nil); err != nil {
			return err
		}
		r.change.Delete = append(r.change.Delete, rowBequest+regionName(fence.Region))
		return r.write(ctx, nil)
	})
}

// DropWorld deletes the rows that outlive a world's regions, and reports whether it did. It does not while any is left.
func (c Catalog) DropWorld(ctx context.Context, world string) (bool, error) {
	entries := table.Prefix(rowEntry + worldName(world))
	entries.Limit = 1
	found, err := c.scanBuilt(ctx, entries, table.Prefix(rowVersion+worldName(world)))
	if err != nil || len(found.Rows[0]) > 0 {
		return false, err
	}
	change := table.Change{Generation: found.Generation}
	for _, row := range found.Rows[1] {
		change.Delete = append(change.Delete, row.Key)
	}
	return c.Table.Change(ctx, change)
}

// Omit takes out the leads into worlds whose entities do not exist yet. It asks of those that have a region with no
// custodian, and of made ones.
func (l *Leads) Omit(filling func(world string) bool) {
	l.Unindexed = slices.DeleteFunc(l.Unindexed, filling)
	for i, named := range l.Named {
		l.Named[i] = slices.DeleteFunc(named, func(key region.Key) bool {
			return region.IsMade(key.World) && filling(key.World)
		})
	}
}
