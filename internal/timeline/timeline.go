// Package timeline is the third part of the storage contract: how a store is taken back to an earlier state. Package
// rewind takes the steps, and says why they are safe in that order.
//
// A store is on one timeline, and is either open or being rewound. A handle belongs to the timeline on which it was
// opened, and can write only while the store is open on that one. So a node that slept through a rewind changes nothing
// afterwards, and a node that is to go on opens the store again.
package timeline

import (
	"context"

	"github.com/worldmesh/worldmesh/internal/region"
)

// Status is where a store stands.
type Status struct {
	// Timeline is 0 until the first rewind. From then on it is a stamp, and rises with each attempt at one.
	Timeline uint64
	// Intention describes the rewind that has yet to be finished. It is nil while the store is open.
	Intention []byte
	// Generation is storage's, as in a fence.
	Generation uint64
	// Writable is set if the handle that was asked can write.
	Writable bool
}

// Store is safe for concurrent use. A write is durable once it returns, and after an error it may yet land. One that
// comes from a handle which cannot write fails with cluster.ErrRewound, or does nothing.
type Store interface {
	Timeline(ctx context.Context) (Status, error)
	// Intend stores an intention, which is not empty, in place of any other. If the store was open, no handle can write
	// from then on, but a region that is running may commit until it is fenced.
	Intend(ctx context.Context, intention []byte) error
	// Claim moves a store that is being rewound from one timeline to another, at least two higher, and makes this the
	// only handle that can write. It fails if the store is open or has left that timeline, and so if it is repeated.
	Claim(ctx context.Context, from, to uint64) error

	// The rest is for the handle with the claim, and is safe to repeat at any later time.

	// Enrolled returns every region that is stored, or that a call which is still under way may store.
	Enrolled(ctx context.Context) ([]region.Key, error)
	// Fence keeps every earlier timeline from changing or making a region. It can still be read.
	Fence(ctx context.Context, key region.Key) error
	// Erase deletes what an earlier timeline stored of a region. It may leave that to Clear.
	Erase(ctx context.Context, key region.Key) error
	// Clear follows the erasing of every region. It empties the table, and forgets which regions there are and have been.
	// Named records, the count of network ids and storage's stamp stay.
	Clear(ctx context.Context) error
	// Open ends the rewind, unless storage has left a generation. The handle can then write no more.
	Open(ctx context.Context, generation uint64) error
}
