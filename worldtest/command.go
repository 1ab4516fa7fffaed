package worldtest

import (
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// StartCommand is [Player.Command] with no waiting, and sets the world running. The command and all that follows from
// it happen in [World.Run], so a [World.Crash] can come in the middle. It is carried out once all the same.
func (p *Player) StartCommand(line string) {
	p.w.t.Helper()
	p.w.Run(0)
	p.session.Send(world.CommandInput, string(encode(p.w, "a command", codec.String, line)), func(o shard.Outcome) {
		if err := o.Err(); err != nil {
			p.w.cluster.Failf("the command %q was refused: %v", line, err)
		}
	})
}
