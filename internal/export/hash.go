package export

import (
	"fmt"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/internal/wire"
)

// Hash is a digest of lines that does not depend on their order, so each region hashes its own and the parts are
// merged. It is a 128-bit sum: good for telling states apart, and not against forgery. The zero Hash is of no lines.
type Hash struct{ Hi, Lo uint64 }

// Add counts a line in.
func (h *Hash) Add(line wire.Line) { h.Merge(Hash(xxh3.Hash128(line.JSON))) }

// Merge counts in every line that other has counted.
func (h *Hash) Merge(other Hash) {
	var carry uint64
	h.Lo, carry = bits.Add64(h.Lo, other.Lo, 0)
	h.Hi += other.Hi + carry
}

// String returns 32 hexadecimal digits.
func (h Hash) String() string { return fmt.Sprintf("%016x%016x", h.Hi, h.Lo) }
