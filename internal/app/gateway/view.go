package gateway

import (
	"math"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

const (
	// slack is how far a player may walk out of the middle chunk of their window before it moves, so that one who
	// stands on an edge is not sent the same blocks again and again.
	slack = 4
	// firstFrameTime is how long a first frame waits for all of its regions.
	firstFrameTime = time.Second
)

// view is what one player's client knows of a scene. A frame is the difference between the two, or as much of it as
// the budget allows.
type view struct {
	scene  *scene
	id     uint64
	budget budget
	// found is when the player was first found in the scene, and framed is the time of the last frame.
	found, framed time.Duration

	window   window
	held     []heldChunk
	entities []shown
	slots    slots
	// secrets has a digest of those that the client has of an entity, if it has any.
	secrets map[*entity]uint64
	// topics are the feeds of a window one chunk wider, so that they have begun by the time that they are looked at.
	topics  []wire.Topic
	renewed time.Duration

	// self is the player's entity. The client has this version of its private components, and knows of this input.
	self           *entity
	privateVersion uint64
	sequence       int64
	ownSlot        uint32
}

type heldChunk struct {
	*chunk
	// blocks is the version that the client has.
	blocks uint64
}

// shown is an entity that a client has.
type shown struct {
	*entity
	// asOf is the last time at which the client's copy was right.
	asOf time.Duration
	slot uint32
}

func (v *view) enterScene(s *scene, id uint64) {
	v.leaveScene()
	v.scene, v.id = s, id
	s.own[id]++
}

func (v *view) leaveScene() {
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
	*v = view{window: window{radius: v.window.radius}, budget: v.budget}
}

// write appends a frame. home is the region that the player's session last knew them to be in, and offered is the
// sequence of the connection's last input.
func (v *view) write(f *frame, home region.ID, offered int64) {
	s, before := v.scene, v.window
	self := s.entities[v.id]
	if (self == nil || self.source == nil || self.source.topic.Region.ID != home) && home != 0 && !home.IsHome() {
		s.need(s.topic(home))
	}
	if self != nil {
		v.follow(self)
	}
	if v.window.centre != before.centre || !before.open || s.now-v.renewed >= sourceLife/3 {
		v.renewed = s.now
		for _, topic := range v.topics {
			s.need(topic)
		}
	}
	if !before.open {
		if self == nil || s.now-v.found < firstFrameTime && slices.ContainsFunc(v.topics, s.feeds.Pending) {
			return
		}
		v.window.open, v.framed = true, s.now
		f.encoding().world(describe(s.world))
	}
	if v.window != before {
		v.shift(f)
	}
	for i := range v.held {
		v.held[i].blocks = s.writeBlocks(f, v.held[i].chunk, v.held[i].blocks)
	}
	v.writeEntities(f, self)
	if v.framed = s.now; self != nil {
		v.writePrivate(f, self, offered)
	}
}

// writeEcho appends the player's own entity, between frames, if an input has taken effect on it. The next frame
// repeats the changes, which does no harm.
func (v *view) writeEcho(f *frame, offered int64) {
	// If the player is out of their window, they come with their surroundings in the next frame.
	if self := v.self; self != nil && v.shows(self, offered) && v.scene.inside(v.window, self.chunk) {
		v.writeEntity(f, shown{self, v.framed, v.ownSlot}, self.changedSince(v.framed), self)
		f.encoding().endEntities()
		v.writePrivate(f, self, offered)
	}
}

// shows reports whether the entity shows the effect of an input that the client is waiting for. A sequence above the
// last one offered is an earlier session's.
func (v *view) shows(self *entity, offered int64) bool {
	return self.sequence > v.sequence && self.sequence <= offered
}

// follow keeps the window's centre near the player.
func (v *view) follow(self *entity) {
	s := v.scene
	if v.topics == nil {
		v.found = s.now
	} else if self.chunk.at == v.window.centre {
		return
	} else if d := s.world.Offset(s.middleOf(v.window.centre), self.Position); v.window.radius > 0 &&
		max(math.Abs(d.X), math.Abs(d.Z)) <= ecs.ChunkSize/2+slack {
		return
	}
	v.window.centre, v.topics = self.chunk.at, v.topics[:0]
	for at := range s.chunksAround(v.window.centre, v.window.radius+1) {
		if topic := s.topic(engine.RegionAt(s.world, s.middleOf(at))); !slices.Contains(v.topics, topic) {
			v.topics = append(v.topics, topic)
		}
	}
}

// shift lets go of the chunks that the window has left, and holds those that it has reached.
func (v *view) shift(f *frame) {
	s := v.scene
	v.held = slices.DeleteFunc(v.held, func(c heldChunk) bool {
		if s.inside(v.window, c.chunk) {
			return false
		}
		f.clearBlocks(c.chunk, c.blocks)
		s.release(c.chunk)
		return true
	})
	for at := range s.chunksAround(v.window.centre, v.window.radius) {
		if !slices.ContainsFunc(v.held, func(c heldChunk) bool { return c.at == at }) {
			v.held = append(v.held, heldChunk{chunk: s.hold(at)})
		}
	}
	// With the middle first, the search for the nearest entities soon has them, and ties of urgency go to the nearer.
	away := func(c heldChunk) int32 {
		return s.x.apart(v.window.centre.X, c.at.X) + s.z.apart(v.window.centre.Z, c.at.Z)
	}
	slices.SortFunc(v.held, func(a, b heldChunk) int { return int(away(a) - away(b)) })
}

// writeEntities appends every exit, and the other changes that the budget allows.
func (v *view) writeEntities(f *frame, self *entity) {
	// An entity carries the client's asOf while this runs, which joins the two lists without a map for each client.
	for _, e := range v.entities {
		e.joined, e.joinedSlot = e.asOf, e.slot
	}
	candidates := v.gather(f.candidates[:0], self)
	for _, e := range v.entities {
		if e.joined != 0 {
			e.joined = 0
			f.encoding().exit(e)
			v.slots.release(e.slot)
			delete(v.secrets, e.entity)
		}
	}
	f.choose(candidates, &v.budget, v.framed, v.scene.now)
	v.entities = resized(v.entities, len(candidates))
	for i := range candidates {
		c := &candidates[i]
		if c.chosen {
			if c.asOf == 0 {
				c.slot = v.slots.take()
			}
			if c.stale != 0 {
				v.writeEntity(f, c.shown, c.stale, self)
			}
			if c.asOf = v.scene.now; c.entity == self {
				v.ownSlot = c.slot
			}
		}
		if c.asOf != 0 {
			v.entities = append(v.entities, c.shown)
		}
	}
	f.encoding().endEntities()
	f.candidates = candidates
}

// writeEntity appends some fields of an entity that the player may see.
func (v *view) writeEntity(f *frame, e shown, fields wire.Fields, self *entity) {
	var components []byte
	if fields&wire.FieldVisible != 0 {
		components = v.reveal(f, e.entity, self)
	}
	f.encoding().entity(e, fields, components)
}

// reveal returns an entity's components with the secrets that the player may see, or nil if there are none of those.
// It notes that the client has them.
func (v *view) reveal(f *frame, e, self *entity) []byte {
	digest := e.secrecy.Digest(onlooker(self, e))
	if digest == 0 {
		delete(v.secrets, e)
		return nil
	}
	if v.secrets == nil {
		v.secrets = map[*entity]uint64{}
	}
	v.secrets[e], f.revealed = digest, e.secrecy.Reveal(f.revealed[:0], e.visible, onlooker(self, e))
	return f.revealed
}

// onlooker returns a player as one who looks at an entity. While no feed has them, they are in no group.
func onlooker(self, e *entity) wire.Onlooker {
	if self == nil {
		return wire.Onlooker{}
	}
	return wire.Onlooker{Groups: self.groups, Self: self == e}
}

// resized empties a list, and leaves it with room for n but not for many more.
func resized(list []shown, n int) []shown {
	if cap(list) < n || cap(list) > n+n/2+16 {
		return make([]shown, 0, n+n/8+8)
	}
	clear(list)
	return list[:0]
}

// gather appends the entities that are in the window, chunk by chunk. Nothing is ever written of one that it leaves
// out, so this is where an entity is hidden.
func (v *view) gather(candidates []candidate, self *entity) []candidate {
	eye := v.scene.middleOf(v.window.centre)
	if self != nil {
		eye = self.Position
	}
	for _, c := range v.held {
		if len(c.entities) == 0 {
			continue
		}
		middle := v.scene.middleOf(c.at)
		from := middle.Add(v.scene.world.Offset(middle, eye)) // On a torus, the image of the eye that is nearest.
		for _, e := range c.entities {
			stale := e.changedSince(e.joined)
			if e.secrecy != nil || len(v.secrets) > 0 {
				if !e.secrecy.Shows(onlooker(self, e)) {
					continue
				}
				// Not even the moment at which a secret changes shows to those who may not see it.
				if e.secrecy.Digest(onlooker(self, e)) != v.secrets[e] {
					stale |= wire.FieldVisible
				}
			}
			x, y, z := e.Position.X-from.X, e.Position.Y-from.Y, e.Position.Z-from.Z
			distance := float32(x*x + y*y + z*z)
			if e == self {
				distance = -1 // So the player comes before any number who stand on the same spot.
			}
			known := shown{e, e.joined, e.joinedSlot}
			candidates = append(candidates, candidate{shown: known, stale: stale, distance: distance})
			e.joined = 0
		}
	}
	return candidates
}

// writePrivate appends what the player alone is told.
func (v *view) writePrivate(f *frame, self *entity, offered int64) {
	if v.self != self || v.privateVersion != self.privateVersion {
		v.self, v.privateVersion = self, self.privateVersion
		if len(self.private) > 0 {
			f.encoding().private(self.private)
		}
	}
	if v.shows(self, offered) {
		v.sequence = self.sequence
		f.encoding().applied(v.sequence)
	}
}
