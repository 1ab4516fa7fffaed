package world

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"sync"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/only"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// inbox holds a patch's messages, as they came, until the next round of handling.
type inbox struct {
	*contents
	dispatcher *dispatcher

	messages wire.Messages
	// waiting lists those that are to be handled. Bounced found nobody, and return after the handling.
	waiting, bounced []queued
}

// queued is a message in an inbox.
type queued struct {
	offset int
	// row is the target's, when the message was accepted.
	row ecs.Entity
	// sender is the start of the sender's UUID, or its lot once that is drawn. It nearly always decides the order.
	sender uint64
}

func newQueued(offset int, row ecs.Entity, body []byte) queued {
	if len(body) <= 8 { // It is malformed, which reading it will report.
		return queued{offset, row, 0}
	}
	return queued{offset, row, binary.BigEndian.Uint64(body[1:])}
}

// add copies a message to one of the inbox's lists, unless it is malformed.
func (in *inbox) add(list *[]queued, parcel *wire.Parcel, row ecs.Entity) error {
	if _, err := in.world.game.readMessage(parcel); err != nil {
		return fmt.Errorf("message: %w", err)
	}
	*list = append(*list, newQueued(in.messages.End(), row, parcel.Body))
	in.messages.Add(&parcel.Target, parcel.Body)
	return nil
}

// AcceptMessages is [patch.Accept] for many messages. It adds those whose targets are not resident to missed.
func (in *inbox) AcceptMessages(batches []*wire.Messages, missed *wire.Messages) (accepted int) {
	at, had, before := in.messages.End(), in.messages.Len(), len(in.waiting)
	for _, batch := range batches {
		in.messages.Append(batch)
	}
	in.store.Prefetch(only.Engine{}, in.messages.Len()-had, false)
	for at < in.messages.End() {
		target, body, next := in.messages.At(at)
		if row, resident := in.store.ByRef(*target); resident {
			in.waiting = append(in.waiting, newQueued(at, row, body))
		} else {
			missed.Add(target, body)
		}
		at = next
	}
	if len(in.waiting)+len(in.bounced) == 0 {
		in.messages.Reset()
	}
	return len(in.waiting) - before
}

// open reads a queued message into m, whose value is then a part of the inbox. It reports one that is malformed.
func (in *inbox) open(q *queued, m *message) bool {
	target, body, _ := in.messages.At(q.offset)
	err := m.read(in.world.game, target, body)
	if m.row = q.row; err != nil {
		in.faults.report(fmt.Errorf("message: %w", err))
	}
	return err == nil
}

// each visits the messages in a list.
func (in *inbox) each(visit func(*message), list ...queued) {
	for i := range list {
		if m := new(message); in.open(&list[i], m) {
			visit(m)
		}
	}
}

// forward sends on what was accepted for an entity that an edit has since moved or removed.
func (in *inbox) forward() {
	if len(in.waiting) == 0 {
		return
	}
	in.store.Prefetch(only.Engine{}, len(in.waiting), true)
	kept := in.waiting[:0]
	for _, q := range in.waiting {
		resident := in.store.Alive(q.row)
		if !resident {
			target, _, _ := in.messages.At(q.offset)
			q.row, resident = in.store.ByRef(*target)
		}
		if resident {
			kept = append(kept, q)
		} else {
			in.each(in.out.sendMessage, q)
		}
	}
	in.waiting = kept
}

// handle empties the inbox.
func (in *inbox) handle() {
	if len(in.waiting)+len(in.bounced) > 0 {
		s := sorters.Get().(*sorter)
		defer sorters.Put(s)
		order, m := s.sort(in), new(message)
		in.urgentFirst(order)
		for i := range order {
			const ahead = 6
			if i+ahead < len(order) {
				in.messages.Prefetch(order[i+ahead].offset)
			}
			if in.open(&order[i], m) && in.dispatcher.deliver(m) == untaken {
				in.out.turnBack(m)
			}
		}
		for i := range in.bounced {
			if in.open(&in.bounced[i], m) {
				in.out.turnBack(m)
			}
		}
	}
	in.waiting, in.bounced = in.waiting[:0], in.bounced[:0]
	in.messages.Reset()
}

// sorter puts waiting messages in the order of handling. UUIDs are mostly random, so dealing the messages into buckets
// by their senders' first bits leaves little to compare.
type sorter struct {
	order []queued
	ends  []int // of the buckets, in order
}

// sorters is shared by all regions, so that their memory stays in the cache.
var sorters = sync.Pool{New: func() any { return new(sorter) }}

func (s *sorter) sort(in *inbox) []queued {
	waiting, senders := in.waiting, in.order()
	for i := 0; senders.Drawn() && i < len(waiting); i++ {
		if _, body, _ := in.messages.At(waiting[i].offset); len(body) > len(ecs.Ref{}) {
			waiting[i].sender = senders.Of((*ecs.Ref)(body[1:]))
		}
	}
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
		in.open(&x, &a)
		in.open(&y, &b)
		return compareMessages(&a, &b, senders)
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
