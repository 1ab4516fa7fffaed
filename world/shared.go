package world

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Shared is world-wide state, such as weather or prices. Anybody reads it. Changes take effect between ticks, in the
// order of their senders' UUIDs or in [RandomOrder], and are seen everywhere from the next. Every region holds a copy,
// so keep it small. It is a [Part].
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
	w := e.live()
	return s.get(w.patch, w.faults)
}

func (s *Shared[T]) get(p *patch, faults *faults) T {
	b := &p.broadcast
	value, ok := b.decoded.Load(s)
	if !ok {
		p.world.game.mustShare(s.name, s)
		value = s.read(b, faults)
		b.decoded.Store(s, value)
		b.lastDecoded.Store(s, value)
	}
	return s.codec.Clone(value.(*T))
}

// read decodes the state that a patch has been told. If a newer build has written it, the patch goes on with the last
// that it could read, until such a build takes its region.
func (s *Shared[T]) read(b *broadcast, faults *faults) *T {
	value, _, err := s.decode(b.shared[s.name])
	if err == nil {
		return value
	}
	if isNewer(err) && b.durable {
		faults.cannotRead("world-wide state", err)
		if last, ok := b.lastDecoded.Load(s); ok {
			return last.(*T)
		}
	}
	panic("world: " + err.Error())
}

// Put replaces the state. To build on what others do in the same tick, use a [Change].
func (s *Shared[T]) Put(e Entity, value T) {
	e.writeShared(s.name, s, s.encode(&value, nil))
}

// encode panics rather than replace the state by something that cannot be read back.
func (s *Shared[T]) encode(value *T, kept codec.Unknown) []byte {
	binary := s.codec.AppendBinary(nil, value, kept)
	if err := s.readable(binary); err != nil {
		panic("world: " + err.Error())
	}
	return binary
}

func (s *Shared[T]) decode(binary []byte) (value *T, kept codec.Unknown, err error) {
	if value = new(s.codec.Default()); binary == nil {
		return value, nil, nil
	}
	if kept, err = s.codec.DecodeCurrent(binary, value); err != nil {
		err = fmt.Errorf("world-wide state %q cannot be read: %w", s.name, err)
	}
	return value, kept, err
}

func (s *Shared[T]) readable(binary []byte) error {
	_, _, err := s.decode(binary)
	return err
}

// mayApply lets a Put repair state that is damaged, but not undo the work of a newer build. Its own value is only
// stored, and need not be read.
func (s *Shared[T]) mayApply(state map[string][]byte, _ []byte) error {
	if err := s.readable(state[s.name]); isNewer(err) {
		return err
	}
	return nil
}

// sharedKind is a way to write world-wide state: a [Shared] or a [Change] of any type.
type sharedKind interface {
	transcoder
	// mayApply returns why a write must wait for another build.
	mayApply(state map[string][]byte, value []byte) error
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
func (s *Shared[T]) schema() codec.Schema                        { return s.codec.Schema() }
func (s *Shared[T]) toJSON(binary []byte) []byte                 { return binaryToJSON(s.codec, binary) }
func (s *Shared[T]) fromJSON(json []byte) ([]byte, error)        { return binaryFromJSON(s.codec, json) }

// Change is a message to world-wide state, such as "sold 3", of which every one counts. It is a [Part].
type Change[M any] struct {
	name   string
	codec  codec.Codec[M]
	state  sharedValue
	change func(state map[string][]byte, message M)
}

// sharedValue is a [Shared] of any type.
type sharedValue interface {
	Part
	Name() string
	readable(binary []byte) error
}

// DefineChange returns a kind of message that changes some world-wide state through apply.
func DefineChange[T, M any](name string, state *Shared[T], c codec.Codec[M], apply func(*T, M)) *Change[M] {
	if apply == nil {
		return &Change[M]{name, c, state, nil}
	}
	return &Change[M]{name, c, state, func(all map[string][]byte, message M) {
		value, kept, err := state.decode(all[state.name])
		if err != nil {
			panic("world: " + err.Error())
		}
		apply(value, message)
		all[state.name] = state.encode(value, kept)
	}}
}

// Send sends the change from the entity that is being visited.
func (c *Change[M]) Send(e Entity, message M) {
	e.writeShared(c.name, c, c.codec.AppendBinary(nil, &message, nil))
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
	if _, err := c.codec.DecodeCurrent(value, &message); err != nil {
		panic(err)
	}
	c.change(state, message)
}

func (c *Change[M]) mayApply(state map[string][]byte, value []byte) error {
	return cmp.Or(c.state.readable(state[c.state.Name()]), c.readable(value))
}

func (c *Change[M]) schema() codec.Schema                 { return c.codec.Schema() }
func (c *Change[M]) readable(binary []byte) error         { return readable(c.codec, binary) }
func (c *Change[M]) toJSON(binary []byte) []byte          { return binaryToJSON(c.codec, binary) }
func (c *Change[M]) fromJSON(json []byte) ([]byte, error) { return binaryFromJSON(c.codec, json) }

func (g *Game) mustShare(name string, kind sharedKind) {
	if g.shared[name] != kind {
		panic(fmt.Sprintf("world: world-wide state %q is not registered; add it to a plugin's Parts", name))
	}
}

func (e Entity) writeShared(name string, kind sharedKind, value []byte) {
	w := e.live()
	w.world.game.mustShare(name, kind)
	w.out.send(w.world.sharedWrite(&message{stamp: e.stamp(), name: name, value: value}))
}

func (w *World) sharedWrite(m *message) wire.Parcel {
	m.form = writeShared
	return wire.Parcel{Kind: wire.Write, To: w.key(region.Home(0)), Body: m.append(nil)}
}

// sharedState is the world-wide state itself, which only the first home has.
type sharedState struct {
	*contents
	values map[string][]byte
	writes []message
	// dirty is set if anything was written since the last Changes or Save.
	dirty bool
}

// accept keeps a write until Land.
func (sh *sharedState) accept(m message) error {
	err := sh.mayApply(&m)
	if err == nil {
		m.value = bytes.Clone(m.value)
		sh.writes = append(sh.writes, m)
	}
	return err
}

// mayApply refuses, in real time, a write that this build cannot carry out. Its region keeps it for a build that can.
func (sh *sharedState) mayApply(m *message) error {
	if kind := sh.world.game.shared[m.name]; kind != nil && sh.durable {
		if err := kind.mayApply(sh.values, m.value); err != nil {
			return fmt.Errorf("a write of %q: %w", m.name, err)
		}
	}
	return nil
}

func (sh *sharedState) land() {
	senders := sh.order()
	slices.SortFunc(sh.writes, func(a, b message) int { return compareMessages(&a, &b, senders) })
	for _, m := range sh.writes {
		if sh.mayApply(&m) != nil { // An earlier one has just brought newer state, and Accept will now refuse this.
			sh.out.send(sh.world.sharedWrite(&m))
			continue
		}
		if kind := sh.world.game.shared[m.name]; kind != nil {
			place := fmt.Sprintf("world-wide change %q", m.name)
			sh.faults.guard(place, m.from, func() { kind.apply(sh.values, m.value) })
			continue
		}
		sh.values[m.name] = m.value
		sh.faults.reportSparingly(fmt.Sprintf("world-wide state %.80q", m.name), func() string {
			return "is not known to this build, which keeps only the last write to it"
		})
	}
	if len(sh.writes) > 0 {
		sh.dirty = true
		for _, name := range slices.Sorted(maps.Keys(sh.values)) {
			sh.faults.checkSize("world-wide state", name, sh.values[name])
		}
	}
	sh.writes = nil
}

// shares reports whether the game has any world-wide state.
func (w *World) shares() bool { return len(w.game.shared) > 0 }

// Shared returns the world-wide state, or nil if there is none or this is not where it lives.
func (sh *sharedState) Shared() []byte {
	var out wire.Writer
	if len(sh.values) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(sh.values)) {
		out.Text(name)
		out.Bytes(sh.values[name])
	}
	return out
}

// readShared reverses [sharedState.Shared].
func readShared(encoded []byte) (map[string][]byte, error) {
	values := map[string][]byte{}
	r := wire.Reader{Rest: bytes.Clone(encoded)}
	for len(r.Rest) > 0 {
		name := r.Text()
		values[name] = r.Bytes()
	}
	return values, r.Err
}

// broadcast is what a patch was last told of the whole world. Each part is decoded when game code first reads it,
// which several workers may do at once.
type broadcast struct {
	*contents
	figures   []byte
	summaries atomic.Pointer[[]Summary]

	encoded []byte
	shared  map[string][]byte
	// decoded holds what has been decoded of shared, by *Shared, and lastDecoded the latest that ever was.
	decoded, lastDecoded sync.Map
}

// Hear gives the patch the world's figures and world-wide state, for systems to read from the next tick.
func (h *broadcast) Hear(figures, shared []byte) {
	if !bytes.Equal(figures, h.figures) {
		h.figures = append(h.figures[:0], figures...)
		h.summaries.Store(nil)
	}
	if !bytes.Equal(shared, h.encoded) {
		values, err := readShared(shared)
		if err != nil {
			h.faults.report(fmt.Errorf("world-wide state: %w", err))
			return
		}
		h.encoded, h.shared = append(h.encoded[:0], shared...), values
		h.decoded.Clear()
	}
}
