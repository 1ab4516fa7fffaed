package codec

import (
	"cmp"
	"slices"
	"strings"
)

// Unknown holds what a decoder met, at any depth, and had no field for. Hand it back to the same codec with the
// value, and either form will have those fields in place, to the last digit. It is nil when there are none. Its
// bytes are immutable, and may be shared, compared and stored.
type Unknown []byte

// An Unknown is a run of entries in order of role and key: a role, then a key and a body, each with its length.
type entry struct {
	role   byte
	key    string
	body   []byte
	offset int // of the key in the input, while decoding
}

const (
	roleMember  = 1 // the body is the binary value of a key that has no field
	roleInner   = 2 // the body is the Unknown of the field, element or variant that the key names
	roleWhole   = 3 // the body is a binary value that the node could not hold: a new variant or constant
	roleVersion = 4 // the body is the binary version of the newer build that wrote the object
)

type entries []entry

func compareEntries(a, b entry) int {
	return cmp.Or(cmp.Compare(a.role, b.role), strings.Compare(a.key, b.key))
}

// inner notes what a field, element or variant did not know.
func (es *entries) inner(key string, kept Unknown) {
	if len(kept) > 0 {
		*es = append(*es, entry{role: roleInner, key: key, body: kept})
	}
}

// keep consumes the next value and notes it.
func (es *entries) keep(r *reader, role byte, key string, offset int) error {
	body, err := r.copy(nil, binaryForm)
	*es = append(*es, entry{role, key, body, offset})
	return err
}

func (es entries) pack() (Unknown, error) {
	if len(es) == 0 {
		return nil, nil
	}
	slices.SortFunc(es, compareEntries)
	var u Unknown
	for i, e := range es {
		if i > 0 && compareEntries(es[i-1], e) == 0 {
			return nil, duplicateKey(max(es[i-1].offset, e.offset), e.key)
		}
		u = appendSized(appendSized(append(u, e.role), e.key), view(e.body))
	}
	return u, nil
}

// unpack returns the entries, as far as they are well formed.
func (u Unknown) unpack() entries {
	var es entries
	for r := (reader{src: u}); r.pos < len(u); {
		role := u[r.pos]
		r.pos++
		key, err := r.sized()
		if err != nil {
			break
		}
		body, err := r.sized()
		if err != nil {
			break
		}
		es = append(es, entry{role: role, key: view(key), body: body})
	}
	return es
}

// find returns the body of an entry, or nil.
func (es entries) find(role byte, key string) []byte {
	if len(es) == 0 {
		return nil
	}
	if i, ok := slices.BinarySearchFunc(es, entry{role: role, key: key}, compareEntries); ok {
		return es[i].body
	}
	return nil
}

// kept appends a binary value that was kept, or null if it has been damaged since.
func (f form) kept(dst, body []byte) []byte {
	dst, err := transcode(dst, f, body, binaryForm)
	if err != nil {
		return f.null(dst)
	}
	return dst
}
