package world

import (
	"bytes"

	"github.com/worldmesh/worldmesh/codec"
)

// transcoder turns values of one type between the binary form, in which they travel, and JSON.
type transcoder interface {
	// toJSON returns nil unless fromJSON would give the very same bytes back, as it does not for a value that its
	// validators refuse.
	toJSON(binary []byte) []byte
	fromJSON(json []byte) ([]byte, error)
	// readable returns why this build cannot use a binary value.
	readable(binary []byte) error
	schema() codec.Schema
}

func readable[T any](c codec.Codec[T], binary []byte) error {
	_, err := c.DecodeCurrent(binary, new(T))
	return err
}

func binaryToJSON[T any](c codec.Codec[T], binary []byte) []byte {
	var value T
	kept, err := c.DecodeBinary(binary, &value)
	if err != nil {
		return nil
	}
	json := c.AppendJSON(nil, &value, kept)
	if back, err := binaryFromJSON(c, json); err != nil || !bytes.Equal(back, binary) {
		return nil
	}
	return json
}

func binaryFromJSON[T any](c codec.Codec[T], json []byte) ([]byte, error) {
	var value T
	kept, err := c.DecodeJSON(json, &value)
	if err != nil {
		return nil, err
	}
	return c.AppendBinary(nil, &value, kept), nil
}
