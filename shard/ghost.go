package shard

import (
	"bytes"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// ghostLink is the part of a channel that keeps a neighbour's ghosts current. Nothing in it is stored. Only the latest
// ghosts matter, and they are resent until the neighbour has seen them, so that a lost envelope leaves no stale ghost.
type ghostLink struct {
	ghosts []byte
	shown  edition
	// showing is set until the peer has seen shown, and shownSent once it is on its way.
	showing, shownSent bool
	// wants is set while the peer is being asked for its own ghosts, which it has been in every edition since asked.
	wants       bool
	asked, seen edition
}

// showGhosts brings the neighbours' view of this region up to date.
func (r *Region) showGhosts() {
	if r.patch == nil || !engine.Looks(r.world) || r.key.ID.IsHome() {
		return
	}
	if !r.greeted && len(r.later) > 0 { // A message may make an idle entity look, in the very next tick.
		r.greet()
	}
	if !r.changed {
		return
	}
	if r.ready.Ticked == 0 && !r.landed && r.Ticking() { // For entities, once a tick is enough.
		return
	}
	if r.changed, r.landed = false, false; r.resting() {
		r.patch.Rest()
	}
	for _, ghosts := range r.patch.Ghosts() {
		r.show(ghosts)
	}
	if r.greeted {
		return
	}
	if idle, wakeAt := r.patch.Idle(); !idle || wakeAt != 0 && wakeAt <= r.tick+int64(r.clock.Rate) {
		r.greet()
	}
}

// greet replaces whatever an earlier owner showed the neighbours, and asks for their ghosts.
func (r *Region) greet() {
	r.greeted = true
	for _, id := range engine.Neighbours(r.world, r.key.ID) {
		if id != r.key.ID {
			c := r.show(r.patch.GhostsFor(id))
			c.wants, c.asked = true, c.shown
		}
	}
}

func (r *Region) show(ghosts wire.Ghosts) *channel {
	c := r.channel(region.Key{World: r.key.World, ID: ghosts.To})
	c.ghosts, c.shown = bytes.Clone(ghosts.Body), edition{r.fence.Epoch, c.shown.count + 1}
	c.showing, c.shownSent = true, false
	r.activity++
	return c
}

func (r *Region) takeGhosts(c *channel, e Envelope) {
	if c.showing && e.seen == c.shown {
		c.showing, c.ghosts = false, nil
	}
	// Waiting for the latest edition to be seen would have two regions that ask at once answer each other for ever.
	if e.seen.epoch == c.asked.epoch && !c.asked.after(e.seen) {
		c.wants = false
	}
	if e.shown == (edition{}) || r.patch == nil {
		return
	}
	c.owed, c.wants = true, false
	if !e.shown.after(c.seen) {
		return
	}
	c.seen, r.stirred = e.shown, r.now
	if err := r.patch.See(e.from.ID, e.ghosts); err != nil {
		r.ready.Faults = append(r.ready.Faults, err)
	}
	r.changed = r.changed || !r.greeted // The ghosts may have given an idle region work.
	if e.wantsGhosts {
		r.show(r.patch.GhostsFor(e.from.ID))
	}
}
