package verbatim

import (
	"bytes"
	"errors"

	"github.com/worldmesh/worldmesh/ecs"
)

// Entity returns an entity's document, with a seal unless read gives the entity back without one.
func Entity(h *ecs.Holder, read func(document []byte) (*ecs.Holder, error)) []byte {
	document, unnamed := h.AppendDocument(nil), *h
	unnamed.Ref, unnamed.NetworkID, unnamed.Hops = ecs.Ref{}, 0, 0
	exact := unnamed.AppendBinary(nil, true)
	back, err := read(document)
	if err == nil && !lostText(document, exact) && (back.Unreadable() == nil) == (h.Unreadable() == nil) &&
		bytes.Equal(back.AppendDocument(nil), document) {
		return document
	}
	if !readable(document) {
		document = (&ecs.Holder{Ref: h.Ref}).AppendDocument(nil)
	}
	return seal(document, exact)
}

// ReadEntity reads an entity document of an export. It judges the document as it would any input, except that it keeps
// constants that this build does not know, and takes an entity that is sealed or set aside as it is.
func ReadEntity(r *ecs.Registry, document []byte) (*ecs.Holder, error) {
	h, err := ReadPlayer(r, document)
	if err == nil {
		return h, nil
	}
	h, _ = r.DecodeTrustedDocument(document)
	if h != nil && (isAside(h) || h.Validate() == nil) {
		return h, nil
	}
	return nil, err
}

// Player returns the document of an offline player, for [ReadPlayer].
func Player(r *ecs.Registry, h *ecs.Holder) []byte {
	return Entity(h, func(document []byte) (*ecs.Holder, error) {
		if isAside(h) { // The cause may be a size or a position, which decoding does not judge.
			return nil, errAside
		}
		return ReadPlayer(r, document)
	})
}

// ReadPlayer reads a document that is either sealed or ordinary input. Nothing else says whether an export wrote a
// player's file, or a person did.
func ReadPlayer(r *ecs.Registry, document []byte) (*ecs.Holder, error) {
	if Sealed(document) {
		return readSealed(r, document)
	}
	h, _, err := r.DecodeDocument(document)
	return h, err
}

// ReadTrusted reads a document that came straight from the engine, and judges nothing.
func ReadTrusted(r *ecs.Registry, document []byte) (*ecs.Holder, error) {
	if Sealed(document) {
		return readSealed(r, document)
	}
	return r.DecodeTrustedDocument(document)
}

func readSealed(r *ecs.Registry, document []byte) (*ecs.Holder, error) {
	m, _ := split(document)
	named, _, err := r.DecodeDocument(m.rest)
	if err != nil {
		return nil, err
	}
	h, err := unseal(&m, r.DecodeBinary)
	if err != nil {
		return nil, err
	}
	h.Ref, h.NetworkID, h.Hops = named.Ref, 0, 0
	return h, nil
}

var errAside = errors.New("the entity is set aside")

func isAside(h *ecs.Holder) bool {
	_, ok := h.AppendComponent(nil, "SetAside")
	return ok
}
