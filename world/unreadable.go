package world

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// A value is unreadable if a newer build gave it a higher Version, or if its codec fails or panics on it. Package ecs
// keeps such a value as bytes. Game code would find it missing, and might write over it, so none runs for its entity or
// block until a build that can read it takes the region, or an operator repairs it.

// unreadableCause starts the Cause of an entity that is set aside only until it can be read.
const unreadableCause = "this build cannot read it: "

// maxKeptMessages bounds the messages and timers that wait on such an entity. Further messages return to their senders.
const maxKeptMessages = 1000

var setAsideRows = ecs.All(asideType)

func isNewer(err error) bool { return errors.Is(err, codec.ErrNewer) }

// checkReadable follows the decoding of an entity. It sets the entity aside if a part of it could not be read, and puts
// it back to work if that was why another build set it aside.
func (v *validator) checkReadable(row ecs.Entity) {
	mark := asideType.Peek(v.store, row)
	if cause := v.store.Unreadable(row); cause != nil {
		if mark == nil {
			asideType.Put(v.store, row, aside{unreadableCause + cause.Error()})
		}
		v.faults.cannotRead("an entity", fmt.Errorf("entity %v is set aside: %w", v.store.Ref(row), cause))
	} else if mark != nil && strings.HasPrefix(mark.Cause, unreadableCause) {
		asideType.Remove(v.store, row)
	}
}

// Unreadable describes something that waits for a build which can read it, or returns nil. The error matches
// [codec.ErrNewer] if the patch has ever met data from a newer build.
func (sv *saver) Unreadable() error {
	if sv.faults.newer != nil {
		return sv.faults.newer
	}
	for row := range sv.store.Entities(setAsideRows) {
		if cause := sv.store.Unreadable(row); cause != nil {
			return fmt.Errorf("entity %v is set aside: %w", sv.store.Ref(row), cause)
		}
	}
	if blocks := sv.blocks.unreadable; len(blocks) > 0 {
		return blocks[slices.MinFunc(slices.Collect(maps.Keys(blocks)), ecs.BlockPos.Compare)]
	}
	return nil
}

// refuseUnreadable returns the refusal of a request that meets an unreadable value, or nil if cause is nil. A request
// that only needs a newer build is worth repeating.
func refuseUnreadable(what string, cause error) error {
	if cause == nil {
		return nil
	}
	kind, state := wire.Failed, "cannot be read, and is kept as it is"
	if isNewer(cause) {
		kind, state = wire.Unavailable, "waits for a node with a newer build"
	}
	return &wire.Refusal{Cause: kind, Detail: fmt.Sprintf("%s %s: %v", what, state, cause), Err: cause}
}

// checkPlayable refuses a request that would run game code for an entity that cannot be read.
func (v *validator) checkPlayable(row ecs.Entity) error {
	if cause := v.store.Unreadable(row); cause != nil {
		return refuseUnreadable("entity "+v.store.Ref(row).String(), cause)
	}
	return nil
}

// checkReadable follows a change of a block's components and meta, which may be nil.
func (b *blocks) checkReadable(at ecs.BlockPos, data *ecs.BlockHolder) {
	cause := data.Unreadable()
	if cause == nil {
		delete(b.unreadable, at)
		return
	}
	if b.unreadable == nil {
		b.unreadable = map[ecs.BlockPos]error{}
	}
	b.unreadable[at] = fmt.Errorf("the block at %v is set aside: %w", at, cause)
	b.region.faults.cannotRead("a block", b.unreadable[at])
}
