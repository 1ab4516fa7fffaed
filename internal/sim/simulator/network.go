package simulator

import (
	"time"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/internal/region"
)

const (
	// nodes is the number of nodes. Each region belongs to one for good, and crashes on its own, not with its node.
	nodes = 3
	// pollLimit is how long a poll waits for a node. It is far less than a real node's limit, which keeps runs short.
	pollLimit = 50 * time.Millisecond
)

func nodeOf(key region.Key) int { return int(xxh3.HashString(key.String()) % nodes) }

// transmit has do called after a trip over the network: usually once.
func (c *Cluster) transmit(do func()) {
	for trips := 1; trips > 0; trips-- {
		delay := c.upTo(2 * time.Millisecond)
		if c.chance(c.Faults.Slow) {
			delay = c.upTo(time.Second)
		}
		if !c.chance(c.Faults.Lose) {
			c.After(delay, do)
		}
		if c.chance(c.Faults.Repeat) {
			trips++
		}
	}
}

// tell is transmit, except that the trip takes no time in a cluster with no faults. What a game's test sees of pauses,
// figures and players then does not depend on the seed.
func (c *Cluster) tell(do func()) {
	if c.Faults == (Faults{}) {
		do()
	} else {
		c.transmit(do)
	}
}

// poll asks every node something, and gives take the first answer of each. Then it calls done, once.
func poll[A any](c *Cluster, ask func(node int, answer func(A)), take func(A), done func(complete bool)) {
	var answered [nodes]bool
	left := nodes
	for node := range nodes {
		receive := func(answer A) {
			if left > 0 && !answered[node] {
				answered[node], left = true, left-1
				if take(answer); left == 0 {
					done(true)
				}
			}
		}
		c.transmit(func() { ask(node, func(answer A) { c.transmit(func() { receive(answer) }) }) })
	}
	c.After(pollLimit, func() {
		if left > 0 {
			left = 0
			done(false)
		}
	})
}
