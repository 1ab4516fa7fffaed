package world

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"sync"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// inbox holds a patch's messages, as they came, until the next round of handling.
type inbox struct {
	messages wire.Messages
	// waiting lists those that are to be handled. Bounced found nobody, and return after the handling.
	waiting, bounced []queued
}

// queued is a message in an inbox.
type queued struct {
	offset int
	// row is the target's, when the message was accepted.
	row ecs.Entity
	// sender is the start of the sender's UUID, which nearly always decides the order.
	sender uint64
}

func newQueued(offset int, row ecs.Entity, body []byte) queued {
	if len(body) <= 8 { // It is malformed, which reading it will report.
		return queued{offset, row, 0}
	}
	return queued{offset, row, binary.BigEndian.Uint64(body[1:])}
}

// add copies a message to one of the inbox's lists, unless it is malformed.
func (b *inbox) add(list *[]queued, g *Game, parcel *wire.Parcel, row ecs.Entity) error {
	if _, err := g.readMessage(parcel); err != nil {
		return fmt.Errorf("message: %w", err)
	}
	*list = append(*list, newQueued(b.messages.End(), row, parcel.Body))
	b.messages.Add(&parcel.Target, parcel.Body)
	return nil
}

// AcceptMessages is [patch.Accept] for many messages. It adds those whose targets are not resident to missed.
func (p *patch) AcceptMessages(batches []*wire.Messages, missed *wire.Messages) (accepted int) {
	b := &p.inbox
	at, had, before := b.messages.End(), b.messages.Len(), len(b.waiting)
	for _, batch := range batches {
		b.messages.Append(batch)
	}
	p.store.Prefetch(b.messages.Len()-had, false)
	for at < b.messages.End() {
		target, body, next := b.messages.At(at)
		if row, resident := p.store.ByRef(*target); resident {
			b.waiting = append(b.waiting, newQueued(at, row, body))
		} else {
			missed.Add(target, body)
		}
		at = next
	}
	if len(b.waiting)+len(b.bounced) == 0 {
		b.messages.Reset()
	}
	return len(b.waiting) - before
}

// open reads a queued message into m, whose value is then a part of the inbox. It reports one that is malformed.
func (p *patch) open(q *queued, m *message) bool {
	target, body, _ := p.inbox.messages.At(q.offset)
	err := m.read(p.world.game, target, body)
	if m.row = q.row; err != nil {
		p.faults.report(fmt.Errorf("message: %w", err))
	}
	return err == nil
}

// queuedMessages visits the messages in a list.
func (p *patch) queuedMessages(visit func(*message), list ...queued) {
	for i := range list {
		if m := new(message); p.open(&list[i], m) {
			visit(m)
		}
	}
}

// forwardMessages sends on what was accepted for an entity that an edit has since moved or removed.
func (p *patch) forwardMessages() {
	b := &p.inbox
	if len(b.waiting) == 0 {
		return
	}
	p.store.Prefetch(len(b.waiting), true)
	kept := b.waiting[:0]
	for _, q := range b.waiting {
		resident := p.store.Alive(q.row)
		if !resident {
			target, _, _ := b.messages.At(q.offset)
			q.row, resident = p.store.ByRef(*target)
		}
		if resident {
			kept = append(kept, q)
		} else {
			p.queuedMessages(p.out.sendMessage, q)
		}
	}
	b.waiting = kept
}

// handleMessages empties the inbox.
func (p *patch) handleMessages() {
	b := &p.inbox
	if len(b.waiting)+len(b.bounced) > 0 {
		s := sorters.Get().(*sorter)
		defer sorters.Put(s)
		order, m := s.sort(p), new(message)
		for i := range order {
			const ahead = 6
			if i+ahead < len(order) {
				b.messages.Prefetch(order[i+ahead].offset)
			}
			if p.open(&order[i], m) && p.deliver(m) == untaken {
				p.out.turnBack(m)
			}
		}
		for i := range b.bounced {
			if p.open(&b.bounced[i], m) {
				p.out.turnBack(m)
			}
		}
	}
	b.waiting, b.bounced = b.waiting[:0], b.bounced[:0]
	b.messages.Reset()
}

// sorter puts waiting messages in the order of handling. UUIDs are mostly random, so dealing the messages into buckets
// by their senders' first bits leaves little to compare.
type sorter struct {
	order []queued
	ends  []int // of the buckets, in order
}

// sorters is shared by all regions, so that their memory stays in the cache.
var sorters = sync.Pool{New: func() any { return new(sorter) }}

func (s *sorter) sort(p *patch) []queued {
	waiting := p.inbox.waiting
	width := bits.Len(uint(len(waiting)))
	shift := 64 - width
	s.order = slices.Grow(s.order[:0], len(waiting))[:len(waiting)]
	s.ends = slices.Grow(s.ends[:0], 1<<width+1)[:1<<width+1]
	order, ends := s.order, s.ends
	clear(ends)
	for i := range waiting {
		ends[waiting[i].sender>>shift+1]++
	}
	for i := 1; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	for i := range waiting { // Each end rises from its bucket's start.
		end := &ends[waiting[i].sender>>shift]
		order[*end] = waiting[i]
		*end++
	}
	var a, b message
	compare := func(x, y queued) int {
		if x.sender != y.sender {
			return cmp.Compare(x.sender, y.sender)
		}
		p.open(&x, &a)
		p.open(&y, &b)
		return compareMessages(&a, &b)
	}
	start := 0
	for _, end := range ends {
		if end > start+1 {
			slices.SortFunc(order[start:end], compare)
		}
		start = end
	}
	return order
}
