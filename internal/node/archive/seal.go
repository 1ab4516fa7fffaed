package archive

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Probe fails if the archive takes no object now. A rewind that began then would keep every world stopped until it did.
func (a Archive) Probe(ctx context.Context, now time.Time) error {
	name := segmentName(newFolder(Stamp(now), "probe"), 0)
	if err := a.Objects.Put(ctx, name, make([]byte, firstRead)); err != nil {
		return a.refuse(wire.Failed, err, "cannot keep the present for an undo, so nothing was changed: %v", err)
	}
	_ = a.Objects.Delete(ctx, name) // If it stays, it is swept as a stray.
	return nil
}

// Seal copies what the archive lacks of a timeline that a rewind abandons, so that the rewind can be undone. It returns
// that timeline's last instant, which is no earlier than least. No node may be able to write to storage, and no region
// may have a stamp above least. A repeat with the instant that was returned only writes the manifest again.
func (a Archive) Seal(ctx context.Context, storage cluster.Storage, timeline, least uint64) (end uint64, _ error) {
	found, r, standing, err := a.compare(ctx, asOfTimeline{storage, timeline})
	switch {
	case err != nil:
		return 0, err
	case standing == vacant:
		return 0, a.refuse(wire.Absent, ErrEmpty, "is empty")
	case standing != current:
		r.History, r.Open = *found.history, false
	}
	if _, err := r.History.find(least); err == nil && !r.Open {
		return least, a.publish(ctx, &r.History)
	}
	if end, err = a.copyLast(ctx, storage, r, least); err != nil {
		return 0, err
	}
	// The register has it first, since the former leader may still have an older manifest on its way.
	if _, err := changeRegister(ctx, storage, func(stored *register) error {
		*stored = register{Version: Version, History: r.History, Published: r.Published}
		return nil
	}); err != nil {
		return 0, err
	}
	return end, a.publish(ctx, &r.History)
}

// copyLast extends a register's history to what storage holds, and returns the instant of that. If storage has not
// kept all that the nodes had yet to copy, that instant has a span to itself.
func (a Archive) copyLast(ctx context.Context, storage cluster.StorageReader, r *register, least uint64) (uint64, error) {
	s, end := r.span(), max(least, r.History.watermark()+1)
	for _, m := range r.Members {
		end = max(end, m.Through)
		for _, w := range m.Swaps {
			end = max(end, w.Stamp)
		}
	}
	if s != nil {
		if tails, err := a.copyTails(ctx, storage, s, slices.Collect(maps.Values(r.Members)), end); err != nil {
			return 0, err
		} else if tails != nil {
			s.addLog(tails.folder, &log{After: s.Through, End: tails.end})
			s.Through = end
			return end, nil
		}
	}
	base, err := a.copyBase(ctx, storage, end)
	if err != nil {
		return 0, err
	}
	s, end = r.begin(end), max(end, base.highest)
	s.From, s.Through = end, end
	s.addLog(base.folder, &log{End: base.end})
	return end, nil
}

// asOfTimeline shows the timeline that storage had before a rewind began.
type asOfTimeline struct {
	cluster.StorageReader
	timeline uint64
}

func (s asOfTimeline) Read(ctx context.Context, key region.Key) (cluster.Stored, error) {
	stored, err := s.StorageReader.Read(ctx, key)
	stored.Fence.Timeline = s.timeline
	return stored, err
}
