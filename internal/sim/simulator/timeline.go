package simulator

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/internal/node/rewind"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/internal/timeline"
	"github.com/worldmesh/worldmesh/shard"
)

// rewinding is the part of storage that only a rewind uses.
type rewinding struct {
	intention []byte
	// claimed is the timeline of the latest attempt, and cleared that of the last to have emptied the table.
	claimed, cleared uint64
	// records holds the named ones other than the worlds'.
	records map[string][]byte
}

func (s *storage) isRewinding() bool { return s.rewinding.intention != nil }

// isOpenTo reports whether the node that has a fence can write to the table.
func (s *storage) isOpenTo(fence shard.Fence) bool {
	return !s.isRewinding() && fence.Timeline == s.timeline
}

var (
	errShutOut = errors.New("the handle can no longer write")
	errUnknown = errors.New("storage did not answer")
)

// handle is one attempt's [rewind.Storage]. It keeps the contract as a Redis Cluster does, where a region's commits go
// on until its own head is fenced.
type handle struct {
	c        *Cluster
	timeline uint64
}

// call has a write land, or not, or more than once. Its effect is given the timeline that the handle has now.
func (h *handle) call(effect func(timeline uint64) error) error {
	c, timeline := h.c, h.timeline
	if c.chance(c.Faults.Haunt) {
		c.After(c.upTo(time.Second), func() { _ = effect(timeline) })
	}
	if c.chance(c.Faults.Lose) {
		return errUnknown
	}
	if err := effect(timeline); err != nil || !c.chance(c.Faults.LoseCommitReply) {
		return err
	}
	return errUnknown
}

func (c *Cluster) hasClaim(timeline uint64) bool {
	return c.isRewinding() && c.rewinding.claimed == timeline || c.Sabotage.NoClaim
}

// write is call, for what only the latest attempt may do.
func (h *handle) write(effect func(timeline uint64)) error {
	return h.call(func(timeline uint64) error {
		if !h.c.hasClaim(timeline) {
			return errShutOut
		}
		effect(timeline)
		return nil
	})
}

func (h *handle) status() timeline.Status {
	r := &h.c.rewinding
	return timeline.Status{
		Timeline: r.claimed, Intention: r.intention, Generation: h.c.generation, Writable: h.c.hasClaim(h.timeline),
	}
}

func (h *handle) Timeline(context.Context) (timeline.Status, error) { return h.status(), nil }

func (h *handle) Intend(_ context.Context, intention []byte) error {
	return h.write(func(uint64) { h.c.rewinding.intention = intention })
}

func (h *handle) Claim(_ context.Context, from, to uint64) error {
	h.timeline = from
	err := h.write(func(uint64) { h.c.rewinding.claimed, h.c.table.Stamp = to, max(h.c.table.Stamp, to) })
	h.timeline = to
	return err
}

func (h *handle) Enrolled(context.Context) ([]region.Key, error) { return slices.Clone(h.c.keys), nil }

// onEarlier acts on a region of a timeline before the handle's.
func (h *handle) onEarlier(key region.Key, effect func(l *log, timeline uint64)) error {
	return h.call(func(timeline uint64) error {
		if l := h.c.logs[key]; l != nil && l.fence.Timeline < timeline {
			effect(l, timeline)
		}
		return nil
	})
}

func (h *handle) Fence(_ context.Context, key region.Key) error {
	return h.onEarlier(key, func(l *log, timeline uint64) {
		if !h.c.Sabotage.NoRewindFence {
			l.fence.Timeline = timeline - 1
		}
	})
}

func (h *handle) Erase(_ context.Context, key region.Key) error {
	return h.onEarlier(key, func(*log, uint64) { h.c.erase(key) })
}

func (h *handle) Clear(context.Context) error {
	return h.write(func(timeline uint64) {
		if c := h.c; c.rewinding.cleared != timeline {
			c.rewinding.cleared, c.retired = timeline, map[string]shard.Fence{}
			c.table.SetRows(nil)
		}
	})
}

func (h *handle) Open(context.Context, uint64) error {
	return h.write(func(timeline uint64) {
		c := h.c
		c.rewinding.intention, c.timeline = nil, timeline
		c.history.timelines = append(c.history.timelines, timeline)
		if c.restartNodes(); c.Opened != nil {
			c.Opened()
		}
	})
}

func (h *handle) Scan(ctx context.Context, ranges ...table.Range) (table.Snapshot, error) {
	return h.c.catalog().Table.Scan(ctx, ranges...)
}

func (h *handle) Change(ctx context.Context, change table.Change) (bool, error) {
	var held bool
	err := h.write(func(uint64) { held, _ = h.c.catalog().Table.Change(ctx, change) }) // Memory never fails.
	return held, err
}

func (h *handle) Create(_ context.Context, first *shard.Commit) error {
	return h.write(func(timeline uint64) {
		if c, key := h.c, first.Fence.Region; c.logs[key] == nil {
			c.log(key).fence.Timeline = timeline
			c.apply(c.logs[key], first)
		}
	})
}

func (h *handle) Heads(context.Context) (heads []rewind.Head, _ error) {
	for _, key := range h.c.keys {
		l := h.c.logs[key]
		heads = append(heads, rewind.Head{Timeline: l.fence.Timeline, Stamp: l.stamp})
	}
	return heads, nil
}

func (h *handle) Names(context.Context) ([]string, error) {
	return slices.Sorted(maps.Keys(h.c.rewinding.records)), nil
}

func (h *handle) Get(_ context.Context, name string) ([]byte, error) { return h.c.record(name), nil }

func (c *Cluster) record(name string) []byte {
	if w := c.worldOf(region.Key{World: name}); w != nil {
		record, _ := json.Marshal(w.clock) // It is plain data.
		return record
	}
	return c.rewinding.records[name]
}

func (h *handle) Swap(_ context.Context, name string, old, next []byte) (bool, error) {
	var swapped bool
	err := h.write(func(timeline uint64) {
		c := h.c
		switch w := c.worldOf(region.Key{World: name}); {
		case !bytes.Equal(c.record(name), old):
			return
		case w != nil:
			w.clock = shard.Clock{}
			c.fail(json.Unmarshal(next, &w.clock))
			c.history.addClock(timeline, name, w.clock)
		default:
			c.rewinding.records[name] = next
		}
		swapped = true
	})
	return swapped, err
}

func (h *handle) LeaseIDs(_ context.Context, n uint64) (uint64, error) {
	h.c.lastNetworkID += n
	return h.c.lastNetworkID - n + 1, nil
}
