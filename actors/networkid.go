package actors

import (
	"sync"
)

// idBlock is how many network ids a node leases at a time.
const idBlock = 1 << 16

// idLease is the part of a block of network ids that is still unused. What a node leaves unused is never given out.
type idLease struct {
	mu        sync.Mutex
	next, end uint64
}

// nextNetworkID waits for storage once in each block. It returns 0 only when the node has ended.
func (n *Node) nextNetworkID() uint64 {
	n.ids.mu.Lock()
	defer n.ids.mu.Unlock()
	if n.ids.next == n.ids.end {
		var first uint64
		if n.insist("leasing network ids", func() (err error) {
			first, err = n.config.Storage.LeaseIDs(n.life, idBlock)
			return err
		}) != nil {
			return 0
		}
		n.ids.next, n.ids.end = first, first+idBlock
	}
	n.ids.next++
	return n.ids.next - 1
}
