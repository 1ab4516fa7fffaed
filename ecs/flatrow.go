package ecs

import (
	"encoding/binary"

	"github.com/worldmesh/worldmesh/codec"
)

// Most entities that cross a border have only flat, persistent components, and nothing besides. The functions here
// take those between a row and the binary form with no holder in between. They give the same bytes and the same rows
// as the general way, which everything else takes.

// label returns what comes before the length of a persistent component's value, in the binary form.
func label(name string) string {
	return string(binary.AppendUvarint(nil, uint64(len(name)))) + name + "\x00"
}

func (s *Store) appendFlat(dst []byte, slot uint32, t *table, row uint32) []byte {
	id := s.ids.bySlot[slot]
	dst = binary.AppendUvarint(appendHeader(dst, &t.refs[row], id.networkID, id.hops), uint64(len(t.columns)))
	for i := range t.columns {
		c := &t.columns[i]
		dst = append(append(dst, c.typ.label...), 0)
		start := len(dst)
		dst = c.typ.values.appendBinary(dst, c.at(row), nil)
		dst = setUvarint(dst, start-1, len(dst)-start)
	}
	return dst
}

func (t *table) validateFlat(row uint32) error {
	for i := range t.columns {
		c := &t.columns[i]
		if err := c.typ.values.validate(c.at(row)); err != nil {
			return codec.AsError(err).Within(0, "Components."+c.typ.name)
		}
	}
	return nil
}

// readFlat reads the ids into h, and the components into the spare row after the table's last. It reports whether src
// held exactly the table's components, and nothing that a row cannot.
func (t *table) readFlat(h *Holder, src []byte) bool {
	src, err := h.decodeHeader(src)
	count, size := binary.Uvarint(src)
	if err != nil || size <= 0 || count != uint64(len(t.columns)) {
		return false
	}
	src = src[size:]
	t.reserve(1)
	for i := range t.columns {
		c := &t.columns[i]
		n := len(c.typ.label)
		if len(src) < n || string(src[:n]) != c.typ.label {
			return false
		}
		value, rest, ok := cutField(src[n:])
		if !ok {
			return false
		}
		if kept, err := c.typ.values.decodeBinary(value, c.at(t.len())); err != nil || kept != nil {
			return false
		}
		src = rest
	}
	return len(src) == 0
}
