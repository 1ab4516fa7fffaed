// Package instance lets game code make and delete instances: private copies of a world, such as a party's dungeon.
//
//	instance.Enter(e, instance.Options{Template: "crypt", Name: "crypt-" + party, EmptySeconds: 60})
//
// A template is a world file with "Template": true, which is served beside the others. [world.Entity.GoBack] leads out
// of an instance, and so does its deletion.
package instance

import (
	"context"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

// Options says what instance to make.
type Options = world.InstanceSpec

// Plugin adds instances to a game.
var Plugin = world.Plugin{
	Name:     "instance",
	Parallel: true,
	Needs:    []string{"world.Players"},
	Parts:    []world.Part{entering.Replied(ecs.All(), arrive), making, deleting},
}

// A large template takes long to store, and no call should be given up while storage is away.
var patient = world.ServiceLimits{Timeout: 2 * time.Minute, Attempts: 10_000, MaxBackoff: 5 * time.Second}

var (
	making   = world.DefineService("instance.Make", codec.Derive(Options{}), world.Empty, makeInstance).With(patient)
	entering = world.DefineService("instance.Enter", codec.Derive(Options{}), world.Empty, makeInstance).With(patient)
	deleting = world.DefineService("instance.Delete", codec.String, world.Empty,
		func(ctx context.Context, _, id string) (struct{}, error) {
			return struct{}{}, world.DeleteWorld(ctx, id)
		}).With(patient)
)

func makeInstance(ctx context.Context, key string, o Options) (struct{}, error) {
	return struct{}{}, world.MakeInstance(ctx, key, o)
}

// Enter teleports an entity to the SpawnPoint of the instance with a name and a template, which is made first if there
// is none. All who enter one name at once end up together. If it cannot be made, a player is told why, and stays.
func Enter(e world.Entity, o Options) {
	if !tryEnter(e, o) {
		entering.Call(e, o)
	}
}

func tryEnter(e world.Entity, o Options) bool {
	w := e.Universe().World(o.Name)
	return w != nil && o.Template != "" && w.Template() == o.Template && e.Teleport(w, w.Spec().SpawnPoint) == nil
}

func arrive(e world.Entity, reply world.Reply[Options, struct{}]) {
	switch {
	case tryEnter(e, reply.Request): // It may be another's call that made it.
	case reply.Err != nil:
		e.Tell("You cannot enter %s: %v.", reply.Request.Name, reply.Err)
	default: // The reply has waited for a player who was offline.
		e.Tell("You cannot enter %s: it has closed.", reply.Request.Name)
	}
}

// Make has an instance made, soon after this tick. [Made] hears of the outcome.
func Make(e world.Entity, o Options) { making.Call(e, o) }

// Made returns a part that calls handle once for each [Make], on the entity that called that. Unless it is given an
// error, such as for a name that is taken, the instance is in the [world.Universe] until it is deleted.
func Made(query ecs.Query, handle func(world.Entity, Options, error)) world.Part {
	return making.Replied(query, func(e world.Entity, reply world.Reply[Options, struct{}]) {
		handle(e, reply.Request, reply.Err)
	})
}

// Delete has an instance or a lasting world deleted, soon after this tick. It may be the entity's own. Whoever has come
// into it goes back, and all else in it is gone.
func Delete(e world.Entity, w *world.World) { deleting.Call(e, w.ID()) }
