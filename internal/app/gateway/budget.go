package gateway

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/internal/wire"
)

const (
	// bytesPerSecond is one connection's budget for the entities of others.
	bytesPerSecond = 256 << 10
	// workPerSecond is the budget of work, which a node's connections share equally. The unit is writing one record,
	// which takes about as long as looking over looksPerRecord entities.
	workPerSecond  = 1_700_000
	looksPerRecord = 8
	// crowdedWork takes its place beyond manyViewers, where the sockets and the players' inputs need more of the node.
	crowdedWork = 1_100_000

	// Two kinds of change are sent even past the budget: those of the nearest few entities, in every frame, and those
	// of any entity when its turn comes. With a frame's delay and a feed's, turnEvery keeps a view less than 2 s old.
	neighbours = 16
	turnEvery  = 1400 * time.Millisecond
)

// budget is what a connection may spend on entities, or what one of them costs.
type budget struct{ bytes, work int }

// earn adds the income of some time, on a node with so many connections. Up to a second's worth can be saved.
func (b *budget) earn(elapsed time.Duration, connections int) {
	add := func(saved, rate int) int { return min(saved+int(float64(rate)*min(elapsed.Seconds(), 1)), rate) }
	work := workPerSecond
	if connections > manyViewers {
		work = crowdedWork
	}
	b.bytes, b.work = add(b.bytes, bytesPerSecond), add(b.work, work/connections)
}

func (b budget) covers(cost budget) bool { return cost.bytes <= b.bytes && cost.work <= b.work }

// spend leaves no debt, so that a crowd costs a player nothing once they have left it.
func (b *budget) spend(cost budget) {
	b.bytes, b.work = max(b.bytes-cost.bytes, 0), max(b.work-cost.work, 0)
}

// candidate is an entity in view, while a frame is being made.
type candidate struct {
	shown
	// stale is what the client lacks. With FieldIdentity, that is the whole entity.
	stale wire.Fields
	// chosen is set if the frame is to bring the entity up to date.
	chosen bool
	// distance is squared.
	distance float32
}

// cost errs on the high side in bytes, which allows for long ids and for Chunk records.
func (c *candidate) cost() budget {
	const perRecord = 24
	cost := budget{work: bits.OnesCount8(uint8(c.stale))}
	if cost.bytes = perRecord * cost.work; c.stale&wire.FieldVisible != 0 {
		cost.bytes += len(c.visible) + len(c.secrecyBytes)
	}
	return cost
}

// ranks is how many levels of urgency are told apart: four for each doubling.
const ranks = 128

// rank is the logarithm of an entity's urgency, which is the time that it has waited over its distance. One that has
// yet to appear counts as having waited for a whole turn.
func (c *candidate) rank(now time.Duration) int {
	waited := float32(min(now-c.asOf, turnEvery)) / float32(time.Millisecond)
	squared := waited * waited / (c.distance + 1)
	// The top bits of a float are its exponent, and then the start of its mantissa.
	return min(max(int(math.Float32bits(squared)>>22)-2*(127-32), 0), ranks-1)
}

// chooser decides what goes in a frame. It holds nothing from one to the next but room to work in.
type chooser struct {
	ranked [ranks][]int32
	near   [neighbours + 2]int
}

// choose marks the candidates of a frame at now, and pays for them. The frame before was at last.
func (ch *chooser) choose(candidates []candidate, b *budget, last, now time.Duration) {
	b.spend(budget{work: len(candidates) / looksPerRecord})
	if rest, ok := b.after(candidates); ok {
		for i := range candidates {
			candidates[i].chosen = true
		}
		*b = rest
		return
	}
	for _, i := range ch.nearest(candidates) {
		candidates[i].chosen = true
	}
	turns := arcOf(turnEvery, last, now)
	for i := range candidates {
		if c := &candidates[i]; c.chosen || c.stale == 0 || turns.has(c.phase) {
			c.chosen = true
			b.spend(c.cost())
		}
	}
	if b.work > 0 && b.bytes > 0 {
		ch.chooseMostUrgent(candidates, b, now)
	}
}

// after returns what would be left after paying for all the candidates, if that is possible.
func (b budget) after(candidates []candidate) (rest budget, ok bool) {
	for i := range candidates {
		cost := candidates[i].cost()
		if !b.covers(cost) {
			return b, false
		}
		b.spend(cost)
	}
	return b, true
}

// chooseMostUrgent stops at the first candidate that is too dear. Passing on to cheaper ones would starve it.
func (ch *chooser) chooseMostUrgent(candidates []candidate, b *budget, now time.Duration) {
	for rank := range ch.ranked {
		ch.ranked[rank] = ch.ranked[rank][:0]
	}
	for i := range candidates {
		if c := &candidates[i]; !c.chosen {
			rank := c.rank(now)
			ch.ranked[rank] = append(ch.ranked[rank], int32(i))
		}
	}
	for _, rank := range slices.Backward(ch.ranked[:]) {
		for _, i := range rank {
			c := &candidates[i]
			if !b.covers(c.cost()) {
				return
			}
			c.chosen = true
			b.spend(c.cost())
		}
	}
}

// nearest returns the indices of the nearest candidates that are stale: enough for the player and their neighbours.
func (ch *chooser) nearest(candidates []candidate) []int {
	found, reach := ch.near[:0], float32(math.Inf(1))
	for i := range candidates {
		distance := candidates[i].distance
		if distance >= reach || candidates[i].stale == 0 {
			continue
		}
		place := len(found)
		for place > 0 && candidates[found[place-1]].distance > distance {
			place--
		}
		if found = slices.Insert(found, place, i); len(found) > neighbours {
			found, reach = found[:neighbours+1], candidates[found[neighbours]].distance
		}
	}
	return found
}
