package simulator

import "github.com/worldmesh/worldmesh/internal/engine"

// rankings returns those of the whole cluster, as actors/rankings.go does on a real node, but with no delay.
func (c *Cluster) rankings() []byte {
	var parts [][]byte
	for _, o := range c.owners {
		if o.fence.Region.World == "" && c.current(o.fence.Region) == o {
			parts = append(parts, o.Standings())
		}
	}
	for _, w := range c.worlds {
		parts = append(parts, w.boards[0].View().Figures)
	}
	return engine.MergeRankings(c.build.Game(), parts)
}
