package region

import (
	"math/bits"

	"github.com/zeebo/xxh3"
)

// MaxHomes is the most that the cluster's homes split into.
const MaxHomes = 1024

// HomesFor returns how many homes a cluster of some nodes should have: a power of two, and at least two for each node.
func HomesFor(nodes int) int { return min(powerAbove(2*max(nodes, 1)-1), MaxHomes) }

// powerAbove returns the first power of two that is above n, or [Homes] if that is more.
func powerAbove(n int) int { return max(1<<bits.Len(uint(n)), Homes) }

// HomeAmong returns the cluster's home for a name, supposing that there are so many.
func HomeAmong(name [16]byte, homes int) Key {
	return Key{ID: Home(int(xxh3.Hash(name[:]) % uint64(max(homes, Homes))))}
}

// Share is the names that one of the cluster's homes keeps: those whose hash, modulo Of, is the home's Number.
//
// A home splits by doubling Of, which leaves half of its names to a child. So the homes form a tree below each of the
// first [Homes], and only a home itself need know how far it has split.
type Share struct {
	Number int
	// Of is 0 in a home that its parent has not yet given any names.
	Of int
}

// FirstShare returns the share of a home that has nothing stored.
func FirstShare(home ID) Share {
	if number := int(home &^ kindMask); number >= Homes {
		return Share{Number: number}
	}
	return Share{int(home &^ kindMask), Homes}
}

// Split returns the two halves of a share.
func (s Share) Split() (kept, child Share) {
	return Share{s.Number, 2 * s.Of}, Share{s.Number + s.Of, 2 * s.Of}
}

// Home returns the home that has the share.
func (s Share) Home() Key { return Key{ID: Home(s.Number)} }

// Toward returns the next home on the way to the one that keeps a name. It is this one if the name is in its share, a
// child if the name once was, and otherwise the top of the name's tree.
func (s Share) Toward(name [16]byte) Key {
	of := powerAbove(s.Number)
	if s.Of == 0 || HomeAmong(name, of) != s.Home() {
		return HomeAmong(name, Homes)
	}
	for of < s.Of && HomeAmong(name, of) == s.Home() {
		of *= 2
	}
	return HomeAmong(name, of)
}

// NewestChild returns the home that was last split off this one, or this one if it has never split.
func (s Share) NewestChild() Key {
	if s.Of <= powerAbove(s.Number) {
		return s.Home()
	}
	return Key{ID: Home(s.Number + s.Of/2)}
}

// EachHome visits the cluster's homes, each before its children. The visit returns that home's [Share.NewestChild].
func EachHome(visit func(home Key) (newestChild Key, _ error)) error {
	for homes := FirstHomes(); len(homes) > 0; homes = homes[1:] {
		newest, err := visit(homes[0])
		if err != nil {
			return err
		}
		homes = append(homes, Children(homes[0], newest)...)
	}
	return nil
}

// FirstHomes returns those that the cluster starts with.
func FirstHomes() []Key {
	homes := make([]Key, Homes)
	for i := range homes {
		homes[i].ID = Home(i)
	}
	return homes
}

// Children returns the homes that were split off one, given its [Share.NewestChild].
func Children(home, newest Key) (children []Key) {
	number := int(home.ID &^ kindMask)
	for of := powerAbove(number); of < MaxHomes && Home(number+of) <= newest.ID; of *= 2 {
		children = append(children, Key{ID: Home(number + of)})
	}
	return children
}

// HomeSet is all of the cluster's homes, at a time when none is splitting.
type HomeSet map[Key]bool

// Of returns the one that keeps a name.
func (s HomeSet) Of(name [16]byte) Key {
	homes := MaxHomes
	for homes > Homes && !s[HomeAmong(name, homes)] {
		homes /= 2
	}
	return HomeAmong(name, homes)
}
