package world

import (
	"cmp"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/door"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/meta"
)

// startBan gives the ban of a player who is about to be stored its end, if it has only a length.
func startBan(h *ecs.Holder, now time.Time) { BanType.In(h).Get().start(now) }

// editOffline carries out a write on a stored player. Its error is a [*wire.Refusal], and then nothing has changed. No
// hook runs, since there is no world to run it in.
func (u *Universe) editOffline(g *Game, storage door.PlayerStorage, raw *wire.Edit) error {
	e, err := g.readEdit(raw)
	if err != nil {
		return err
	}
	h, err := storage.Load(e.Ref)
	if err != nil {
		return wire.Refuse(wire.Failed, "player %v cannot be loaded: %v", e.Ref, err)
	}
	if isNewer(h.Unreadable()) { // An edit may repair what is only damaged.
		return refuseUnreadable("player "+e.Ref.String(), h.Unreadable())
	}
	before := len(h.AppendBinary(nil, false))
	if err := u.changeOffline(h, &e); err != nil {
		return err
	}
	if size := len(h.AppendBinary(nil, false)); size > before && checkSize(size) != nil {
		return wire.Refuse(wire.TooLarge, "with this, %v", checkSize(size))
	}
	storage.Save(h)
	return nil
}

func (u *Universe) changeOffline(h *ecs.Holder, e *edit) error {
	lacks := func(kind string) error {
		return wire.Refuse(wire.Absent, "entity %v has no %s %.80q", e.Ref, kind, e.Name)
	}
	switch e.Verb {
	case wire.PutComponent:
		if t := e.component.Type(); t != nil && !keptOffline(t) {
			return wire.Refuse(wire.Absent, "%v is an offline player, and cannot have %s", e.Ref, e.Name)
		}
		h.PutValue(e.component)
	case wire.RemoveComponent:
		if !h.RemoveNamed(e.Name) {
			return lacks("component")
		}
	case wire.PutMeta:
		if err := ecs.EntityMeta.PutJSON(h.Meta(), e.Name, e.Body); err != nil {
			return wire.Refuse(wire.Invalid, "%v", err)
		}
		if key, known := ecs.EntityMeta.Lookup(e.Name); known && key.Lifetime != meta.Persistent {
			return wire.Refuse(wire.Absent, "%v is an offline player, and cannot have %s", e.Ref, e.Name)
		}
	case wire.RemoveMeta:
		if !ecs.EntityMeta.RemoveNamed(h.Meta(), e.Name) {
			return lacks("meta value")
		}
	case wire.Teleport:
		return u.teleportOffline(h, e)
	default:
		return wire.Refuse(wire.Absent, "%s is an offline player, and is in no world", e.Ref)
	}
	return nil
}

// keptOffline reports whether a component outlasts a logout.
func keptOffline(t *ecs.Type) bool {
	for _, dropped := range onlineOnly {
		if t == dropped.Untyped() {
			return false
		}
	}
	return !t.Is(ecs.Transient | ecs.Local)
}

// offlineUsername returns the one that a stored player last played under, or "".
func offlineUsername(h *ecs.Holder) string {
	if last := lastWorldType.In(h).Get(); last != nil {
		return last.Username
	}
	return ""
}

// teleportOffline sets where a stored player will next appear.
func (u *Universe) teleportOffline(h *ecs.Holder, e *edit) error {
	u.rehome(h)
	username := offlineUsername(h)
	last, _ := takeWhereabouts(h)
	to := u.World(cmp.Or(e.World, last))
	if to == nil {
		return wire.Refuse(wire.Invalid, "World: the player is offline and in no world that is hosted; name one")
	}
	at := &ecs.TransformType.In(h).Ensure().Position
	wayBackType.In(h).Get().after(departure{last, *at}, to).putIn(h)
	*at = to.confine(e.position)
	lastWorldType.In(h).Put(lastWorld{to.label(), username})
	return nil
}

// mailOffline returns the parcel that holds a caller's message for a stored player, and the world that they left.
func (g *Game) mailOffline(storage door.PlayerStorage, raw *wire.Edit) (_ wire.Parcel, world string, _ error) {
	e, err := g.readEdit(raw)
	if err != nil {
		return wire.Parcel{}, "", err
	}
	if h, _ := storage.Load(e.Ref); h != nil { // One who cannot be loaded can still be written to.
		world, _ = takeWhereabouts(h)
	}
	m := message{to: e.Ref, name: e.Name, value: e.message}
	return wire.Parcel{Kind: wire.Message, Target: e.Ref, Body: m.append(nil)}, world, nil
}

// takeBan carries out a message that puts or removes a stored player's [Ban], and reports whether it was one. Those
// cannot wait for a login.
func (g *Game) takeBan(storage door.PlayerStorage, parcel wire.Parcel) bool {
	m, err := g.readMessage(&parcel)
	if err != nil || m.form != messageSent || m.name != putCommand.name && m.name != removeCommand.name {
		return false
	}
	var command componentCommand
	if _, err := putCommand.codec.DecodeBinary(m.value, &command); err != nil || command.Component != BanType.Name() {
		return false
	}
	h, err := storage.Load(m.to)
	if err != nil {
		return false
	}
	if m.name == removeCommand.name {
		h.RemoveNamed(command.Component)
	} else if BanType.PutBinaryIn(h, command.Value) != nil {
		return false
	}
	storage.Save(h)
	return true
}
