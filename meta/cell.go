package meta

import "github.com/worldmesh/worldmesh/codec"

// A cell holds one value of any type.
type cell interface {
	info() *Info
	pointer() any
	clone() cell
	validate() error
	appendBinary(dst []byte) []byte
	appendJSON(dst []byte) []byte
	decodeBinary(src []byte) error
	decodeCurrent(src []byte) error
	decodeJSON(src []byte) error
}

type typedCell[T any] struct {
	key   *definition[T]
	value T
	kept  codec.Unknown
}

func (c *typedCell[T]) info() *Info     { return &c.key.Info }
func (c *typedCell[T]) pointer() any    { return &c.value }
func (c *typedCell[T]) validate() error { return c.key.codec.Validate(&c.value) }

func (c *typedCell[T]) clone() cell {
	return &typedCell[T]{key: c.key, value: c.key.codec.Clone(&c.value), kept: c.kept}
}

func (c *typedCell[T]) appendBinary(dst []byte) []byte {
	return c.key.codec.AppendBinary(dst, &c.value, c.kept)
}

func (c *typedCell[T]) appendJSON(dst []byte) []byte {
	return c.key.codec.AppendJSON(dst, &c.value, c.kept)
}

func (c *typedCell[T]) decodeBinary(src []byte) (err error) {
	c.kept, err = c.key.codec.DecodeBinary(src, &c.value)
	return err
}

func (c *typedCell[T]) decodeCurrent(src []byte) (err error) {
	c.kept, err = c.key.codec.DecodeCurrent(src, &c.value)
	return err
}

func (c *typedCell[T]) decodeJSON(src []byte) (err error) {
	c.kept, err = c.key.codec.DecodeJSON(src, &c.value)
	return err
}

// A foreignCell holds a value whose name this build has no key for, or that its key cannot read. It never changes.
type foreignCell struct {
	Info
	binary []byte // known to be well formed
	unread error  // why its key cannot read it
}

func (c *foreignCell) appendBinary(dst []byte) []byte { return append(dst, c.binary...) }

func (c *foreignCell) appendJSON(dst []byte) []byte {
	dst, _ = codec.BinaryToJSON(dst, c.binary)
	return dst
}
