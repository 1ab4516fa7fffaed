package simulator

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

// Carrier is a kind of message by which one commit can come to depend on another.
type Carrier uint8

const (
	Answers   Carrier = iota + 1 // of a running region to a survey
	Namings                      // of a node to a survey
	Leads                        // of the catalog to a survey
	Clocks                       // a world's record
	Deletions                    // the record of a world that has been deleted
	Raises                       // storage's word that it has raised a commit's stamp
)

// raised returns a commit as it is stored. A node that has promised its archive only higher stamps raises the commit's,
// and its region must hear of that.
func (c *Cluster) raised(commit *shard.Commit) *shard.Commit {
	if !c.chance(c.Faults.Raise) {
		return commit
	}
	if c.Sabotage.Unstamped == Raises {
		commit = new(*commit)
	}
	commit.Stamp += uint64(c.upTo(50 * time.Millisecond).Microseconds())
	return commit
}

// stampOn returns the stamp that a message carries.
func (c *Cluster) stampOn(carrier Carrier, stamp uint64) uint64 {
	if c.Sabotage.Unstamped == carrier {
		return 0
	}
	return stamp
}

// History stands for the archive. It has every change to storage, as soon as that has landed.
type History struct {
	// timelines lists those that have been open, in order.
	timelines []uint64
	changes   []change
}

// change is a region's commit, a world's clock, or the record of a made world.
type change struct {
	timeline, stamp uint64
	commit          *shard.Commit
	world           string
	clock           shard.Clock
	made            *worldrecord.Record
}

// KeepHistory starts one. Call it before the cluster first runs.
func (c *Cluster) KeepHistory() *History {
	c.history = &History{timelines: []uint64{0}}
	for _, w := range c.worlds {
		c.history.addClock(0, w.name, w.clock)
		for _, first := range w.Firsts {
			c.history.addCommit(0, first)
		}
	}
	return c.history
}

func (h *History) addCommit(timeline uint64, c *shard.Commit) {
	if h != nil {
		h.changes = append(h.changes, change{timeline: timeline, stamp: c.Stamp, commit: c})
	}
}

func (h *History) addClock(timeline uint64, world string, clock shard.Clock) {
	if h != nil {
		h.changes = append(h.changes, change{timeline: timeline, stamp: clock.Stamp, world: world, clock: clock})
	}
}

// addMade is given nil for a record that has been removed. It was closed before that, which means the same.
func (h *History) addMade(timeline uint64, record *worldrecord.Record) {
	if h != nil && record != nil {
		h.changes = append(h.changes, change{timeline: timeline, stamp: record.Clock.Stamp, made: record})
	}
}

func (h *History) timelineAt(stamp uint64) uint64 {
	after, _ := slices.BinarySearch(h.timelines, stamp+1)
	return h.timelines[after-1]
}

// Instant is what storage comes to with the changes up to a stamp, and no others.
type Instant struct {
	Stamp  uint64
	Clocks map[string]shard.Clock
	// Made has the records of made worlds, by name.
	Made map[string]*worldrecord.Record
	logs map[region.Key]*log
}

// EachInstant visits every state that the history can give, in order, until visit fails. An instant is good only during
// its visit.
func (h *History) EachInstant(visit func(*Instant) error) error {
	for _, timeline := range h.timelines {
		now, changes := newInstant(), h.on(timeline)
		for i, next := range changes {
			// Several regions may have the same stamp, and a world's first commits in the simulator all have the lowest.
			if now.apply(next); next.stamp > 1 && (i+1 == len(changes) || changes[i+1].stamp > next.stamp) {
				if err := visit(now); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// At returns the state at a stamp.
func (h *History) At(stamp uint64) *Instant {
	then := newInstant()
	for _, next := range h.on(h.timelineAt(stamp)) {
		if next.stamp <= stamp {
			then.apply(next)
		}
	}
	return then
}

// on returns a timeline's changes, by stamp.
func (h *History) on(timeline uint64) []change {
	changes := slices.DeleteFunc(slices.Clone(h.changes), func(c change) bool { return c.timeline != timeline })
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.stamp, b.stamp) })
	return changes
}

func newInstant() *Instant {
	return &Instant{
		Clocks: map[string]shard.Clock{}, Made: map[string]*worldrecord.Record{}, logs: map[region.Key]*log{},
	}
}

func (at *Instant) apply(next change) {
	at.Stamp = next.stamp
	switch c := next.commit; {
	case next.made != nil:
		at.Made[next.made.Name] = next.made
	case c == nil:
		at.Clocks[next.world] = next.clock
	case c.State == shard.Retired:
		delete(at.logs, c.Fence.Region)
	case c.Snapshot || at.logs[c.Fence.Region] == nil:
		at.logs[c.Fence.Region] = &log{seq: c.Seq, records: [][]byte{c.Record}}
	default:
		l := at.logs[c.Fence.Region]
		l.seq, l.records, l.contents = c.Seq, append(l.records, c.Record), nil
	}
}

func (at *Instant) keys() []region.Key {
	return slices.SortedFunc(maps.Keys(at.logs), region.Key.Compare)
}

// Contents is [Cluster.Contents] at the instant.
func (at *Instant) Contents() (all []*shard.Contents, err error) {
	for _, key := range at.keys() {
		l := at.logs[key]
		if l.contents == nil {
			if l.contents, err = shard.Inspect(key, l.seq, l.records); err != nil {
				return nil, err
			}
		}
		all = append(all, l.contents)
	}
	return all, nil
}
