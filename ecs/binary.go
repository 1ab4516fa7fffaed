package ecs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/base/only"
)

// BinaryVersion is the first byte of a holder's binary form. The rest is, with numbers and lengths as uvarints:
//
//	Ref (16 bytes), NetworkID, Hops, the number of components
//	for each component, by name: length, name, form (1 byte), length, value
//	meta, to the end; nothing if there is none
const BinaryVersion = 1

// form says how a component's bytes are to be read. With no bit set they are its codec's binary form.
type form uint8

const (
	formTransient form = 1 << iota // it does not survive a crash
	formDefault                    // there are no bytes: it is local, and rebuilt from its default
	formBits      = 1<<iota - 1
)

var errMalformed = errors.New("malformed binary entity")

// AppendBinary appends the holder's binary form, leaving out transient and local data unless transient is set. It
// never refuses a value, and equal holders give equal bytes.
func (h *Holder) AppendBinary(dst []byte, transient bool) []byte {
	dst = appendHeader(dst, &h.Ref, h.NetworkID, h.Hops)
	count, countAt := 0, len(dst)
	dst = append(dst, 0)
	for i := range h.parts {
		p := &h.parts[i]
		f := p.binaryForm()
		if f&formTransient != 0 && !transient {
			continue
		}
		count++
		dst = append(append(binary.AppendUvarint(dst, uint64(len(p.name))), p.name...), byte(f), 0)
		start := len(dst)
		if p.typ == nil {
			dst = append(dst, p.kept...)
		} else if f&formDefault == 0 {
			dst = p.typ.values.appendBinary(dst, p.value, p.kept)
		}
		dst = setUvarint(dst, start-1, len(dst)-start)
	}
	return EntityMeta.AppendBinary(setUvarint(dst, countAt, count), &h.meta, transient)
}

// AppendBinary appends an entity in the form of [Holder.AppendBinary], straight from its row.
func (s *Store) AppendBinary(dst []byte, e Entity, transient bool) []byte {
	if t, row := s.locate(e); t.flat && s.extraOf(e.slot) == nil {
		return s.appendFlat(dst, e.slot, t, row)
	}
	return s.view(e).AppendBinary(dst, transient)
}

// DecodeBinary reads a holder's binary form, dropping transient and local data unless transient is set. It runs no
// validators and keeps no part of src. A component or a meta value that this build lacks, or cannot read, is carried
// untouched. So is one from a newer build: see [Holder.Unreadable].
func (r *Registry) DecodeBinary(src []byte, transient bool) (*Holder, error) {
	h := new(Holder)
	d := binaryReader{registry: r, holder: h, transient: transient}
	if err := d.read(src); err != nil {
		return nil, err
	}
	return h, nil
}

// DecodeBinaryInto is DecodeBinary into a holder whose memory it reuses, so pointers into that holder see the new
// values. After an error the holder's contents are undefined.
func (r *Registry) DecodeBinaryInto(h *Holder, src []byte, transient bool) error {
	if h.spare == nil {
		h.spare = new(spares)
	}
	d := binaryReader{registry: r, holder: h, transient: transient, spare: h.spare}
	return d.read(src)
}

// AddBinary adds an entity from the form of [Holder.AppendBinary], as [Registry.DecodeBinary] reads it. If its Ref is
// in the store already, the error wraps [ErrPresent]. On any error the store is unchanged.
func (s *Store) AddBinary(src []byte, reason AddReason, transient bool) (Entity, error) {
	s.mustBeStill("add an entity")
	h, t := &s.decoded, s.recent
	if t != nil && t.flat && t.readFlat(h, src) {
		h.parts, h.meta = h.parts[:0], noMeta
	} else if err := s.registry.DecodeBinaryInto(h, src, transient); err != nil {
		return Entity{}, err
	} else {
		t = s.tableFor(h.parts)
	}
	e, ok := s.insert(h, t, true)
	if !ok {
		return e, fmt.Errorf("entity %s is %w", h.Ref, ErrPresent)
	}
	if s.hooks != nil {
		s.entitiesAdded(reason, e)
	}
	return e, nil
}

// BinaryIdentity reads only the ids and the hop count from a holder's binary form.
func BinaryIdentity(src []byte) (ref Ref, networkID uint64, hops uint32, err error) {
	var h Holder
	_, err = h.decodeHeader(src)
	return h.Ref, h.NetworkID, h.Hops, err
}

func appendHeader(dst []byte, ref *Ref, networkID uint64, hops uint32) []byte {
	dst = append(append(dst, BinaryVersion), ref[:]...)
	return binary.AppendUvarint(binary.AppendUvarint(dst, networkID), uint64(hops))
}

func (p *part) binaryForm() form {
	switch {
	case p.typ == nil:
		return p.form
	case p.typ.Is(Local):
		return formTransient | formDefault
	case p.typ.Is(Transient):
		return formTransient
	}
	return 0
}

// setUvarint writes n over the one byte that was left for it, making more room if it needs that.
func setUvarint(dst []byte, at, n int) []byte {
	if n < 0x80 {
		dst[at] = byte(n)
		return dst
	}
	var digits [binary.MaxVarintLen64]byte
	return slices.Replace(dst, at, at+1, binary.AppendUvarint(digits[:0], uint64(n))...)
}

// cutField splits off bytes that follow their length.
func cutField(src []byte) (field, rest []byte, ok bool) {
	n, size := binary.Uvarint(src)
	if size <= 0 || n > uint64(len(src)-size) {
		return nil, nil, false
	}
	return src[size:][:n], src[size:][n:], true
}

func (h *Holder) decodeHeader(src []byte) (rest []byte, err error) {
	if len(src) > 0 && src[0] != BinaryVersion {
		return nil, fmt.Errorf("binary entity has version %d, and this build reads version %d", src[0], BinaryVersion)
	}
	if len(src) < 1+len(Ref{}) {
		return nil, errMalformed
	}
	h.Ref, src = Ref(src[1:]), src[1+len(Ref{}):]
	networkID, n := binary.Uvarint(src)
	hops, m := binary.Uvarint(src[max(n, 0):])
	if n <= 0 || m <= 0 || hops > math.MaxUint32 {
		return nil, errMalformed
	}
	h.NetworkID, h.Hops = networkID, uint32(hops)
	return src[n+m:], nil
}

// binaryReader fills a holder. The values go in spare if there is one, and otherwise in fresh memory.
type binaryReader struct {
	registry  *Registry
	holder    *Holder
	transient bool
	spare     *spares
	fresh     arena
}

func (d *binaryReader) read(src []byte) error {
	h, transient := d.holder, d.transient
	src, err := h.decodeHeader(src)
	if err != nil {
		return err
	}
	count, size := binary.Uvarint(src)
	const smallestPart = 4
	if size <= 0 || count > uint64(len(src)/smallestPart) {
		return errMalformed
	}
	src, h.parts = src[size:], slices.Grow(h.parts[:0], min(int(count), 64))
	var previous []byte
	for range count {
		name, rest, ok := cutField(src)
		if !ok || len(rest) == 0 || rest[0] > formBits || bytes.Compare(previous, name) >= 0 {
			return errMalformed
		}
		f := form(rest[0])
		value, rest, ok := cutField(rest[1:])
		if !ok {
			return errMalformed
		}
		if src, previous = rest, name; f&formTransient != 0 && !transient {
			continue
		}
		if err := d.part(name, f, value); err != nil {
			return err
		}
	}
	h.meta = noMeta
	return EntityMeta.DecodeStored(only.Engine{}, src, &h.meta, transient)
}

func (d *binaryReader) part(name []byte, f form, value []byte) error {
	h, t, spare := d.holder, d.registry.byName[string(name)], d.spare
	if t == nil {
		t, spare = d.registry.Lookup(string(name)), nil // two spellings of one name must not share a spare
	}
	if t == nil {
		return h.setUnknown(string(name), f, value, nil)
	}
	if !t.saved() && !d.transient {
		return nil
	}
	p := part{name: t.name, typ: t}
	if spare != nil {
		p.value = spare.value(t)
	} else {
		p.value = d.fresh.value(t)
	}
	var err error
	if f&formDefault != 0 || t.Is(Local) {
		t.clone(p.value, t.initial)
	} else if p.kept, err = t.values.decodeBinary(value, p.value); err != nil {
		return h.setUnknown(t.name, f, value, err)
	}
	h.set(p)
	return nil
}

// setUnknown keeps a component that this build cannot read, once sure that it can be written in a document.
func (h *Holder) setUnknown(name string, f form, value []byte, unread error) error {
	if checkName(name) != nil {
		return errMalformed
	}
	if f&formDefault == 0 {
		if _, err := codec.BinaryToJSON(make([]byte, 0, 2*len(value)), value); err != nil {
			return fmt.Errorf("%w: component %q: %w", errMalformed, name, err)
		}
	}
	h.set(part{name: name, kept: bytes.Clone(value), form: f, unread: unread})
	return nil
}
