package codec

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

// fingerprint digests the known fields of an element.
func (n *arrayNode) fingerprint(p addr) uint64 {
	return xxh3.Hash(n.element.encode(nil, binaryForm, p, nil))
}

// reunite returns the Unknown of each element. The slice may have been edited since it was decoded, so an Unknown
// goes to the element that is unchanged and in place; or else to one that is unchanged but has moved; or else to a
// changed element at the old index.
func (n *arrayNode) reunite(elements run, kept Unknown) []Unknown {
	was, moved := map[int]entry{}, map[uint64][]int{}
	printOf := func(e entry) uint64 { return binary.BigEndian.Uint64([]byte(e.key[8:])) }
	inner, prints, matched := make([]Unknown, elements.len), make([]uint64, elements.len), make([]bool, elements.len)
	for i := range prints {
		prints[i] = n.fingerprint(elements.at(i))
	}
	for _, e := range kept.unpack() {
		if e.role != roleInner || len(e.key) != 16 {
			continue
		}
		i := int(binary.BigEndian.Uint64([]byte(e.key)))
		if 0 <= i && i < elements.len && prints[i] == printOf(e) {
			inner[i], matched[i] = e.body, true
		} else {
			was[i], moved[printOf(e)] = e, append(moved[printOf(e)], i)
		}
	}
	for i, print := range prints {
		if from := moved[print]; !matched[i] && len(from) > 0 {
			inner[i], matched[i], moved[print] = was[from[0]].body, true, from[1:]
			delete(was, from[0])
		}
	}
	for i := range inner {
		if !matched[i] {
			inner[i] = was[i].body
		}
	}
	return inner
}

// keep packs what the elements did not know. Once one has an Unknown all get an entry, keyed by index and
// fingerprint, so that an element with none is not mistaken for a changed neighbour.
func (n *arrayNode) keep(elements run, inner map[int]Unknown) (Unknown, error) {
	if len(inner) == 0 {
		return nil, nil
	}
	es := make(entries, elements.len)
	for i := range es {
		key := binary.BigEndian.AppendUint64(make([]byte, 0, 16), uint64(i))
		key = binary.BigEndian.AppendUint64(key, n.fingerprint(elements.at(i)))
		es[i] = entry{role: roleInner, key: view(key), body: inner[i]}
	}
	return es.pack()
}
