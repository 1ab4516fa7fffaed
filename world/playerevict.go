package world

import (
	"bytes"
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// evictPlayer returns the parcel that logs out a stored entity of a world that is not hosted, and false if it is not a
// player. No hook runs, since there is no world to run it in. Tick is the one from which the entity's timers count.
func (g *Game) evictPlayer(world string, tick int64, entity []byte) (_ wire.Parcel, _ bool, err error) {
	if !bytes.Contains(entity, []byte(PlayerType.Name())) { // PlayerRef's name begins with this too.
		return wire.Parcel{}, false, nil
	}
	defer func() {
		if cause := recover(); cause != nil { // A codec's hooks are game code.
			err = fmt.Errorf("a codec panicked%s: %v", panicSite(), cause)
		}
	}()
	h, err := g.components.DecodeBinary(entity, false)
	if err != nil || !h.Has(PlayerRefType) && !h.Has(PlayerType) {
		return wire.Parcel{}, false, err
	}
	takeOffline(h, world, tick)
	return logoutParcel(h), true, nil
}

// evictArriving is evictPlayer for an Arrival that has reached a region of such a world. It returns a parcel for each
// entity inside, or none if they include no player. The others lose their mounts, and stay with that region.
func (g *Game) evictArriving(at region.Key, arrival wire.Parcel) (parcels []wire.Parcel, _ error) {
	r := wire.Reader{Rest: arrival.Body}
	c, tick, found := readCrossing(&r), arrival.Tick, false
	if c.way == fromAnotherWorld {
		tick = c.clock
	} else {
		c.way = byPosition
	}
	for _, id := range arrival.Carries {
		entity := r.Bytes()
		parcel, player, err := g.evictPlayer(at.World, tick, entity)
		if err != nil {
			return nil, fmt.Errorf("entity %v: %w", id.Ref, err)
		}
		if found = found || player; !player {
			body := c.append(nil)
			body.Bytes(entity)
			parcel = arrival
			parcel.To, parcel.Target, parcel.Carries, parcel.Body = at, ecs.Ref{}, []wire.Identity{id}, body
		}
		parcels = append(parcels, parcel)
	}
	if !found || r.Err != nil {
		return nil, r.Err
	}
	return parcels, nil
}
