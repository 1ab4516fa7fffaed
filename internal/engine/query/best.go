package query

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Match is an entity that a query has found.
type Match struct {
	Ref ecs.Ref
	// In is one of the cluster's homes for an offline player.
	In region.Key
	// key sorts as the query's order does, and then by UUID. entity is in binary.
	key, entity []byte
}

func (m *Match) size() int { return len(m.key) + len(m.entity) }

// Best keeps the first matches in a query's order, each entity once.
type Best struct {
	query *Query
	// room is how many are kept. Without a limit it is one too many, which shows that there are too many.
	room int
	// matches grows to twice the room between sorts.
	matches []Match
	bytes   int
	cutoff  []byte
	err     error
}

// NewBest returns an empty Best.
func (q *Query) NewBest() *Best { return &Best{query: q, room: cmp.Or(q.Limit, MaxResults+1)} }

// Fail ends the work with an error, unless it has one.
func (b *Best) Fail(err error) { b.err = cmp.Or(b.err, err) }

// Failed reports whether more matches would be of no use.
func (b *Best) Failed() bool { return b.err != nil }

func (b *Best) wants(key []byte) bool { return b.cutoff == nil || bytes.Compare(key, b.cutoff) < 0 }

// Add takes a match.
func (b *Best) Add(m Match) {
	if b.err != nil || !b.wants(m.key) {
		return
	}
	b.matches, b.bytes = append(b.matches, m), b.bytes+m.size()
	if len(b.matches) >= 2*b.room || b.bytes > 2*MaxResultBytes {
		b.trim()
	}
}

func (b *Best) trim() {
	slices.SortFunc(b.matches, func(x, y Match) int { return bytes.Compare(x.key, y.key) })
	seen := make(map[ecs.Ref]bool, len(b.matches))
	b.bytes = 0
	b.matches = slices.DeleteFunc(b.matches, func(m Match) bool {
		if seen[m.Ref] || len(seen) == b.room { // One that was moving may have been met twice.
			return true
		}
		seen[m.Ref], b.bytes = true, b.bytes+m.size()
		return false
	})
	switch count := len(b.matches); {
	case count > MaxResults:
		b.Fail(wire.Refuse(wire.Invalid, "more than %d entities match; give a limit", MaxResults))
	case b.bytes > MaxResultBytes:
		b.Fail(wire.Refuse(wire.Invalid, "the matches take more than %d MiB; give a lower limit", MaxResultBytes>>20))
	case count == b.room:
		b.cutoff = b.matches[count-1].key
	}
}

// Cutoff returns the place in the order that a match must beat to be kept, or nil while there is room.
func (b *Best) Cutoff() []byte { return b.cutoff }

// Matches returns the best so far, in order.
func (b *Best) Matches() ([]Match, error) {
	b.trim()
	return b.matches, b.err
}
