package instancing

import (
	"context"
	"errors"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// Keeper is one node's hand in the worlds' records. It keeps nothing in memory. Its methods are safe for concurrent
// use, and to repeat after an error.
type Keeper struct {
	Storage cluster.Storage
	Catalog catalog.Catalog
	// Shard is what a region is loaded with.
	Shard shard.Config
	// Node is this node's ID, and Alive reports whether a member has one.
	Node  string
	Alive func(node string) bool
	Now   func() time.Time
	// Wake asks for a region to be given an owner.
	Wake func(region.Key)
	// Spread calls do with each number below n, perhaps with several at once, and returns their errors.
	Spread func(n int, do func(i int) error) error
}

// Begin takes a name for a world that this node is about to fill, and returns its record. If the request with the same
// Key has opened a world already, it returns the record of that one.
func (k *Keeper) Begin(ctx context.Context, made worldrecord.Made) (*worldrecord.Record, error) {
	made.Filler = k.Node
	fresh := worldrecord.New(made.Spec, "")
	fresh.Made = &made
	take := func(old *worldrecord.Record) (*worldrecord.Record, error) {
		repeated := old != nil && old.Made != nil && made.Key != "" && old.Made.Key == made.Key
		switch stage := old.Stage(); {
		case stage == worldrecord.Closed, k.abandoned(old):
			return &fresh, nil
		case old.ID() == made.ID, repeated && stage == worldrecord.Open:
			return old, nil
		case stage == worldrecord.Filling && old.Made != nil:
			return nil, &wire.Refusal{Cause: wire.Exists, Err: ErrFilling, Detail: "a world of that name is being made"}
		}
		return nil, wire.Refuse(wire.Exists, "there is a world %q already", fresh.Name)
	}
	return worldrecord.Replace(ctx, k.Storage, k.Now(), fresh.Name, take)
}

// ErrFilling is within the refusal of a name whose world is not open yet.
var ErrFilling = errors.New("the world is being filled")

func (k *Keeper) abandoned(r *worldrecord.Record) bool {
	return r.Stage() == worldrecord.Filling && r.Made != nil && r.Made.Filler != k.Node && !k.Alive(r.Made.Filler)
}

// Open follows the storing of a world's last region. It fails if the world has been given up meanwhile.
func (k *Keeper) Open(ctx context.Context, filled *worldrecord.Record) error {
	_, err := worldrecord.Change(ctx, k.Storage, k.Now(), *filled, func(r *worldrecord.Record) error {
		if !r.Populated {
			r.Populated, r.Clock = true, shard.Clock{Version: 1, Rate: r.Clock.Rate, Since: k.Now()}
		}
		return nil
	})
	if errors.Is(err, worldrecord.ErrClosed) {
		return wire.Refuse(wire.Unavailable, "world %q was deleted or given up while it was being made", filled.Name)
	}
	return err
}

// Find returns the ID of the world with a name or an ID, for [Keeper.Close], or a refusal if it cannot be deleted.
func (k *Keeper) Find(ctx context.Context, world string) (id string, _ error) {
	switch record, err := worldrecord.Read(ctx, k.Storage, world); {
	case err != nil:
		return "", err
	case record.Stage() != worldrecord.Open:
		return "", wire.Refuse(wire.Absent, "there is no world %.100q", region.NameOf(world))
	case record.Made == nil:
		return "", wire.Refuse(wire.Invalid, "world %q comes from a world file, and cannot be deleted", world)
	default:
		return record.ID(), nil
	}
}

// Close deletes the made world with an ID, unless that has been done.
func (k *Keeper) Close(ctx context.Context, id string) error {
	return k.closeIf(ctx, id, func(*worldrecord.Record) bool { return true })
}

// Abort is Close for a world that is still filling. One that has opened after all is left as it is.
func (k *Keeper) Abort(ctx context.Context, id string) error {
	return k.closeIf(ctx, id, func(r *worldrecord.Record) bool { return !r.Populated })
}

func (k *Keeper) closeIf(ctx context.Context, id string, should func(*worldrecord.Record) bool) error {
	closing := worldrecord.Record{Name: region.NameOf(id), Made: &worldrecord.Made{ID: id}}
	_, err := worldrecord.Change(ctx, k.Storage, k.Now(), closing, func(r *worldrecord.Record) error {
		r.Made.Closing = should(r)
		return nil
	})
	if errors.Is(err, worldrecord.ErrClosed) {
		return nil
	}
	return err
}
