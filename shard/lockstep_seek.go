package shard

import (
	"maps"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// lockstepMemory is for how many ticks, at least, a node follows an entity after it was last sought.
const lockstepMemory = 1024

// lockstepStray is a parcel whose target's region is unknown. Its holder bounces it if there is none.
type lockstepStray struct {
	parcel wire.Parcel
	holder *LockstepRegion
}

// lockstepIndex follows the entities that have been sought, and no others, so a world that sends nothing far pays
// nothing for it. Every arrival of one is noted, which makes its last region the only one here that can hold it.
type lockstepIndex struct {
	sightings map[ecs.Ref]lockstepSighting
	// fresh lists the entities that are sought for the first time, which every region must look for.
	fresh []ecs.Ref
}

type lockstepSighting struct {
	region *LockstepRegion // nil when it is not on this node
	sought int64           // the tick
}

func (x *lockstepIndex) follows(ref ecs.Ref) bool {
	_, ok := x.sightings[ref]
	return ok
}

func (x *lockstepIndex) note(r *LockstepRegion) {
	for _, ref := range r.present {
		x.sightings[ref] = lockstepSighting{r, r.node.tick}
	}
	r.present = r.present[:0]
}

func (x *lockstepIndex) expire(tick int64) {
	if tick%lockstepMemory == 0 {
		maps.DeleteFunc(x.sightings, func(_ ecs.Ref, s lockstepSighting) bool { return s.sought < tick-lockstepMemory })
	}
}

// ask has an entity looked for by the next search, which notes it again if it is here.
func (x *lockstepIndex) ask(ref ecs.Ref, tick int64) {
	if x.sightings == nil {
		x.sightings = map[ecs.Ref]lockstepSighting{}
	}
	if last, followed := x.sightings[ref]; !followed {
		x.fresh = append(x.fresh, ref)
	} else if last.region != nil && last.region.residents > 0 {
		last.region.wake()
		last.region.checks = append(last.region.checks, ref)
	}
	x.sightings[ref] = lockstepSighting{nil, tick}
}

// seek locates the targets of strays in two rounds, a question to every node and its answers, and then calls done.
// By then each stray is in the next round's frames, or among its holder's bounces.
func (n *LockstepNode) seek(strays *[]lockstepStray, done func() error) error {
	for i := range *strays {
		n.raised |= lockstepSeeking
		for to := range n.out {
			n.out[to].sought = append(n.out[to].sought, (*strays)[i].parcel.Target)
		}
	}
	return n.await(func(questions []lockstepFrame) error {
		if n.flags&lockstepSeeking == 0 {
			return done()
		}
		if err := n.answer(questions); err != nil {
			return err
		}
		return n.await(func(answers []lockstepFrame) error {
			n.forward(*strays, answers)
			*strays = lockstepEmptied(*strays)
			return done()
		})
	})
}

func (n *LockstepNode) answer(questions []lockstepFrame) error {
	x := &n.index
	for i := range questions {
		for _, ref := range questions[i].sought {
			x.ask(ref, n.tick)
		}
	}
	needs := func(r *LockstepRegion) bool { return len(r.checks) > 0 || len(x.fresh) > 0 && r.residents > 0 }
	work := n.work
	if len(x.fresh) > 0 {
		work = n.workAll
	}
	if err := work(needs, (*LockstepRegion).search); err != nil {
		return err
	}
	x.fresh = x.fresh[:0]
	for i := range questions {
		for _, ref := range questions[i].sought {
			if r := x.sightings[ref].region; r != nil {
				n.raised |= lockstepFound
				n.out[i].found = append(n.out[i].found, lockstepPlace{ref, r.id})
			}
		}
	}
	return nil
}

// search looks for the sought entities, by going through them or through the residents, whichever are fewer.
func (r *LockstepRegion) search() {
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

func (n *LockstepNode) forward(strays []lockstepStray, answers []lockstepFrame) {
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
