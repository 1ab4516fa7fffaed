package world

import (
	"bytes"
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// This file says what outlives a world that is deleted: its visitors, dead letters and calls to services. Each function
// returns the parcels that take those out. No hook runs, since there is no world to run it in.

// salvageRow is for a stored row. The region's last tick is the one from which timers count.
func (u *Universe) salvageRow(g *Game, key, value []byte, tick int64, transient bool) ([]wire.Parcel, error) {
	switch {
	case isEntityKey(key):
		return u.salvageEntity(g, value, crossing{reason: ecs.MigrateIn, clock: tick}, transient)
	case key[0] == keyDeadLetter, key[0] == keyCall:
		return u.salvage(g, wire.Parcel{Kind: wire.Write, Body: bytes.Clone(value)})
	}
	return nil, nil
}

// salvage is for an Arrival or a Write that was on its way to the world.
func (u *Universe) salvage(g *Game, parcel wire.Parcel) (out []wire.Parcel, _ error) {
	if parcel.Kind != wire.Arrival {
		if parcel.IsCall() || len(parcel.Body) > 0 && parcel.Body[0] == writeDeadLetter {
			parcel.To = u.list()[0].key(region.Home(0))
			out = append(out, parcel)
		}
		return out, nil
	}
	r := wire.Reader{Rest: parcel.Body}
	c := readCrossing(&r)
	if c.way != fromAnotherWorld {
		c.clock = parcel.Tick
	}
	for len(r.Rest) > 0 {
		one, err := u.salvageEntity(g, r.Bytes(), c, !parcel.Recovered)
		if err != nil {
			return nil, err
		}
		out = append(out, one...)
	}
	return out, r.Err
}

// mayHoldVisitor reports whether some bytes could include an entity that must be sent back.
func mayHoldVisitor(stored []byte) bool {
	return bytes.Contains(stored, []byte(PlayerRefType.Name())) || bytes.Contains(stored, []byte(wayBackType.Name()))
}

// salvageEntity sends an entity back, if it has a way back. A player who has none goes to the first world.
func (u *Universe) salvageEntity(g *Game, entity []byte, c crossing, transient bool) (_ []wire.Parcel, err error) {
	if !mayHoldVisitor(entity) {
		return nil, nil
	}
	defer func() {
		if cause := recover(); cause != nil { // A codec's hooks are game code.
			err = fmt.Errorf("a codec panicked%s: %v", panicSite(), cause)
		}
	}()
	h, err := g.components.DecodeBinary(entity, transient)
	if err != nil {
		return nil, err
	}
	to := u.sendBack(h)
	if to == nil && !h.Has(PlayerRefType) {
		return nil, nil
	} else if to == nil {
		to = u.list()[0]
		wayBack{}.putIn(h)
		ecs.TransformType.In(h).Ensure().Position = to.spec.SpawnPoint
	}
	h.RemoveNamed(attachedType.Name())
	h.Hops++
	parcel := to.arrival(h, c.reason)
	body := wire.Reader{Rest: parcel.Body}
	readCrossing(&body)
	parcel.Body = append(crossing{reason: c.reason, way: fromAnotherWorld, clock: c.clock}.append(nil), body.Rest...)
	return []wire.Parcel{parcel}, nil
}

// returnMessage returns the parcel that takes a message back to its sender, and false if it has been there already.
func (g *Game) returnMessage(parcel wire.Parcel) (wire.Parcel, bool) {
	m, err := g.readMessage(&parcel)
	if err != nil || m.form == messageReturned || m.from == m.to || m.from.IsZero() ||
		m.route != nil && m.route.urgency != ordinary {
		return wire.Parcel{}, false
	}
	back := message{stamp: stamp{m.to, m.tick, m.sequence}, form: messageReturned, name: m.name, value: m.value}
	return wire.Parcel{Kind: wire.Message, Target: m.from, Body: back.append(nil)}, true
}
