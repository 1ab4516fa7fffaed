package codec

import (
	"slices"
	"strings"
)

// Canonical appends the one JSON value in src, spelt the same way however it was saved: with no white space, with
// the fewest escapes, and with keys in byte order. Numbers stay exactly as written. It refuses duplicate keys.
func Canonical(dst, src []byte) ([]byte, error) { return transcode(dst, jsonForm, src, jsonForm) }

// JSONToBinary appends the binary form of the one JSON value in src, which any codec that reads src can decode.
// Like [Canonical], it gives the same bytes however src was saved.
func JSONToBinary(dst, src []byte) ([]byte, error) { return transcode(dst, binaryForm, src, jsonForm) }

// BinaryToJSON appends the one binary value in src as [Canonical] JSON. It needs no codec.
func BinaryToJSON(dst, src []byte) ([]byte, error) { return transcode(dst, jsonForm, src, binaryForm) }

// Members calls visit, in order, with each member of the JSON object in src: its key, its value (a part of src) and
// the offset of that value. A duplicate key is refused, and null counts as an empty object. An error from visit ends
// the walk, and comes back as an [*Error] seen from src, with the offset added and the key put before its path.
func Members(src []byte, visit func(key string, value []byte, offset int64) error) error {
	const wrapping = 8 // levels, so that a value of MaxDepth can still be reached through the documents around it
	r := reader{src: src, form: jsonForm, depth: -wrapping}
	if r.peek() == kindNull {
		if err := r.null(); err != nil {
			return err
		}
		return r.finish()
	}
	seen := map[string]bool{}
	err := r.eachMember(func(key string, offset int) error {
		if seen[key] {
			return duplicateKey(offset, key)
		}
		seen[key] = true
		r.peek()
		start := r.pos
		if err := r.skip(); err != nil {
			return underKey(err, key)
		}
		if err := visit(strings.Clone(key), src[start:r.pos:r.pos], int64(start)); err != nil {
			return underKey(AsError(err).Within(int64(start), ""), key)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return r.finish()
}

// transcode returns dst unchanged when it fails.
func transcode(dst []byte, to form, src []byte, from form) ([]byte, error) {
	r := reader{src: src, form: from}
	out, err := r.copy(dst, to)
	if err == nil {
		err = r.finish()
	}
	if err != nil {
		return dst, err
	}
	return out, nil
}

// copy consumes one value and appends it, canonically, in form f.
func (r *reader) copy(dst []byte, f form) ([]byte, error) {
	switch k := r.peek(); {
	case r.at(tagUUIDBinary) && f == jsonForm:
		id, err := r.payload()
		if err != nil {
			return dst, err
		}
		return appendUUIDObject(dst, (*[16]byte)(id)), nil
	case k == kindObject && !r.at(tagUUIDBinary):
		return r.copyObject(dst, f)
	case k == kindArray:
		return r.copyArray(dst, f)
	case k == kindNull:
		return f.null(dst), r.null()
	case k == kindBool:
		v, err := r.boolean()
		return f.boolean(dst, v), err
	case k == kindNumber:
		n, err := r.number(kindNames[k])
		if err != nil {
			return dst, err
		}
		return f.number(dst, n), nil
	case k == kindString && (r.form == jsonForm || f == jsonForm):
		text, err := r.text()
		return f.text(dst, view(text)), err
	default: // binary to binary, or not a value at all
		start := r.pos
		err := r.skip()
		return append(dst, r.src[start:r.pos]...), err
	}
}

// maxPathDepth is how many levels of a value with no codec an error's path goes into.
const maxPathDepth = 16

func (r *reader) copyArray(dst []byte, f form) ([]byte, error) {
	dst = f.open(dst, kindArray)
	named := r.depth < maxPathDepth
	err := r.eachElement(func(i int) (err error) {
		if dst, err = r.copy(dst, f); err != nil && named {
			return underIndex(err, i)
		}
		dst = f.comma(dst)
		return err
	})
	return f.close(dst, kindArray), err
}

// A member is where copyObject has written a key and its value.
type member struct {
	key        string
	offset     int // of the key, in the input
	start, end int
}

func (r *reader) copyObject(dst []byte, f form) ([]byte, error) {
	dst = f.open(dst, kindObject)
	base, named := len(r.members), r.depth < maxPathDepth
	err := r.eachMember(func(key string, offset int) (err error) {
		start := len(dst)
		if dst, err = r.copy(f.key(dst, key), f); err != nil && named {
			return underKey(err, key)
		}
		dst = f.comma(dst)
		r.members = append(r.members, member{key, offset, start, len(dst)})
		return err
	})
	if err == nil {
		err = sortMembers(dst, r.members[base:])
	}
	r.members = r.members[:base]
	return f.close(dst, kindObject), err
}

// sortMembers rearranges members, which are the last thing in dst, by key.
func sortMembers(dst []byte, members []member) error {
	byKey := func(a, b member) int { return strings.Compare(a.key, b.key) }
	if !slices.IsSortedFunc(members, byKey) {
		first := members[0].start
		written, out := slices.Clone(dst[first:]), dst[:first]
		slices.SortFunc(members, byKey)
		for _, m := range members {
			out = append(out, written[m.start-first:m.end-first]...)
		}
	}
	for i := 1; i < len(members); i++ {
		if a, b := members[i-1], members[i]; a.key == b.key {
			return duplicateKey(max(a.offset, b.offset), b.key)
		}
	}
	return nil
}
