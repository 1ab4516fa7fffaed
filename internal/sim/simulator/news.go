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
func (w *World) gather() {
	for _, o := range w.cluster.owners {
		if o.world == w {
			w.cluster.listen(o)
		}
	}
	w.figures = engine.MergeFigures(w.build, slices.Collect(maps.Values(w.parts)))
}

func (c *Cluster) listen(o *owner) {
	patch, l := o.Patch(), c.logs[o.fence.Region]
	if patch == nil || l == nil || l.fence != o.fence {
		return
	}
	o.world.parts[o.fence.Region] = patch.Figures()
	if shared := patch.Shared(); shared != nil {
		o.world.shared = shared
	}
}

// Summaries returns the world's figures, as regions last heard them.
func (w *World) Summaries() []world.Summary { return engine.Summaries(w.build, w.figures) }
