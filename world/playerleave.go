package world

import (
	"bytes"
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/verbatim"
	"github.com/worldmesh/worldmesh/internal/engine/door"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// HasPlayers reports whether any resident is a connected player.
func (p *patch) HasPlayers() bool { return p.store.Contains(connected) }

// Disconnect logs a player out, unless another session has them by now. They come out of Drain as an Arrival for their
// UUID's home in the cluster.
func (p *patch) Disconnect(player ecs.Ref, session wire.Session) {
	if row, err := p.playedBy(player, session); err == nil {
		p.logOut(row, "the player has left")
	}
}

// CountSilence is to be called once a second. It logs out the players whose connections have been silent for more than
// so many calls, and reports whether there were any. The count travels with a player, and starts again after a crash.
func (p *patch) CountSilence(limit int) (loggedOut bool) {
	for _, row := range p.rows(connected) {
		if !p.store.Alive(row) {
			continue
		}
		input := PlayerInputType.Ensure(p.store, row)
		if input.Silence++; int(input.Silence) > limit && p.store.Unreadable(row) == nil {
			p.logOut(row, fmt.Sprintf("nothing was heard from the connection for %d seconds", limit))
			loggedOut = true
		}
	}
	return loggedOut
}

// leavingType marks a player whose PlayerRef was removed. They keep it until no game code is running and they can
// be logged out, so that hooks see this logout as they see any other.
var (
	leavingType = ecs.Define("world.Leaving", Empty)
	withLeaving = ecs.All(leavingType)
)

// keepingPlayerRef makes a change to an entity's components, in a way that cannot part a player from their session.
func (p *patch) keepingPlayerRef(row ecs.Entity, change func()) {
	if !p.durable || !PlayerRefType.Has(p.store, row) { // In lockstep nobody has a session.
		change()
		return
	}
	before := *PlayerRefType.Peek(p.store, row)
	if leavingType.Has(p.store, row) { // To the change it is gone, and putting one back calls the logout off.
		leavingType.Remove(p.store, row)
		PlayerRefType.Remove(p.store, row)
	}
	change()
	if after := PlayerRefType.Peek(p.store, row); after == nil {
		PlayerRefType.Put(p.store, row, before)
		leavingType.Ensure(p.store, row)
	} else if after.session() != before.session() {
		after = PlayerRefType.Get(p.store, row)
		after.Node, after.Session = before.Node, before.Session
	}
}

// logOut leaves a player who cannot be read where they are, since their hooks must not run. Their silence logs them out
// once they can be.
func (p *patch) logOut(row ecs.Entity, why string) {
	if p.store.Unreadable(row) != nil {
		return
	}
	p.begin()
	defer p.out.sendBlockWrites()
	if p.greet(row); !p.store.Alive(row) {
		return
	}
	p.out.notifyPlayer(row, wire.LoggedOut, why)
	p.runHooks(p.world.game.hooks.removed, row, func(h *hook, e Entity) { h.Removed(e, ecs.Unload) })
	if p.flush(); !p.store.Alive(row) {
		return
	}
	p.dismount(row)
	p.setDownRiders(row)
	h := p.store.Copy(row)
	p.discard(row, ecs.Unload)
	takeOffline(h, p.world.spec.Name, p.tick)
	p.out.send(homecoming(h))
}

// homecoming returns the parcel that brings a player who has left their world to their UUID's home.
func homecoming(h *ecs.Holder) wire.Parcel {
	body := crossing{reason: ecs.Load, way: fromAnotherWorld}.append(nil)
	body.Bytes(h.AppendBinary(nil, false))
	return wire.Parcel{
		Kind: wire.Arrival, To: region.Key{ID: region.HomeOf(h.Ref[:])},
		Carries: []wire.Identity{{Ref: h.Ref, NetworkID: h.NetworkID}}, Body: body,
	}
}

// takeOffline makes a player's holder ready for storage, but for its transient data.
func takeOffline(h *ecs.Holder, world string, tick int64) {
	for _, t := range []ecs.Component{PlayerRefType, attachedType, arrivingType, travellingType, leavingType} {
		h.RemoveNamed(t.Untyped().Name())
	}
	lastWorldType.In(h).Put(lastWorld{world})
	if list := timersType.In(h).Get(); list != nil {
		for i := range list.Waiting {
			list.Waiting[i].Due -= tick
		}
	}
}

// offlineDocument returns the document of a connected player as it would be had they logged out after a tick, and false
// for that of any other entity.
func (w *World) offlineDocument(document []byte, tick int64) ([]byte, bool) {
	if !bytes.Contains(document, []byte(`"`+PlayerRefType.Name()+`":`)) && !verbatim.Sealed(document) {
		return nil, false
	}
	h, err := verbatim.ReadTrusted(w.game.components, document)
	if err != nil || !h.Has(PlayerRefType) {
		return nil, false
	}
	takeOffline(h, w.spec.Name, tick)
	if h, err = w.game.components.DecodeBinary(h.AppendBinary(nil, false), false); err != nil {
		return nil, false
	}
	return verbatim.Player(w.game.components, h), true
}

// storePlayer saves the player in a parcel that [patch.Disconnect] made.
func (g *Game) storePlayer(storage door.PlayerStorage, parcel wire.Parcel) error {
	r := wire.Reader{Rest: parcel.Body}
	readCrossing(&r)
	h, err := g.components.DecodeBinary(r.Bytes(), false)
	if err == nil {
		storage.Save(h)
	}
	return err
}

// SendTravellers sends off those whom [Entity.Teleport] has bound for another world, and logs out those whose
// PlayerRef was removed.
func (p *patch) SendTravellers() {
	for _, row := range p.rows(withTravelling) {
		if !p.store.Alive(row) {
			continue
		}
		to := *travellingType.Peek(p.store, row)
		travellingType.Remove(p.store, row)
		if err := p.teleport(row, &edit{Edit: &wire.Edit{World: to.World}, position: to.Position}); err != nil {
			p.faults.report(fmt.Errorf("entity %v: %w", p.store.Ref(row), err))
		}
	}
	for _, row := range p.rows(withLeaving) {
		if p.store.Alive(row) {
			p.logOut(row, "the game has logged the player out")
		}
	}
}

// Fleeting returns a part that keeps a message from waiting for a player who is offline. It returns to its sender
// instead, as a [Question] does.
func (m *Message[T]) Fleeting() Part {
	return part(func(r *registrar) {
		m.register(r)
		r.claim("fleeting message", m.name, m)
	})
}

// waits reports whether a message should wait for an offline player. If their mail is full, only one that has nobody to
// return to does, such as a refund: there cannot be more of those than the player sent.
func (g *Game) waits(parcel wire.Parcel, full bool) bool {
	m, err := g.readMessage(&parcel)
	if err != nil || m.form == messageReturned || m.from == m.to {
		return true
	}
	_, fleeting := declared[Part](g, "fleeting message", m.name)
	_, question := declared[Part](g, "question", m.name)
	return !full && !fleeting && !question
}
