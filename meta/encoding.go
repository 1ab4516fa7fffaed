package meta

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/base/only"
)

// encodable is a cell or a foreignCell.
type encodable interface {
	appendBinary(dst []byte) []byte
	appendJSON(dst []byte) []byte
}

// each visits, in order of name, the values that are persistent, and the transient ones too if asked.
func (r *Registry[P]) each(s *Store[P], transient bool, visit func(*Info, encodable)) {
	if s == nil || s.in == nil {
		return
	}
	offer := func(key *Info, value encodable) {
		if transient || key.Lifetime == Persistent {
			visit(key, value)
		}
	}
	foreign := s.in.foreign
	for _, key := range r.table.Load().sorted {
		if c := s.in.cell(key); c != nil {
			for ; len(foreign) > 0 && foreign[0].Name < key.Name; foreign = foreign[1:] {
				offer(&foreign[0].Info, foreign[0])
			}
			offer(key, c)
		}
	}
	for _, c := range foreign {
		offer(&c.Info, c)
	}
}

// AppendBinary appends the persistent values of s, and its transient ones if asked. It appends nothing when there
// are none. It refuses no value, and equal stores give equal bytes, whatever the order of registration.
//
// Each value, in order of name, is its lifetime (one byte), its name and its binary form, these two with a length.
func (r *Registry[P]) AppendBinary(dst []byte, s *Store[P], transient bool) []byte {
	r.each(s, transient, func(key *Info, value encodable) {
		dst = binary.AppendUvarint(append(dst, byte(key.Lifetime)), uint64(len(key.Name)))
		dst = append(append(dst, key.Name...), 0)
		start := len(dst)
		dst = value.appendBinary(dst)
		var length [binary.MaxVarintLen64]byte
		n := binary.PutUvarint(length[:], uint64(len(dst)-start))
		dst = slices.Replace(dst, start-1, start, length[:n]...)
	})
	return dst
}

// DecodeBinary replaces the values of s with those in src, dropping the transient ones unless asked for them. A known
// name has the lifetime of its key here; an unknown one keeps the lifetime it came with. An error leaves s as it was.
func (r *Registry[P]) DecodeBinary(src []byte, s *Store[P], transient bool) error {
	return r.decodeBinary(src, s, transient, (*contents).readKnown)
}

// DecodeStored is for the engine alone. It is [Registry.DecodeBinary] for a store that must load whatever it holds. A
// value that its key cannot read, or that is from a newer build, is kept as bytes. Check [Store.Unreadable] before
// using the store: such a value seems to be missing, and a Get would replace it.
func (r *Registry[P]) DecodeStored(_ only.Engine, src []byte, s *Store[P], transient bool) error {
	return r.decodeBinary(src, s, transient, (*contents).readOrKeep)
}

func (r *Registry[P]) decodeBinary(
	src []byte, s *Store[P], transient bool, readKnown func(*contents, *Info, []byte) error,
) error {
	if len(src) == 0 {
		s.Clear()
		return nil
	}
	known := r.table.Load()
	in := &contents{cells: make([]cell, known.count)}
	var previous []byte
	for rest := src; len(rest) > 0; {
		start, lifetime := len(src)-len(rest), Lifetime(rest[0])
		name, after, nameOK := cutSized(rest[1:])
		value, after, valueOK := cutSized(after)
		if !nameOK || !valueOK || lifetime > Persistent || bytes.Compare(previous, name) >= 0 {
			return &codec.Error{Offset: int64(start), Cause: "the binary form of a meta value is damaged"}
		}
		previous, rest = name, after
		var err error
		if key := known.byName[string(name)]; key != nil && key.Lifetime != Local {
			if transient || key.Lifetime == Persistent {
				err = readKnown(in, key, value)
			}
		} else if transient || lifetime == Persistent {
			err = in.readForeign(Info{Name: string(name), Lifetime: lifetime}, value)
		}
		if err != nil {
			return codec.AsError(err).Within(int64(len(src)-len(rest)-len(value)), string(name))
		}
	}
	s.in = in
	return nil
}

func cutSized(src []byte) (sized, rest []byte, ok bool) {
	n, size := binary.Uvarint(src)
	if size <= 0 || n > uint64(len(src)-size) {
		return nil, nil, false
	}
	return src[size : size+int(n)], src[size+int(n):], true
}

func (in *contents) readKnown(key *Info, src []byte) error {
	c := key.newCell()
	in.put(c)
	return c.decodeBinary(src)
}

func (in *contents) readOrKeep(key *Info, src []byte) error {
	c := key.newCell()
	unread := c.decodeCurrent(src)
	if unread == nil {
		in.put(c)
		return nil
	}
	in.putForeign(&foreignCell{Info{Name: key.Name, Lifetime: key.Lifetime}, bytes.Clone(src), unread})
	_, err := codec.BinaryToJSON(nil, src)
	return err
}

func (in *contents) readForeign(info Info, src []byte) error {
	if err := checkName(info.Name); err != nil {
		return err
	}
	in.foreign = append(in.foreign, &foreignCell{Info: info, binary: bytes.Clone(src)})
	_, err := codec.BinaryToJSON(nil, src)
	return err
}

// AppendJSON appends an object, in order of name, of the persistent values of s, and its transient ones if asked.
func (r *Registry[P]) AppendJSON(dst []byte, s *Store[P], transient bool) []byte {
	dst = append(dst, '{')
	first := len(dst)
	r.each(s, transient, func(key *Info, value encodable) {
		if len(dst) > first {
			dst = append(dst, ',')
		}
		dst = value.appendJSON(append(codec.AppendString(dst, key.Name), ':'))
	})
	return append(dst, '}')
}

// DecodeJSON replaces the values of s with the members of the object in src, and validates them. Known names
// match in any letter case, and unknown ones count as persistent. A known name that is null has no value, unless null
// is one of its values. An error is a [*codec.Error], and leaves s as it was.
func (r *Registry[P]) DecodeJSON(src []byte, s *Store[P]) error {
	in := &contents{}
	var foreign []*foreignCell
	var seen []*Info
	err := codec.Members(src, func(name string, value []byte, _ int64) error {
		if key := r.encoded(name); key != nil {
			if slices.Contains(seen, key) {
				return fmt.Errorf("duplicate key: %q is given twice, letter case aside", key.Name)
			}
			seen = append(seen, key)
			return in.putJSON(key, value)
		}
		c, err := foreignFromJSON(name, value)
		foreign = append(foreign, c)
		return err
	})
	if err != nil {
		return err
	}
	slices.SortFunc(foreign, func(a, b *foreignCell) int { return strings.Compare(a.Name, b.Name) })
	in.foreign, s.in = foreign, in
	return nil
}

func (in *contents) putJSON(key *Info, src []byte) error {
	c := key.newCell()
	if err := c.decodeJSON(src); err != nil {
		return err
	}
	in.put(c)
	if string(bytes.TrimSpace(src)) == "null" && string(c.appendJSON(nil)) != "null" {
		in.cells[key.ID] = nil // the key's default depends on the parent, so it is left for Get to make
	}
	return nil
}

func foreignFromJSON(name string, src []byte) (*foreignCell, error) {
	if err := checkName(name); err != nil {
		return nil, codec.AsError(err)
	}
	value, err := codec.JSONToBinary(nil, src)
	return &foreignCell{Info: Info{Name: name, Lifetime: Persistent}, binary: value}, err
}

// GetJSON returns the value with this name, known or not, and false if s has none. It creates no default.
func (r *Registry[P]) GetJSON(s *Store[P], name string) (value []byte, ok bool) {
	if key := r.encoded(name); key != nil {
		name = key.Name
	}
	r.each(s, true, func(key *Info, v encodable) {
		if key.Name == name {
			value, ok = v.appendJSON(nil), true
		}
	})
	return value, ok
}

// PutJSON sets the value with this name, known or not, as [Registry.DecodeJSON] would. An error changes nothing.
func (r *Registry[P]) PutJSON(s *Store[P], name string, src []byte) error {
	if key := r.encoded(name); key != nil {
		return s.contents().putJSON(key, src)
	}
	c, err := foreignFromJSON(name, src)
	if err != nil {
		return err
	}
	s.contents().putForeign(c)
	return nil
}

// RemoveNamed deletes the value with this name, known or not, and reports whether there was one.
func (r *Registry[P]) RemoveNamed(s *Store[P], name string) bool {
	if s == nil || s.in == nil {
		return false
	}
	if key := r.encoded(name); key != nil && s.in.cell(key) != nil {
		s.in.cells[key.ID] = nil
		return true
	}
	return s.in.removeForeign(name)
}
