package cluster

import (
	"context"
	"errors"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

// Storage is the contract on which safety rests. Redis and the embedded file both keep it. Every method is atomic,
// safe for concurrent use, safe to repeat after a lost reply, and durable once it returns. Any error other than those
// named here means "unknown: try again".
type Storage interface {
	// Create stores a region's first commit, whose Fence holds only the Region. It does nothing if the region exists.
	Create(ctx context.Context, first *shard.Commit) error
	// Take makes owner the owner of a region, creating it if need be, and returns its log. It fails with
	// [ErrOwned], and the Info alone, when the region is running under an owner that is neither this one nor evict.
	Take(ctx context.Context, key region.Key, owner, evict string) (Stored, error)
	// Commit applies c once. It fails with [ErrFenced], [ErrWentBack] or [ErrHalted].
	Commit(ctx context.Context, c *shard.Commit) error
	// Check fails as a commit after seq would, and writes nothing.
	Check(ctx context.Context, fence shard.Fence, seq uint64) error
	// Read returns a region without taking it. Seq is 0 if it has no commit.
	Read(ctx context.Context, key region.Key) (Stored, error)
	// List returns every region for which a Create or Take had succeeded when the call began.
	List(ctx context.Context) ([]Info, error)

	// Get returns a small named record, such as a world's, or nil if there is none.
	Get(ctx context.Context, name string) ([]byte, error)
	// Swap replaces a named record if it still holds old, which is nil for none, or already holds next.
	Swap(ctx context.Context, name string, old, next []byte) (bool, error)
	// LeaseIDs returns the first of n network ids that nobody has had before. It is above 0.
	LeaseIDs(ctx context.Context, n uint64) (uint64, error)

	Close() error
}

// Info is what storage knows of a region without reading its log.
type Info struct {
	Fence  shard.Fence
	Seq    uint64
	Owner  string
	State  shard.State
	WakeAt int64
}

// Stored is a region's last snapshot, if it has one, and the records after it.
type Stored struct {
	Info
	Records [][]byte
}

var (
	// ErrOwned reports that another node runs the region.
	ErrOwned = errors.New("the region has another owner")
	// ErrFenced reports that the fence has ended. The region must be taken and loaded again.
	ErrFenced = errors.New("the region was taken since")
	// ErrWentBack reports that storage lacks a commit or a taking that it acknowledged, within one generation.
	ErrWentBack = errors.New("storage has lost acknowledged writes")
	// ErrHalted reports storage whose parts went back separately. It takes no more commits.
	ErrHalted = errors.New("storage is inconsistent: stop the cluster and restore a backup")
)
