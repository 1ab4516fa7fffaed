package world

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Shared is world-wide state, such as weather or prices. Anybody reads it. Changes take effect between ticks, in the
// order of their senders' UUIDs, and are seen everywhere from the next. Every region holds a copy, so keep it small.
// It is a [Part].
type Shared[T any] struct {
	name  string
	codec codec.Codec[T]
}

// DefineShared returns world-wide state that starts as its codec's default.
func DefineShared[T any](name string, c codec.Codec[T]) *Shared[T] { return &Shared[T]{name, c} }

// Name returns the name that the state was defined with.
func (s *Shared[T]) Name() string { return s.name }

// Codec returns the codec that the state was defined with.
func (s *Shared[T]) Codec() codec.Codec[T] { return s.codec }

// Get returns a copy of the state as it stood at the start of the tick.
func (s *Shared[T]) Get(e Entity) T {
	p := e.live()
	value, ok := p.heard.values[s].(*T)
	if !ok {
		p.world.game.mustShare(s.name, s)
		value = s.decode(p.heard.shared[s.name])
		p.heard.values[s] = value
	}
	return s.codec.Clone(value)
}

// Put replaces the state. To build on what others do in the same tick, use a [Change].
func (s *Shared[T]) Put(e Entity, value T) {
	e.live().writeShared(e.ref, s.name, s, s.codec.AppendBinary(nil, &value, nil))
}

// decode panics on bytes that it cannot read, so that a change fails and leaves them as they are.
func (s *Shared[T]) decode(binary []byte) *T {
	value := s.codec.Default()
	if binary != nil {
		if _, err := s.codec.DecodeBinary(binary, &value); err != nil {
			panic(fmt.Sprintf("world: world-wide state %q cannot be read: %v", s.name, err))
		}
	}
	return &value
}

// sharedKind is a way to write world-wide state: a [Shared] or a [Change] of any type.
type sharedKind interface {
	transcoder
	// apply puts one write into the state, which is binary values by name.
	apply(state map[string][]byte, value []byte)
}

func (s *Shared[T]) register(r *registrar) {
	if r.claim("world-wide state", s.name, s) {
		r.encodes("world-wide state", s.name, s.codec.Err())
		r.game.shared[s.name] = s
	}
}

func (s *Shared[T]) apply(state map[string][]byte, value []byte) { state[s.name] = value }
func (s *Shared[T]) toJSON(binary []byte) []byte                 { return binaryToJSON(s.codec, binary) }
func (s *Shared[T]) fromJSON(json []byte) ([]byte, error)        { return binaryFromJSON(s.codec, json) }

// Change is a message to world-wide state, such as "sold 3", of which every one counts. It is a [Part].
type Change[M any] struct {
	name   string
	codec  codec.Codec[M]
	state  Part
	change func(state map[string][]byte, message M)
}

// DefineChange returns a kind of message that changes some world-wide state through apply.
func DefineChange[T, M any](name string, state *Shared[T], c codec.Codec[M], apply func(*T, M)) *Change[M] {
	if apply == nil {
		return &Change[M]{name, c, state, nil}
	}
	return &Change[M]{name, c, state, func(all map[string][]byte, message M) {
		value := state.decode(all[state.name])
		apply(value, message)
		all[state.name] = state.codec.AppendBinary([]byte{}, value, nil)
	}}
}

// Send sends the change from the entity that is being visited.
func (c *Change[M]) Send(e Entity, message M) {
	e.live().writeShared(e.ref, c.name, c, c.codec.AppendBinary(nil, &message, nil))
}

func (c *Change[M]) register(r *registrar) {
	c.state.register(r)
	if r.claim("world-wide state", c.name, c) {
		r.calls("world-wide change", c.name, c.change != nil)
		r.encodes("world-wide change", c.name, c.codec.Err())
		r.game.shared[c.name] = c
	}
}

func (c *Change[M]) apply(state map[string][]byte, value []byte) {
	var message M
	if _, err := c.codec.DecodeBinary(value, &message); err != nil {
		panic(err)
	}
	c.change(state, message)
}

func (c *Change[M]) toJSON(binary []byte) []byte          { return binaryToJSON(c.codec, binary) }
func (c *Change[M]) fromJSON(json []byte) ([]byte, error) { return binaryFromJSON(c.codec, json) }

func (g *Game) mustShare(name string, kind sharedKind) {
	if g.shared[name] != kind {
		panic(fmt.Sprintf("world: world-wide state %q is not registered; add it to a plugin's Parts", name))
	}
}

func (p *patch) writeShared(from ecs.Ref, name string, kind sharedKind, value []byte) {
	p.world.game.mustShare(name, kind)
	p.send(p.world.sharedWrite(&envelope{stamp: p.stamp(from), name: name, value: value}))
}

func (w *World) sharedWrite(m *envelope) wire.Parcel {
	m.form = writeShared
	return wire.Parcel{Kind: wire.Write, To: w.key(region.Home(0)), Body: m.append(nil)}
}

// sharedState is the world-wide state itself, which only the first home has.
type sharedState struct {
	values map[string][]byte
	writes []envelope
	// dirty is set if anything was written since the last Changes or Save.
	dirty bool
}

func (p *patch) landShared() {
	s := &p.shared
	slices.SortFunc(s.writes, func(a, b envelope) int { return compareEnvelopes(&a, &b) })
	for _, m := range s.writes {
		if kind := p.world.game.shared[m.name]; kind != nil {
			p.guard(fmt.Sprintf("world-wide change %q", m.name), m.from, func() { kind.apply(s.values, m.value) })
			continue
		}
		s.values[m.name] = m.value
		p.reportSparingly(fmt.Sprintf("world-wide state %.80q", m.name), func() string {
			return "is not known to this build, which keeps only the last write to it"
		})
	}
	if len(s.writes) > 0 {
		s.dirty = true
		for _, name := range slices.Sorted(maps.Keys(s.values)) {
			p.checkSize("world-wide state", name, s.values[name])
		}
	}
	s.writes = nil
}

// shares reports whether the game has any world-wide state.
func (w *World) shares() bool { return len(w.game.shared) > 0 }

// Shared returns the world-wide state, or nil if there is none or this is not where it lives.
func (p *patch) Shared() []byte {
	var out wire.Writer
	if len(p.shared.values) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(p.shared.values)) {
		out.Text(name)
		out.Bytes(p.shared.values[name])
	}
	return out
}

// readShared reverses [patch.Shared].
func readShared(encoded []byte) (map[string][]byte, error) {
	values := map[string][]byte{}
	r := wire.Reader{Rest: bytes.Clone(encoded)}
	for len(r.Rest) > 0 {
		name := r.Text()
		values[name] = r.Bytes()
	}
	return values, r.Err
}

// heard is what a patch was last told of the whole world. Each part is decoded when a system first reads it.
type heard struct {
	figures   []byte
	summaries []Summary

	encoded []byte
	shared  map[string][]byte
	values  map[any]any // by *Shared
}

// Hear gives the patch the world's figures and world-wide state, for systems to read from the next tick.
func (p *patch) Hear(figures, shared []byte) {
	h := &p.heard
	if !bytes.Equal(figures, h.figures) {
		h.figures, h.summaries = append(h.figures[:0], figures...), nil
	}
	if !bytes.Equal(shared, h.encoded) {
		values, err := readShared(shared)
		if err != nil {
			p.report(fmt.Errorf("world-wide state: %w", err))
			return
		}
		h.encoded, h.shared = append(h.encoded[:0], shared...), values
		clear(h.values)
	}
}
