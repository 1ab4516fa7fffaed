package simulator

import (
	"maps"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/node/broadcast"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/shard"
)

// storage keeps the storage contract in memory.
type storage struct {
	logs map[region.Key]*log
	// keys lists logs in the order of their making.
	keys                 []region.Key
	generation, timeline uint64
	table                table.Memory
	// retired has, for each world in which a region has retired, the epoch and incarnation from which a new one starts.
	retired   map[string]shard.Fence
	rewinding rewinding
}

type log struct {
	fence      shard.Fence
	seq, stamp uint64
	state      shard.State
	wakeAt     int64
	owner      string
	records    [][]byte
	meta       map[ecs.Ref][]byte
	// contents is records, read. It is nil when they have changed.
	contents *shard.Contents

	// These are not stored. The part is the last that an owner had, and stands while the region has none.
	node int
	part broadcast.Part
}

// log returns a region's log, which it makes if there is none.
func (c *Cluster) log(key region.Key) *log {
	if c.logs[key] == nil {
		l := &log{state: shard.Released, meta: map[ecs.Ref][]byte{}, node: nodeOf(key)}
		if !c.Sabotage.NoIncarnation {
			l.fence = c.retired[region.Lineage(key.World)]
		}
		l.fence.Region, l.fence.Timeline = key, c.timeline
		c.logs[key], c.keys = l, append(c.keys, key)
	}
	return c.logs[key]
}

// create stores a region's first commit, unless the region exists or its world has run.
func (c *Cluster) create(first *shard.Commit) {
	if c.storeFirst(first) {
		c.enter(first)
	}
}

// storeFirst is create without the catalog, and reports whether it stored anything.
func (c *Cluster) storeFirst(first *shard.Commit) bool {
	key := first.Fence.Region
	if _, ran := c.retired[key.World]; c.logs[key] == nil && (!ran || c.Sabotage.LateCreate) {
		c.table.Stamp = max(c.table.Stamp, first.Stamp)
		c.apply(c.log(key), first)
		return true
	}
	return false
}

// fence gives a region's log a new owner.
func (c *Cluster) fence(key region.Key, owner string) *log {
	l := c.log(key)
	l.fence.Epoch, l.fence.Token, l.fence.Generation = l.fence.Epoch+1, c.Rand.Uint64(), c.generation
	l.state, l.owner = shard.Running, owner
	return l
}

// retire deletes a region.
func (s *storage) retire(last *shard.Commit) {
	key := last.Fence.Region
	before := s.retired[region.Lineage(key.World)]
	s.retired[region.Lineage(key.World)] = shard.Fence{
		Epoch: max(before.Epoch, last.Fence.Epoch), Incarnation: max(before.Incarnation, last.Stamp),
	}
	s.table.Stamp = max(s.table.Stamp, last.Stamp)
	s.erase(key)
}

func (s *storage) erase(key region.Key) {
	delete(s.logs, key)
	s.keys = slices.DeleteFunc(slices.Clone(s.keys), func(other region.Key) bool { return other == key })
}

func (c *Cluster) apply(l *log, commit *shard.Commit) {
	if c.history.addCommit(l.fence.Timeline, commit); c.Stored != nil {
		c.Stored(commit)
	}
	if commit.State == shard.Retired {
		c.retire(commit)
		return
	}
	if commit.Snapshot {
		l.records = nil
	}
	l.records = append(slices.Clip(l.records), commit.Record)
	l.seq, l.stamp, l.state, l.wakeAt, l.contents = commit.Seq, commit.Stamp, commit.State, commit.WakeAt, nil
	for _, change := range commit.Meta {
		if l.meta[change.Ref] = change.JSON; change.JSON == nil {
			delete(l.meta, change.Ref)
		}
	}
}

// holds reports whether a fence is the current one.
func (c *Cluster) holds(fence shard.Fence) bool {
	l := c.logs[fence.Region]
	return l != nil && (c.Sabotage.NoFence || fence == l.fence && fence.Generation == c.generation)
}

// commit reports whether storage has the commit, from this call or an earlier one.
func (c *Cluster) commit(commit *shard.Commit) bool {
	l := c.logs[commit.Fence.Region]
	switch {
	case !c.holds(commit.Fence):
		return false
	case commit.Seq == l.seq+1:
		if c.apply(l, c.raised(commit)); !c.Unaudited {
			c.Audit()
		}
		return true
	}
	return commit.Seq == l.seq
}

// Audit reads all of storage, and fails the run if anything in it is doubled or dangling, or if Check objects.
func (c *Cluster) Audit() *shard.Audit {
	audit := shard.NewAudit(c.Contents())
	for _, problem := range audit.Problems {
		c.fail(problem)
	}
	if c.Check != nil && c.err == nil {
		c.fail(c.Check(audit))
	}
	return audit
}

// Contents returns what storage holds of every region. A value is replaced when its region commits, never changed.
func (c *Cluster) Contents() []*shard.Contents {
	var all []*shard.Contents
	for _, key := range c.keys {
		l := c.logs[key]
		if l.contents == nil {
			var err error
			if l.contents, err = shard.Inspect(key, l.seq, l.records); err != nil {
				c.fail(err)
				continue
			}
		}
		all = append(all, l.contents)
	}
	return all
}

// Meta returns every copy that storage holds, for operators, of an entity's persistent meta.
func (c *Cluster) Meta(ref ecs.Ref) []string {
	var copies []string
	for _, key := range c.keys {
		if json, ok := c.logs[key].meta[ref]; ok {
			copies = append(copies, string(json))
		}
	}
	return copies
}

// Size returns the bytes in all the regions' logs.
func (c *Cluster) Size() (bytes int) {
	for _, l := range c.logs {
		for _, record := range l.records {
			bytes += len(record)
		}
	}
	return bytes
}

// Backup returns a function that makes storage go back to how it is now, as a restart that loses writes would.
func (c *Cluster) Backup() (restore func()) {
	keys, logs := slices.Clone(c.keys), map[region.Key]*log{}
	for key, l := range c.logs {
		kept := *l
		kept.meta = maps.Clone(l.meta)
		logs[key] = &kept
	}
	retired, rows := maps.Clone(c.retired), c.table.Rows()
	return func() {
		c.keys, c.logs, c.retired, c.generation = keys, logs, retired, c.generation+1
		c.table.SetRows(rows)
	}
}

// Asleep returns the number of regions that sleep in storage.
func (c *Cluster) Asleep() (count int) {
	for _, l := range c.logs {
		if l.state == shard.Asleep {
			count++
		}
	}
	return count
}
