package world

import (
	"slices"

	"github.com/worldmesh/worldmesh/internal/region"
)

// unheard is the neighbours that have shown a region nothing since it was loaded. A rule over fields or blocks would
// take their ground for blank, and do lasting harm at the border. So it waits for them, but only for so long, since
// their node may be down.
type unheard struct {
	regions []region.ID
	// patience is how many more ticks to wait.
	patience int
	begun    bool
}

// begin starts the wait, unless that has been done.
func (u *unheard) begin(c *contents) {
	if !u.begun {
		*u = unheard{c.world.neighbours(c.id), c.world.spec.TickRate/2 + 1, true}
	}
}

func (u *unheard) hear(from region.ID) {
	u.regions = slices.DeleteFunc(u.regions, func(id region.ID) bool { return id == from })
}

// wait reports whether rules must sit out a tick, and counts that tick. A step never waits, since the pause before it
// has settled the borders.
func (u *unheard) wait(paused bool) bool {
	if paused || len(u.regions) == 0 || u.patience == 0 {
		return false
	}
	u.patience--
	return true
}
