package instancing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/node/lookup"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

// Sweep does what can be done now to clear deleted worlds out of storage. It passes over the worlds that this node
// hosts, and reports whether it found nothing else. Until then the leader calls it about once a second.
func (k *Keeper) Sweep(ctx context.Context) (clean bool, _ error) {
	ids, err := k.Catalog.MadeWorlds(ctx)
	if err != nil {
		return false, err
	}
	names, err := worldrecord.Names(ctx, k.Storage)
	if err != nil {
		return false, err
	}
	listed := make(map[string]bool, len(ids))
	for _, id := range ids {
		listed[region.NameOf(id)] = true
	}
	worlds := append(ids, slices.DeleteFunc(names, func(name string) bool { return listed[name] })...)
	worlds = slices.DeleteFunc(worlds, func(world string) bool { return k.Shard.Universe.World(world) != nil })
	return !slices.ContainsFunc(worlds, region.IsMade), k.Spread(len(worlds), func(i int) error { return k.Clear(ctx, worlds[i]) })
}

// Clear is Sweep for the world with a name or an ID.
func (k *Keeper) Clear(ctx context.Context, world string) error {
	record, err := worldrecord.Read(ctx, k.Storage, world)
	if err == nil && k.abandoned(record) {
		if err = k.Abort(ctx, record.ID()); err == nil {
			record, err = worldrecord.Read(ctx, k.Storage, world)
		}
	}
	if record != nil {
		world = record.ID()
	}
	if err != nil || record.Stage() != worldrecord.Closed || !region.IsMade(world) {
		return err
	}
	if record != nil && !record.Populated {
		if err := k.FindStrays(ctx); err != nil {
			return err
		}
	}
	var idle []catalog.Entry
	err = k.Catalog.Each(ctx, world, func(e catalog.Entry) {
		if e.Asleep || e.Epoch == 0 { // Placement finds the others an owner.
			idle = append(idle, e)
		}
	})
	if err = cmp.Or(err, k.Spread(len(idle), func(i int) error { return k.erase(ctx, idle[i]) })); err != nil {
		return err
	}
	if dropped, err := k.Catalog.DropWorld(ctx, world); !dropped || record == nil {
		return err
	}
	drop := func(r *worldrecord.Record) (*worldrecord.Record, error) {
		if r != nil && r.ID() == world && r.Made.Closing {
			return nil, nil
		}
		return r, nil
	}
	_, err = worldrecord.Replace(ctx, k.Storage, k.Now(), record.Name, drop)
	return err
}

// FindStrays deals with the regions of made worlds that a crash has left stored, and not yet in the catalog. It lists
// all of storage, so the leader calls it only when a node has gone.
func (k *Keeper) FindStrays(ctx context.Context) error {
	stored, err := k.Storage.List(ctx)
	var keys []region.Key
	for _, info := range stored {
		if region.IsMade(info.Fence.Region.World) {
			keys = append(keys, info.Fence.Region)
		}
	}
	for some := range slices.Chunk(keys, 1024) {
		entries, _, err := k.Catalog.Entries(ctx, some)
		if err != nil {
			return err
		}
		entries = slices.DeleteFunc(entries, func(e catalog.Entry) bool { return e.Exists() })
		if err := k.Spread(len(entries), func(i int) error { return k.clearStray(ctx, entries[i]) }); err != nil {
			return err
		}
	}
	return err
}

func (k *Keeper) clearStray(ctx context.Context, e catalog.Entry) error {
	switch record, err := worldrecord.Read(ctx, k.Storage, e.Region.World); {
	case err != nil:
		return err
	case record.Stage() == worldrecord.Closed:
		return k.erase(ctx, e)
	case record.Stage() == worldrecord.Open:
		k.Wake(e.Region) // Its owner enters it.
	}
	return nil
}

// sweeper begins the name under which a sweep takes a region. It has the epoch in which the region was found idle, so
// anybody can tell whether it has run since, and finish what a crash has cut short.
func sweeper(idleIn uint64) string { return fmt.Sprintf("sweeper of %d on ", idleIn) }

// erase deletes an idle region of a closed world without running it. If it has something to send, it is woken.
func (k *Keeper) erase(ctx context.Context, e catalog.Entry) error {
	log, err := k.Storage.Read(ctx, e.Region)
	if epoch := log.Fence.Epoch; err == nil && (log.State == shard.Asleep || log.State == shard.Released && epoch == 0) {
		if k.lastCommit(e, log, epoch, 0) != nil {
			log, err = k.Storage.Take(ctx, e.Region, sweeper(epoch)+k.Node, "")
		}
	}
	switch {
	case errors.Is(err, cluster.ErrOwned):
		return nil
	case errors.Is(err, cluster.ErrDamaged):
		log = cluster.Stored{} // Its owner will report that.
	case err != nil:
		return err
	case log.State != shard.Asleep && lookup.InStorage(log.State): // It has retired.
		return k.Catalog.Drop(ctx, shard.Fence{Region: e.Region, Epoch: e.Epoch, Generation: log.Fence.Generation})
	}
	// If storage has gone back to when the world was open, this read shows that, or else the fence has ended.
	record, err := worldrecord.Read(ctx, k.Storage, region.NameOf(e.Region.World))
	stage, closed := record.StageOf(e.Region.World)
	if err != nil || stage != worldrecord.Closed {
		return err
	}
	var last *shard.Commit
	if idleIn := log.Fence.Epoch - 1; strings.HasPrefix(log.Owner, sweeper(idleIn)) {
		last = k.lastCommit(e, log, idleIn, closed)
	}
	if last == nil {
		k.Wake(e.Region)
		return nil
	}
	if err := k.Storage.Commit(ctx, last); errors.Is(err, cluster.ErrFenced) {
		return nil
	} else if err != nil {
		return err
	}
	return k.Catalog.Drop(ctx, last.Fence)
}

func (k *Keeper) lastCommit(e catalog.Entry, log cluster.Stored, idleIn, closed uint64) *shard.Commit {
	// Nothing has ever happened in a region with no epoch, unless it is a sleeper that a rewind has stored anew.
	if idleIn == 0 && !e.Asleep {
		log.Records = nil
	}
	return shard.Erase(k.Shard, log.Fence, log.Seq, log.Records, k.Now(), closed)
}
