package region

import (
	"strconv"
	"strings"
)

// A [Key] has its world's ID. For a world that comes from a file, that is its name. One that is made while the cluster
// runs may be deleted, and its name given to another, so its ID has a number too.

// madeMark is in no world's name.
const madeMark = "~"

// MadeID returns the ID for a world that is being made, given a number that no other has had.
func MadeID(name string, serial uint64) string {
	return name + madeMark + strconv.FormatUint(serial, 36)
}

// IsMade reports whether an ID is one of [MadeID]'s.
func IsMade(id string) bool { return strings.Contains(id, madeMark) }

// NameOf returns the name of the world with an ID.
func NameOf(id string) string {
	name, _, _ := strings.Cut(id, madeMark)
	return name
}

// Lineage returns the name under which storage remembers a world's retired regions. All made worlds share one, so that
// nothing outlives any of them.
func Lineage(id string) string {
	if IsMade(id) {
		return madeMark
	}
	return id
}
