package world

import (
	"context"
	"errors"
	"io/fs"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// InstanceSpec says what world to make from a template. Most games use it through package game/instance.
type InstanceSpec struct {
	// Template is the Name in a world file that has "Template": true. Name is the new world's, which no other may have.
	Template, Name string
	// Seed is nil for the template's.
	Seed *int64
	// Settings, unless empty, is a JSON object like a world file's. It replaces only the keys that it gives.
	Settings codec.Raw
	// EmptySeconds, unless zero, has the instance deleted once it has had no connected player for that long.
	EmptySeconds int
}

// instanceHost is a cluster, as the services that it calls see it. Its errors are refusals.
type instanceHost interface {
	MakeInstance(ctx context.Context, key string, spec InstanceSpec) error
	DeleteWorld(ctx context.Context, world string) error
}

type instanceHostKey struct{}

// MakeInstance is for the function of a [Service], whose context and key it takes. It returns once the instance is
// open, and succeeds again if it is repeated. An error that another attempt would not mend is [Final], and if the name
// is taken it matches [fs.ErrExist].
func MakeInstance(ctx context.Context, key string, spec InstanceSpec) error {
	err := askHost(ctx, func(h instanceHost) error { return h.MakeInstance(ctx, key, spec) })
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok && refusal.Cause == wire.Exists {
		return Final(&wire.Refusal{Cause: wire.Exists, Detail: refusal.Detail, Err: fs.ErrExist})
	}
	return err
}

// DeleteWorld is for the function of a [Service], whose context it takes. It deletes the made world with a [World.ID],
// unless that has been done. An error that another attempt would not mend is [Final].
func DeleteWorld(ctx context.Context, id string) error {
	err := askHost(ctx, func(h instanceHost) error { return h.DeleteWorld(ctx, id) })
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok && refusal.Cause == wire.Absent {
		return nil
	}
	return err
}

func askHost(ctx context.Context, ask func(instanceHost) error) error {
	host, ok := ctx.Value(instanceHostKey{}).(instanceHost)
	if !ok {
		return Final(errors.New(`a run has one world: worlds are made and deleted only under "serve" and in worldtest`))
	}
	err := ask(host)
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok && refusal.Cause != wire.Unavailable {
		return Final(err)
	}
	return err
}
