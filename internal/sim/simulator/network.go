package simulator

import (
	"time"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	// nodes is the number of nodes. Each region belongs to one for good, and crashes on its own, not with its node.
	nodes = 3
	// pollLimit is how long a poll waits for a node. It is far less than a real node's limit, which keeps runs short.
	pollLimit = 50 * time.Millisecond
	// hauntLimit is time enough for a stream to close, and for its regions to retire and be made again.
	hauntLimit = 30 * time.Second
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

// post sends an envelope to its region, as actors/router.go and actors/prober.go do on a real node.
func (c *Cluster) post(sent shard.Envelope) {
	data := sent.Encode()
	c.Envelopes++
	arrive := func() {
		e, err := shard.DecodeEnvelope(data)
		if c.fail(err); e.Optional && c.logs[e.To] == nil {
			if bounce, needed := e.Bounce(c.table.Stamp); needed {
				c.post(bounce)
			}
			return
		}
		c.visit(e.To, func(to *owner) {
			if c.Sabotage.BeforeReceive != nil {
				c.Sabotage.BeforeReceive(to.Region, &e)
			}
			to.Receive(e)
		})
	}
	if c.transmit(arrive); c.chance(c.Faults.Haunt) {
		c.After(c.upTo(hauntLimit), arrive)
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
