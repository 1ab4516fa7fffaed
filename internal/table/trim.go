package table

import (
	"context"

	"github.com/worldmesh/worldmesh/shard"
)

// Trimmer is a [Store] that can drop the start of a region's log. With it, a snapshot can be committed like any other
// record, and replace those before it later, when an archive has them.
type Trimmer interface {
	// Trim may be called by anyone, and at any later time. It does nothing if the log has been trimmed further, or if
	// storage has another generation or timeline than the fence, or the region another incarnation.
	Trim(ctx context.Context, t Trim) error
}

// Trim names a commit that is a snapshot, and so needs none before it.
type Trim struct {
	Fence shard.Fence
	Seq   uint64
}
