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

// players ties residents to their players' sessions: it connects them, applies their input and logs them out.
type players struct {
	*contents
	validator  *validator
	seating    *seating
	worker     *worker
	lifecycle  *lifecycle
	dispatcher *dispatcher
	crossings  *crossings
	editor     *editor
	// begin is [patch.begin].
	begin func()
}

// playedBy returns a resident player, if a session still has them.
func (ps *players) playedBy(player ecs.Ref, session wire.Session) (ecs.Entity, error) {
	if row, resident := ps.store.ByRef(player); resident {
		if ref := PlayerRefType.Peek(ps.store, row); ref != nil && ref.session() == session {
			return row, nil
		}
	}
	return ecs.Entity{}, wire.Refuse(wire.Absent, wire.TakenOverText)
}

// Whereabouts returns the notice that tells a session of a player's being here, and false for any other entity.
func (ps *players) Whereabouts(player ecs.Ref) (wire.Notice, bool) {
	row, resident := ps.store.ByRef(player)
	if !resident || !PlayerRefType.Has(ps.store, row) {
		return wire.Notice{}, false
	}
	to := PlayerRefType.Peek(ps.store, row).session()
	notice := wire.Notice{Kind: wire.Moved, To: to, Region: ps.world.key(ps.id), Hops: ps.store.Hops(row)}
	if groups := GroupsType.Peek(ps.store, row); groups != nil {
		notice.Groups = wire.Groups(wire.AppendGroups(nil, groups.Names))
	}
	return notice, true
}

// Input handles a heartbeat or an input at once, unless one with its Sequence or a later has been. It does not make
// the player's continuous components due for saving. It fails only if the session does not have the player.
func (ps *players) Input(in *wire.Input) error {
	row, err := ps.playedBy(in.Player, in.Session)
	if err != nil {
		return err
	}
	input := PlayerInputType.Ensure(ps.store, row)
	input.Silence = 0
	if _, ok := declared[Part](ps.world.game, "input", in.Name); !ok || in.Sequence <= input.Sequence {
		return nil
	}
	if input.Sequence = in.Sequence; ps.store.Unreadable(row) != nil {
		return nil
	}
	ps.begin()
	defer ps.out.sendBlockWrites()
	ps.lifecycle.runAdded(row)
	m := message{stamp: stamp{from: in.Player}, to: in.Player, row: row, name: in.Name, value: in.Value}
	ps.dispatcher.deliver(&m)
	if ps.crossings.board(); ps.store.Alive(row) && !ps.seating.seated(row) {
		ps.crossings.place(row)
	}
	return nil
}

// Act handles an input at once, as [editor.Apply] delivers a message: if a handler panics, nothing has changed.
func (ps *players) Act(in *wire.Input) error {
	row, err := ps.playedBy(in.Player, in.Session)
	if err != nil {
		return err
	}
	if _, ok := declared[Part](ps.world.game, "input", in.Name); !ok {
		return wire.Refuse(wire.Invalid, "players cannot send %.80q to this node's build", in.Name)
	}
	if err := ps.validator.checkPlayable(row); err != nil {
		return err
	}
	ps.begin()
	defer ps.out.sendBlockWrites()
	deliver := &wire.Edit{Verb: wire.Deliver, Ref: in.Player, Name: in.Name}
	return ps.editor.change(row, &edit{Edit: deliver, message: in.Value})
}
