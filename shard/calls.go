package shard

import (
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/patch/seed"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Call is a durable call to a service. It wants a [Region.Answer], for as long as this owner has the region. The next
// owner is given it again, with the same key.
type Call struct {
	*wire.Call
	Job engine.Job
}

// calls is a map region's part in calling services. The patch keeps the calls themselves.
type calls struct {
	d       *delivery
	patch   engine.Patch
	collect func(cause)
	// made counts those of this owner.
	made uint64
	// answers wait for a hold to lift.
	answers []answer
}

type answer struct {
	call  *wire.Call
	reply []byte
}

// seal gives a new call its trace, and a key that no other has had. The patch's key would come round again: in a paused
// tick, after a rewind, and in another cluster with the same seed. The fence's token is random.
func (cs *calls) seal(body []byte, why cause) []byte {
	call, _ := wire.DecodeCall(body) // The patch has just encoded it.
	f := &cs.d.saver.fence
	cs.made++
	owner := seed.Seed{Hi: f.Token, Lo: xxh3.HashString(f.Region.String())}
	call.Key, call.Trace = owner.Derive(ecs.Ref{}, f.Epoch, f.Timeline, cs.made).Ref(), why.trace
	return call.Encode()
}

// start has new calls made once they are durable, and those that the region was loaded with.
func (cs *calls) start() {
	d := cs.d
	for _, call := range cs.patch.TakeCalls() {
		job, err := engine.JobOf(d.config.Game, call)
		if err != nil {
			d.unread.note(fmt.Errorf("a call is kept for a build that can make it: %w", err))
			continue
		}
		d.saver.held.calls, d.saver.wantCommit = append(d.saver.held.calls, Call{call, job}), true
		d.saver.trace(call.Trace)
	}
}

// finish gives the patch the answers that have come, unless the world is being held still to be read. A step lets them
// in while it runs a tick.
func (cs *calls) finish() {
	d := cs.d
	if hold := d.clock.Hold; hold != HoldNothing && hold != HoldWrites && !d.config.PromptAnswers {
		return
	}
	for _, a := range cs.answers {
		cs.patch.Answer(a.call.Key, a.reply)
		cs.collect(cause{trace: a.call.Trace})
		d.activity++
	}
	cs.answers = nil
}

// Answer ends a call with the reply that its job gave.
func (r *Region) Answer(call Call, reply []byte) {
	if m, ok := r.role.(*mapRegion); ok && !r.d.saver.stopped() {
		m.calls.answers = append(m.calls.answers, answer{call.Call, reply})
	}
}
