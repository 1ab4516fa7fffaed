package ecs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/base/only"
	"github.com/worldmesh/worldmesh/internal/base/suggest"
)

// MaxComponents is the most components in an entity document from outside.
const MaxComponents = 4096

// documentKeys are an entity document's. All but the first three are added by the HTTP API, and ignored here so that a
// reply can be sent back as it is.
var documentKeys = []string{"UUID", "Components", "Meta", "NetworkId", "World", "Region", "Node"}

// AppendDocument appends the entity document, as compact JSON: UUID unless it is zero, Components, and Meta unless it
// is empty. It has transient data, and no network id. It never refuses a value, and equal holders give equal bytes.
func (h *Holder) AppendDocument(dst []byte) []byte {
	dst = append(dst, '{')
	if !h.Ref.IsZero() {
		dst = append(RefCodec.AppendJSON(append(dst, `"UUID":`...), &h.Ref, nil), ',')
	}
	dst = h.AppendComponents(append(dst, `"Components":`...))
	if withMeta, ok := appendMetaJSON(append(dst, `,"Meta":`...), &h.meta, true); ok {
		dst = withMeta
	}
	return append(dst, '}')
}

// AppendDocument appends an entity in the form of [Holder.AppendDocument], straight from its row.
func (s *Store) AppendDocument(dst []byte, e Entity) []byte { return s.view(e).AppendDocument(dst) }

// AppendComponents appends the components as one JSON object, sorted by name.
func (h *Holder) AppendComponents(dst []byte) []byte {
	dst = append(dst, '{')
	for i := range h.parts {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = h.parts[i].appendJSON(append(codec.AppendString(dst, h.parts[i].name), ':'))
	}
	return append(dst, '}')
}

// AppendComponent appends one component, known or not, as JSON, and reports whether it is there.
func (h *Holder) AppendComponent(dst []byte, name string) ([]byte, bool) {
	i, ok := h.named(name)
	if !ok {
		return dst, false
	}
	return h.parts[i].appendJSON(dst), true
}

// AppendComponent is [Holder.AppendComponent] for an entity in the store.
func (s *Store) AppendComponent(dst []byte, e Entity, name string) ([]byte, bool) {
	return s.view(e).AppendComponent(dst, name)
}

func (p *part) appendJSON(dst []byte) []byte {
	switch {
	case p.typ == nil && p.form&formDefault != 0, p.typ != nil && p.typ.Is(Local):
		return append(dst, "null"...) // which every codec reads as its default
	case p.typ == nil:
		dst, _ = codec.BinaryToJSON(dst, p.kept) // tried when the part was made
		return dst
	}
	return p.typ.values.appendJSON(dst, p.value, p.kept)
}

// DecodeDocument reads an entity document and validates it. Components, fields and meta that this build does not know
// are kept, with a warning for a component whose name is close to a known one. An error is a [*codec.Error].
func (r *Registry) DecodeDocument(src []byte) (*Holder, []*codec.Error, error) {
	d := documentReader{registry: r, holder: new(Holder)}
	if err := d.document(src); err != nil {
		return nil, nil, err
	}
	return d.holder, d.warnings, nil
}

// DecodeTrustedDocument is DecodeDocument for what AppendDocument wrote. Like [Registry.DecodeBinary] it runs no
// validators, and carries a component that it cannot read.
func (r *Registry) DecodeTrustedDocument(src []byte) (*Holder, error) {
	d := documentReader{registry: r, holder: new(Holder), trusted: true}
	if err := d.document(src); err != nil {
		return nil, err
	}
	return d.holder, nil
}

// DecodeComponents reads the Components object of a document into a new holder, as DecodeDocument would.
func (r *Registry) DecodeComponents(src []byte) (*Holder, []*codec.Error, error) {
	d := documentReader{registry: r, holder: new(Holder)}
	if err := d.components(src, 0, ""); err != nil {
		return nil, nil, err
	}
	return d.holder, d.warnings, nil
}

// DecodeComponent reads and validates one component, known or not, for [Holder.PutValue] or [Store.PutValue]. An error
// is a [*codec.Error].
func (r *Registry) DecodeComponent(name string, src []byte) (Value, error) {
	if err := checkName(name); err != nil {
		return Value{}, codec.AsError(err)
	}
	var err error
	p := part{name: name, typ: r.Lookup(name)}
	switch t := p.typ; {
	case t == nil:
		p.kept, err = codec.JSONToBinary(nil, src)
	case t.Is(Local):
		p = part{name: t.name, typ: t, value: t.initial}.clone()
		_, err = codec.Canonical(nil, src)
	default:
		p.name, p.value = t.name, t.values.allocate(1)
		p.kept, err = t.values.decodeJSON(src, p.value)
	}
	if err != nil {
		return Value{}, codec.AsError(err)
	}
	return Value{p}, nil
}

type documentReader struct {
	registry *Registry
	holder   *Holder
	trusted  bool
	warnings []*codec.Error
}

func (d *documentReader) document(src []byte) error {
	if isNull(src) {
		return &codec.Error{Cause: "must be an entity document, got null"}
	}
	var seen [8]bool
	return codec.Members(src, func(key string, value []byte, offset int64) (err error) {
		i := slices.IndexFunc(documentKeys, func(known string) bool { return strings.EqualFold(known, key) })
		if i < 0 {
			return unknownKey(key)
		}
		if seen[i] {
			return fmt.Errorf("duplicate key %q", documentKeys[i])
		}
		switch seen[i] = true; documentKeys[i] {
		case "UUID":
			err = RefCodec.DecodeStrict(value, &d.holder.Ref)
			if err == nil && d.holder.Ref.IsZero() && !isNull(value) {
				err = &codec.Error{Cause: "the UUID of all zeros names nobody; leave it out to have one given"}
			}
		case "Components":
			err = d.components(value, offset, "Components.")
		case "Meta":
			if d.trusted {
				return EntityMeta.DecodeTrustedJSON(only.Engine{}, value, &d.holder.meta)
			}
			err = EntityMeta.DecodeJSON(value, &d.holder.meta)
		}
		return err
	})
}

func isNull(src []byte) bool { return len(src) < 16 && strings.TrimSpace(string(src)) == "null" }

func unknownKey(key string) error {
	hint := suggest.Hint(key, documentKeys)
	if hint == "" {
		hint = " (an entity has UUID, Components and Meta)"
	}
	return fmt.Errorf("unknown key %.64q%s", key, hint)
}

// components reads an object that lies at base, and whose members' paths start with prefix.
func (d *documentReader) components(src []byte, base int64, prefix string) error {
	return codec.Members(src, func(name string, value []byte, offset int64) error {
		h, t := d.holder, d.registry.Lookup(name)
		if len(h.parts) == MaxComponents && !d.trusted {
			return fmt.Errorf("an entity may have at most %d components", MaxComponents)
		}
		if t != nil && h.Has(t) {
			return fmt.Errorf("duplicate key %q", t.name)
		}
		if d.trusted && t != nil && !t.Is(Local) {
			return d.trustedComponent(name, value)
		}
		v, err := d.registry.DecodeComponent(name, value)
		if err != nil {
			return err
		}
		h.set(v.part)
		switch {
		case d.trusted:
		case t == nil:
			d.warnOfNearMiss(name, base+offset, prefix)
		case len(v.part.kept) > 0:
			d.warnOfNearField(t, value, base+offset, prefix+name)
		}
		return nil
	})
}

func (d *documentReader) trustedComponent(name string, src []byte) error {
	value, err := codec.JSONToBinary(nil, src)
	if err != nil {
		return err
	}
	inBinary := binaryReader{registry: d.registry, holder: d.holder, transient: true}
	return inBinary.part([]byte(name), 0, value)
}

func (d *documentReader) warnOfNearMiss(name string, offset int64, prefix string) {
	hint := suggest.Hint(name, d.registry.names)
	if _, defined := definedNames.Load(strings.ToLower(name)); defined && hint == "" {
		hint = " (this program defines it: list it in a plugin's Components, and give that plugin to the game)"
	}
	if hint != "" {
		cause := fmt.Sprintf("unknown component %q is kept, but does nothing%s", name, hint)
		d.warnings = append(d.warnings, &codec.Error{Offset: offset, Path: prefix + name, Cause: cause})
	}
}

// warnOfNearField warns of a component's first unknown field, if that is likely to be a slip for a known one.
func (d *documentReader) warnOfNearField(t *Type, src []byte, offset int64, path string) {
	if err := t.values.checkStrict(src); err != nil && suggest.HasHint(err.Error()) {
		warning := codec.AsError(err).Within(offset, path)
		warning.Cause += "; it is kept, but does nothing"
		d.warnings = append(d.warnings, warning)
	}
}
