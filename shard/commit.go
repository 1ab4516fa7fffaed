package shard

import (
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
)

// Fence is one owner's right to commit a region. Taking the region again, on any node, ends it.
type Fence struct {
	Region region.Key
	// Epoch rises with each taking. Token is random, so that an epoch repeated after storage went back differs.
	Epoch, Token uint64
	// Generation changes whenever storage may have gone back as a whole. That ends every fence.
	Generation uint64
	// Incarnation tells a region from those that had its key before, and have retired. It is the stamp of the last
	// retirement in its world before it was made, or 0. Epochs go on rising from one incarnation to the next.
	Incarnation uint64
	// Timeline is the stamp at which the cluster was last taken back to an earlier state, or 0. A change ends every fence.
	Timeline uint64
}

// State is what a region's last commit, or a later taking, left it as.
type State uint8

const (
	Running  State = iota + 1 // it has an owner, which may have died since
	Released                  // it has no owner, and needs one
	Asleep                    // it has no owner, and needs none until something reaches it or a timer is due
	Retired                   // it holds nothing, so storage deletes it. Whatever reaches its key makes a new one
)

// NeedsOwner reports whether a region that was left in this state, with a [Commit.WakeAt], must be running at a tick.
// It must from the tick before its timer's, so that a step finds it level with the rest, and with their ghosts.
func (s State) NeedsOwner(wakeAt, tick int64) bool {
	return s != Asleep || wakeAt != 0 && wakeAt <= tick+1
}

// Commit is one atomic write of a region.
type Commit struct {
	Fence Fence
	// Seq is one above the Seq of the commit before it, whoever made that. A region's first commit has 1.
	Seq uint64
	// Stamp is above that of every commit that this one depends on, in any region. It is in microseconds since 1970,
	// and may be a little ahead of the cluster's time.
	Stamp uint64
	// Record joins the region's log. If Snapshot is set, it replaces the log.
	Record   []byte
	Snapshot bool
	// Meta changes the operators' copy of persistent meta, whether or not Snapshot is set.
	Meta  []MetaChange
	State State
	// WakeAt is the tick of a sleeping region's earliest timer, or 0 for none.
	WakeAt int64
}

// MetaChange sets an entity's persistent meta to a JSON object, or removes it when JSON is nil.
type MetaChange struct {
	Ref  ecs.Ref
	JSON []byte
}

// Check asks storage whether a fence still holds after commit Seq.
type Check struct {
	Fence Fence
	Seq   uint64
}
