package actors

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"iter"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/base/spill"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// This file stores a new world's contents as the first commits of its regions, in bounded memory.

// A world with more regions than narrowRegions, or more bytes of blocks and cells than narrowBytes, starts with its
// still regions asleep.
const narrowRegions, narrowBytes = 256, 1 << 20

// firsts is a new world's contents, sorted by region.
type firsts struct {
	world  string
	sorter spill.Sorter
	// regions holds the first few that were met, and writes counts the bytes of the parcels that are not entities.
	regions map[region.ID]bool
	writes  int
	scratch wire.Writer
}

func (f *firsts) add(parcel wire.Parcel) {
	id := parcel.Site(f.world).ID
	if len(f.regions) <= narrowRegions {
		f.regions[id] = true
	}
	if parcel.Kind == wire.Write {
		f.writes += len(parcel.Body)
	}
	f.scratch = binary.BigEndian.AppendUint64(f.scratch[:0], uint64(id))
	f.scratch.Parcel(&parcel)
	f.sorter.Add(f.scratch[:8], f.scratch[8:])
}

// commits makes one region at a time. Nothing follows an error.
func (f *firsts) commits(config shard.Config) iter.Seq2[*shard.Commit, error] {
	return func(yield func(*shard.Commit, error) bool) {
		population, filling := shard.NewPopulation(config, f.world), uint64(0)
		if len(f.regions) > narrowRegions || f.writes > narrowBytes {
			population.Sleep()
		}
		finish := func() bool {
			for first := range population.Commits() {
				return yield(first, nil)
			}
			return true
		}
		for key, value := range f.sorter.All() {
			id := binary.BigEndian.Uint64(key)
			if id != filling && !finish() {
				return
			}
			filling = id
			if err := population.Add((&wire.Reader{Rest: bytes.Clone(value)}).ParcelFor(f.world)); err != nil {
				yield(nil, err)
				return
			}
		}
		if err := f.sorter.Err(); err != nil {
			yield(nil, err)
			return
		}
		finish()
	}
}

// storeContents stores the regions of a new world, and enters them in the catalog. Its parcels may come in any order.
func (w *hostedWorld) storeContents(config shard.Config, contents func(emit func(wire.Parcel)) error) error {
	refuse := func(err error) error { return wire.Refuse(wire.Failed, "populating world %q: %v", w.ID(), err) }
	// No instant may have a region of the world, and not the record that began its filling.
	date, begun := config.Date, time.UnixMicro(int64(w.clock.get().Stamp)+1)
	config.Date = func() time.Time { return slices.MaxFunc([]time.Time{date(), begun}, time.Time.Compare) }
	sorted := &firsts{world: w.ID(), regions: map[region.ID]bool{}}
	defer sorted.sorter.Close()
	if err := contents(sorted.add); err != nil {
		return refuse(err)
	}
	lead, count := &populatingLead{storage: w.store, world: w.ID()}, 0
	defer lead.end(w.life)
	group, ctx := errgroup.WithContext(w.life)
	// The limit on bytes leaves a few large records in flight, or many small ones.
	const recordBytes, flightBytes = 4 << 20, 64 << 20
	flight := semaphore.NewWeighted(flightBytes)
	for first, err := range sorted.commits(config) {
		if err != nil {
			return cmp.Or(group.Wait(), refuse(err))
		}
		if count++; count > leadAfter && w.made() == nil { // A made world has only one node filling it.
			if finished, err := lead.await(ctx); finished || err != nil {
				return cmp.Or(group.Wait(), err)
			}
		}
		weight := int64(min(max(len(first.Record), flightBytes/bulkCalls), recordBytes))
		if err := flight.Acquire(ctx, weight); err != nil {
			return cmp.Or(group.Wait(), err)
		}
		group.Go(func() error {
			defer flight.Release(weight)
			return w.store.storeFirst(ctx, first)
		})
	}
	return group.Wait()
}

func (s *store) storeFirst(ctx context.Context, first *shard.Commit) error {
	if err := s.Create(ctx, first); err != nil {
		return err
	}
	return s.enter(ctx, cluster.Info{Fence: first.Fence, State: first.State})
}
