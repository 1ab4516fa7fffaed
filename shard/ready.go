package shard

import (
	"time"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Ready is the work that a region has for its caller.
type Ready struct {
	// Commit is to be stored, or Check confirmed, repeating until storage answers. Then call [Region.Committed].
	// Nothing more is to be stored until then. If storage refuses, drop the region and load it again.
	Commit *Commit
	Check  *Check
	// Unlisted and then Listed change the region's [Region.Holdings]. They come before anything else here.
	Unlisted, Listed []wire.Identity
	// Envelopes and Replies may be sent now, and may be lost.
	Envelopes []Envelope
	Replies   []Reply
	// So may Notices, which are for players' sessions, and Inputs, which are for the regions that they name.
	Notices []wire.Notice
	Inputs  []wire.Input
	// Searches each want a call of [Region.Located]. One that gets none is repeated.
	Searches []Search
	// Calls are to be made now.
	Calls []Call
	// Arrived lists followed entities that have come here, for the directory.
	Arrived []wire.Identity
	Spans   []Span
	Faults  []error
	// Ticked, Skipped and Migrations count what happened since the last Ready.
	Ticked, Skipped, Migrations int64
	// SkippedByArrivals counts, for each entity that arrived late, the ticks that it did not make up.
	SkippedByArrivals int64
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

// Status is what a region reports about itself.
type Status struct {
	Region   region.Key
	Epoch    uint64
	Tick     int64
	Entities int
	Outbox   int
	// Clock is the version of the clock that the region follows.
	Clock uint64
	// Settled is set when the region is at a pause, has done all that the hold allows, and has saved it. A [Census]
	// tells from this, and from Activity, whether the world is at rest. A region whose world is not hosted is settled
	// once its players are home.
	Settled  bool
	Activity uint64
	// Unreadable, unless empty, describes something in the region that this build cannot read. Outdated is set if that
	// is from a newer build, and the region should then move to a node that has one.
	Unreadable  string `json:",omitempty"`
	Outdated    bool   `json:",omitempty"`
	DeadLetters int    `json:",omitempty"`
}
