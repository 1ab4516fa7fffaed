package lookup

import (
	"time"

	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// Query is a survey's question to every region of a node. It travels as JSON.
type Query struct {
	Subjects []wire.Identity
	// Confirm asks for denials too, each from an owner that has then checked with storage that it still is the owner.
	Confirm bool
}

// Limit returns how long to wait for a node's answer.
func (q Query) Limit() time.Duration {
	if q.Confirm {
		return 2 * time.Second
	}
	return 700 * time.Millisecond
}

// Ask puts the query to one region, and calls give once, perhaps later: with nil if the region has nothing to say.
// expect returns a ticket, and has the region's reply to it passed on.
func (q Query) Ask(r *shard.Region, expect func(func(shard.Outcome)) shard.Ticket, give func(*shard.Answer)) {
	switch answer := r.Ask(q.Subjects); {
	case q.Confirm:
		r.Confirm(expect(func(outcome shard.Outcome) {
			if outcome.Cause == 0 {
				give(&answer)
			} else {
				give(nil)
			}
		}))
	case len(answer.Sightings) > 0:
		give(&answer)
	default:
		give(nil)
	}
}
