package shard

import (
	"maps"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
)

const (
	// trailLife is how long a region remembers who left. It must outlast [InquiryLimit].
	trailLife = 8 * time.Second
	// trailWarm is how long a trail is worth following. An older one may be the start of a long chain.
	trailWarm = time.Second
	// followFor is how long the directory is kept current for an entity after it was looked up.
	followFor = time.Minute
)

// trail is a region's note of an entity that is passing through it, or has left.
type trail struct {
	networkID uint64
	// carrier is the post that holds the entity, until its receiver has committed it. left is when that was heard.
	carrier *post
	left    time.Time
	// to is where the entity was sent, or zero while its post is in the mailroom.
	to region.Key
	// boardedAt is the tick in which the entity left this region for a mount, or 0.
	boardedAt int64
}

// leadsOn reports whether a post for the entity should be sent after it.
func (t trail) leadsOn(now time.Time) bool {
	return t.to != region.Key{} && (t.carrier != nil || now.Sub(t.left) < trailWarm)
}

// carry notes that the entities inside a post are in this region's care.
func (r *Region) carry(p *post) {
	for _, id := range p.Carries {
		r.trails[id.Ref] = trail{networkID: id.NetworkID, carrier: p}
	}
}

// updateTrails changes the trails of the entities that a post still carries. One may have come back since.
func (r *Region) updateTrails(p *post, change func(*trail)) {
	for _, id := range p.Carries {
		if t := r.trails[id.Ref]; t.carrier == p {
			change(&t)
			r.trails[id.Ref] = t
		}
	}
}

func (r *Region) forgetTrails() {
	maps.DeleteFunc(r.trails, func(_ ecs.Ref, t trail) bool {
		return t.carrier == nil && r.now.Sub(t.left) > trailLife
	})
	maps.DeleteFunc(r.followed, func(_ ecs.Ref, until time.Time) bool { return r.now.After(until) })
}

// sortedRefs keeps map order out of a region's output, so that a simulation replays exactly.
func sortedRefs[V any](m map[ecs.Ref]V) []ecs.Ref {
	if len(m) == 0 {
		return nil
	}
	return slices.SortedFunc(maps.Keys(m), ecs.Ref.Compare)
}
