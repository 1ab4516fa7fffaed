package shard

import (
	"maps"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// EarliestTimeline returns the least [Fence.Timeline] that can go on from the commits up to a stamp. Its regions start
// with a horizon above every stream in those.
func EarliestTimeline(stamp uint64) uint64 { return stamp + horizonLag + 1 }

// Rebased is a region's log from an earlier timeline, as the start of a new one.
type Rebased struct {
	// First is to be created. It is nil if the log leaves nothing stored.
	First *Commit
	// Ran is set if the region has had an owner, and Tick is the last that it had run.
	Ran  bool
	Tick int64
	// Entities counts those that it holds.
	Entities int
	// LastID is the highest network id of a resident, or of an entity in a parcel.
	LastID uint64
}

// Rebase folds a log, whose last commit is seq, into one snapshot. The region then loads as it would have after a
// crash at that commit. No row is changed, so the game is needed only for the operators' copy of meta.
func Rebase(game *world.Game, key region.Key, seq uint64, records [][]byte, timeline uint64) (Rebased, error) {
	stored, err := fold(key, seq, records)
	if err != nil || seq == 0 || stored.state() == Retired {
		return Rebased{}, err
	}
	first := &Commit{
		Fence: Fence{Region: key}, Seq: 1, Stamp: timeline, Snapshot: true, State: stored.state(), WakeAt: stored.wakeAt,
	}
	r := Rebased{First: first, Ran: seq > 1 || stored.tick > 0, Tick: stored.tick}
	journal := rows{data: make(wire.Writer, 0, stored.size.snapshot)}
	var holder ecs.Holder
	for _, name := range slices.Sorted(maps.Keys(stored.rows)) {
		name, value := []byte(name), stored.rows[name]
		journal.set(name, value)
		switch id, isEntity := engine.RowIdentity(name, value); {
		case isEntity:
			r.Entities, r.LastID = r.Entities+1, max(r.LastID, id.NetworkID)
			// A row that cannot be read has no copy. Its region reports it.
			if game.Components().DecodeBinaryInto(&holder, value, false) == nil && holder.Meta().Len() > 0 {
				if json := ecs.EntityMeta.AppendJSON(nil, holder.Meta(), false); len(json) > len("{}") {
					first.Meta = append(first.Meta, MetaChange{id.Ref, json})
				}
			}
		case name[0] == rowWaiting || name[0] == rowOutbox:
			for _, id := range decodeQueued(&wire.Reader{Rest: value}).Carries {
				r.LastID = max(r.LastID, id.NetworkID)
			}
		}
	}
	header := stored.recordHeader
	header.flags |= flagSnapshot
	header.seq, header.stamp, header.incarnation, header.timeline = 1, timeline, 0, timeline
	first.Record = encodeRecord(key, header, journal.data)
	return r, nil
}
