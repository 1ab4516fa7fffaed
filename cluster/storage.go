package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// Storage is the contract on which safety rests. Redis and the embedded file both keep it. Every method is atomic,
// safe for concurrent use, safe to repeat after a lost reply, and durable once it returns. Any error other than those
// named here means "unknown: try again".
//
// A node also keeps its catalog of regions in the store, which it reaches through the context of a call to Get. So a
// program's own Storage must wrap one that this package opened, and pass that context on. A node refuses any other.
type Storage interface {
	StorageReader

	// Create stores a region's first commit, whose Fence holds only the Region. It does nothing if the region exists,
	// or if any region of its world has retired: that world has run, so it was filled already.
	Create(ctx context.Context, first *shard.Commit) error
	// Take makes owner the owner of a region, creating it if need be, and returns its log. It fails with
	// [ErrOwned], and the Info alone, when the region is running under an owner that is neither this one nor evict.
	Take(ctx context.Context, key region.Key, owner, evict string) (Stored, error)
	// Commit applies c once. It fails with [ErrFenced], [ErrWentBack] or [ErrHalted]. After any other error it may yet
	// land, so the only commit that may follow under that fence is the same one. Nothing of c is kept after the call.
	// A commit whose State is [shard.Retired] deletes the region and ends the fence, so its repeat is fenced.
	Commit(ctx context.Context, c *shard.Commit) error
	// Check fails as a commit after seq would, and writes nothing.
	Check(ctx context.Context, fence shard.Fence, seq uint64) error
	// Halt is for a caller that finds by itself that storage went back, as by a cursor ahead of its sender. One Redis
	// and the file start a new generation. A Redis Cluster, whose shards go back separately, is halted for good.
	Halt(ctx context.Context, reason string) error

	// Swap replaces a named record if it still holds old, or already holds next. Either is nil for no record.
	Swap(ctx context.Context, name string, old, next []byte) (bool, error)
	// LeaseIDs returns the first of n network ids that nobody has had before. It is above 0.
	LeaseIDs(ctx context.Context, n uint64) (uint64, error)
}

// StorageReader is the part of [Storage] that changes nothing. [InspectFile] and [InspectRedis] open it alone.
type StorageReader interface {
	// Read returns a region without taking it. Seq is 0 if it has no commit, and State if it is not stored.
	Read(ctx context.Context, key region.Key) (Stored, error)
	// List returns, in order, every region for which a Create or Take had succeeded when the call began. Each Info is
	// at least as new as the call, but they need not be of one instant. A damaged region is listed as released.
	// One that has retired is left out, or listed as retired and with no commit while it is being deleted.
	List(ctx context.Context) ([]Info, error)
	// Meta returns the operators' copy of a region's persistent meta.
	Meta(ctx context.Context, key region.Key) (map[ecs.Ref][]byte, error)
	// Get returns a small named record, such as a world's, or nil if there is none.
	Get(ctx context.Context, name string) ([]byte, error)
	// Names returns those of the named records, in order.
	Names(ctx context.Context) ([]string, error)
	// Halted returns [ErrHalted] with its reason once storage is known to be halted, and nil before. It does no I/O.
	Halted() error

	Close() error
}

// Info is what storage knows of a region without reading its log.
type Info struct {
	Fence  shard.Fence // of the last taking, but with today's Generation
	Seq    uint64
	Owner  string // empty unless the region is running
	State  shard.State
	WakeAt int64
	Stamp  uint64 // of the last commit, or else the fence's Incarnation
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
	// Storage has then already done as [Storage.Halt] does.
	ErrWentBack = errors.New("storage has lost acknowledged writes")
	// ErrHalted reports storage whose parts went back separately. It takes no more commits.
	ErrHalted = errors.New("storage is inconsistent: stop the cluster and restore a backup")
	// ErrDamaged reports stored bytes that are not as they were written. Trying again does not help.
	ErrDamaged = errors.New("storage is damaged")
	// ErrNoStore reports that there is nothing to inspect.
	ErrNoStore = errors.New("no world is stored")
	// ErrFull reports a full disk, or a Redis out of memory. Nothing is corrupted, and the call may be repeated.
	ErrFull = errors.New("storage is full")
)

const (
	// storageFormat is the version of the layout. A store of version 1 keeps that number until a node upgrades it.
	storageFormat = wire.LayoutVersion
	// maxStorageName bounds, in bytes, the name of a world or a record.
	maxStorageName = 1024
	// maxLeasedID keeps network ids exact in a double.
	maxLeasedID = 1<<53 - 1
)

func checkStorageFormat(format uint64) error {
	if format > storageFormat {
		return fmt.Errorf("the store has format %d and this build reads up to %d: use a newer build",
			format, storageFormat)
	}
	return nil
}

func checkStorageName(name string) error {
	if len(name) > maxStorageName {
		return fmt.Errorf("the name %.40q has %d bytes, and storage takes up to %d", name, len(name), maxStorageName)
	}
	return nil
}

// checkLease refuses to lease n ids after the id last.
func checkLease(last, n uint64) error {
	if n == 0 || last > maxLeasedID || n > maxLeasedID-last {
		return fmt.Errorf("cannot lease %d network ids: ask for at least one, and stay below 2^53", n)
	}
	return nil
}

// randomToken returns a token or a generation. It is never 0, and is exact in a double.
func randomToken() uint64 { return 1 + rand.Uint64N(1<<53-1) }
