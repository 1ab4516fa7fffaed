package gateway

import (
	"errors"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

const (
	// An entity that has left a region stays where it was last seen until its next region shows it. If both feeds are
	// sound and that takes longer than crossingTime, it is gone, unless it is a viewer's own.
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

// scene merges the feeds of one world's regions. Feeds change its entities at any time; between begin and end it also
// says how they differ from the last frame.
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
	// answered holds the players for whom the last message of a feed showed an input's effect.
	answered []uint64

	frame uint64
	now   time.Time
	// touched holds the entities that have changed, and lingering those that no region speaks for.
	touched   []*entity
	lingering map[*entity]limbo
	// busy holds the chunks that have something to clear away at the end of the frame.
	busy []*chunk
}

// source is one feed.
type source struct {
	topic  wire.Topic
	needed time.Time
	// snapshots counts those that have come.
	snapshots uint64
	entities  map[uint64]*entity
	edited    map[*chunk]struct{}
	density   []byte
}

// limbo is why an entity lingers.
type limbo struct {
	from, to wire.Topic
	until    time.Time
}

func newScene(w *world.World, f feeds, complain func(error)) *scene {
	s := &scene{
		world: w, name: w.Spec().Name, feeds: f, complain: complain,
		sources: map[wire.Topic]*source{}, entities: map[uint64]*entity{}, chunks: map[ecs.ChunkPos]*chunk{},
		own: map[uint64]int{}, lingering: map[*entity]limbo{},
	}
	s.x, s.z = axesOf(w.Spec())
	return s
}

func (s *scene) topic(id region.ID) wire.Topic {
	return wire.Topic{Region: region.Key{World: s.name, ID: id}}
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
				s.linger(e, limbo{topic, topic, s.now.Add(missingTime)})
			}
		}
	}
	return err
}

// apply reports whether an update made sense. Of two regions that speak of one entity, the one with the higher count
// of hops has it now, and the other has yet to say that it left.
func (s *scene) apply(from *source, u *wire.Update) bool {
	if u.Fields&wire.FieldSection != 0 {
		s.edit(from, u.Section, u.Cells)
		return true
	}
	e := s.entities[u.ID]
	switch whole := u.Fields&wire.FieldIdentity != 0; {
	case whole && e == nil:
		e = &entity{id: u.ID}
		s.entities[u.ID] = e
		s.claim(from, e, u)
	case whole && (u.Hops >= e.hops || e.source == from || e.gone):
		s.claim(from, e, u)
	case e == nil:
		return u.Fields == wire.FieldGone
	case e.source != from:
	case u.Fields != wire.FieldGone:
		s.touch(e, e.take(u))
	case u.To != 0 && (s.sources[s.topic(u.To)] != nil || s.own[e.id] > 0):
		s.linger(e, limbo{from.topic, s.topic(u.To), s.now.Add(crossingTime)})
	default:
		s.remove(e)
	}
	return true
}

func (s *scene) claim(from *source, e *entity, u *wire.Update) {
	s.disown(e)
	e.source, e.listed, e.gone = from, from.snapshots, false
	from.entities[e.id] = e
	s.touch(e, e.take(u))
}

func (s *scene) disown(e *entity) {
	if e.source != nil {
		delete(e.source.entities, e.id)
	}
	e.source = nil
	delete(s.lingering, e)
}

func (s *scene) linger(e *entity, why limbo) {
	s.disown(e)
	s.lingering[e] = why
}

func (s *scene) remove(e *entity) {
	s.disown(e)
	e.gone = true
	s.touch(e, wire.FieldGone)
}

func (s *scene) touch(e *entity, fields wire.Fields) {
	if e.changed == 0 {
		s.touched = append(s.touched, e)
	}
	e.changed |= fields
}

// begin starts a frame. Every entity that has changed chunk is taken out of the old one, and listed as an arrival in
// the new one.
func (s *scene) begin(now time.Time) {
	s.frame, s.now = s.frame+1, now
	s.expire()
	for _, e := range s.touched {
		was, at := e.chunk, chunkAt(e.Position)
		switch {
		case e.gone:
			e.chunk = nil
			delete(s.entities, e.id)
		case was != nil && was.at == at:
			s.stir(was)
			continue
		default:
			e.chunk = s.stir(s.chunk(at))
			e.chunk.arrivals = append(e.chunk.arrivals, passage{e, was})
		}
		if was != nil {
			s.stir(was).depart(e)
		}
	}
}

func (s *scene) expire() {
	for e, why := range s.lingering {
		if s.now.Before(why.until) || s.own[e.id] > 0 {
			continue
		}
		if s.feeds.Pending(why.from) || s.feeds.Pending(why.to) {
			why.until = s.now.Add(crossingTime)
			s.lingering[e] = why
		} else {
			s.remove(e)
		}
	}
	for topic, from := range s.sources {
		if s.now.Sub(from.needed) > sourceLife {
			s.feeds.Unsubscribe(topic)
			delete(s.sources, topic)
			s.clearEdits(from)
			for _, e := range from.entities {
				s.remove(e)
			}
		}
	}
}

// end finishes a frame, once every viewer has been shown it.
func (s *scene) end() {
	held := s.touched[:0]
	for _, e := range s.touched {
		if e.chunk != nil && !e.chunk.due {
			held = append(held, e)
		} else {
			e.changed = 0
		}
	}
	clear(s.touched[len(held):])
	s.touched = held
	for _, c := range s.busy {
		if c.settle(); c.unused() {
			delete(s.chunks, c.at)
		}
	}
	clear(s.busy)
	s.busy = s.busy[:0]
}
