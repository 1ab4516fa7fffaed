package actors

import (
	"context"

	"github.com/google/uuid"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/broadcast"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// Once makes a write safe to repeat. With no Key, the write still takes effect at most once in one call.
type Once struct {
	// Key is the caller's name for the write. It is remembered for ten minutes.
	Key string
	// Print is a digest of the request. The same Key with another Print is refused.
	Print uint64
}

// Result is the reply to a read or a write, and where it was carried out.
type Result struct {
	JSON   []byte
	Region region.Key
	Node   string
}

// site returns the region that holds an edit's block or dead letters.
func (r *registry) site(edit *wire.Edit) (region.Key, error) {
	w, err := r.find(edit.World)
	if err != nil {
		return region.Key{}, err
	}
	if !edit.Verb.AtBlock() {
		return broadcast.Home(w.ID()), nil
	}
	at := ecs.Vec3{X: float64(edit.Block[0]), Y: float64(edit.Block[1]), Z: float64(edit.Block[2])}
	return region.Key{World: w.ID(), ID: engine.RegionAt(w.World, at)}, nil
}

// Read carries out an edit that changes nothing, on a block or on the entity with either id. It replies with state
// that was current and durable at some moment during the call.
func (n *Node) Read(ctx context.Context, id wire.Identity, edit wire.Edit) (_ Result, err error) {
	if edit.NetworkID = id.NetworkID; edit.Verb.OnEntity() {
		if edit.Ref, err = n.locator.resolve(ctx, id); err != nil {
			return Result{}, err
		}
	}
	if err := engine.CheckEdit(n.config.Game, &edit); err != nil {
		return Result{}, err
	}
	var body wire.Writer
	if body.Edit(&edit); edit.Verb.OnEntity() {
		return n.peers.result(n.requests.readEntity(ctx, edit.Ref, body))
	}
	site, err := n.worlds.site(&edit)
	if err != nil {
		return Result{}, err
	}
	return n.peers.result(n.peers.callRegion(ctx, methodRead, site, body))
}

// Write carries out an edit, and replies once it is durable. id names the entity, except in a spawn or a block edit.
// After a refusal as [wire.Unavailable] the write may still take effect: repeat it with the same Key to find out.
func (n *Node) Write(ctx context.Context, once Once, id wire.Identity, edit wire.Edit) (Result, error) {
	order := shard.Order{Task: shard.TaskEdit, Edit: edit}
	var spawnIn *hostedWorld
	var err error
	switch edit.Verb {
	case wire.Spawn:
		spawnIn, err = n.worlds.find(edit.World)
	case wire.PutBlock, wire.DropDeadLetter, wire.RedirectDeadLetter:
		order.Site, err = n.worlds.site(&edit)
	default:
		order.Edit.NetworkID = id.NetworkID
		order.Edit.Ref, err = n.locator.resolve(ctx, id)
		// An earlier try with this key may be what removed the entity.
		if refusedAs(err, wire.Absent) && once.Key != "" {
			refusal := shard.Order{Task: shard.TaskRefuse, Edit: wire.Edit{Body: []byte(err.Error())}}
			return n.requests.submit(ctx, once, refusal)
		}
	}
	if err == nil && edit.Verb == wire.Teleport && edit.World != "" && n.worlds.get(edit.World) == nil {
		err = wire.Refuse(wire.Invalid, "World: there is no world %.100q", edit.World)
	}
	if err == nil {
		err = engine.CheckEdit(n.config.Game, &order.Edit)
	}
	if err == nil && edit.Verb == wire.Spawn {
		err = placeSpawn(&order, spawnIn.World)
	}
	if err != nil {
		return Result{}, err
	}
	return n.requests.submit(ctx, once, order)
}

// placeSpawn gives a checked spawn its UUID and its region. Only a name, or a UUID that the caller chose, can be
// taken already.
func placeSpawn(order *shard.Order, w *world.World) error {
	holder, _, err := w.Game().Components().DecodeDocument(order.Edit.Body)
	if err != nil {
		return wire.Refuse(wire.Invalid, "%v", err)
	}
	if name := world.NameType.In(holder).Get(); name != nil && holder.Ref.IsZero() {
		holder.Ref = w.RefOf(*name)
	}
	if holder.Ref.IsZero() {
		holder.Ref = ecs.Ref(uuid.New())
	} else {
		order.Task = shard.TaskClaim
	}
	order.Edit.Ref = holder.Ref
	order.Site = engine.SpawnSite(w, holder)
	return nil
}

// Inject puts a parcel into a world, and replies once it is durable there. An entity that exists already is
// refused as [wire.Exists].
func (n *Node) Inject(ctx context.Context, once Once, world string, parcel wire.Parcel) error {
	w, err := n.worlds.find(world)
	if err != nil {
		return err
	}
	order := shard.Order{Task: shard.TaskInject, Parcel: parcel, Site: parcel.To}
	if !parcel.Target.IsZero() {
		order.Site = region.Key{World: w.ID(), ID: region.HomeOf(parcel.Target[:])}
	}
	if len(parcel.Carries) > 0 {
		order.Task, order.Edit.Ref = shard.TaskClaim, parcel.Carries[0].Ref
	}
	_, err = n.requests.submit(ctx, once, order)
	return err
}

// Remember returns the value that was first given with a key, which makes any action that can be resumed from that
// value safe to repeat.
func (n *Node) Remember(ctx context.Context, once Once, value []byte) ([]byte, error) {
	if once.Key == "" {
		return value, nil
	}
	result, err := n.requests.submit(ctx, once, shard.Order{Task: shard.TaskRemember, Edit: wire.Edit{Body: value}})
	return result.JSON, err
}
