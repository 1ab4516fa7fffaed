package archive

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

// This file turns writes, and what storage holds, into entries.

// archived reports whether a named record is a part of the cluster's state. The others belong to its present run.
func archived(name string) bool {
	folder, _, _ := strings.Cut(name, "/")
	return !slices.Contains([]string{"time", "rewind", "populating", registerName}, folder)
}

// isEmpty reports whether storage holds nothing of a cluster's state.
func isEmpty(ctx context.Context, storage cluster.StorageReader) (bool, error) {
	names, err := storage.Names(ctx)
	if err != nil || slices.ContainsFunc(names, archived) {
		return false, err
	}
	regions, err := storage.List(ctx)
	return err == nil && len(regions) == 0, err
}

// ownStamp returns the stamp that a named record carries, or 0 if it has none.
func ownStamp(record []byte) uint64 {
	var stamped struct {
		Stamp uint64
		Clock struct{ Stamp uint64 }
	}
	if json.Unmarshal(record, &stamped) != nil {
		return 0
	}
	return max(stamped.Stamp, stamped.Clock.Stamp)
}

func sortEntries(entries []entry) {
	slices.SortFunc(entries, func(a, b entry) int {
		if a.key == b.key {
			return cmp.Compare(a.stamp, b.stamp)
		}
		return a.key.Compare(b.key)
	})
}

// commitEntry shares the commit's record, which a region never uses again.
func commitEntry(c *shard.Commit) entry {
	e := entry{c.Fence.Region, version{c.Fence.Incarnation, c.Seq, c.Stamp, 0}, c.Record}
	if c.State == shard.Retired {
		e.flags, e.data = flagGone, nil
	} else if c.Snapshot || c.Seq == 1 {
		e.flags = flagSnapshot
	}
	return e
}

// recordEntry is given the value's place among those of its record, and the instant from which it counts.
func recordEntry(name string, value []byte, order, stamp uint64) entry {
	e := entry{recordKey(name), version{seq: order, stamp: stamp, flags: flagSnapshot}, value}
	if value == nil {
		e.flags = flagGone
	}
	return e
}

// logEntries returns those of a stored log.
func logEntries(stored cluster.Stored) []entry {
	entries := make([]entry, len(stored.Records))
	for i, record := range stored.Records {
		v := version{stored.Fence.Incarnation, stored.Seq - uint64(len(entries)-1-i), stored.Stamp, 0}
		header, err := shard.ReadHeader(stored.Fence.Region, record) // A damaged record is kept as it is.
		if err == nil && v.seq < stored.Seq {
			v.stamp = header.Stamp
		}
		if i == 0 || header.Snapshot {
			v.flags = flagSnapshot
		}
		entries[i] = entry{stored.Fence.Region, v, record}
	}
	return entries
}

// readRegion returns the entries for what storage holds of a region.
func readRegion(ctx context.Context, storage cluster.StorageReader, key region.Key, now uint64) ([]entry, error) {
	switch stored, err := storage.Read(ctx, key); {
	case errors.Is(err, cluster.ErrDamaged): // An empty record reads as damaged too. The other regions keep their history.
		return []entry{{key: key, version: version{seq: 1, stamp: now, flags: flagSnapshot}}}, nil
	case err != nil:
		return nil, err
	default:
		return logEntries(stored), nil
	}
}

// notBefore dates a new region's log from when it was made. A record has the stamp that its region gave it, which the
// write may have raised, and a reader ignores a region whose records all seem older than a snapshot that lacks it.
func notBefore(entries []entry, made uint64) {
	for i := range entries {
		entries[i].stamp = max(entries[i].stamp, made)
	}
}

// copyRegions adds to a series what read returns for each of some keys. It reads only as many at once as would fill
// half a segment, since commits wait in storage behind those reads.
func (s *series) copyRegions(ctx context.Context, keys []region.Key, read func(region.Key) ([]entry, error)) error {
	slices.SortFunc(keys, region.Key.Compare)
	for atOnce := 1; len(keys) > 0; {
		some, largest := keys[:min(atOnce, len(keys))], 1
		for entries, err := range readAhead(len(some), func(i int) ([]entry, error) { return read(some[i]) }) {
			if err == nil {
				err = s.add(ctx, entries...)
			}
			if err != nil {
				return err
			}
			bytes := 0
			for _, e := range entries {
				bytes += len(e.data)
			}
			largest = max(largest, bytes)
		}
		keys, atOnce = keys[len(some):], max(min(2*atOnce, segmentSize/2/largest, readsAtOnce), 1)
	}
	return nil
}

// copyBase writes all that storage holds. Regions are read one by one while they run, so that is a state only together
// with the writes that were made meanwhile.
func (a Archive) copyBase(ctx context.Context, from cluster.StorageReader, now uint64) (*series, error) {
	base := a.newSeries(newFolder(now, "base"))
	names, err := from.Names(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !archived(name) }) {
		value, err := from.Get(ctx, name)
		if stamp := ownStamp(value); err == nil && value != nil {
			err = base.add(ctx, recordEntry(name, value, stamp, stamp))
		}
		if err != nil {
			return nil, err
		}
	}
	stored, err := from.List(ctx)
	if err != nil {
		return nil, err
	}
	keys := make([]region.Key, len(stored))
	for i, info := range stored {
		keys[i] = info.Fence.Region
	}
	read := func(key region.Key) ([]entry, error) { return readRegion(ctx, from, key, now) }
	if err := base.copyRegions(ctx, keys, read); err != nil {
		return nil, err
	}
	return base, base.flush(ctx, 0)
}
