package shard

import (
	"time"

	"github.com/worldmesh/worldmesh/internal/wire"
)

// Ready is the work that a region has for its caller.
type Ready struct {
	// Commit is to be stored, or Check confirmed, repeating until storage answers. Then call [Region.Committed].
	// Nothing more is to be stored until then. If storage refuses, drop the region and load it again.
	Commit *Commit
	Check  *Check
	// Envelopes and Replies may be sent now, and may be lost.
	Envelopes []Envelope
	Replies   []Reply
	// So may Notices, which are for players' sessions, and Inputs, which are for the regions that they name.
	Notices []wire.Notice
	Inputs  []wire.Input
	// Searches each want a call of [Region.Located]. One that gets none is repeated.
	Searches []Search
	// Arrived lists followed entities that have come here, for the directory.
	Arrived []wire.Identity
	Spans   []Span
	Faults  []error
	// Ticked, Skipped and Migrations count what happened since the last Ready.
	Ticked, Skipped, Migrations int64
	// Undelivered counts the messages that found nobody, and were not kept as dead letters.
	Undelivered int64
	// Behind is set when another tick is due already.
	Behind bool
	// WentBack, unless empty, is the proof that storage has lost commits.
	WentBack string
	// Done is set once the region's last commit is durable. It takes no more input.
	Done bool
}

// Span is a finished step of a traced request or crossing.
type Span struct {
	Name, Trace string
	Start       time.Time
}

// Reply ends a request.
type Reply struct {
	Ticket Ticket
	Outcome
}
