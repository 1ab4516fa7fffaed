package actors

import (
	"errors"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

func refusedAs(err error, cause wire.Cause) bool {
	refusal, ok := errors.AsType[*wire.Refusal](err)
	return ok && refusal.Cause == cause
}

// retriable turns an error of storage into a refusal that says to try again.
func retriable(err error) error {
	if _, refused := errors.AsType[*wire.Refusal](err); err == nil || refused {
		return err
	}
	return wire.Refuse(wire.Unavailable, "storage: %v", err)
}

func unavailable(format string, args ...any) shard.Outcome {
	return shard.NewOutcome(region.Key{}, nil, wire.Refuse(wire.Unavailable, format, args...))
}
