package actors

import (
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/node/lookup"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	// A region with up to fewEntities is indexed in storage as it goes to sleep, and a larger one beforehand.
	fewEntities = 8
	// maxIndexing is about how many entities a node indexes in storage at once. Commits wait behind those writes.
	maxIndexing = 1024
)

// custodian answers for a node's regions when an entity is sought. It holds the node's [lookup.Index], and tells the
// catalog when a region comes into the node's custody or passes into storage's.
type custodian struct {
	store *store
	hosts *hosts
	node  string
	// indexing is weighted by maxIndexing.
	indexing *semaphore.Weighted

	mu    sync.Mutex
	index *lookup.Index
	// generation is storage's, as tidy last saw it.
	generation uint64
}

func newCustodian(p *parts) *custodian {
	return &custodian{
		store: p.store, hosts: p.hosts, node: p.peers.id, indexing: semaphore.NewWeighted(maxIndexing),
		index: lookup.NewIndex(),
	}
}

func (cu *custodian) locked(do func()) {
	cu.mu.Lock()
	defer cu.mu.Unlock()
	do()
}

// open indexes a region that has just been loaded, and makes this node its custodian. Unless that fails, the region may
// run, and close must follow.
func (cu *custodian) open(fence shard.Fence, r *shard.Region) error {
	cu.locked(func() {
		cu.index.Hear(r.Stamp())
		cu.index.Open(fence, r.Holdings())
	})
	err := cu.store.insist("registering a region", func() error {
		return cu.store.catalog.Register(cu.store.life, fence, cu.node)
	})
	if err != nil {
		cu.close(fence)
	}
	return err
}

// follow must see each Ready before anything in it is acted on.
func (cu *custodian) follow(fence shard.Fence, ready *shard.Ready) {
	if len(ready.Listed)+len(ready.Unlisted) > 0 {
		cu.locked(func() { cu.index.Update(fence, ready.Unlisted, ready.Listed) })
	}
}

func (cu *custodian) close(fence shard.Fence) { cu.locked(func() { cu.index.Close(fence) }) }

// bedtime returns a region's [shard.Config.Drowsy]. Nothing can reach a region from its last commit until storage has
// indexed it, and a million entities may grow still at once. So a region stays up while it waits its turn for that.
func (cu *custodian) bedtime(fence shard.Fence, patch func() engine.Patch) func() bool {
	var indexed chan time.Time
	return func() bool {
		if indexed != nil {
			select {
			case at := <-indexed:
				indexed = nil
				return time.Since(at) < shard.InquiryLimit // Otherwise it has been busy since.
			default:
				return false
			}
		}
		if patch().Len() <= fewEntities {
			return true
		}
		var residents []wire.Identity
		patch().Residents(func(id wire.Identity) { residents = append(residents, id) })
		done := make(chan time.Time, 1)
		indexed = done
		go func() {
			if weight := int64(min(len(residents), maxIndexing/2)); cu.indexing.Acquire(cu.store.life, weight) == nil {
				_ = cu.store.catalog.Prepare(cu.store.life, fence, residents) // The sleep does what this did not.
				cu.indexing.Release(weight)
			}
			done <- time.Now()
		}()
		return false
	}
}

// stored follows each commit that storage has accepted. The holdings are read only after a region's last.
func (cu *custodian) stored(c *shard.Commit, holdings []wire.Identity) {
	cu.locked(func() { cu.index.Hear(c.Stamp) })
	if c.State == shard.Running || c.State == shard.Released && !cu.hosts.draining.Load() {
		return
	}
	err := cu.store.insist("cataloguing a region", func() error {
		return cu.store.catalog.Finish(cu.store.life, c, holdings)
	})
	if err != nil && !errors.Is(err, catalog.ErrTaken) { // The region stays awake, and its next owner tries again.
		cu.store.trouble("cataloguing a region", err)
	}
}

// name is the node's part in a survey.
func (cu *custodian) name(subjects []wire.Identity) (naming lookup.Naming) {
	cu.locked(func() { naming = cu.index.Naming(cu.node, subjects) })
	return naming
}

// tidy drops the lists of regions that have had other custodians for long enough. It is called once a second.
func (cu *custodian) tidy() {
	var orphans []shard.Fence
	cu.locked(func() { orphans = cu.index.Orphans() })
	ended, generation, err := cu.store.catalog.Succeeded(cu.store.life, cu.node, orphans)
	if err != nil {
		return
	}
	cu.locked(func() {
		cu.index.Succeeded(ended, time.Now())
		cu.index.Tidy(time.Now())
	})
	if cu.generation != generation { // Nothing can be proved absent until even the idlest region has found that out.
		cu.generation = generation
		for _, h := range cu.hosts.all() {
			h.wake()
		}
	}
}
