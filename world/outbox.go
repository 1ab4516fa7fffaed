package world

import (
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// outbox gathers the parcels that a patch sends, even to itself, until its caller drains them.
type outbox struct {
	region *contents
	faults *faults

	parcels []wire.Parcel
	// blocks holds writes to blocks, many to a parcel, until sendBlockWrites.
	blocks blockOutbox
	// undelivered counts the messages that were given up and not kept as dead letters.
	undelivered int64
	// likelyTarget is the last neighbour whose Ref was taken, with where it stood. A message to it gets its region as a
	// hint, which spares a lookup.
	likelyTarget entry

	// slab is the unused rest of the memory that parcels' bodies are cut from. Whoever drains them keeps them.
	slab []byte
	// drained is the size of the last drain, which the next is likely to match.
	drained int
	scratch []byte
}

// send copies a parcel's body, and queues it. The sender of an Arrival sets its Tick.
func (o *outbox) send(parcel wire.Parcel) {
	parcel.Body = append(cut(&o.slab, len(parcel.Body), 2048)[:0], parcel.Body...)
	if parcel.Kind != wire.Arrival {
		parcel.Tick = o.region.tick
	}
	if o.parcels == nil {
		o.parcels = make([]wire.Parcel, 0, o.drained+o.drained/8+1)
	}
	o.parcels = append(o.parcels, parcel)
}

// cut takes n elements from a slab, first replacing that by one of the given size if it is too short.
func cut[T any](slab *[]T, n, size int) (part []T) {
	if n > len(*slab) {
		*slab = make([]T, max(n, size))
	}
	part, *slab = (*slab)[:n:n], (*slab)[n:]
	return part
}

func (o *outbox) sendMessage(m *message) {
	if m.to.IsZero() {
		o.turnBack(m) // an empty Ref is an entity that is gone, with no need to look
		return
	}
	var hint region.Key
	if w := o.region.world; o.likelyTarget.ref == m.to {
		hint = w.key(w.regionAt(o.likelyTarget.at))
	}
	o.faults.checkSize("message", m.name, m.value)
	o.scratch = m.append(o.scratch[:0])
	o.send(wire.Parcel{Kind: wire.Message, Target: m.to, To: hint, Body: o.scratch})
}

// turnBack returns a message to its sender, unless that has nobody to go to.
func (o *outbox) turnBack(m *message) {
	if m.form == messageReturned || m.from == m.to {
		o.giveUp(m)
		return
	}
	back := stamp{m.to, m.tick, m.sequence}
	o.sendMessage(&message{stamp: back, form: messageReturned, to: m.from, name: m.name, value: m.value})
}

// giveUp counts a message that has nobody left to go to, or makes it a dead letter if it may carry goods.
func (o *outbox) giveUp(m *message) {
	if !o.region.world.game.carriesGoods(m.name) {
		o.undelivered++
		return
	}
	letter := *m
	if m.form == messageReturned {
		letter.from, letter.to = m.to, m.from
	}
	o.send(o.region.world.deadLetter(&letter))
}

// sendBlockWrites turns the writes to blocks into parcels. It is called when game code has finished running.
func (o *outbox) sendBlockWrites() {
	for _, parcel := range o.blocks.parcels(o.region.world) {
		o.send(parcel)
	}
}

// sendOutcome tells the sender of a write to a block how it went, if it asked.
func (o *outbox) sendOutcome(write *blockWrite, outcome BlockOutcome) {
	if write.condition == nil || write.condition.outcome == "" {
		return
	}
	outcome.At, outcome.Wanted = write.at, write.cell
	value := blockOutcomeCodec.AppendBinary(nil, new(outcome), nil)
	o.sendMessage(&message{stamp: write.stamp, to: write.from, name: write.condition.outcome, value: value})
}

// notify puts a notice among the parcels, so that it is withdrawn with them if its cause is rolled back.
func (o *outbox) notify(notice wire.Notice) {
	if o.region.durable {
		var body wire.Writer
		notice.Region = o.region.world.key(o.region.id)
		body.Notice(&notice)
		o.send(wire.Parcel{Kind: wire.Tell, Body: body})
	}
}

// notifyPlayer does nothing for an entity that is not a connected player.
func (o *outbox) notifyPlayer(row ecs.Entity, kind wire.NoticeKind, text string) {
	if player := PlayerRefType.Peek(o.region.store, row); player != nil {
		o.notify(wire.Notice{Kind: kind, To: player.session(), Text: text})
	}
}

// handOver moves what a helper has sent to the patch's outbox.
func (o *outbox) handOver(to *outbox) {
	to.parcels, o.parcels = moveAll(to.parcels, o.parcels)
	to.blocks.full = append(to.blocks.full, o.blocks.takeBatches()...)
	to.undelivered, o.undelivered = to.undelivered+o.undelivered, 0
}

// Drain returns everything that the patch has sent, even to itself. The parcels are the caller's to keep.
func (o *outbox) Drain() []wire.Parcel {
	if len(o.parcels) == 0 {
		return nil
	}
	sent := o.parcels
	o.parcels, o.drained = nil, len(sent)
	return sent
}

// Recycle gives back a slice from Drain that the caller has finished with, for the patch to fill again.
func (o *outbox) Recycle(drained []wire.Parcel) {
	if o.parcels == nil && drained != nil {
		clear(drained)
		o.parcels = drained[:0]
	}
}

// Undelivered returns how many messages have been given up since the last call, other than dead letters.
func (o *outbox) Undelivered() (count int64) {
	count, o.undelivered = o.undelivered, 0
	return count
}
