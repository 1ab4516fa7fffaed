package shard

import (
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

const (
	// maxForwards bounds the regions through which an input follows its player.
	maxForwards = 4
	// A region holds up to maxHeld inputs for each of maxExpected players who have yet to arrive, for about heldLife.
	maxHeld     = 16
	maxExpected = 4096
	heldLife    = time.Second
)

// heldInputs are those that have overtaken their player, whose crossing waits for a commit.
type heldInputs struct {
	inputs []wire.Input
	since  time.Time
}

// Input takes a player's input or heartbeat, which nothing stores or repeats. If the player has just left it is sent
// after them, and if they are not here it is also held for a moment. Its sequence number keeps it from counting twice.
func (r *Region) Input(in wire.Input) {
	switch {
	case r.closing != 0:
	case r.vault[in.Player] != nil:
		r.tell(wire.Notice{Kind: wire.LoggedOut, To: in.Session, Text: "the player is offline"})
	case r.patch == nil:
	case r.patch.Has(in.Player):
		r.applyInput(&in)
	default:
		r.holdInput(in)
		if to := r.trails[in.Player].to; to != (region.Key{}) && in.Forwards < maxForwards {
			in.To, in.Forwards = to, in.Forwards+1
			r.ready.Inputs = append(r.ready.Inputs, in)
		}
	}
}

func (r *Region) applyInput(in *wire.Input) {
	heartbeat := in.Name == ""
	if r.clock.Paused {
		in.Name = "" // Or a world with players would never come to rest.
	}
	if heartbeat || in.Forwards > 0 {
		r.announce(in.Player)
	}
	if err := r.patch.Input(in); err != nil {
		r.tell(wire.Notice{Kind: wire.TakenOver, To: in.Session, Text: err.Error()})
	} else if in.Name != "" {
		r.collect(cause{})
	}
}

// announce tells a player's session that they are here. That needs no commit: they were durably sent here.
func (r *Region) announce(player ecs.Ref) {
	if notice, ok := r.patch.Whereabouts(player); ok {
		r.ready.Notices = append(r.ready.Notices, notice)
	}
}

func (r *Region) holdInput(in wire.Input) {
	held := r.ahead[in.Player]
	if held.inputs == nil && len(r.ahead) >= maxExpected {
		return
	}
	if len(held.inputs) == maxHeld {
		held.inputs = slices.Delete(held.inputs, 0, 1)
	}
	if r.now.Sub(held.since) > heldLife {
		held.inputs = nil
	}
	r.ahead[in.Player] = heldInputs{append(held.inputs, in), r.now}
}

// receivePlayers tells the sessions of the players in an arrival where they are, and applies what came ahead of them.
func (r *Region) receivePlayers(p *post) {
	if !r.patch.HasPlayers() {
		return
	}
	for _, id := range p.Carries {
		r.announce(id.Ref)
		held := r.ahead[id.Ref]
		delete(r.ahead, id.Ref)
		for i := 0; i < len(held.inputs) && r.now.Sub(held.since) <= heldLife && r.patch.Has(id.Ref); i++ {
			r.applyInput(&held.inputs[i])
		}
	}
}

func (r *Region) forgetInputs() {
	for player, held := range r.ahead {
		if r.now.Sub(held.since) > heldLife {
			delete(r.ahead, player)
		}
	}
}
