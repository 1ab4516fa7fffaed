package actors

import (
	"sync"
)

// idBlock is how many network ids a node reserves at a time.
const idBlock = 1 << 16

// idRange is the part of a block of network ids that is still unused. What a node leaves unused is never given out.
type idRange struct {
	store     *store
	mu        sync.Mutex
	next, end uint64
}

// take returns an id. It waits for storage once in each block. It returns 0 only when the node has ended.
func (ids *idRange) take() uint64 {
	ids.mu.Lock()
	defer ids.mu.Unlock()
	if ids.next == ids.end {
		var first uint64
		if ids.store.insist("reserving network ids", func() (err error) {
			first, err = ids.store.LeaseIDs(ids.store.life, idBlock)
			return err
		}) != nil {
			return 0
		}
		ids.next, ids.end = first, first+idBlock
	}
	ids.next++
	return ids.next - 1
}
