package archive

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/internal/wire"
)

// History says what an archive holds.
type History struct {
	// Cluster is random, and tells one store from another of the same Name. Archive tells apart a store's archives.
	Cluster, Name, Archive string
	// Heir is random, and names the restored store that has taken the archive over, if one has.
	Heir string `json:",omitempty"`
	// Writers has the signatures of the last nodes to write the manifest, in order. Each signs in storage before it
	// writes, so a manifest whose last is not known there comes from other storage.
	Writers []string `json:",omitempty"`
	// Spans has the oldest first. They do not overlap.
	Spans []*span
}

// span is an unbroken stretch of history, in one generation and one timeline of storage.
type span struct {
	ID                   string
	Generation, Timeline uint64
	// Every instant from From to Through is kept. From is 0 until the base is whole, and once only snapshots are left.
	From, Through uint64
	// Joined is at least the stamp of every write that a node made before it began to copy for the base.
	Joined uint64
	// Logs has the series of each node that has written in the span, and those copied from storage, by folder.
	Logs map[string]*log `json:",omitempty"`
	// Snapshots has the oldest first.
	Snapshots []*snapshot `json:",omitempty"`
}

// log is a series of segments that hold writes.
type log struct {
	// No instant up to After needs it.
	After uint64
	// The span's base has the outcome of its writes up to Based. Those do not count, since a node that had yet to join
	// the span may have undone them.
	Based uint64 `json:",omitempty"`
	// The segments before First have been deleted.
	First, End position
}

// position is a place in a series, as the totals of what comes before it.
type position struct{ Segments, Entries, Bytes int64 }

func (p position) plus(q position) position {
	return position{p.Segments + q.Segments, p.Entries + q.Entries, p.Bytes + q.Bytes}
}

func (p position) minus(q position) position {
	return p.plus(position{-q.Segments, -q.Entries, -q.Bytes})
}

// snapshot is a series that holds the whole state at one instant.
type snapshot struct {
	Folder string
	// Nothing changed from At to Until.
	At, Until uint64
	Size      position
	// Next has, for each log, its first segment with a write after At. It is nil once those are deleted.
	Next map[string]position `json:",omitempty"`
}

// seriesFolder holds every object but the manifest.
const seriesFolder = "history"

// newFolder names a series. The name begins with the time, in 16 digits.
func newFolder(now uint64, kind string) string {
	return fmt.Sprintf("%016d-%s-%s", now, kind, strings.ToLower(rand.Text()[:8]))
}

func segmentName(folder string, n int64) string {
	return fmt.Sprintf("%s/%s/%08d", seriesFolder, folder, n)
}

// whole reports whether the span has any instants besides its snapshots.
func (s *span) whole() bool { return s.From != 0 && s.From <= s.Through }

func (s *span) covers(stamp uint64) bool { return s.whole() && s.From <= stamp && stamp <= s.Through }

// snapshotBefore returns the last snapshot at or before a stamp, or nil.
func (s *span) snapshotBefore(stamp uint64) *snapshot {
	for _, snap := range slices.Backward(s.Snapshots) {
		if snap.At <= stamp {
			return snap
		}
	}
	return nil
}

// watermark returns the highest stamp that any span has reached, even one that has no base yet.
func (h *History) watermark() (stamp uint64) {
	for _, s := range h.Spans {
		stamp = max(stamp, s.Through)
	}
	return stamp
}

// series returns every series by its folder, as the part of it that is kept.
func (h *History) series() map[string]log {
	all := map[string]log{}
	for _, s := range h.Spans {
		for folder, l := range s.Logs {
			all[folder] = *l
		}
		for _, snap := range s.Snapshots {
			all[snap.Folder] = log{End: snap.Size}
		}
	}
	return all
}

// Bytes returns the size of all the objects but the manifest.
func (h *History) Bytes() (bytes int64) {
	for _, l := range h.series() {
		bytes += l.End.Bytes - l.First.Bytes
	}
	return bytes
}

// Stretch is some time of which every instant is kept. That of an hourly or daily snapshot may be a single instant.
type Stretch struct {
	From, Through uint64
	Timeline      uint64
	// Thinned is set for a snapshot. Gap is set if history broke off between the stretch before and this one.
	Thinned, Gap bool
}

// Kept returns all that can be read, oldest first.
func (h *History) Kept() (kept []Stretch) {
	for _, s := range h.Spans {
		first := len(kept)
		for _, snap := range s.Snapshots {
			if !s.covers(snap.At) {
				kept = append(kept, Stretch{From: snap.At, Through: snap.Until, Timeline: s.Timeline, Thinned: true})
			}
		}
		if s.whole() && (s.From < s.Through || h.Bytes() > 0) { // A restore must not take empty storage for the newest state.
			kept = append(kept, Stretch{From: s.From, Through: s.Through, Timeline: s.Timeline})
		}
		if 0 < first && first < len(kept) {
			kept[first].Gap = true
		}
	}
	return kept
}

// Newest returns the last instant that is kept, or 0 if none is.
func (h *History) Newest() uint64 {
	kept := h.Kept()
	if len(kept) == 0 {
		return 0
	}
	return kept[len(kept)-1].Through
}

// find returns the span that keeps an instant, or a refusal that names the nearest that are kept.
func (h *History) find(stamp uint64) (*span, error) {
	for _, s := range h.Spans {
		if snap := s.snapshotBefore(stamp); s.covers(stamp) || snap != nil && stamp <= snap.Until {
			return s, nil
		}
	}
	kept := h.Kept()
	if len(kept) == 0 {
		return nil, wire.Refuse(wire.Absent, "the archive keeps no instant yet")
	}
	var nearest string
	switch next := slices.IndexFunc(kept, func(s Stretch) bool { return s.From > stamp }); next {
	case -1:
		nearest = "the newest is " + Format(h.Newest())
	case 0:
		nearest = "the oldest is " + Format(kept[0].From)
	default:
		nearest = "the nearest are " + Format(kept[next-1].Through) + " and " + Format(kept[next].From)
	}
	return nil, wire.Refuse(wire.Absent, "the instant %s is not kept in the archive: %s", Format(stamp), nearest)
}
