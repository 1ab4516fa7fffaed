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
func (p *patch) checkReadable(row ecs.Entity) {
	mark := asideType.Peek(p.store, row)
	if cause := p.store.Unreadable(row); cause != nil {
		if mark == nil {
			asideType.Put(p.store, row, aside{unreadableCause + cause.Error()})
		}
		p.faults.cannotRead("an entity", fmt.Errorf("entity %v is set aside: %w", p.store.Ref(row), cause))
	} else if mark != nil && strings.HasPrefix(mark.Cause, unreadableCause) {
		asideType.Remove(p.store, row)
	}
}

// Unreadable describes something that waits for a build which can read it, or returns nil. The error matches
// [codec.ErrNewer] if the patch has ever met data from a newer build.
func (p *patch) Unreadable() error {
	if p.faults.newer != nil {
		return p.faults.newer
	}
	for row := range p.store.Entities(setAsideRows) {
		if cause := p.store.Unreadable(row); cause != nil {
			return fmt.Errorf("entity %v is set aside: %w", p.store.Ref(row), cause)
		}
	}
	if blocks := p.blocks.unreadable; len(blocks) > 0 {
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
func (p *patch) checkPlayable(row ecs.Entity) error {
	if cause := p.store.Unreadable(row); cause != nil {
		return refuseUnreadable("entity "+p.store.Ref(row).String(), cause)
	}
	return nil
}

// keepMessage leaves a message on its unreadable target, as a timer that is due as soon as the target is back at work.
func (p *patch) keepMessage(m *message) outcome {
	if list := timersType.Peek(p.store, m.row); list != nil && len(list.Waiting) >= maxKeptMessages {
		return untaken
	}
	p.addTimer(m, p.tick)
	return taken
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
	b.patch.faults.cannotRead("a block", b.unreadable[at])
}
