package archive

import (
	"context"
	"errors"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

// This file copies from storage what nodes had yet to upload when they died, or were shut out by a rewind.

// copyTails adds to a series all that storage holds beyond a span's watermark, for the sake of some members that can
// write no more. It cannot tell their regions from the others, which may have changed hands since. It returns nil if
// storage has not kept all that they wrote.
func (a Archive) copyTails(
	ctx context.Context, from cluster.StorageReader, s *span, dead []*member, now uint64,
) (*series, error) {
	if !s.whole() {
		return nil, nil
	}
	tails := a.newSeries(newFolder(now, "tails"))
	for _, m := range dead {
		if known, err := tails.copySwaps(ctx, from, m); err != nil || !known {
			return nil, err
		}
	}
	copied, err := a.index(ctx, s, s.Through)
	if errors.Is(err, ErrDamaged) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := tails.copyChanges(ctx, from, copied, now); err != nil {
		return nil, err
	}
	return tails, tails.flush(ctx, 0)
}

// copySwaps adds a member's last writes of named records. It reports whether the outcome of all its writes is known.
func (s *series) copySwaps(ctx context.Context, from cluster.StorageReader, m *member) (known bool, err error) {
	if m.Unrecoverable {
		return false, nil
	}
	for _, w := range m.Swaps {
		e := recordEntry(w.Name, w.Value, w.Order, w.Stamp)
		if !w.Made { // Unless it shows, it may have been replaced, or be yet to land.
			if made, err := holds(ctx, from, e); err != nil || !made {
				return false, err
			}
		}
		if err := s.add(ctx, e); err != nil {
			return false, err
		}
	}
	return true, nil
}

// holds reports whether a named record is now as an entry has it.
func holds(ctx context.Context, storage cluster.StorageReader, e entry) (bool, error) {
	value, err := storage.Get(ctx, e.key.World)
	return err == nil && sameValue(value, e.data), err
}

// copyChanges adds the regions that storage has otherwise than a state does.
func (s *series) copyChanges(ctx context.Context, from cluster.StorageReader, copied *State, now uint64) error {
	stored, err := from.List(ctx)
	if err != nil {
		return err
	}
	last := func(key region.Key) version {
		if log := copied.logs[key]; len(log) > 0 {
			return log[len(log)-1].version
		}
		return version{}
	}
	var changed []region.Key
	retired := map[region.Key]bool{}
	for _, key := range copied.Keys() {
		retired[key] = true
	}
	for _, info := range stored {
		if key := info.Fence.Region; info.State != shard.Retired {
			if v := last(key); v.seq != info.Seq || v.incarnation != info.Fence.Incarnation {
				changed = append(changed, key)
			}
			delete(retired, key)
		}
	}
	for key := range retired { // They did so at some time before now.
		if err := s.add(ctx, entry{key, version{last(key).incarnation, 0, now, flagGone}, nil}); err != nil {
			return err
		}
	}
	return s.copyRegions(ctx, changed, func(key region.Key) ([]entry, error) {
		entries, err := readRegion(ctx, from, key, now)
		if copied.logs[key] == nil {
			notBefore(entries, copied.stamp+1)
		}
		return entries, err
	})
}
