package shard

import "github.com/worldmesh/worldmesh/internal/region"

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
