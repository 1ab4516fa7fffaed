package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// Catalog keeps nothing in memory. Its methods are safe for concurrent use, and to repeat after an error.
type Catalog struct{ Table table.Table }

// ErrTaken reports that a fence has ended: the region has had a later custodian, or storage a new generation.
var ErrTaken = errors.New("the region has been taken since")

// Register makes a node the custodian of a region that it has just taken. The node must first have put the region's holdings
// in its index, and must not run the region until this has succeeded.
func (c Catalog) Register(ctx context.Context, fence shard.Fence, node string) error {
	return c.revise(ctx, fence.Region, func(r *revision) error {
		if r.generation != fence.Generation || r.entry.Epoch > fence.Epoch {
			return ErrTaken
		}
		r.change.Delete = []string{rowBequest + regionName(fence.Region)}
		return r.write(ctx, &Entry{Epoch: fence.Epoch, custodian: nodeCustody(node, fence.Generation)})
	})
}

// Prepare puts the residents of a running region into the stored index, so that [Catalog.Finish] has little left to do.
func (c Catalog) Prepare(ctx context.Context, fence shard.Fence, residents []wire.Identity) error {
	return c.revise(ctx, fence.Region, func(r *revision) error {
		if !r.under(fence) || r.entry.custodian == storageCustody {
			return ErrTaken
		}
		if err := r.index(ctx, termsOf(residents)); err != nil {
			return err
		}
		return r.write(ctx, &r.entry)
	})
}

// Finish follows an owner's last commit, once storage has accepted that.
//
// Storage becomes the custodian of a region that is now asleep, and one that has retired is forgotten. One that was
// released needs the call only if its node is about to stop. It leaves its holdings as a bequest, which costs far less
// than indexing them, and which only [Catalog.Salvage] reads.
func (c Catalog) Finish(ctx context.Context, last *shard.Commit, holdings []wire.Identity) error {
	fence := last.Fence
	return c.revise(ctx, fence.Region, func(r *revision) error {
		switch r.stamp = last.Stamp; {
		case !r.under(fence):
			return ErrTaken
		case last.State == shard.Asleep: // An owner's last record is a snapshot.
			sleeper, err := shard.InspectSleeper(fence.Region, last.Seq, [][]byte{last.Record})
			if err != nil {
				return fmt.Errorf("%w: %w", ErrDamaged, err)
			}
			return r.sleep(ctx, fence.Epoch, sleeper, last.WakeAt)
		case last.State == shard.Retired:
			if err := r.index(ctx, nil); err != nil {
				return err
			}
			return r.write(ctx, nil)
		}
		// The mark keeps an empty bequest from reading as none.
		r.change.Put = []table.Row{{Key: rowBequest + regionName(fence.Region), Value: "=" + pack(termsOf(holdings))}}
		return r.write(ctx, &r.entry)
	})
}

// Enter gives a stored region its entry, unless it has one. The sleeper is nil if the region needs an owner.
func (c Catalog) Enter(ctx context.Context, key region.Key, epoch uint64, sleeper *shard.Sleeper, wakeAt int64) error {
	return c.revise(ctx, key, func(r *revision) error { return r.enter(ctx, epoch, sleeper, wakeAt) })
}

// EnterNew is [Catalog.Enter] for a region that is unlikely to have an entry, which saves reading that. The fence is
// as storage has just given it.
func (c Catalog) EnterNew(ctx context.Context, fence shard.Fence, sleeper *shard.Sleeper, wakeAt int64) error {
	r := revision{table: c.Table, generation: fence.Generation, entry: Entry{Region: fence.Region}}
	if err := r.enter(ctx, fence.Epoch, sleeper, wakeAt); !errors.Is(err, errOvertaken) {
		return err
	}
	return c.Enter(ctx, fence.Region, fence.Epoch, sleeper, wakeAt)
}

// Salvage is for a region whose log cannot be loaded. It stays awake, so that operators hear of it. If it was asleep or
// has a bequest, storage is its custodian from now on, and it holds up only questions about what it had.
func (c Catalog) Salvage(ctx context.Context, key region.Key) error {
	return c.revise(ctx, key, func(r *revision) error {
		name := rowBequest + regionName(key)
		found, err := c.Table.Scan(ctx, table.Only(name))
		if err != nil {
			return err
		}
		if bequest := found.Value(0); bequest != "" {
			if err := r.index(ctx, unpack(bequest[1:])); err != nil {
				return err
			}
			r.change.Delete = append(r.change.Delete, name)
		} else if !r.entry.Asleep {
			return nil
		}
		return r.write(ctx, &Entry{Epoch: r.entry.Epoch, custodian: storageCustody})
	})
}

// Entries returns that of each of some regions.
func (c Catalog) Entries(ctx context.Context, keys []region.Key) (_ []Entry, generation uint64, _ error) {
	ranges := make([]table.Range, len(keys))
	for i, key := range keys {
		ranges[i] = table.Only(entryKey(key))
	}
	found, err := c.Table.Scan(ctx, ranges...)
	entries := make([]Entry, len(keys))
	for i := 0; i < len(keys) && err == nil; i++ {
		entries[i], err = readEntry(keys[i], found.Value(i))
	}
	return entries, found.Generation, err
}

// Succeeded returns those of a node's former fences under which it is no longer the custodian.
func (c Catalog) Succeeded(
	ctx context.Context, node string, fences []shard.Fence,
) (ended []shard.Fence, generation uint64, err error) {
	keys := make([]region.Key, len(fences))
	for i, fence := range fences {
		keys[i] = fence.Region
	}
	entries, generation, err := c.Entries(ctx, keys)
	if err != nil {
		return nil, 0, err
	}
	for i, fence := range fences {
		e := &entries[i]
		if fence.Generation != generation || e.Epoch != fence.Epoch || e.custodian != nodeCustody(node, generation) {
			ended = append(ended, fence)
		}
	}
	return ended, generation, nil
}

// Each visits the entry of every region of a world. One that exists throughout is visited once.
func (c Catalog) Each(ctx context.Context, world string, visit func(Entry)) error {
	return c.each(ctx, rowEntry+worldName(world), visit)
}

func (c Catalog) each(ctx context.Context, prefix string, visit func(Entry)) error {
	return table.Each(ctx, c.Table, table.Prefix(prefix), func(row table.Row) error {
		e, err := readEntryRow(row)
		if err == nil {
			visit(e)
		}
		return err
	})
}

// Stamp returns one that is at least that of every region's retirement.
func (c Catalog) Stamp(ctx context.Context) (uint64, error) {
	found, err := c.Table.Scan(ctx)
	return found.Stamp, err
}

// Raise makes [Catalog.Stamp] at least some stamp, unless storage has left a generation.
func (c Catalog) Raise(ctx context.Context, generation, stamp uint64) error {
	_, err := c.Table.Change(ctx, table.Change{Generation: generation, Stamp: stamp})
	return err
}

// ErrUnbuilt reports a catalog that may lack regions: that of a store which is new, or was flushed, or has layout 1.
var ErrUnbuilt = errors.New("the catalog of regions is not built yet")

// Built reports whether every stored region has been entered.
func (c Catalog) Built(ctx context.Context) (built bool, generation uint64, err error) {
	found, err := c.Table.Scan(ctx, table.Only(rowBuilt))
	return err == nil && found.Value(0) != "", found.Generation, err
}

// MarkBuilt records that it has, unless storage has left the generation in which that work began.
func (c Catalog) MarkBuilt(ctx context.Context, generation uint64) error {
	_, err := c.Table.Change(ctx, table.Change{Generation: generation, Put: []table.Row{{Key: rowBuilt, Value: "1"}}})
	return err
}

// scanBuilt is a scan whose result would mislead if a region were missing.
func (c Catalog) scanBuilt(ctx context.Context, ranges ...table.Range) (table.Snapshot, error) {
	found, err := c.Table.Scan(ctx, append(slices.Clip(ranges), table.Only(rowBuilt))...)
	if err == nil && found.Value(len(ranges)) == "" {
		err = ErrUnbuilt
	}
	return found, err
}
