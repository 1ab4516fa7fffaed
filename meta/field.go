package meta

import (
	"cmp"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/base/only"
)

// Codec returns the codec of a store, for a parent that is itself part of an encoded value, as an item stack is part
// of an inventory. Transient values are written too: they last as long as the value that holds the store.
func (r *Registry[P]) Codec() codec.Codec[Store[P]] {
	write := func(s Store[P]) codec.Raw { return r.AppendJSON(nil, &s, true) }
	read := func(src codec.Raw) (Store[P], error) { // One unreadable value makes its holder so.
		s, err := r.readUnchecked(src)
		return s, cmp.Or(err, s.Unreadable(only.Engine{}))
	}
	validate := codec.Check(func(s Store[P]) error { return s.Validate() })
	return codec.WithMembers(only.Engine{}, codec.Convert(codec.RawJSON, read, write).With(validate), r.codecs)
}

// codecs returns those of the keys that are encoded, by name.
func (r *Registry[P]) codecs() map[string]any {
	codecs := map[string]any{}
	for _, info := range r.table.Load().sorted {
		codecs[info.Name] = info.anyCodec
	}
	return codecs
}

// DecodeTrustedJSON is for the engine alone. It is [Registry.DecodeJSON] for what [Registry.AppendJSON] wrote. Like
// [Registry.DecodeBinary] it runs no validators, and keeps constants that this build does not know.
func (r *Registry[P]) DecodeTrustedJSON(_ only.Engine, src []byte, s *Store[P]) error {
	read, err := r.readUnchecked(src)
	if err == nil {
		*s = read
	}
	return err
}

// readUnchecked reads JSON by way of the binary form, which runs no validators, so that stored values always load.
func (r *Registry[P]) readUnchecked(src codec.Raw) (s Store[P], err error) {
	if len(src) == 0 {
		return s, nil
	}
	err = codec.Members(src, func(name string, value []byte, _ int64) error {
		c, err := foreignFromJSON(name, value)
		if err != nil {
			return err
		}
		if key := r.encoded(name); key != nil {
			return s.contents().readOrKeep(key, c.binary)
		}
		s.contents().putForeign(c)
		return nil
	})
	return s, err
}
