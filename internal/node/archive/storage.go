package archive

import (
	"context"
	"slices"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/shard"
)

// This file has the calls to storage that a [Copier] looks into. None of them waits for the archive.

// Commit may raise the commit's Stamp, which its region must then hear. It keeps the commit's Record.
func (c *Copier) Commit(ctx context.Context, commit *shard.Commit) (err error) {
	var copying bool
	commit.Stamp, copying = c.queue.begin(commit.Stamp, true)
	key, stored := commit.Fence.Region, commit
	switch {
	case !copying:
	case commit.State == shard.Retired:
		err = c.beforeRetiring(ctx, commit)
	case commit.Snapshot && commit.Seq > 1: // The log is kept until the archive has it.
		stored = new(*commit)
		stored.Snapshot = false
	}
	if err == nil {
		err = c.Storage.Commit(ctx, stored)
	}
	c.queue.end(commit.Stamp, func(s *stint) {
		switch e := commitEntry(commit); {
		case !s.covers(commit.Fence):
		case err == nil:
			s.add(e)
			c.queue.recent[key] = commit.Stamp
			if stored != commit {
				c.queue.trims = append(c.queue.trims, trim{table.Trim{Fence: commit.Fence, Seq: commit.Seq}, commit.Stamp})
			}
		case commit.State == shard.Retired:
			s.doubt(key, new(e))
		default: // Even a commit that is fenced may have landed at an earlier try.
			s.doubt(key, nil)
		}
		if s.bytes >= segmentSize {
			waiting.Nudge(c.uploadNow)
		}
	})
	return err
}

// beforeRetiring rescues a log that storage is about to delete, unless the archive has all of it, as it usually does.
func (c *Copier) beforeRetiring(ctx context.Context, last *shard.Commit) error {
	var uncopied bool
	c.queue.locked(func() { _, uncopied = c.queue.recent[last.Fence.Region] })
	if !uncopied {
		return nil
	}
	if err := c.markUnrecoverable(ctx, last.Stamp); err != nil {
		return err
	}
	entries, err := readRegion(ctx, c.Storage, last.Fence.Region, last.Stamp)
	c.queue.locked(func() {
		if s := c.queue.stint; s != nil && s.covers(last.Fence) {
			s.add(entries...)
		}
	})
	return err
}

// markUnrecoverable comes before a write that could not be copied from storage if this node died. The register then
// shows the leader that history has a gap. That takes a call to storage at most once in a round.
func (c *Copier) markUnrecoverable(ctx context.Context, stamp uint64) error {
	var marked bool
	c.queue.locked(func() { c.queue.unrecoverable = max(c.queue.unrecoverable, stamp) })
	return c.reportUnless(ctx, func() bool {
		c.queue.locked(func() { marked = c.queue.marked || c.queue.stint == nil })
		return marked && c.leased()
	})
}

// Create may raise the commit's Stamp. It may find that the region exists, so what storage then has is read back.
func (c *Copier) Create(ctx context.Context, first *shard.Commit) (err error) {
	first.Stamp, _ = c.queue.begin(first.Stamp, false)
	if err = c.reportUnless(ctx, c.leased); err == nil {
		err = c.Storage.Create(ctx, first)
	}
	c.queue.end(first.Stamp, func(s *stint) {
		s.doubt(first.Fence.Region, &entry{version: version{stamp: first.Stamp}})
		if s.unread += len(first.Record); s.unread >= segmentSize { // Once the regions run, their logs grow.
			waiting.Nudge(c.uploadNow)
		}
	})
	return err
}

// Take leaves out the records that a later snapshot has replaced.
func (c *Copier) Take(ctx context.Context, key region.Key, owner, evict string) (cluster.Stored, error) {
	stored, err := c.Storage.Take(ctx, key, owner, evict)
	if err != nil {
		return stored, err
	}
	// The leader strikes off a silent node once it has no regions. One that wakes must find that out before it commits.
	if err := c.reportUnless(ctx, c.leased); err != nil {
		return cluster.Stored{}, err
	}
	c.queue.locked(func() {
		if c.queue.stint != nil && stored.Stamp > c.watermark.Load() {
			c.queue.recent[key] = stored.Stamp
		}
	})
	for i := len(stored.Records) - 1; i > 0; i-- {
		if header, err := shard.ReadHeader(key, stored.Records[i]); err == nil && header.Snapshot {
			stored.Records = stored.Records[i:]
			break
		}
	}
	return stored, nil
}

// Swap gives a write that has no stamp of its own one that is above those of all such writes before it.
func (c *Copier) Swap(ctx context.Context, name string, old, next []byte) (swapped bool, err error) {
	if !archived(name) {
		return c.Storage.Swap(ctx, name, old, next)
	}
	order := ownStamp(next)
	if order <= ownStamp(old) {
		if order, err = c.nextStamp(ctx, ownStamp(old)); err != nil {
			return false, err
		}
	}
	stamp, _ := c.queue.begin(order, false)
	w := &swap{Name: name, Value: slices.Clone(next), Order: order, Stamp: stamp, old: slices.Clone(old)}
	if err = c.announce(ctx, w); err != nil {
		c.queue.conclude(w, false)
	} else if swapped, err = c.Storage.Swap(ctx, name, old, next); err == nil {
		c.queue.conclude(w, swapped)
	}
	e := recordEntry(name, w.Value, order, stamp)
	c.queue.end(stamp, func(s *stint) {
		if err != nil {
			s.doubt(e.key, &e)
		} else if swapped {
			s.add(e)
		}
	})
	return swapped, err
}

// announce puts a write in the register before it is made, so that it outlives the node. Those that are made at one
// time share a call to storage.
func (c *Copier) announce(ctx context.Context, w *swap) error {
	edit := c.queue.note(w)
	if edit == 0 {
		return c.markUnrecoverable(ctx, w.Stamp)
	}
	return c.reportUnless(ctx, func() (told bool) {
		c.queue.locked(func() { told = c.queue.told >= edit || c.queue.stint == nil })
		return told && c.leased()
	})
}

// nextStamp raises storage's own stamp to one that is above another, and above the node's.
func (c *Copier) nextStamp(ctx context.Context, above uint64) (uint64, error) {
	found, err := c.table.Scan(ctx)
	if err != nil {
		return 0, err
	}
	stamp := max(above, found.Stamp, c.now()) + 1
	_, err = c.table.Change(ctx, table.Change{Generation: found.Generation, Stamp: stamp})
	return stamp, err
}
