package shard

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

const (
	// saveEvery is the longest that a region goes without a commit, or a check of its fence if nothing has changed.
	saveEvery = time.Second
	// motionEvery is the same for continuous components.
	motionEvery = 5 * time.Second
	// A log is folded into a snapshot when it outgrows the snapshot and minLog bytes, or has maxRecords records.
	minLog     = 64 << 10
	maxRecords = 1000
)

// saver is a region's account of what storage has and lacks.
type saver struct {
	fence Fence
	seq   uint64 // the last commit made ready
	// journal holds the changes to the protocol's own rows since that commit.
	journal rows
	// metaSums has a hash of each JSON object in the operators' copy of persistent meta.
	metaSums map[ecs.Ref]uint64

	wantCommit, wantCheck bool
	// unsaved and unsavedMotion are set when the patch, and its continuous components, may differ from storage.
	unsaved, unsavedMotion bool
	// unacknowledged is the size of the posts received since the last commit.
	unacknowledged int
	saveAt         time.Time
	motionAt       time.Time

	snapshotSize, logSize, motionSize, records int

	// These wait for the next commit or check, and then for it to succeed.
	waiters
	flight      *flight
	savingPatch bool

	// closing is the state that the region's last commit will leave it in, once it has stopped.
	closing       State
	keepTransient bool
	closed        bool
}

type waiters struct {
	replies   []Reply
	notices   []wire.Notice
	replySize int
	suspicion string
	traces    []string
}

// flight is the one commit or check that is in progress.
type flight struct {
	waiters
	start time.Time
	marks []mark
}

// mark is how far a commit takes a channel.
type mark struct {
	channel      *channel
	last, cursor uint64
}

// flush makes a commit or a check ready, if one is due and none is in progress.
func (r *Region) flush() {
	if r.flight != nil || r.closed {
		return
	}
	motion := r.unsavedMotion && (r.resting() || !r.now.Before(r.motionAt))
	if !motion && !r.wantCommit && !r.wantCheck && len(r.replies) == 0 && r.closing == 0 && r.now.Before(r.saveAt) {
		return
	}
	r.flight = &flight{waiters: r.waiters, start: r.now}
	r.waiters, r.savingPatch = waiters{}, r.unsaved || motion
	if r.ready.Commit = r.commit(motion); r.ready.Commit == nil {
		r.ready.Check = &Check{r.fence, r.seq}
	}
	r.wantCommit, r.wantCheck, r.unacknowledged, r.saveAt = false, false, 0, r.now.Add(saveEvery)
	r.closed = r.closing != 0
}

// commit returns a consistent cut of what has changed, or nil if nothing has.
func (r *Region) commit(motion bool) *Commit {
	c := &Commit{Fence: r.fence, Seq: r.seq + 1, State: max(r.closing, Running)}
	coming := len(r.journal.data)
	if motion {
		coming += r.motionSize
	}
	c.Snapshot = r.closing != 0 || r.seq == 0 || r.records >= maxRecords ||
		r.logSize+coming > max(r.snapshotSize, minLog)
	header := recordHeader{seq: c.Seq, tick: r.tick}
	if c.Snapshot {
		header.flags = flagSnapshot
		if r.keepTransient {
			header.flags |= flagTransient
		}
		r.writeAll(c)
	} else {
		r.writeChanges(c, motion)
	}
	if r.dormant != nil {
		r.writeDormant(c, &header)
	}
	r.markChannels()
	r.unsaved, r.unwritten = false, nil
	if motion || c.Snapshot {
		r.unsavedMotion, r.motionAt = false, r.now.Add(motionEvery)
	}
	if len(r.journal.data) == 0 && !c.Snapshot {
		return nil
	}
	c.Record = encodeRecord(r.key, header, r.journal.data)
	r.journal, r.seq = rows{}, c.Seq
	if r.logSize, r.records = r.logSize+len(c.Record), r.records+1; c.Snapshot {
		r.snapshotSize, r.logSize, r.records = len(c.Record), 0, 0
	}
	return c
}

func (r *Region) writeChanges(c *Commit, motion bool) {
	for _, p := range r.unwritten {
		if p.serial != 0 && !p.saved {
			r.writeWaiting(p)
		}
	}
	for _, channel := range r.busy {
		if channel.dirty {
			r.writeChannel(channel)
		}
	}
	if r.patch == nil || !r.unsaved && !motion {
		return
	}
	before := len(r.journal.data)
	r.patch.Changes(motion, func(row wire.Row) { r.writeRow(c, row) })
	if motion {
		r.motionSize = len(r.journal.data) - before
	}
}

func (r *Region) writeAll(c *Commit) {
	r.journal = rows{data: make(wire.Writer, 0, r.snapshotSize+r.snapshotSize/16)}
	r.eachWaiting(r.writeWaiting)
	for _, peer := range slices.SortedFunc(maps.Keys(r.channels), region.Key.Compare) {
		channel := r.channels[peer]
		r.writeChannel(channel)
		for i, p := range channel.unacked {
			r.journal.put(outboxKey(peer, channel.acked+1+uint64(i)), p.encode)
		}
	}
	r.writeLedger()
	r.writeVault()
	if r.patch == nil {
		return
	}
	r.patch.Save(r.keepTransient, func(row wire.Row) { r.writeRow(c, row) })
	for _, ref := range sortedRefs(r.metaSums) {
		if !r.patch.Has(ref) {
			r.writeMeta(c, ref, nil)
		}
	}
	if r.closing == Asleep {
		_, c.WakeAt = r.patch.Idle()
		r.journal.set([]byte{rowFigures}, r.patch.Figures())
	}
}

// eachWaiting visits every post in the mailroom or in an offline player's mail.
func (r *Region) eachWaiting(visit func(*post)) {
	lists := [][]*post{r.fresh, r.later, r.stuck}
	for _, ref := range sortedRefs(r.lost) {
		lists = append(lists, r.lost[ref].posts)
	}
	for _, ref := range sortedRefs(r.vault) {
		lists = append(lists, r.vault[ref].mail)
	}
	for _, p := range slices.Concat(lists...) {
		visit(p)
	}
}

func (r *Region) writeWaiting(p *post) {
	r.journal.put(waitingKey(p.serial), p.encode)
	p.saved = true
}

func (r *Region) writeChannel(c *channel) {
	if c.last() > 0 || c.cursor > 0 {
		r.journal.put(channelKey(c.peer), func(w *wire.Writer) {
			w.Uint(c.acked)
			w.Uint(c.last())
			w.Uint(c.cursor)
		})
	}
}

func (r *Region) writeRow(c *Commit, row wire.Row) {
	r.journal.set(row.Key, row.Value)
	if !row.Entity.Ref.IsZero() {
		r.writeMeta(c, row.Entity.Ref, row.Meta)
	}
}

func (r *Region) writeMeta(c *Commit, ref ecs.Ref, json []byte) {
	old, had := r.metaSums[ref]
	switch {
	case json == nil && had:
		delete(r.metaSums, ref)
		c.Meta = append(c.Meta, MetaChange{Ref: ref})
	case json != nil && (!had || old != xxh3.Hash(json)):
		r.metaSums[ref] = xxh3.Hash(json)
		c.Meta = append(c.Meta, MetaChange{ref, bytes.Clone(json)})
	}
}

func (r *Region) markChannels() {
	for _, c := range r.busy {
		if c.dirty {
			r.flight.marks, c.dirty = append(r.flight.marks, mark{c, c.last(), c.cursor}), false
		}
	}
}

// Committed tells the region that storage has accepted the last commit or check that it made ready.
func (r *Region) Committed() {
	f := r.flight
	r.flight, r.savingPatch = nil, false
	for _, m := range f.marks {
		c := r.channel(m.channel.peer)
		c.owed = c.owed || m.cursor > c.kept
		c.durable, c.kept = max(c.durable, m.last), m.cursor
	}
	for _, trace := range slices.Compact(f.traces) {
		r.ready.Spans = append(r.ready.Spans, Span{"commit", trace, f.start})
	}
	r.ready.Replies = append(r.ready.Replies, f.replies...)
	r.ready.Notices = append(r.ready.Notices, f.notices...)
	r.ready.WentBack, r.ready.Done = f.suspicion, r.closed
}
