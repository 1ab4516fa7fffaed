package world

import "github.com/worldmesh/worldmesh/internal/patch/seed"

// RandomOrder is a [Part] that makes contests fair. Messages and writes are taken in the order of their senders' UUIDs,
// so whoever has a low UUID is first to every meal for life. If any plugin lists this, the senders come instead in an
// order that is drawn by lot for each tick, from the world's seed. What one sender sends stays in the order of sending,
// and the result is still the same for any cut.
var RandomOrder Part = part(func(r *registrar) { r.game.drawsLots = true })

// order returns the order of those who sent something in the last tick that has ended.
func (c *contents) order() seed.Lots {
	switch {
	case !c.world.game.drawsLots:
		return seed.Lots{}
	case c.ticking:
		return c.world.seed.Lots(c.tick - 1)
	}
	return c.world.seed.Lots(c.tick)
}
