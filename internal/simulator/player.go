package simulator

import (
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// Input sends a player's input or heartbeat, once, to the region that it names.
func (c *Cluster) Input(in wire.Input) {
	c.reach(in.To, func(o *owner) { o.Input(in) })
}

func (c *Cluster) relay(ready shard.Ready) {
	for _, in := range ready.Inputs {
		c.Input(in)
	}
	for _, notice := range ready.Notices {
		if c.Notice != nil {
			c.Notice(notice)
		}
	}
}
