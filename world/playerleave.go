package world

import (
	"bytes"
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/door"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/verbatim"
)

// HasPlayers reports whether any resident is a connected player.
func (ps *players) HasPlayers() bool { return ps.store.Contains(connected) }

// Disconnect logs a player out, unless another session has them by now. They come out of Drain as an Arrival for their
// UUID's home in the cluster.
func (ps *players) Disconnect(player ecs.Ref, session wire.Session) {
	if row, err := ps.playedBy(player, session); err == nil {
		ps.logOut(row, "the player has left")
	}
}

// CountSilence is to be called once a second. It logs out the players whose connections have been silent for more than
// so many calls, and reports whether there were any. The count travels with a player, and starts again after a crash.
func (ps *players) CountSilence(limit int) (loggedOut bool) {
	for _, row := range ps.rows(connected) {
		if !ps.store.Alive(row) {
			continue
		}
		input := PlayerInputType.Ensure(ps.store, row)
		if input.Silence++; int(input.Silence) > limit && ps.store.Unreadable(row) == nil {
			ps.logOut(row, fmt.Sprintf("nothing was heard from the connection for %d seconds", limit))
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

// logOut leaves a player who cannot be read where they are, since their hooks must not run. Their silence logs them out
// once they can be.
func (ps *players) logOut(row ecs.Entity, why string) {
	if ps.store.Unreadable(row) != nil {
		return
	}
	ps.begin()
	defer ps.out.sendBlockWrites()
	if ps.lifecycle.runAdded(row); !ps.store.Alive(row) {
		return
	}
	ps.out.notifyPlayer(row, wire.LoggedOut, why)
	ps.lifecycle.runHooks(ps.world.game.hooks.removed, row, func(h *hook, e Entity) { h.Removed(e, ecs.Unload) })
	if ps.lifecycle.flush(); !ps.store.Alive(row) {
		return
	}
	ps.seating.dismount(row)
	ps.seating.setDownRiders(row)
	h := ps.store.Copy(row)
	ps.discard(row, ecs.Unload)
	takeOffline(h, ps.world.label(), ps.tick)
	ps.out.send(logoutParcel(h))
}

// logoutParcel returns the parcel that brings a player who has left their world to their UUID's home.
func logoutParcel(h *ecs.Holder) wire.Parcel {
	body := crossing{reason: ecs.Load, way: fromAnotherWorld}.append(nil)
	body.Bytes(h.AppendBinary(nil, false))
	return wire.Parcel{
		Kind: wire.Arrival, To: region.Key{ID: region.HomeOf(h.Ref[:])},
		Carries: []wire.Identity{{Ref: h.Ref, NetworkID: h.NetworkID}}, Body: body,
	}
}

// onlineOnly lists the components that a logout takes from a player.
var onlineOnly = []ecs.Component{PlayerRefType, attachedType, arrivingType, travellingType, leavingType, kickType}

// takeOffline makes a player's holder ready for storage, but for its transient data.
func takeOffline(h *ecs.Holder, world string, tick int64) {
	left := lastWorld{Name: world}
	if player := PlayerRefType.In(h).Get(); player != nil {
		left.Username = player.Username
	}
	for _, t := range onlineOnly {
		h.RemoveNamed(t.Untyped().Name())
	}
	lastWorldType.In(h).Put(left)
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
	takeOffline(h, w.label(), tick)
	if h, err = w.game.components.DecodeBinary(h.AppendBinary(nil, false), false); err != nil {
		return nil, false
	}
	return verbatim.Player(w.game.components, h), true
}

// storePlayer saves the player in a parcel that [players.Disconnect] made.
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
// PlayerRef was removed, or who were kicked or banned.
func (ps *players) SendTravellers() {
	ps.expel()
	for _, row := range ps.rows(withTravelling) {
		if !ps.store.Alive(row) {
			continue
		}
		to := *travellingType.Peek(ps.store, row)
		travellingType.Remove(ps.store, row)
		if region.IsMade(to.World) && ps.editor.universe.World(to.World) == nil { // It has just been deleted.
			continue
		}
		if err := ps.editor.teleport(row, &edit{Edit: &wire.Edit{World: to.World}, position: to.Position}); err != nil {
			ps.faults.report(fmt.Errorf("entity %v: %w", ps.store.Ref(row), err))
		}
	}
	for _, row := range ps.rows(withLeaving) {
		if ps.store.Alive(row) {
			ps.logOut(row, "the game has logged the player out")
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

// waits reports whether a message should wait for an offline player. If their queue is full, only one that has nobody
// to return to does, such as a refund: there cannot be more of those than the player sent.
func (g *Game) waits(parcel wire.Parcel, full bool) bool {
	m, err := g.readMessage(&parcel)
	if err != nil || m.form == messageReturned || m.from == m.to {
		return true
	}
	_, fleeting := declared[Part](g, "fleeting message", m.name)
	_, question := declared[Part](g, "question", m.name)
	return !full && !fleeting && !question
}
