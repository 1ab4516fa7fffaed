package gateway

import (
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/protocol"
)

const (
	// slack is how far a player may stray from the middle chunk of their window before it moves, so that one who
	// stands on an edge is not sent the same blocks again and again.
	slack = 4
	// firstFrameTime is how long a first frame waits for all of its regions.
	firstFrameTime = time.Second
	// keepAlive is the longest that a client goes without a frame.
	keepAlive = 900 * time.Millisecond
)

// viewer is what one player has been shown.
type viewer struct {
	conn    *conn
	session *actors.Session
	// offered is the sequence of the connection's last input. A higher one on the entity is an earlier session's.
	offered atomic.Int64
	spoke   time.Time
	sight
}

// sight is a viewer's knowledge of one scene, apart from any connection.
type sight struct {
	scene *scene
	id    uint64
	// since is when the player was first found in the scene.
	since time.Time
	// window is what the last frame showed, and held its chunks.
	window window
	held   []heldChunk
	// topics are the feeds of a window one chunk wider, which so have come by the time that they are looked at.
	topics  []wire.Topic
	renewed time.Time

	self     *entity
	secrets  uint64
	sequence int64
}

type heldChunk struct {
	*chunk
	// blocks is the version that the viewer has.
	blocks uint64
}

// show sends the player a frame of the scene that they are in. It writes in out, and returns that for use again.
func (v *viewer) show(out protocol.Records, in *scene) protocol.Records {
	if in == nil {
		if world := v.session.Region().World; world != "" {
			v.conn.close(websocket.StatusTryAgainLater, "this node does not host world %.64q", world)
		}
		return out
	}
	if v.scene != in {
		v.enterScene(in, v.session.NetworkID)
	}
	v.write(&out, v.session.Region().ID, v.offered.Load())
	if len(out) > 0 || in.now.Sub(v.spoke) >= keepAlive {
		v.spoke = in.now
		v.conn.send(websocket.MessageBinary, out)
	}
	return out
}

// echo shows the player their own entity between frames, if an input has taken effect on it. The next frame repeats
// the changes, which does no harm.
func (v *viewer) echo(out protocol.Records) protocol.Records {
	self, offered := v.self, v.offered.Load()
	if offered == v.sequence || self == nil || self.sequence <= v.sequence || self.sequence > offered ||
		self.chunk == nil {
		return out
	}
	at := chunkAt(self.Position)
	if !v.scene.covers(v.window, at) { // Their surroundings come with the next frame.
		return out
	}
	writeChunkHeader(&out, at)
	self.writeChanges(&out)
	v.writePrivate(&out, self, offered)
	v.conn.send(websocket.MessageBinary, out)
	return out
}

func (v *sight) enterScene(s *scene, id uint64) {
	v.leaveScene()
	v.scene, v.id = s, id
	s.own[id]++
}

func (v *sight) leaveScene() {
	s := v.scene
	if s == nil {
		return
	}
	for _, c := range v.held {
		s.release(c.chunk)
	}
	if s.own[v.id]--; s.own[v.id] == 0 {
		delete(s.own, v.id)
	}
	*v = sight{window: window{radius: v.window.radius}}
}

// write appends a frame. home is where the player's session last heard of them.
func (v *sight) write(out *protocol.Records, home region.ID, offered int64) {
	s, before := v.scene, v.window
	self := s.entities[v.id]
	if (self == nil || self.source == nil || self.source.topic.Region.ID != home) && home != 0 && !home.IsHome() {
		s.need(s.topic(home))
	}
	if self != nil {
		v.follow(self)
	}
	if s.now.Sub(v.renewed) >= sourceLife/3 {
		v.renewed = s.now
		for _, topic := range v.topics {
			s.need(topic)
		}
	}
	if !before.open {
		if self == nil || s.now.Sub(v.since) < firstFrameTime && slices.ContainsFunc(v.topics, s.feeds.Pending) {
			return
		}
		v.window.open = true
		out.Tag(protocol.Reset)
		out.Bytes([]byte(s.name))
	}
	if v.window != before {
		v.shift(out)
	}
	for i := range v.held {
		v.writeChunk(out, &v.held[i], before)
	}
	if self != nil {
		v.writeOwn(out, self, offered)
	}
}

// follow keeps the window's centre near the player.
func (v *sight) follow(self *entity) {
	s := v.scene
	if v.topics == nil {
		v.since = s.now
	} else if self.chunk.at == v.window.centre {
		return
	} else if d := s.world.Offset(middleOf(v.window.centre), self.Position); v.window.radius > 0 &&
		max(math.Abs(d.X), math.Abs(d.Z)) <= ecs.ChunkSize/2+slack {
		return
	}
	v.window.centre, v.topics, v.renewed = self.chunk.at, v.topics[:0], time.Time{}
	for at := range s.chunksAround(v.window.centre, v.window.radius+1) {
		if topic := s.topic(engine.RegionAt(s.world, middleOf(at))); !slices.Contains(v.topics, topic) {
			v.topics = append(v.topics, topic)
		}
	}
}

// shift lets go of the chunks that the window has left, and holds those that it has reached.
func (v *sight) shift(out *protocol.Records) {
	s := v.scene
	v.held = slices.DeleteFunc(v.held, func(c heldChunk) bool {
		if s.inside(v.window, c.chunk) {
			return false
		}
		for _, e := range c.stayers {
			e.writeExit(out)
		}
		if v.writeDepartures(out, c.chunk); c.blocks != 0 {
			c.writeHeader(out)
			out.Tag(protocol.Clear)
		}
		s.release(c.chunk)
		return true
	})
	for at := range s.chunksAround(v.window.centre, v.window.radius) {
		if !slices.ContainsFunc(v.held, func(c heldChunk) bool { return c.at == at }) {
			v.held = append(v.held, heldChunk{chunk: s.hold(at)})
		}
	}
}

func (v *sight) writeDepartures(out *protocol.Records, c *chunk) {
	for _, departure := range c.departures {
		if !v.scene.inside(v.window, departure.other) {
			departure.writeExit(out)
		}
	}
}

// writeChunk copies a chunk's shared records. Only the few entities that changed chunk are decided for each viewer.
func (v *sight) writeChunk(out *protocol.Records, c *heldChunk, before window) {
	s, start := v.scene, len(*out)
	c.writeHeader(out)
	empty := len(*out)
	if before == v.window || s.inside(before, c.chunk) {
		out.Raw(c.stayerChanges())
		v.writeDepartures(out, c.chunk)
	} else {
		out.Raw(s.stayerSnapshot(c.chunk))
	}
	for _, arrival := range c.arrivals {
		if s.inside(before, arrival.other) {
			arrival.writeChanges(out)
		} else {
			arrival.writeEnter(out)
		}
	}
	if c.blocks = s.writeBlocks(out, c.chunk, c.blocks); len(*out) == empty {
		*out = (*out)[:start]
	}
}

// writeOwn appends what the player alone is told. They see themselves in every frame, even in a crowd.
func (v *sight) writeOwn(out *protocol.Records, self *entity, offered int64) {
	if self.changed != 0 && !self.chunk.due {
		self.chunk.writeHeader(out)
		self.writeChanges(out)
	}
	v.writePrivate(out, self, offered)
}

func (v *sight) writePrivate(out *protocol.Records, self *entity, offered int64) {
	if v.self != self || v.secrets != self.secrets {
		v.self, v.secrets = self, self.secrets
		if len(self.private) > 0 {
			out.Tag(protocol.Private)
			out.Bytes(self.private)
		}
	}
	if self.sequence > v.sequence && self.sequence <= offered {
		v.sequence = self.sequence
		out.Tag(protocol.Applied)
		out.Uint(uint64(v.sequence))
	}
}
