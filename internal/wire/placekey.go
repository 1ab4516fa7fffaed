package wire

import "encoding/binary"

// SectionKey is the first byte of the key of a section's [Row] or [Line], which is a [PlaceKey].
const SectionKey = 'b'

// PlaceKey returns a key that sorts by X, then Z, then Y.
func PlaceKey(kind byte, x, y, z int32) []byte {
	key := append(make([]byte, 0, placeKeyBytes), kind)
	for _, n := range [...]int32{x, z, y} {
		key = binary.BigEndian.AppendUint32(key, uint32(n)^1<<31)
	}
	return key
}

const placeKeyBytes = 1 + 3*4

// ReadPlaceKey reverses [PlaceKey]. The kind is 0 if the key has another length.
func ReadPlaceKey(key []byte) (kind byte, x, y, z int32) {
	if len(key) != placeKeyBytes {
		return 0, 0, 0, 0
	}
	number := func(offset int) int32 { return int32(binary.BigEndian.Uint32(key[offset:]) ^ 1<<31) }
	return key[0], number(1), number(9), number(5)
}
