package codec

import (
	"fmt"
	"reflect"
)

// Err returns the mistake in c's definition, or in that of any codec that it is built on. Such a codec refuses to
// decode or validate, and panics if it is asked to encode.
func (c Codec[T]) Err() error {
	if c.s == nil {
		return fmt.Errorf("codec: the Codec[%v] is the zero value; define it before whatever uses it",
			reflect.TypeFor[T]())
	}
	refused, _ := c.s.node.(refusedNode)
	return refused.err
}

// refused returns the codec of a definition that has a mistake. Codecs are made while a program initializes, where a
// panic could not say whose mistake it is.
func refused[T any](err error) Codec[T] { return newCodec[T](refusedNode{err: err}) }

// mistaken is refused with a sentence, which follows the name of the function that was misused.
func mistaken[T any](function, format string, args ...any) Codec[T] {
	return refused[T](fmt.Errorf("codec: %s of %v: %s", function, reflect.TypeFor[T](), fmt.Sprintf(format, args...)))
}

// wrap builds the codec of T on that of U, unless that has a mistake.
func wrap[T, U any](inner Codec[U], build func(reflect.Type, *shape) *shape) Codec[T] {
	if err := inner.Err(); err != nil {
		return refused[T](err)
	}
	return Codec[T]{build(reflect.TypeFor[T](), inner.s)}
}

type refusedNode struct {
	leaf
	err error
}

func (n refusedNode) encode([]byte, form, addr, Unknown) []byte { panic(n.err.Error()) }
func (n refusedNode) decode(*reader, addr) (Unknown, error)     { return nil, n.err }
func (n refusedNode) validate(addr) error                       { return n.err }
func (n refusedNode) schema([]node) Schema                      { panic(n.err.Error()) }
