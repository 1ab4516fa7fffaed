package lookup

import (
	"hash/maphash"
	"maps"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// Index lists the UUIDs and network ids in the regions that one node keeps, so that the node can say where to ask
// without visiting any. It may list too much, and never too little.
//
// Each taking of a region has a list of its own. That outlives the owner: it stays until the region has had another
// custodian for [shard.InquiryLimit], since a survey that began before then will ask this node and not the next.
type Index struct {
	seed maphash.Seed
	// first has one list that an id is on, and more the others. Few ids are on two: those that have lately moved.
	// A list is named by a number, so that the collector has no pointers to follow.
	first map[uint64]listNumber
	more  map[uint64][]listNumber
	// garbage counts the ids in those two whose lists have been dropped.
	garbage int

	lists   map[listNumber]*list
	numbers map[shard.Fence]listNumber
	last    listNumber
	// closed holds the lists whose owners have stopped, with when to drop each, or zero until that is known.
	closed map[shard.Fence]time.Time
	// stamp is at least that of every commit which has taken an id off a list, or kept it from being put on one.
	stamp uint64
}

type listNumber uint64

type list struct {
	region region.Key
	size   int
}

// NewIndex returns an empty one.
func NewIndex() *Index {
	return &Index{
		seed: maphash.MakeSeed(), first: map[uint64]listNumber{}, more: map[uint64][]listNumber{},
		lists: map[listNumber]*list{}, numbers: map[shard.Fence]listNumber{}, closed: map[shard.Fence]time.Time{},
	}
}

// key stands for an entity's UUID or, if that is zero, for its network id.
func (x *Index) key(id wire.Identity) uint64 {
	if id.Ref.IsZero() {
		return id.NetworkID
	}
	return maphash.Bytes(x.seed, id.Ref[:]) | 1<<63
}

func (x *Index) eachKey(entities []wire.Identity, visit func(key uint64)) {
	for _, id := range entities {
		if !id.Ref.IsZero() {
			visit(x.key(id))
		}
		if id.NetworkID != 0 {
			visit(id.NetworkID)
		}
	}
}

// Hear takes a region's [shard.Region.Stamp], once it has been loaded, and that of each commit before the region is
// told that it is stored.
func (x *Index) Hear(stamp uint64) { x.stamp = max(x.stamp, stamp) }

// Naming returns the answer to a survey of the node that has the index.
func (x *Index) Naming(node string, subjects []wire.Identity) Naming {
	return Naming{node, x.Name(subjects), x.stamp}
}

// Open starts the list of a region that has just been loaded.
func (x *Index) Open(fence shard.Fence, holdings []wire.Identity) {
	x.last++
	x.numbers[fence], x.lists[x.last] = x.last, &list{region: fence.Region}
	x.Update(fence, nil, holdings)
}

// Update follows [shard.Ready.Unlisted] and [shard.Ready.Listed]. Call it before acting on the rest of that Ready.
func (x *Index) Update(fence shard.Fence, unlisted, listed []wire.Identity) {
	n := x.numbers[fence]
	l := x.lists[n]
	x.eachKey(unlisted, func(key uint64) {
		if x.remove(key, n) {
			l.size--
		}
	})
	x.eachKey(listed, func(key uint64) {
		if x.add(key, n) {
			l.size++
		}
	})
}

func (x *Index) add(key uint64, n listNumber) (added bool) {
	switch first := x.first[key]; {
	case first == 0:
		x.first[key] = n
	case first == n || slices.Contains(x.more[key], n):
		return false
	default:
		x.more[key] = append(x.more[key], n)
	}
	return true
}

func (x *Index) remove(key uint64, n listNumber) (removed bool) {
	more := x.more[key]
	switch i := slices.Index(more, n); {
	case i >= 0:
		more = slices.Delete(more, i, i+1)
	case x.first[key] != n:
		return false
	case len(more) == 0:
		delete(x.first, key)
	default:
		x.first[key], more = more[0], more[1:]
	}
	if len(more) == 0 {
		delete(x.more, key)
	} else {
		x.more[key] = more
	}
	return true
}

// Close notes that a list's owner has stopped.
func (x *Index) Close(fence shard.Fence) { x.closed[fence] = time.Time{} }

// Orphans returns, in no order, the closed lists for whose regions this node may still be the custodian.
func (x *Index) Orphans() (fences []shard.Fence) {
	for fence, until := range x.closed {
		if until.IsZero() {
			fences = append(fences, fence)
		}
	}
	return fences
}

// Succeeded takes those of the orphans that the catalog has just shown to have another custodian.
func (x *Index) Succeeded(fences []shard.Fence, now time.Time) {
	for _, fence := range fences {
		x.closed[fence] = now.Add(shard.InquiryLimit)
	}
}

// Tidy drops the lists that no survey can need any more.
func (x *Index) Tidy(now time.Time) {
	maps.DeleteFunc(x.closed, func(fence shard.Fence, until time.Time) bool {
		if until.IsZero() || now.Before(until) {
			return false
		}
		x.garbage += x.lists[x.numbers[fence]].size
		delete(x.lists, x.numbers[fence])
		delete(x.numbers, fence)
		return true
	})
	if 2*x.garbage <= len(x.first) {
		return
	}
	first, more := x.first, x.more // New maps also give back the memory.
	x.first, x.more, x.garbage = map[uint64]listNumber{}, map[uint64][]listNumber{}, 0
	keep := func(key uint64, n listNumber) {
		if x.lists[n] != nil {
			x.add(key, n)
		}
	}
	for key, n := range first {
		keep(key, n)
		for _, n := range more[key] {
			keep(key, n)
		}
	}
}

// Name returns, for each subject, the regions that may have it.
func (x *Index) Name(subjects []wire.Identity) [][]region.Key {
	named := make([][]region.Key, len(subjects))
	for i, id := range subjects {
		key := x.key(id)
		for _, n := range append([]listNumber{x.first[key]}, x.more[key]...) {
			if l := x.lists[n]; l != nil {
				named[i] = append(named[i], l.region)
			}
		}
	}
	return named
}
