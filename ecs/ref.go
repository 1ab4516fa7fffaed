package ecs

import (
	"bytes"
	"fmt"

	"github.com/google/uuid"

	"github.com/worldmesh/worldmesh/codec"
)

// Ref names an entity by its UUID. It is the only thing to keep of another entity: it is comparable, encodable and
// valid for ever, in any store. The zero Ref names nobody.
type Ref [16]byte

// RefCodec writes a Ref as its UUID string.
var RefCodec = codec.As[Ref](codec.UUIDString)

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

// MarshalText returns the UUID in lower case.
func (r Ref) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads what [ParseRef] does.
func (r *Ref) UnmarshalText(text []byte) error {
	parsed, err := ParseRef(string(text))
	if err == nil {
		*r = parsed
	}
	return err
}

// IsZero reports whether r names nobody.
func (r Ref) IsZero() bool { return r == Ref{} }

// Compare orders refs as their strings are ordered.
func (r Ref) Compare(other Ref) int { return bytes.Compare(r[:], other[:]) }
