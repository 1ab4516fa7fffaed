package actors

import (
	"cmp"
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/shard"
)

const (
	// probeEvery is how often a node tries whether it can reach storage.
	probeEvery = 500 * time.Millisecond
	// cutOffAfter is how long storage must have failed a node, and answered another, for the fault to be the node's.
	// It is longer than nodes take to agree that storage as a whole has gone or come back, which should move nothing.
	cutOffAfter = 5 * time.Second
)

// contact is how a node's probes of storage have gone.
type contact struct {
	mu sync.Mutex
	// Every probe that ended from since to last had the same result, which is reached.
	reached     bool
	since, last time.Time
}

func (c *contact) note(reached bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.last = time.Now(); reached != c.reached || c.since.IsZero() {
		c.reached, c.since = reached, c.last
	}
}

// steadily reports whether the probes have long had one result, and still do.
func (c *contact) steadily(reached bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.reached == reached && c.last.Sub(c.since) >= cutOffAfter && time.Since(c.last) < cutOffAfter/2
}

// keepContact has the node give up its regions for as long as it is cut off from storage that others can reach.
func (n *Node) keepContact() {
	for sleep(n.life, probeEvery) {
		if n.probe() || !n.contact.steadily(false) || !n.othersHaveStorage() {
			continue
		}
		n.log.Error("this node cannot reach storage and others can, so it gives up its regions")
		undo := n.members.Drain()
		for !n.probe() {
			n.dropUnplanned()
			if !sleep(n.life, probeEvery) {
				return
			}
		}
		n.log.Info("this node can reach storage again")
		undo()
	}
}

func (n *Node) probe() (reached bool) {
	_, err := n.config.Storage.Get(n.life, "probe")
	n.contact.note(err == nil)
	if n.life.Err() == nil {
		n.config.Outage.note(n.Name(), cmp.Or(err, n.config.Storage.Halted()))
	}
	return err == nil
}

func (n *Node) answerContact(struct{}) bool { return n.contact.steadily(true) }

func (n *Node) othersHaveStorage() bool {
	for member, reaches := range poll[bool](n.life, n, statusLimit, methodContact, struct{}{}) {
		if reaches != nil && *reaches && !member.Draining {
			return true
		}
	}
	return false
}

// dropUnplanned lets go of the regions that the plan has moved, unsaved, as a crash would. They cannot be handed over,
// and would go on telling inquiries of entities that have since left.
func (n *Node) dropUnplanned() {
	for _, h := range n.hosted() {
		if !n.planned(h.key) {
			h.tell(visit(func(*shard.Region) { h.reload(0) }))
		}
	}
}
