package actors

import (
	"time"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// SetPlayerGrace changes how long a player outlasts their connection, unless it is given zero.
func (c *Config) SetPlayerGrace(grace time.Duration) { c.playerGrace = grace }

// NeverHoldExports has every running world exported as a large one is.
func (c *Config) NeverHoldExports() { c.neverHoldExports = true }

// SetWallClock stands in for the machine's wall clock.
func (c *Config) SetWallClock(now func() time.Time) { c.wallClock = now }

// HomesOn reports whether the plan has all the cluster's own homes on one node.
func (n *Node) HomesOn(name string) bool {
	for home := range region.Homes {
		if owner, _ := n.peers.members.View().Owner(region.Key{ID: region.Home(home)}); owner.Name != name {
			return false
		}
	}
	return true
}

// Universe returns the cluster's worlds and connected players.
func (n *Node) Universe() *world.Universe { return n.shard.Universe }

// Ended reports whether the session has ended, after its last notice.
func (s *Session) Ended() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.Ended()
}

// ReachesSteadily reports whether the node has long reached storage, or long failed to.
func (n *Node) ReachesSteadily(reached bool) bool { return n.watch.steadily(reached) }

// AddWorld hosts another world on a node that is running. Other nodes are not told.
func (n *Node) AddWorld(given World) error {
	w := newHostedWorld(n.parts, given)
	for _, step := range []func() error{w.check, w.open, w.setRate, func() error { return n.worlds.add(w) }} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// RemoveWorld reverses AddWorld, and leaves the world in storage.
func (n *Node) RemoveWorld(name string) { n.worlds.remove(n.worlds.get(name)) }

// PanicInRegions has the actor of each of the node's regions panic some times, as a fault in the engine would.
func (n *Node) PanicInRegions(times int) {
	for _, h := range n.hosts.all() {
		for range times {
			h.tell(visit(func(*shard.Region) { panic("a fault in the engine") }))
		}
	}
}
