package lockstep

import (
	"maps"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// followTicks is for how many ticks, at least, a node follows an entity after it was last sought.
const followTicks = 1024

// unrouted is a parcel whose target's region is unknown. Its holder bounces it if there is none.
type unrouted struct {
	parcel wire.Parcel
	holder *Region
}

// index follows the entities that have been sought, and no others, so a world that sends nothing far pays
// nothing for it. Every arrival of one is noted, which makes its last region the only one here that can hold it.
type index struct {
	sightings map[ecs.Ref]sighting
	// fresh lists the entities that are sought for the first time, which every region must look for.
	fresh []ecs.Ref
}

type sighting struct {
	region *Region // nil when it is not on this node
	sought int64   // the tick
}

func (x *index) follows(ref ecs.Ref) bool {
	_, ok := x.sightings[ref]
	return ok
}

func (x *index) note(r *Region) {
	for _, ref := range r.present {
		x.sightings[ref] = sighting{r, r.node.tick}
	}
	r.present = r.present[:0]
}

func (x *index) expire(tick int64) {
	if tick%followTicks == 0 {
		maps.DeleteFunc(x.sightings, func(_ ecs.Ref, s sighting) bool { return s.sought < tick-followTicks })
	}
}

// ask has an entity looked for by the next search, which notes it again if it is here.
func (x *index) ask(ref ecs.Ref, tick int64) {
	if x.sightings == nil {
		x.sightings = map[ecs.Ref]sighting{}
	}
	if last, followed := x.sightings[ref]; !followed {
		x.fresh = append(x.fresh, ref)
	} else if last.region != nil && last.region.residents > 0 {
		last.region.wake()
		last.region.checks = append(last.region.checks, ref)
	}
	x.sightings[ref] = sighting{nil, tick}
}

// seek locates the targets of strays in two rounds, a question to every node and its answers, and then calls done.
// By then each stray is in the next round's frames, or among its holder's bounces.
func (n *Node) seek(strays *[]unrouted, done func() error) error {
	for i := range *strays {
		n.raised |= flagSeeking
		for to := range n.out {
			n.out[to].sought = append(n.out[to].sought, (*strays)[i].parcel.Target)
		}
	}
	return n.await(func(questions []frame) error {
		if n.flags&flagSeeking == 0 {
			return done()
		}
		if err := n.answer(questions); err != nil {
			return err
		}
		return n.await(func(answers []frame) error {
			n.forward(*strays, answers)
			*strays = emptied(*strays)
			return done()
		})
	})
}

func (n *Node) answer(questions []frame) error {
	x := &n.index
	for i := range questions {
		for _, ref := range questions[i].sought {
			x.ask(ref, n.tick)
		}
	}
	needs := func(r *Region) bool { return len(r.checks) > 0 || len(x.fresh) > 0 && r.residents > 0 }
	work := n.work
	if len(x.fresh) > 0 {
		work = n.workAll
	}
	if err := work(needs, (*Region).search); err != nil {
		return err
	}
	x.fresh = x.fresh[:0]
	for i := range questions {
		for _, ref := range questions[i].sought {
			if r := x.sightings[ref].region; r != nil {
				n.raised |= flagFound
				n.out[i].found = append(n.out[i].found, place{ref, r.id})
			}
		}
	}
	return nil
}

// search looks for the sought entities, by going through them or through the residents, whichever are fewer.
func (r *Region) search() {
	x := &r.node.index
	if len(r.checks)+len(x.fresh) > r.residents {
		r.patch.Residents(func(id wire.Identity) {
			if x.follows(id.Ref) {
				r.present = append(r.present, id.Ref)
			}
		})
	} else {
		for _, refs := range [...][]ecs.Ref{r.checks, x.fresh} {
			for _, ref := range refs {
				if r.patch.Has(ref) {
					r.present = append(r.present, ref)
				}
			}
		}
	}
	r.checks = r.checks[:0]
}

func (n *Node) forward(strays []unrouted, answers []frame) {
	places := make(map[ecs.Ref]region.ID, len(strays))
	for i := range answers {
		for _, place := range answers[i].found {
			places[place.ref] = place.id
		}
	}
	for i := range strays {
		p, holder := &strays[i].parcel, strays[i].holder
		if id, found := places[p.Target]; found {
			p.To = region.Key{World: n.name, ID: id}
			n.send(p)
		} else {
			holder.bounces = append(holder.bounces, *p)
		}
	}
}
