package ecs

import (
	"bytes"
	"fmt"

	"github.com/google/uuid"
)

// Ref names an entity by its UUID. It is the only thing to keep of another entity: it is comparable, encodable and
// valid for ever, in any store. The zero Ref names nobody.
type Ref [16]byte

// ParseRef reads the usual 36 characters of a UUID, in either letter case.
func ParseRef(text string) (Ref, error) {
	id, err := uuid.Parse(text)
	if err != nil || len(text) != 36 {
		return Ref{}, fmt.Errorf("%.60q is not a UUID such as 0b6f1c9e-52d4-4e0a-9d3b-7a1f0c2e8b45", text)
	}
	return Ref(id), nil
}

// String returns the UUID in lower case.
func (r Ref) String() string { return uuid.UUID(r).String() }

// IsZero reports whether r names nobody.
func (r Ref) IsZero() bool { return r == Ref{} }

// Compare orders refs as their strings are ordered.
func (r Ref) Compare(other Ref) int { return bytes.Compare(r[:], other[:]) }
