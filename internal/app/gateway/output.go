package gateway

import (
	"sync"

	"github.com/coder/websocket"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/protocol"
	"github.com/worldmesh/worldmesh/world"
)

// standpoint is where a player stood in their last frame, and the tick of that. Outputs read it without the hub's lock.
type standpoint struct {
	mu    sync.Mutex
	world *world.World
	at    ecs.Vec3
	tick  int64
}

func (s *standpoint) note(in *scene, self *entity) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tick = in.tick; self != nil {
		s.world, s.at = in.world, self.Position
	}
}

// hears reports whether the player is near enough for an output that their session has passed on, and their tick.
func (s *standpoint) hears(notice wire.Notice) (tick int64, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if notice.Output.Audience != wire.ToNearby {
		return s.tick, true
	}
	there := s.world != nil && s.world.ID() == notice.Region.World
	return s.tick, there && notice.Output.Reaches(s.world.Offset(notice.Output.At, s.at))
}

// sendOutput sends one in a frame of its own. Version 1 has no record for it, but its clients pass over a text frame
// of a type that they do not know.
func (p *player) sendOutput(notice wire.Notice) {
	tick, ok := p.standpoint.hears(notice)
	switch o := notice.Output; {
	case !ok:
	case p.dialect.words == nil:
		p.conn.sendJSON(protocol.TextOutput{Type: protocol.TypeOutput, Name: o.Name, Tick: o.Tick, Value: o.JSON})
	default:
		f := outputFrames.Get().(*frame)
		defer outputFrames.Put(f)
		f.start(p.dialect, tick)
		version2{f}.output(o)
		p.conn.send(websocket.MessageBinary, f.Records)
	}
}

var outputFrames = sync.Pool{New: func() any { return new(frame) }}
