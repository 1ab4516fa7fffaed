package ecs

import "unsafe"

// All of the package's unsafe code is here. A table keeps columns of different types side by side and moves rows
// between them without an interface call or a type assertion, so it holds each column as an untyped address. Three
// rules keep that sound:
//
//   - Memory for a T that holds pointers comes only from allocate[T], so the collector knows its layout.
//   - An address is converted back only to the T of the [Type] that allocated it, and only for rows within capacity.
//   - Only flat values, which hold no pointers, are written as bytes. The rest are assigned as T, with write barriers.
type pointer = unsafe.Pointer

func allocate[T any](n int) pointer { return pointer(unsafe.SliceData(make([]T, n))) }

func sizeOf[T any]() uintptr { return unsafe.Sizeof(*new(T)) }

func valueAt[T any](p pointer) *T { return (*T)(p) }

func valuesAt[T any](p pointer, n int) []T { return unsafe.Slice((*T)(p), n) }

func bytesAt(p pointer, n uintptr) []byte { return unsafe.Slice((*byte)(p), n) }

// bytesOf is for reading only.
func bytesOf[T any](s []T) []byte {
	return bytesAt(pointer(unsafe.SliceData(s)), uintptr(len(s))*sizeOf[T]())
}

func (c *column) at(row uint32) pointer { return unsafe.Add(c.base, uintptr(row)*c.size) }

// arena gives several small flat values room in one allocation.
type arena struct{ free []uint64 }

func (a *arena) value(t *Type) pointer {
	const size = 16
	words := int(t.size+7) / 8
	if !t.flat || words == 0 || words > size {
		return t.values.allocate(1)
	}
	if len(a.free) < words {
		a.free = make([]uint64, size)
	}
	p := pointer(&a.free[0])
	a.free = a.free[words:]
	return p
}

// assign copies one value, shallowly. The commonest sizes take no call.
func (t *Type) assign(dst, src pointer) {
	switch t.words {
	case 1:
		*(*[8]byte)(dst) = *(*[8]byte)(src)
	case 2:
		*(*[16]byte)(dst) = *(*[16]byte)(src)
	case 3:
		*(*[24]byte)(dst) = *(*[24]byte)(src)
	case 4:
		*(*[32]byte)(dst) = *(*[32]byte)(src)
	case 5:
		*(*[40]byte)(dst) = *(*[40]byte)(src)
	default:
		t.values.copy(dst, src, 1)
	}
}

// Get returns the entity's component for reading or writing, or nil if it has none.
func (c ComponentType[T]) Get(s *Store, e Entity) *T {
	// This is Store.write spelt out to be inlined. It just fits the compiler's budget: check with -gcflags=-m=2.
	if int(e.slot) < len(s.slots) {
		if at := &s.slots[e.slot]; at.generation == e.generation {
			if byID := s.tables[at.table].byID; c.index < len(byID) {
				if col := byID[c.index]; col != nil {
					if col.tracked {
						at.lent, col.suspect = true, 1
					}
					return (*T)(unsafe.Add(col.base, uintptr(at.row)*col.size))
				}
			}
			return nil
		}
	}
	panic(deadEntity(e))
}
