// Package instance lets game code make and delete instances: private copies of a world, such as a party's dungeon.
//
//	instance.Enter(e, world.InstanceSpec{Template: "crypt", Name: "crypt-" + party, EmptySeconds: 60})
//
// A template is a world file with "Template": true, which is served beside the others. [world.Entity.GoBack] leads out
// of an instance, and so does its deletion.
package instance

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

// Plugin adds instances to a game.
var Plugin = world.Plugin{
	Name:     "instance",
	Parallel: true,
	Needs:    []string{"world.Players"},
	Parts:    []world.Part{entering.Replied(ecs.All(), arrive), making, deleting},
}

// A large template takes long to store, and no call should be given up while storage is away.
var patient = world.ServiceLimits{Timeout: 2 * time.Minute, Attempts: 10_000, MaxBackoff: 5 * time.Second}

var specCodec = codec.Derive(world.InstanceSpec{})

var (
	making   = world.DefineService("instance.Make", specCodec, world.Empty, makeInstance).With(patient)
	entering = world.DefineService("instance.Enter", specCodec, world.Empty, ensureInstance).With(patient)
	deleting = world.DefineService("instance.Delete", codec.String, world.Empty,
		func(ctx context.Context, _, id string) (struct{}, error) {
			return struct{}{}, world.DeleteWorld(ctx, id)
		}).With(patient)
)

func makeInstance(ctx context.Context, key string, spec world.InstanceSpec) (struct{}, error) {
	return struct{}{}, world.MakeInstance(ctx, key, spec)
}

// ensureInstance does not fail for a name that is taken: of a party that enters at once, only one makes the instance.
func ensureInstance(ctx context.Context, key string, spec world.InstanceSpec) (none struct{}, _ error) {
	if err := world.MakeInstance(ctx, key, spec); !errors.Is(err, fs.ErrExist) {
		return none, err
	}
	return none, nil
}

// Enter teleports an entity to the SpawnPoint of the instance with a name and a template, which is made first if there
// is none. All who enter one name at once end up together. If it cannot be made, a player is told why, and stays.
func Enter(e world.Entity, spec world.InstanceSpec) {
	if !tryEnter(e, spec) {
		entering.Call(e, spec)
	}
}

func tryEnter(e world.Entity, spec world.InstanceSpec) bool {
	w := e.Universe().World(spec.Name)
	return w != nil && spec.Template != "" && w.Template() == spec.Template && e.Teleport(w, w.Spec().SpawnPoint) == nil
}

func arrive(e world.Entity, reply world.Reply[world.InstanceSpec, struct{}]) {
	switch {
	case tryEnter(e, reply.Request): // It may be another's call that made it.
	case reply.Err != nil:
		e.Tell("You cannot enter %s: %v.", reply.Request.Name, reply.Err)
	case e.Universe().World(reply.Request.Name) != nil:
		e.Tell("You cannot enter %s: there is a world %[1]q already.", reply.Request.Name)
	default: // The reply has waited for a player who was offline.
		e.Tell("You cannot enter %s: it has closed.", reply.Request.Name)
	}
}

// Make has an instance made, soon after this tick. [Made] hears of the outcome.
func Make(e world.Entity, spec world.InstanceSpec) { making.Call(e, spec) }

// Made returns a part that calls handle once for each [Make], on the entity that called that. Unless it is given an
// error, such as for a name that is taken, the instance is in the [world.Universe] until it is deleted.
func Made(query ecs.Query, handle func(world.Entity, world.InstanceSpec, error)) world.Handler {
	return making.Replied(query, func(e world.Entity, reply world.Reply[world.InstanceSpec, struct{}]) {
		handle(e, reply.Request, reply.Err)
	})
}

// Delete has an instance or a lasting world deleted, soon after this tick. It may be the entity's own. Whoever has come
// into it goes back, and all else in it is gone.
func Delete(e world.Entity, w *world.World) { deleting.Call(e, w.ID()) }
