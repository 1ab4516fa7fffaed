package world

import (
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/suggest"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// MaxInputBytes is the most JSON that a player may send in one message.
const MaxInputBytes = 4096

// Input returns a part that lets players send a message to their own entity, and calls handle for each. No other kind
// of message can come from a player. Its codec's validators have passed the value, but it is still the player's word.
func (m *Message[T]) Input(handle func(e Entity, value T), sees ...*View) Part {
	handler := m.Handle(connected, func(e Entity, _ ecs.Ref, value T) { handle(e, value) }).Seeing(sees...)
	return part(func(r *registrar) {
		r.calls("input", m.name, handle != nil)
		handler.register(r)
		r.claim("input", m.name, m)
	})
}

// Inputs returns the names of the messages that players may send, sorted.
func (g *Game) Inputs() []string { return g.namesOf("input") }

// readInput returns the binary form of a message from a player. Its error is a [*wire.Refusal].
func (g *Game) readInput(name string, json []byte) ([]byte, error) {
	kind, ok := declared[messageKind](g, "input", name)
	switch {
	case !ok:
		return nil, wire.Refuse(wire.Invalid, "players cannot send %.80q%s", name, suggest.Hint(name, g.Inputs()))
	case len(json) > MaxInputBytes:
		return nil, wire.Refuse(wire.TooLarge, "%s has %d bytes, and an input may have %d",
			name, len(json), MaxInputBytes)
	case len(json) == 0:
		json = []byte("null")
	}
	value, err := kind.fromJSON(json)
	if err != nil {
		return nil, wire.Refuse(wire.Invalid, "%s: %v", name, err)
	}
	return value, nil
}

// playedBy returns a resident player, if a session still has them.
func (p *patch) playedBy(player ecs.Ref, session wire.Session) (ecs.Entity, error) {
	if row, resident := p.store.ByRef(player); resident {
		if ref := PlayerRefType.Peek(p.store, row); ref != nil && ref.session() == session {
			return row, nil
		}
	}
	return ecs.Entity{}, wire.Refuse(wire.Absent, takenOver)
}

// Whereabouts returns the notice that tells a session of a player's being here, and false for any other entity.
func (p *patch) Whereabouts(player ecs.Ref) (wire.Notice, bool) {
	row, resident := p.store.ByRef(player)
	if !resident || !PlayerRefType.Has(p.store, row) {
		return wire.Notice{}, false
	}
	to := PlayerRefType.Peek(p.store, row).session()
	return wire.Notice{Kind: wire.Moved, To: to, Region: p.world.key(p.id), Hops: p.store.Hops(row)}, true
}

// Input handles a heartbeat or an input at once, unless one with its Sequence or a later has been. It does not make
// the player's continuous components due for saving. It fails only if the session does not have the player.
func (p *patch) Input(in *wire.Input) error {
	row, err := p.playedBy(in.Player, in.Session)
	if err != nil {
		return err
	}
	input := PlayerInputType.Ensure(p.store, row)
	input.Silence = 0
	if _, ok := declared[Part](p.world.game, "input", in.Name); !ok || in.Sequence <= input.Sequence {
		return nil
	}
	if input.Sequence = in.Sequence; p.store.Unreadable(row) != nil {
		return nil
	}
	p.begin()
	defer p.out.sendBlockWrites()
	p.greet(row)
	p.deliver(&message{stamp: stamp{from: in.Player}, to: in.Player, row: row, name: in.Name, value: in.Value})
	if p.board(); p.store.Alive(row) && !p.seated(row) {
		p.place(row)
	}
	return nil
}

// Act handles an input at once, as [patch.Apply] delivers a message: if a handler panics, nothing has changed.
func (p *patch) Act(in *wire.Input) error {
	row, err := p.playedBy(in.Player, in.Session)
	if err != nil {
		return err
	}
	if _, ok := declared[Part](p.world.game, "input", in.Name); !ok {
		return wire.Refuse(wire.Invalid, "players cannot send %.80q to this node's build", in.Name)
	}
	if err := p.checkPlayable(row); err != nil {
		return err
	}
	p.begin()
	defer p.out.sendBlockWrites()
	return p.change(row, &edit{Edit: &wire.Edit{Verb: wire.Deliver, Ref: in.Player, Name: in.Name}, message: in.Value})
}
