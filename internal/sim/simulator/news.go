package simulator

import (
	"maps"
	"slices"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/world"
)

// news is what every region hears of the whole world.
type news struct {
	// parts holds each region's last part of the figures, which stands while it sleeps or has no owner.
	parts           map[region.Key][]byte
	figures, shared []byte
}

// gather brings the news up to date.
func (c *Cluster) gather() {
	for _, o := range c.owners {
		c.listen(o)
	}
	c.figures = engine.MergeFigures(c.world, slices.Collect(maps.Values(c.parts)))
}

func (c *Cluster) listen(o *owner) {
	patch, l := o.Patch(), c.logs[o.fence.Region]
	if patch == nil || l == nil || l.fence != o.fence {
		return
	}
	c.parts[o.fence.Region] = patch.Figures()
	if shared := patch.Shared(); shared != nil {
		c.shared = shared
	}
}

// Summaries returns the world's figures, as regions last heard them.
func (c *Cluster) Summaries() []world.Summary { return engine.Summaries(c.world, c.figures) }
