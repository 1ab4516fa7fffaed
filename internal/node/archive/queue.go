package archive

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/shard"
)

// promiseLag keeps a promise behind the clock, so that a write that was stamped a moment ago seldom has to be raised.
const promiseLag = 100 * time.Millisecond

const (
	// maxBacklog bounds the bytes that a node has yet to upload, and those that it has written since the watermark. A
	// million moving entities write that in 10 s, so the second bound holds only once the watermark is busyRounds old.
	maxBacklog = 512 << 20
	busyRounds = 15
	// maxRounds is how long the watermark may stand still.
	maxRounds = 300
)

// maxSwapBytes bounds a node's swaps in the register, which every node reads and writes.
const maxSwapBytes = 16 << 10

// queue is a node's account of its writes, from when they begin until the watermark has passed them. It does no I/O.
type queue struct {
	mu sync.Mutex
	// floor is at least every promise so far. Each write is given a higher stamp.
	floor uint64
	// highest is the highest stamp that a write has had.
	highest uint64
	// inFlight counts, by stamp, the writes that storage has not answered.
	inFlight map[uint64]int
	// unfenced is the highest stamp of a write that a node can make even after it has been taken for dead.
	unfenced uint64
	// swaps has the writes of named records that the archive may lack. Storage keeps no history of those, so the register
	// does. Of the changes to this list, edits counts all, and told those that the register has.
	swaps       []*swap
	edits, told int
	// unrecoverable is the highest stamp of a write that neither storage nor the register keeps the history of.
	unrecoverable uint64
	// marked is set while the register is known to say so.
	marked bool
	// recent has the stamp of each region's last commit, if that may be above the watermark.
	recent map[region.Key]uint64
	// trims has the snapshots that were added to their logs and have yet to replace them, oldest first.
	trims []trim
	// stint is nil while there is no span to write to.
	stint *stint
}

// stint is a node's part in one span. The queue's lock guards all but the first fields.
type stint struct {
	span, folder         string
	generation, timeline uint64
	ctx                  context.Context
	cancel               context.CancelFunc

	round
	// joined is set once the register has had the stint.
	joined bool
	// end and through are what the archive has, and the promise that goes with that.
	end     position
	through uint64
	// held has the bytes of each round that the watermark has not passed, and sending those of the one being uploaded.
	held    []round
	sending int
	// watermark is the span's, and moved is when the node saw that change.
	watermark uint64
	moved     time.Time
}

// round is the writes that go to the archive together.
type round struct {
	entries []entry
	// doubts has the keys of the writes that may or may not have been made. Each has the entry that stands for it if it
	// was, unless the stored log will show that. That of a region's first commit has only a stamp.
	doubts map[region.Key]*entry
	// bytes is the size of the entries, and unread that of the first commits among the doubts.
	bytes, unread int
	promise       uint64
}

type trim struct {
	table.Trim
	stamp uint64
}

func newQueue() *queue { return &queue{inFlight: map[uint64]int{}, recent: map[region.Key]uint64{}} }

// begin is called before a write, which a region's fence may guard. It returns the stamp that the write must have, and
// whether it will be copied.
func (q *queue) begin(stamp uint64, fenced bool) (_ uint64, copying bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	stamp = max(stamp, q.floor+1)
	q.inFlight[stamp]++
	if q.highest = max(q.highest, stamp); !fenced {
		q.unfenced = max(q.unfenced, stamp)
	}
	return stamp, q.stint != nil
}

// end is called after a write. It calls note unless nothing is being copied.
func (q *queue) end(stamp uint64, note func(*stint)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.inFlight[stamp]--; q.inFlight[stamp] == 0 {
		delete(q.inFlight, stamp)
	}
	if q.stint != nil {
		note(q.stint)
	}
}

// note adds a write to the swaps, if there is room. It returns the number of that edit, or else 0.
func (q *queue) note(w *swap) (edit int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	bytes := w.size()
	for _, noted := range q.swaps {
		bytes += noted.size()
	}
	if bytes > maxSwapBytes {
		return 0
	}
	q.swaps, q.edits = append(q.swaps, w), q.edits+1
	return q.edits
}

// conclude notes the outcome of a write, if that is among the swaps.
func (q *queue) conclude(w *swap, made bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if i := slices.Index(q.swaps, w); i >= 0 {
		if w.Made, q.edits = made, q.edits+1; !made {
			q.swaps = slices.Delete(q.swaps, i, i+1)
		}
	}
}

// swapsAfter forgets the swaps up to a stamp, and returns a copy of the rest. The caller holds the lock.
func (q *queue) swapsAfter(stamp uint64) (rest []swap) {
	q.swaps = slices.DeleteFunc(q.swaps, func(w *swap) bool { return w.Stamp <= stamp })
	for _, w := range q.swaps {
		rest = append(rest, *w)
	}
	return rest
}

func (q *queue) locked(do func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	do()
}

func (q *queue) current() *stint {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.stint
}

// covers reports whether a fence is of the stint's generation and timeline.
func (s *stint) covers(f shard.Fence) bool {
	return f.Generation == s.generation && f.Timeline == s.timeline
}

func (r *round) add(entries ...entry) {
	const overhead = 100
	for _, e := range entries {
		r.entries, r.bytes = append(r.entries, e), r.bytes+len(e.data)+overhead
	}
}

func (r *round) doubt(key region.Key, e *entry) {
	if r.doubts == nil {
		r.doubts = map[region.Key]*entry{}
	}
	if e != nil || r.doubts[key] == nil {
		r.doubts[key] = e
	}
}

// take returns a stint's next round, which has every write up to its promise that earlier ones had not.
func (q *queue) take(s *stint, upTo uint64) round {
	q.mu.Lock()
	defer q.mu.Unlock()
	for stamp := range q.inFlight {
		upTo = min(upTo, stamp-1)
	}
	r := s.round
	r.promise, q.floor = max(upTo, s.through, 1), max(q.floor, upTo)
	s.round = round{entries: make([]entry, 0, len(r.entries))}
	s.held, s.sending = append(s.held, round{bytes: r.bytes, promise: r.promise}), r.bytes
	return r
}

// pass forgets what a watermark has passed, and returns the trims that are now safe.
func (q *queue) pass(watermark uint64) (due []table.Trim) {
	q.mu.Lock()
	defer q.mu.Unlock()
	maps.DeleteFunc(q.recent, func(_ region.Key, stamp uint64) bool { return stamp <= watermark })
	if s := q.stint; s != nil {
		s.held = slices.DeleteFunc(s.held, func(r round) bool { return r.promise <= watermark })
	}
	last := map[region.Key]table.Trim{}
	q.trims = slices.DeleteFunc(q.trims, func(t trim) bool {
		if t.stamp <= watermark {
			last[t.Fence.Region] = t.Trim
		}
		return t.stamp <= watermark
	})
	return slices.Collect(maps.Values(last))
}

// tooFarBehind reports whether the span must end, given the age of its watermark. Until then the node keeps what it has
// not uploaded, and storage keeps the logs that snapshots have replaced since the watermark.
func (s *stint) tooFarBehind(age, round time.Duration) bool {
	stored := s.bytes
	for _, r := range s.held {
		stored += r.bytes
	}
	return s.bytes+s.sending > maxBacklog || stored > maxBacklog && age > busyRounds*round ||
		!s.moved.IsZero() && time.Since(s.moved) > maxRounds*round
}

// replace ends the stint, if there is one, and starts another unless that is nil. The caller holds the lock.
func (q *queue) replace(next *stint) {
	if q.stint != nil {
		q.stint.cancel()
	}
	q.stint = next
}
