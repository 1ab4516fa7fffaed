package codec

import (
	"reflect"
	"unsafe"
)

// This file holds every use of unsafe in the package.
//
// A struct's codec reaches each field by its offset, and a slice's codec reaches each element by its stride. That
// costs no call per field, and it lets Builder (which has type parameters) and Derive (which has only reflection)
// share one implementation. It is sound because a node is only ever handed the address of a value of the type that
// it was built for: Codec[T] ties the two together, and offsets come from reflect or are checked by offsetOf.

// addr is the address of a value whose type the holder knows.
type addr = unsafe.Pointer

func addrOf[T any](v *T) addr { return unsafe.Pointer(v) }

func as[T any](p addr) *T { return (*T)(p) }

func plus(p addr, offset uintptr) addr { return unsafe.Add(p, offset) }

// valueAt returns the value of type t at p, settable even if it is an unexported field.
func valueAt(t reflect.Type, p addr) reflect.Value { return reflect.NewAt(t, p).Elem() }

// offsetOf returns where field lies in *parent, and false if it lies elsewhere.
func offsetOf[T, F any](parent *T, field *F) (uintptr, bool) {
	offset := uintptr(unsafe.Pointer(field)) - uintptr(unsafe.Pointer(parent))
	size := unsafe.Sizeof(*parent)
	return offset, offset <= size && unsafe.Sizeof(*field) <= size-offset
}

// elementsOf returns the first element and the length of the slice at p, whatever its element type.
func elementsOf(p addr) (addr, int) {
	s := *(*[]struct{})(p)
	return unsafe.Pointer(unsafe.SliceData(s)), len(s)
}

// view reads b as a string without copying it. The result must not outlive the call that it is made for.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
