package shard

import (
	"bytes"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// ghostLink is the part of a channel that keeps a neighbour's ghosts current. Nothing in it is stored. Only the latest
// ghosts matter, and they are resent until the neighbour has seen them, so that a lost envelope leaves no stale ghost.
type ghostLink struct {
	body  []byte
	shown edition
	// unacked is set until the peer has seen the edition that is shown, and sent once that is on its way.
	unacked, sent bool
	// wants is set while every edition, from asked on, asks the peer for its own ghosts.
	wants bool
	asked edition
	// seen is the peer's latest edition to have come.
	seen edition
}

// ghostExchange shows a patch's border to its neighbours, and theirs to it.
type ghostExchange struct {
	d     *delivery
	world *world.World
	patch engine.Patch
	// enabled is set if the region is on the map, and its game looks across borders.
	enabled bool
	// stale is set when the patch may have something new to show, and blocksChanged when that includes blocks.
	stale, blocksChanged bool
	// introduced is set once this owner has sent every neighbour its ghosts, and asked for theirs. An idle region puts
	// that off, or one region that wakes would wake all the others in turn.
	introduced bool
}

// loaded starts from what the neighbours were last shown. They still have that, unless the last owner crashed.
func (g *ghostExchange) loaded(stored *image) {
	if g.stale = true; !g.enabled || stored.seq == 0 {
		return
	}
	g.patch.Ghosts()
	if idle, _ := g.patch.Idle(); !idle || !stored.transient() {
		g.introduce()
	}
}

// publish brings the neighbours' view of this region up to date.
func (g *ghostExchange) publish() {
	if !g.enabled {
		return
	}
	if !g.introduced && len(g.d.inbox.later) > 0 { // A message may make an idle entity look, in the very next tick.
		g.introduce()
	}
	if !g.stale {
		return
	}
	clock := &g.d.clock
	if g.d.ready.Ticked == 0 && !g.blocksChanged && !clock.Paused {
		if idle, _ := g.patch.Idle(); !idle {
			return // A tick is coming, and for entities once a tick is enough.
		}
	}
	if g.stale, g.blocksChanged = false, false; clock.resting() {
		g.patch.Rest()
	}
	for _, ghosts := range g.patch.Ghosts() {
		g.show(ghosts)
	}
	if g.introduced {
		return
	}
	if idle, wakeAt := g.patch.Idle(); !idle || wakeAt != 0 && wakeAt <= clock.last+int64(clock.Rate) {
		g.introduce()
	}
}

func (g *ghostExchange) introduce() {
	g.introduced = true
	for _, id := range engine.Neighbours(g.world, g.d.key.ID) {
		if id != g.d.key.ID {
			link := g.show(g.patch.GhostsFor(id))
			link.wants, link.asked = true, link.shown
		}
	}
}

func (g *ghostExchange) show(ghosts wire.Ghosts) *ghostLink {
	link := &g.d.outbox.channel(region.Key{World: g.d.key.World, ID: ghosts.To}).ghosts
	link.body, link.shown = bytes.Clone(ghosts.Body), edition{g.d.saver.fence.Epoch, link.shown.count + 1}
	link.unacked, link.sent = true, false
	g.d.activity++
	return link
}

func (g *ghostExchange) receive(c *channel, e Envelope) {
	if !c.takeGhosts(e) {
		return
	}
	g.d.lastActive = g.d.now
	if err := g.patch.See(e.from.ID, e.ghosts); err != nil {
		g.d.ready.Faults = append(g.d.ready.Faults, err)
	}
	g.stale = g.stale || !g.introduced // The ghosts may have given an idle region work.
	if e.wantsGhosts {
		g.show(g.patch.GhostsFor(e.from.ID))
	}
}

// takeGhosts notes which editions an envelope acknowledges and brings. It reports whether its ghosts are new.
func (c *channel) takeGhosts(e Envelope) bool {
	link := &c.ghosts
	if link.unacked && e.seen == link.shown {
		link.unacked, link.body = false, nil
	}
	// Waiting for the latest edition to be seen would have two regions that ask at once answer each other for ever.
	if e.seen.epoch == link.asked.epoch && !link.asked.after(e.seen) {
		link.wants = false
	}
	if e.shown == (edition{}) {
		return false
	}
	c.owesAck, link.wants = true, false
	if !e.shown.after(link.seen) {
		return false
	}
	link.seen = e.shown
	return true
}
