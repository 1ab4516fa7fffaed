package shard

import (
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/internal/wire"
)

const (
	// saveEvery is the longest that a region goes without a commit, or a check of its fence if nothing has changed.
	saveEvery = time.Second
	// A log is replaced by a snapshot when it outgrows the last one and minLog bytes, or has maxRecords records.
	minLog     = 64 << 10
	maxRecords = 1000
	// These bound the notices to players that wait for storage, and the outputs in them. Beyond either they are lost,
	// as in a crash.
	maxNotices     = 1 << 16
	maxOutputBytes = 16 << 20
)

// saver decides when a region commits, and holds back whatever must not be told before that commit is durable.
type saver struct {
	ready *Ready
	fence Fence
	seq   uint64 // the last commit made ready
	log   logSize
	// stamps is the whole region's clock.
	stamps stampClock
	// journal holds the rows of the next record.
	journal rows
	// expected is about how many bytes the role will add to the journal.
	expected int

	wantCommit, wantCheck bool
	saveAt                time.Time
	// wantSnapshot has the next commit be one, for an export.
	wantSnapshot bool
	// exported is set if an export was reading the log when the last commit began. keepsLog is set if that commit must
	// not replace the log, even as a snapshot.
	exported, keepsLog bool
	// received is the size of the parcels received since the last commit.
	received int

	// held waits for the next commit or check to begin, and then in its flight for it to succeed.
	held   held
	flight *flight

	// final, once the region has stopped, is the state that its last commit will leave it in.
	final State
	// transient says whether that commit keeps transient data, and closed that it has been made ready.
	transient, closed bool
}

// held is what a region has to tell once its present state is known to be durable and its own.
type held struct {
	replies    []Reply
	replySize  int
	notices    []wire.Notice
	outputSize int
	suspicion  string
	calls      []Call
	traces     []string
}

// flight is the one commit or check that is in progress.
type flight struct {
	held
	start time.Time
	marks []mark
	// commit is nil in a check. Storage may raise its stamp.
	commit *Commit
}

func (s *saver) stop(final State, transient bool) { s.final, s.transient = final, transient }
func (s *saver) stopped() bool                    { return s.final != 0 }

// asked reports whether anything is waiting for a commit or a check.
func (s *saver) asked() bool {
	return s.wantCommit || s.wantCheck || len(s.held.replies) > 0 || s.stopped()
}

// due reports whether a commit or a check should begin.
func (s *saver) due(now time.Time) bool {
	return (s.asked() || !now.Before(s.saveAt)) && s.flight == nil && !s.closed
}

// begin starts a commit. The caller adds rows to the journal, and then calls seal.
func (s *saver) begin(now time.Time, exports int) *Commit {
	s.flight, s.held = &flight{held: s.held, start: now}, held{}
	s.wantCommit, s.wantCheck, s.received, s.saveAt, s.closed = false, false, 0, now.Add(saveEvery), s.stopped()
	c := &Commit{Fence: s.fence, Seq: s.seq + 1, State: max(s.final, Running)}
	long := s.log.records >= maxRecords || s.log.changes+len(s.journal.data)+s.expected > max(s.log.snapshot, minLog)
	c.Snapshot = s.closed || s.wantSnapshot || s.seq == 0 || long && exports == 0
	// An export needs nothing from before the snapshot that it asked for, but another may.
	s.exported, s.keepsLog = exports > 0, s.seq > 0 && (exports > 1 || exports == 1 && !s.wantSnapshot)
	if s.wantSnapshot = false; c.Snapshot {
		s.journal = rows{data: make(wire.Writer, 0, s.log.snapshot+s.log.snapshot/16)}
	}
	return c
}

// retireIfEmpty has the commit that would put the region to sleep delete it, if the journal has no row.
func (s *saver) retireIfEmpty(c *Commit) {
	if c.State == Asleep && c.WakeAt == 0 && len(s.journal.data) == 0 {
		c.State, s.final = Retired, Retired
	}
}

// seal makes the journal into the commit's record. It returns nil if there is nothing to store.
func (s *saver) seal(c *Commit, tick int64, horizon uint64) *Commit {
	if len(s.journal.data) == 0 && !c.Snapshot {
		return nil
	}
	if c.State == Retired {
		s.stamps.hear(horizon + horizonLag)
	}
	c.Stamp = s.stamps.next()
	header := recordHeader{
		seq: c.Seq, tick: tick, stamp: c.Stamp, incarnation: s.fence.Incarnation, timeline: s.fence.Timeline,
		horizon: horizon, wakeAt: c.WakeAt,
	}
	switch c.State {
	case Asleep:
		header.flags |= flagAsleep
	case Retired:
		header.flags |= flagRetired
	}
	if c.Snapshot {
		header.flags |= flagSnapshot
	}
	if s.transient {
		header.flags |= flagTransient
	}
	if s.exported {
		header.flags |= flagExported
	}
	c.Record, c.Snapshot = encodeRecord(s.fence.Region, header, s.journal.data), c.Snapshot && !s.keepsLog
	s.journal, s.seq, s.flight.commit = rows{}, c.Seq, c
	s.log.add(c.Record, c.Snapshot)
	return c
}

// committed ends the flight, makes what it held ready, and returns how far it took the channels.
func (s *saver) committed() []mark {
	f := s.flight
	if s.flight = nil; f.commit != nil {
		s.stamps.hear(f.commit.Stamp)
	}
	for _, trace := range slices.Compact(f.traces) {
		s.ready.Spans = append(s.ready.Spans, Span{"commit", trace, f.start})
	}
	s.ready.Replies = append(s.ready.Replies, f.replies...)
	s.ready.Notices = append(s.ready.Notices, f.notices...)
	if !s.stopped() {
		s.ready.Calls = append(s.ready.Calls, f.calls...)
	}
	s.ready.WentBack, s.ready.Done = f.suspicion, s.closed
	return f.marks
}

// reply answers a request once a commit or a check that begins after this has succeeded. So a reply never shows what
// a crash could undo, continuous components aside, and never comes from an owner that has been replaced.
func (s *saver) reply(ticket Ticket, body []byte, err error) {
	s.replyWith(ticket, NewOutcome(s.fence.Region, body, err))
}

func (s *saver) replyWith(ticket Ticket, outcome Outcome) {
	switch {
	case s.closed:
		s.turnAway(ticket, "the region is moving")
	case s.held.replySize > maxBacklog:
		s.turnAway(ticket, "too many replies are waiting for storage")
	default:
		s.held.replies = append(s.held.replies, Reply{ticket, outcome})
		s.held.replySize += len(outcome.Body) + 1024
	}
}

// turnAway tells a caller at once to try again.
func (s *saver) turnAway(ticket Ticket, why string) {
	s.ready.Replies = append(s.ready.Replies, Reply{ticket, Outcome{Cause: wire.Unavailable, Body: []byte(why)}})
}

// notify is reply for a notice to players. Only a fleeting output does not wait.
func (s *saver) notify(notice wire.Notice) {
	switch output := notice.Output; {
	case output == nil:
	case output.Fleeting:
		if len(s.ready.Notices) < maxNotices {
			s.ready.Notices = append(s.ready.Notices, notice)
		}
		return
	case s.held.outputSize > maxOutputBytes || len(s.held.notices) >= maxNotices/2: // Leave room for logouts.
		return
	default:
		s.held.outputSize += len(output.JSON)
	}
	if len(s.held.notices) < maxNotices {
		s.held.notices, s.wantCheck = append(s.held.notices, notice), true
	}
}

// suspect reports that storage has lost commits, if a check shows that this owner still has its fence.
func (s *saver) suspect(proof string) { s.held.suspicion, s.wantCheck = proof, true }

// trace makes the next commit a step of a trace, unless that is empty.
func (s *saver) trace(trace string) {
	if trace != "" {
		s.held.traces = append(s.held.traces, trace)
	}
}
