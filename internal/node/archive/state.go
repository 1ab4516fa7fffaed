package archive

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// readsAtOnce is how many segments, or regions, one reader fetches at a time.
const readsAtOnce = 16

// State is the whole of a cluster's storage at one instant. It holds only an index, and fetches records when they are
// asked for. It is safe for concurrent use. The bytes that it returns must not be changed.
type State struct {
	archive Archive
	stamp   uint64
	// logs has each region's last snapshot and the records after it, and the value of each named record.
	logs map[region.Key][]located
	// next has, for each of the span's logs, its first segment with a later write.
	next map[string]position
	// changed is the stamp of the last write before the instant, or 0 if there was none since the snapshot.
	changed uint64
}

// Log is a region's last snapshot and the records after it. Seq is that of the last, or 0 if it was not stored.
type Log struct {
	Key     region.Key
	Seq     uint64
	Records [][]byte
}

// At returns the state at an instant, which may be [Latest]. Its errors are a [wire.Refusal].
func (a Archive) At(ctx context.Context, stamp uint64) (*State, error) {
	h, err := a.History(ctx)
	if err != nil {
		return nil, err
	}
	return a.at(ctx, h, stamp)
}

func (a Archive) at(ctx context.Context, h *History, stamp uint64) (*State, error) {
	if stamp == Latest {
		stamp = h.Newest()
	}
	s, err := h.find(stamp)
	if err != nil {
		return nil, err
	}
	return a.index(ctx, s, stamp)
}

// index reads the state at an instant that a span keeps.
func (a Archive) index(ctx context.Context, from *span, stamp uint64) (*State, error) {
	s := &State{archive: a, stamp: stamp, logs: map[region.Key][]located{}, next: map[string]position{}}
	snap := cmp.Or(from.snapshotBefore(stamp), &snapshot{})
	// A copy from storage repeats old records, which must not bring back what had gone before the snapshot.
	current := map[region.Key]bool{}
	for part, err := range a.segments(ctx, snap.Folder, 0, snap.Size.Segments) {
		if err != nil {
			return nil, err
		}
		for _, e := range part.entries {
			s.logs[e.key], current[e.key] = append(s.logs[e.key], e.located), true
		}
	}
	if from.covers(stamp) {
		for folder, l := range from.Logs {
			s.next[folder] = cmp.Or(snap.Next[folder], l.First)
			if err := s.addLog(ctx, folder, l, snap.At, current); err != nil {
				return nil, err
			}
		}
	}
	for key, versions := range s.logs {
		log, whole := resolve(key, versions, stamp)
		switch {
		case !current[key] || whole && len(log) == 0:
			delete(s.logs, key)
		case !whole:
			return nil, a.refuse(wire.Failed, ErrDamaged,
				"is damaged: it lacks a commit of region %s from before %s", key, Format(stamp))
		default:
			s.logs[key] = slices.Clone(log)
		}
	}
	return s, nil
}

// addLog indexes what a log has after a snapshot's instant, and notes the keys that have changed since then.
func (s *State) addLog(ctx context.Context, folder string, l *log, since uint64, changed map[region.Key]bool) error {
	if s.stamp <= l.After {
		return nil
	}
	later := false
	for part, err := range s.archive.segments(ctx, folder, s.next[folder].Segments, l.End.Segments) {
		if err != nil {
			return err
		}
		for _, e := range part.entries {
			if l.Based != 0 && e.stamp <= l.Based {
				continue
			}
			s.logs[e.key] = append(s.logs[e.key], e.located)
			if e.stamp > s.stamp {
				later = true
			} else if e.stamp > since || since == 0 {
				changed[e.key], s.changed = true, max(s.changed, e.stamp)
			}
		}
		if !later {
			s.next[folder] = s.next[folder].plus(part.size)
		}
		if part.promise >= s.stamp {
			break
		}
	}
	return nil
}

// resolve picks, from all the versions of a key, those that made up its log at an instant. It reorders them.
func resolve(key region.Key, versions []located, stamp uint64) (log []located, whole bool) {
	gone := func(v located) bool { return v.flags&flagGone != 0 }
	if !isRecord(key) && slices.ContainsFunc(versions, gone) {
		for _, end := range slices.Clone(versions) {
			if gone(end) && end.stamp <= stamp {
				ended := func(v located) bool { return v.stamp <= end.stamp && v.incarnation <= end.incarnation }
				versions = slices.DeleteFunc(versions, ended)
			}
		}
		versions = slices.DeleteFunc(versions, gone)
	}
	slices.SortFunc(versions, func(a, b located) int {
		return cmp.Or(cmp.Compare(a.incarnation, b.incarnation), cmp.Compare(a.seq, b.seq), cmp.Compare(a.stamp, b.stamp))
	})
	// A write may have been copied twice, and the copy with the lower stamp comes first.
	versions = slices.CompactFunc(versions, func(a, b located) bool {
		return a.incarnation == b.incarnation && a.seq == b.seq
	})
	for len(versions) > 0 && versions[len(versions)-1].stamp > stamp {
		versions = versions[:len(versions)-1]
	}
	if len(versions) == 0 || gone(versions[len(versions)-1]) {
		return nil, true
	}
	for i, v := range slices.Backward(versions) {
		if v.flags&flagSnapshot != 0 {
			return versions[i:], true
		}
		if i == 0 || versions[i-1].incarnation != v.incarnation || versions[i-1].seq != v.seq-1 {
			break
		}
	}
	return nil, false
}

// indexed is a segment and its entries.
type indexed struct {
	*segment
	entries []keyed
}

// segments yields those of a series from first up to end.
func (a Archive) segments(ctx context.Context, folder string, first, end int64) iter.Seq2[indexed, error] {
	return readAhead(int(end-first), func(i int) (part indexed, err error) {
		part.segment, part.entries, err = a.openSegment(ctx, segmentName(folder, first+int64(i)))
		return part, err
	})
}

// readAhead yields the results of n reads in order, and makes several at a time.
func readAhead[T any](n int, read func(i int) (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for start := 0; start < n; start += readsAtOnce {
			var reads errgroup.Group
			values := make([]T, min(readsAtOnce, n-start))
			errs := make([]error, len(values))
			for i := range values {
				reads.Go(func() error { values[i], errs[i] = read(start + i); return nil })
			}
			_ = reads.Wait() // A read that the caller never comes to must not fail it.
			for i, value := range values {
				if !yield(value, errs[i]) {
					return
				}
			}
		}
	}
}

// Stamp returns the instant.
func (s *State) Stamp() uint64 { return s.stamp }

func (s *State) sortedKeys() []region.Key {
	return slices.SortedFunc(maps.Keys(s.logs), region.Key.Compare)
}

// Keys returns those of the regions, in order.
func (s *State) Keys() []region.Key { return slices.DeleteFunc(s.sortedKeys(), isRecord) }

// Log returns one region.
func (s *State) Log(ctx context.Context, key region.Key) (Log, error) {
	log := Log{Key: key}
	for _, l := range s.logs[key] {
		data, err := l.data(ctx)
		if err != nil {
			return log, err
		}
		log.Seq, log.Records = l.seq, append(log.Records, data)
	}
	return log, ctx.Err()
}

// Logs yields some regions, in the order given. That of their keys is the fastest.
func (s *State) Logs(ctx context.Context, keys []region.Key) iter.Seq2[Log, error] {
	return readAhead(len(keys), func(i int) (Log, error) { return s.Log(ctx, keys[i]) })
}

// Regions yields every region, in order.
func (s *State) Regions(ctx context.Context) iter.Seq2[Log, error] { return s.Logs(ctx, s.Keys()) }

// Record returns a named record, or nil if there was none.
func (s *State) Record(ctx context.Context, name string) ([]byte, error) {
	log, err := s.Log(ctx, recordKey(name))
	if len(log.Records) == 0 {
		return nil, err
	}
	return log.Records[0], err
}

// Records returns all the named records.
func (s *State) Records(ctx context.Context) (_ map[string][]byte, err error) {
	records := map[string][]byte{}
	for _, key := range s.sortedKeys() {
		if isRecord(key) {
			if records[key.World], err = s.Record(ctx, key.World); err != nil {
				return nil, err
			}
		}
	}
	return records, nil
}

// Check reads all of the state, to find out whether any of it is damaged.
func (s *State) Check(ctx context.Context) error {
	for _, err := range s.Logs(ctx, s.sortedKeys()) {
		if err != nil {
			return err
		}
	}
	return nil
}
