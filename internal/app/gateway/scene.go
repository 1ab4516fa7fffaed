package gateway

import (
	"cmp"
	"errors"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

const (
	// An entity that has left a region stays where it was last seen until its next region shows it. If both feeds are
	// working and that takes longer than crossingTime, it is gone, unless it is a viewer's own.
	crossingTime = 3 * time.Second
	// missingTime is the same for one that a snapshot no longer lists.
	missingTime = time.Second
	// sourceLife is how long a feed is kept after anybody last needed it.
	sourceLife = 3 * time.Second
)

// feeds is the part of an [actors.Subscriber] that a scene uses.
type feeds interface {
	Subscribe(wire.Topic)
	Unsubscribe(wire.Topic)
	Pending(wire.Topic) bool
	Regions(world string) []region.ID
}

// scene merges the feeds of one world's regions, so that an entity has one place whichever of them report it.
type scene struct {
	world    *world.World
	name     string
	x, z     axis
	feeds    feeds
	complain func(error)

	sources  map[wire.Topic]*source
	entities map[uint64]*entity
	chunks   map[ecs.ChunkPos]*chunk
	// own counts the viewers of each network id.
	own map[uint64]int
	// answered holds the players on whom an input has taken effect, according to the last message of a feed.
	answered []uint64

	// lingering holds the entities that no feed reports, which stay where they were last seen.
	lingering map[*entity]absence

	// now is the time of the latest frames, and is above zero. A change counts as coming just after it.
	now time.Duration
	// tick is the latest that any feed has reached.
	tick int64
}

// source is one feed.
type source struct {
	topic  wire.Topic
	needed time.Duration
	// snapshots counts those that have come.
	snapshots uint64
	tick      int64
	entities  map[uint64]*entity
	edited    map[*chunk]struct{}
	density   []byte
}

// absence is how long an entity may linger, and the feeds in which it may turn up.
type absence struct {
	from, to wire.Topic
	until    time.Duration
}

func newScene(w *world.World, f feeds, complain func(error)) *scene {
	s := &scene{
		world: w, name: w.Spec().Name, feeds: f, complain: complain,
		sources: map[wire.Topic]*source{}, entities: map[uint64]*entity{}, chunks: map[ecs.ChunkPos]*chunk{},
		own: map[uint64]int{}, lingering: map[*entity]absence{},
	}
	s.x, s.z = axesOf(w.Spec())
	return s
}

func (s *scene) topic(id region.ID) wire.Topic {
	return wire.Topic{Region: region.Key{World: s.world.ID(), ID: id}}
}

// need keeps a feed coming for a while.
func (s *scene) need(topic wire.Topic) *source {
	from := s.sources[topic]
	if from == nil {
		from = &source{topic: topic, entities: map[uint64]*entity{}, edited: map[*chunk]struct{}{}}
		s.sources[topic] = from
		s.feeds.Subscribe(topic)
	}
	from.needed = s.now
	return from
}

var errOutOfStep = errors.New("the changes do not follow on from what is known")

func (s *scene) receive(topic wire.Topic, snapshot bool, body []byte) error {
	from := s.sources[topic]
	s.answered = s.answered[:0]
	switch {
	case from == nil || !snapshot && from.snapshots == 0:
		return errOutOfStep
	case topic.Density:
		from.density = body
		return nil
	case snapshot:
		from.snapshots++
		s.clearEdits(from)
	}
	var u wire.Update
	var err error
	for r := (wire.Reader{Rest: body}); len(r.Rest) > 0; {
		if r.Update(&u); r.Err != nil {
			return r.Err
		} else if !s.apply(from, &u) {
			err = errOutOfStep
		} else if u.Fields&wire.FieldSequence != 0 {
			s.answered = append(s.answered, u.ID)
		}
	}
	if snapshot {
		for _, e := range from.entities {
			if e.listed != from.snapshots {
				s.linger(e, absence{topic, topic, s.now + missingTime})
			}
		}
	}
	return err
}

// apply reports whether an update made sense. Of two regions that report one entity, the one with the higher count
// of hops has it now, and the other has yet to say that it left.
func (s *scene) apply(from *source, u *wire.Update) bool {
	if u.Fields&wire.FieldSection != 0 {
		s.edit(from, u.Section, u.Cells)
		return true
	}
	if u.Fields == wire.FieldTick {
		from.tick, s.tick = u.Tick, max(s.tick, u.Tick)
		return true
	}
	e := s.entities[u.ID]
	switch whole := u.Fields&wire.FieldIdentity != 0; {
	case whole && e == nil:
		e = &entity{id: u.ID, phase: phaseOf(u.ID)}
		s.entities[u.ID] = e
		s.claim(from, e, u)
	case whole && (u.Hops >= e.hops || e.source == from):
		s.claim(from, e, u)
	case e == nil:
		return u.Fields == wire.FieldGone
	case e.source != from:
	case u.Fields != wire.FieldGone:
		s.update(e, u)
	case u.To != 0 && (s.sources[s.topic(u.To)] != nil || s.own[e.id] > 0):
		s.linger(e, absence{from.topic, s.topic(u.To), s.now + crossingTime})
	default:
		s.remove(e)
	}
	return true
}

func (s *scene) claim(from *source, e *entity, u *wire.Update) {
	s.disown(e)
	e.source, e.listed = from, from.snapshots
	from.entities[e.id] = e
	s.update(e, u)
}

func (s *scene) update(e *entity, u *wire.Update) {
	was := chunkAt(e.Position)
	if e.take(u, e.source.tick, s.now+1); e.chunk == nil || chunkAt(e.Position) != was {
		e.crossed = s.now + 1
		s.place(e)
	}
}

func (s *scene) disown(e *entity) {
	if e.source != nil {
		delete(e.source.entities, e.id)
	}
	e.source = nil
	delete(s.lingering, e)
}

func (s *scene) linger(e *entity, why absence) {
	s.disown(e)
	s.lingering[e] = why
}

func (s *scene) remove(e *entity) {
	s.disown(e)
	s.unplace(e)
	delete(s.entities, e.id)
}

// end stops every feed of a scene whose world has been deleted.
func (s *scene) end() {
	for topic := range s.sources {
		s.feeds.Unsubscribe(topic)
	}
}

// expire removes the entities that have lingered too long, and the feeds that nobody needs.
func (s *scene) expire() {
	for e, why := range s.lingering {
		if s.now < why.until || s.own[e.id] > 0 {
			continue
		}
		if s.feeds.Pending(why.from) || s.feeds.Pending(why.to) {
			why.until = s.now + crossingTime
			s.lingering[e] = why
		} else {
			s.remove(e)
		}
	}
	latest := int64(0) // A world can be taken back to an earlier tick.
	for topic, from := range s.sources {
		if latest = max(latest, from.tick); s.now-from.needed > sourceLife {
			s.feeds.Unsubscribe(topic)
			delete(s.sources, topic)
			s.clearEdits(from)
			for _, e := range from.entities {
				s.remove(e)
			}
		}
	}
	s.tick = cmp.Or(latest, s.tick)
}
