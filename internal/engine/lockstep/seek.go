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

// directory follows the entities that have been sought, and no others, so a world that sends nothing far pays nothing
// for it. Every arrival of one is noted, which makes its last region the only one here that can hold it.
type directory struct {
	sightings map[ecs.Ref]sighting
	// fresh lists the entities that are sought for the first time, which every region must look for.
	fresh []ecs.Ref
}

type sighting struct {
	region *Region // nil when it is not on this node
	sought int64   // the tick
}

func (x *directory) follows(ref ecs.Ref) bool {
	_, ok := x.sightings[ref]
	return ok
}

func (x *directory) note(r *Region) {
	for _, ref := range r.present {
		x.sightings[ref] = sighting{r, r.node.tick}
	}
	r.present = r.present[:0]
}

func (x *directory) expire(tick int64) {
	if tick%followTicks == 0 {
		maps.DeleteFunc(x.sightings, func(_ ecs.Ref, s sighting) bool { return s.sought < tick-followTicks })
	}
}

// ask has an entity looked for by the next search, which notes it again if it is here.
func (n *Node) ask(ref ecs.Ref) {
	x := &n.directory
	if x.sightings == nil {
		x.sightings = map[ecs.Ref]sighting{}
	}
	if last, followed := x.sightings[ref]; !followed {
		x.fresh = append(x.fresh, ref)
	} else if last.region != nil && last.region.residents > 0 {
		n.regions.wake(last.region)
		last.region.checks = append(last.region.checks, ref)
	}
	x.sightings[ref] = sighting{nil, n.tick}
}

// seek locates the targets of some parcels in two rounds: a question to every node, and their answers. Each parcel is
// then in the next round's frames, or among its holder's bounces. It reports whether any node found any target.
func (n *Node) seek(parcels *[]unrouted) (found bool) {
	for i := range *parcels {
		n.rounds.raise(flagSeeking)
		for to := range n.rounds.out {
			n.rounds.out[to].sought = append(n.rounds.out[to].sought, (*parcels)[i].parcel.Target)
		}
	}
	if n.exchange(); n.err != nil || !n.rounds.heard(flagSeeking) {
		return false
	}
	n.answer(n.rounds.in)
	if n.exchange(); n.err != nil {
		return false
	}
	n.forward(*parcels, n.rounds.in)
	*parcels = emptied(*parcels)
	return n.rounds.heard(flagFound)
}

func (n *Node) answer(questions []frame) {
	x := &n.directory
	for i := range questions {
		for _, ref := range questions[i].sought {
			n.ask(ref)
		}
	}
	if len(x.fresh) > 0 {
		n.assign(n.regions.chooseAny(func(r *Region) bool { return r.residents > 0 }), (*Region).search)
	} else {
		n.work(func(r *Region) bool { return len(r.checks) > 0 }, (*Region).search)
	}
	if n.err != nil {
		return
	}
	x.fresh = x.fresh[:0]
	for i := range questions {
		for _, ref := range questions[i].sought {
			if r := x.sightings[ref].region; r != nil {
				n.rounds.raise(flagFound)
				n.rounds.out[i].found = append(n.rounds.out[i].found, place{ref, r.id})
			}
		}
	}
}

// search looks for the sought entities, by going through them or through the residents, whichever are fewer.
func (r *Region) search() {
	x := &r.node.directory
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

func (n *Node) forward(parcels []unrouted, answers []frame) {
	places := make(map[ecs.Ref]region.ID, len(parcels))
	for i := range answers {
		for _, place := range answers[i].found {
			places[place.ref] = place.id
		}
	}
	for i := range parcels {
		p, holder := &parcels[i].parcel, parcels[i].holder
		if id, found := places[p.Target]; found {
			p.To = region.Key{World: n.name, ID: id}
			n.send(p)
		} else {
			holder.bounces = append(holder.bounces, *p)
		}
	}
}
