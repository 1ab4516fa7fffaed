package shard

import (
	"maps"

	"github.com/worldmesh/worldmesh/internal/region"
)

// Standing is what is known of one region of a paused world.
type Standing struct {
	// Fence, State and WakeAt are as storage lists them.
	Fence  Fence
	State  State
	WakeAt int64
	// Status is the answer, given after the list was read, of the owner that has the fence. It is zero for none.
	Status Status
}

// Census finds out when a paused world is at rest. The zero Census is ready for use.
//
// Regions answer at different moments, so a parcel may pass from one that has yet to answer to one that has. That moves
// the activity of both. So if two counts in a row find every region settled, and nothing different, then nothing was
// in motion between them.
type Census struct {
	// last is nil unless the last count found every region settled, under the clock whose version is clock.
	last  map[region.Key]censusEntry
	clock uint64
}

type censusEntry struct{ epoch, activity uint64 }

// Count takes the standing of every region that storage lists for the world. Unless the world is at rest, count again.
// A region that is not settled may need an owner.
func (c *Census) Count(clock Clock, regions []Standing) (atRest bool, unsettled []region.Key) {
	entries := make(map[region.Key]censusEntry, len(regions))
	for _, r := range regions {
		switch {
		case !r.State.NeedsOwner(r.WakeAt, clock.Tick):
			entries[r.Fence.Region] = censusEntry{epoch: r.Fence.Epoch}
		case r.Status.Settled && r.Status.Clock == clock.Version:
			entries[r.Fence.Region] = censusEntry{r.Fence.Epoch, r.Status.Activity}
		default:
			unsettled = append(unsettled, r.Fence.Region)
		}
	}
	if unsettled != nil {
		c.last = nil
		return false, unsettled
	}
	atRest = c.last != nil && c.clock == clock.Version && maps.Equal(c.last, entries)
	c.last, c.clock = entries, clock.Version
	return atRest, nil
}
