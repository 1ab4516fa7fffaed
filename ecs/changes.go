package ecs

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"
)

// tracker finds what has changed without anyone marking it. Handing out a column, a component or meta makes it
// suspect, and only suspects are compared with their shadow: a copy for flat values, and a hash for the rest.
type tracker struct {
	// marks is indexed by slot. A slot is in queue if and only if it is marked queued.
	marks   []mark
	queue   []uint32
	removed []removal
	buffer  []byte
}

type mark uint8

const (
	queued      mark = 1 << iota
	suspectMeta      // its meta was handed out
	differs          // it is known to have changed, and its shadows mean nothing
)

type removal struct {
	ref       Ref
	networkID uint64
}

const hashSize = 8

// TrackChanges starts tracking changes, from the store as it stands. Calling it again forgets those not yet reported.
func (s *Store) TrackChanges() {
	s.tracker = &tracker{marks: make([]mark, len(s.slots))}
	for _, t := range s.tables {
		t.track()
		for _, slot := range t.slots {
			s.remember(slot)
		}
	}
}

// Changes reports what differs from the last call, and forgets it. Transient and local data is not compared, and
// continuous components only if continuous is set. Gaining or losing a component counts as a change.
//
// An entity that was removed and is there again is changed, not removed. One that came and went between two calls is
// removed. A bare store reports no removals. The callbacks may not change the store's structure.
func (s *Store) Changes(continuous bool, changed func(Entity), removed func(ref Ref, networkID uint64)) {
	k := s.tracker
	if k == nil {
		panic("ecs: this store is not tracking changes; call TrackChanges first")
	}
	s.loops++
	defer func() { s.loops-- }()
	for _, t := range s.tables {
		k.compareTable(t, continuous)
	}
	s.reportRemovals(removed)
	for i := 0; i < len(k.queue); i++ { // a callback may add to the queue
		slot := k.queue[i]
		if s.hasChanged(slot) {
			changed(s.entityIn(slot))
			s.remember(slot)
		}
		k.marks[slot] = 0
	}
	k.queue = k.queue[:0]
}

// MarkClean makes the entity's present state the one that [Store.Changes] compares with, as for one just loaded.
func (s *Store) MarkClean(e Entity) {
	if s.locate(e); s.tracker != nil {
		s.remember(e.slot)
		s.tracker.marks[e.slot] &= queued
	}
}

// MarkChanged makes the next [Store.Changes] report the entity, as after a jump in a continuous component.
func (s *Store) MarkChanged(e Entity) {
	s.locate(e)
	s.changed(e.slot)
}

func (s *Store) changed(slot uint32) {
	if s.tracker != nil {
		s.tracker.mark(slot, differs)
	}
}

func (k *tracker) mark(slot uint32, m mark) {
	at := place(&k.marks, slot)
	if *at&queued == 0 {
		k.queue = append(k.queue, slot)
	}
	*at |= m | queued
}

func (s *Store) reportRemovals(removed func(Ref, uint64)) {
	k := s.tracker
	slices.SortStableFunc(k.removed, func(a, b removal) int { return a.ref.Compare(b.ref) })
	for i, r := range k.removed {
		if _, back := s.ByRef(r.ref); !back && (i == 0 || r.ref != k.removed[i-1].ref) {
			removed(r.ref, r.networkID)
		}
	}
	k.removed = k.removed[:0]
}

func (t *table) track() {
	t.plain = false
	for i := range t.columns {
		c := &t.columns[i]
		switch c.suspect, c.whole = 0, 0; {
		case !c.typ.saved():
		case c.copied():
			c.shadowSize = int(c.size)
		default:
			c.shadowSize = hashSize
		}
		c.shadow, c.tracked = resized(c.shadow, cap(t.slots)*c.shadowSize), c.shadowSize > 0
	}
}

// copied reports whether the column's shadow is a copy. Continuous columns are seldom compared, and a hash is smaller.
func (c *column) copied() bool { return c.typ.flat && !c.typ.Is(Continuous) }

func (c *column) shadowOf(row uint32) []byte {
	return c.shadow[int(row)*c.shadowSize:][:c.shadowSize]
}

// compareTable marks the rows that differ from their shadow in a suspect column.
func (k *tracker) compareTable(t *table, continuous bool) {
	usedLent := false
	for i := range t.columns {
		c := &t.columns[i]
		if c.suspect == 0 || !c.tracked || c.typ.Is(Continuous) && !continuous {
			continue
		}
		if c.copied() {
			k.compareCopies(t, c)
		} else {
			lentOnly := c.whole == 0 && !c.typ.Is(Continuous) // a continuous column may outwait its rows' lent flags
			k.compareRows(t, c, 0, t.len(), lentOnly)
			usedLent = usedLent || lentOnly
		}
		c.suspect, c.whole = 0, 0
	}
	if usedLent {
		for _, slot := range t.slots {
			t.store.slots[slot].lent = false
		}
	}
}

// compareCopies skips, at the speed of memory, the runs of rows that are as they were.
func (k *tracker) compareCopies(t *table, c *column) {
	const run = 64
	for first := uint32(0); first < t.len(); first += run {
		end := min(first+run, t.len())
		shadow := c.shadow[int(first)*c.shadowSize : int(end)*c.shadowSize]
		if !bytes.Equal(bytesAt(c.at(first), uintptr(len(shadow))), shadow) {
			k.compareRows(t, c, first, end, false)
		}
	}
}

func (k *tracker) compareRows(t *table, c *column, first, end uint32, lentOnly bool) {
	for row := first; row < end; row++ {
		slot := t.slots[row]
		if (!lentOnly || t.store.slots[slot].lent) && k.marks[slot]&differs == 0 && !k.same(c, row) {
			k.mark(slot, differs)
		}
	}
}

func (k *tracker) same(c *column, row uint32) bool {
	return bytes.Equal(k.shadowFor(c, row), c.shadowOf(row))
}

// shadowFor returns what the shadow of a value would be now. It is good until the next call.
func (k *tracker) shadowFor(c *column, row uint32) []byte {
	var hash uint64
	switch {
	case c.copied():
		return bytesAt(c.at(row), c.size)
	case c.typ.flat:
		hash = xxh3.Hash(bytesAt(c.at(row), c.size))
	default:
		k.buffer = c.typ.values.appendBinary(k.buffer[:0], c.at(row), nil)
		hash = xxh3.Hash(k.buffer)
	}
	k.buffer = binary.LittleEndian.AppendUint64(k.buffer[:0], hash)
	return k.buffer
}

func (k *tracker) metaHash(x *extra) uint64 {
	if k.buffer = EntityMeta.AppendBinary(k.buffer[:0], &x.meta, false); len(k.buffer) == 0 {
		return 0
	}
	return xxh3.Hash(k.buffer)
}

func (s *Store) hasChanged(slot uint32) bool {
	m := s.tracker.marks[slot]
	return m&differs != 0 || m&suspectMeta != 0 && s.tracker.metaHash(s.extras[slot]) != s.extras[slot].metaHash
}

// remember renews every shadow of an entity, continuous ones too, since whoever saves it saves all of it.
func (s *Store) remember(slot uint32) {
	k, at := s.tracker, s.slots[slot]
	t := s.tables[at.table]
	for i := range t.columns {
		if c := &t.columns[i]; c.tracked {
			copy(c.shadowOf(at.row), k.shadowFor(c, at.row))
		}
	}
	if x := s.extraOf(slot); x != nil {
		x.metaHash = k.metaHash(x)
	}
}
