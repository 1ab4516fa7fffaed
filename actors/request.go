package actors

import (
	"context"
	"crypto/sha256"

	"github.com/google/uuid"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/broadcast"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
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

func (n *Node) result(outcome shard.Outcome) (Result, error) {
	if err := outcome.Err(); err != nil {
		return Result{}, err
	}
	owner, _ := n.members.View().Owner(outcome.Region)
	return Result{outcome.Body, outcome.Region, owner.Name}, nil
}

// site returns the region that holds an edit's block or dead letters.
func (n *Node) site(edit *wire.Edit) (region.Key, error) {
	w, err := n.served(edit.World)
	if err != nil {
		return region.Key{}, err
	}
	if edit.Verb != wire.GetBlock && edit.Verb != wire.PutBlock {
		return broadcast.Home(w.name), nil
	}
	at := ecs.Vec3{X: float64(edit.Block[0]), Y: float64(edit.Block[1]), Z: float64(edit.Block[2])}
	return region.Key{World: w.name, ID: engine.RegionAt(w.World, at)}, nil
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
		return n.result(n.readEntity(ctx, edit.Ref, body))
	}
	site, err := n.site(&edit)
	if err != nil {
		return Result{}, err
	}
	return n.result(n.callRegion(ctx, methodRead, site, body))
}

// readEntity chases an entity until a region that holds it has replied.
func (n *Node) readEntity(ctx context.Context, ref ecs.Ref, body []byte) shard.Outcome {
	var r retry
	for outcome := (shard.Outcome{}); ; {
		at := outcome.Region
		if at == (region.Key{}) {
			found := n.locator.await(ctx, wire.Identity{Ref: ref}, r.attempts > 0)
			if found.Verdict == shard.Absent {
				return shard.NewOutcome(at, nil, wire.Refuse(wire.Absent, "there is no entity %s", ref))
			}
			at = found.Region
		}
		if outcome = shard.NewOutcome(region.Key{}, nil, errUnsure); at != (region.Key{}) {
			outcome = n.tryRegion(ctx, r.patience(methodRead), methodRead, at, body)
		}
		if outcome.Cause != wire.Unavailable || !r.again(ctx, n) {
			return outcome
		}
	}
}

// Write carries out an edit, and replies once it is durable. id names the entity, except in a spawn or a block edit.
// After a refusal as [wire.Unavailable] the write may still take effect: repeat it with the same Key to find out.
func (n *Node) Write(ctx context.Context, once Once, id wire.Identity, edit wire.Edit) (Result, error) {
	order := shard.Order{Task: shard.TaskEdit, Edit: edit}
	var err error
	switch edit.Verb {
	case wire.Spawn:
		_, err = n.served(edit.World)
	case wire.PutBlock, wire.DropDeadLetter, wire.RedirectDeadLetter:
		order.Site, err = n.site(&edit)
	default:
		order.Edit.NetworkID = id.NetworkID
		order.Edit.Ref, err = n.locator.resolve(ctx, id)
		// An earlier try with this key may be what removed the entity.
		if refusedAs(err, wire.Absent) && once.Key != "" {
			return n.submit(ctx, once, shard.Order{Task: shard.TaskRefuse, Edit: wire.Edit{Body: []byte(err.Error())}})
		}
	}
	if err == nil && edit.Verb == wire.Teleport && edit.World != "" && n.worlds[edit.World] == nil {
		err = wire.Refuse(wire.Invalid, "World: there is no world %.100q", edit.World)
	}
	if err == nil {
		err = engine.CheckEdit(n.config.Game, &order.Edit)
	}
	if err == nil && edit.Verb == wire.Spawn {
		err = n.placeSpawn(&order)
	}
	if err != nil {
		return Result{}, err
	}
	return n.submit(ctx, once, order)
}

// placeSpawn gives a checked spawn its UUID and its region. Only a UUID that the caller chose can be taken already.
func (n *Node) placeSpawn(order *shard.Order) error {
	holder, _, err := n.config.Game.Components().DecodeDocument(order.Edit.Body)
	if err != nil {
		return wire.Refuse(wire.Invalid, "%v", err)
	}
	if holder.Ref.IsZero() {
		holder.Ref = ecs.Ref(uuid.New())
	} else {
		order.Task = shard.TaskClaim
	}
	order.Edit.Ref = holder.Ref
	order.Site = engine.Arrival(n.World(order.Edit.World), holder, ecs.Spawn).To
	return nil
}

// Inject puts a parcel into a world, and replies once it is durable there. An entity that exists already is
// refused as [wire.Exists].
func (n *Node) Inject(ctx context.Context, once Once, world string, parcel wire.Parcel) error {
	if _, err := n.served(world); err != nil {
		return err
	}
	order := shard.Order{Task: shard.TaskInject, Parcel: parcel, Site: parcel.To}
	if !parcel.Target.IsZero() {
		order.Site = region.Key{World: world, ID: region.HomeOf(parcel.Target[:])}
	}
	if len(parcel.Carries) > 0 {
		order.Task, order.Edit.Ref = shard.TaskClaim, parcel.Carries[0].Ref
	}
	_, err := n.submit(ctx, once, order)
	return err
}

// Remember returns the value that was first given with a key, which makes any action that can be resumed from that
// value safe to repeat.
func (n *Node) Remember(ctx context.Context, once Once, value []byte) ([]byte, error) {
	if once.Key == "" {
		return value, nil
	}
	result, err := n.submit(ctx, once, shard.Order{Task: shard.TaskRemember, Edit: wire.Edit{Body: value}})
	return result.JSON, err
}

func (n *Node) submit(ctx context.Context, once Once, order shard.Order) (Result, error) {
	return n.result(n.order(ctx, once, order))
}

func (n *Node) order(ctx context.Context, once Once, order shard.Order) shard.Outcome {
	order.Key, order.Print, order.Named = shard.OrderKey(uuid.New()), once.Print, once.Key != ""
	if order.Named {
		sum := sha256.Sum256([]byte(once.Key))
		order.Key = shard.OrderKey(sum[:])
	}
	order.Trace = traceOf(ctx)
	deadline := n.now().Add(shard.OrderLife)
	ctx, cancel := context.WithTimeout(ctx, shard.OrderLife)
	defer cancel()
	var body wire.Writer
	body.Int(deadline.Unix())
	return n.callRegion(ctx, methodSubmit, order.Key.Home(), append(body, order.Encode()...))
}
