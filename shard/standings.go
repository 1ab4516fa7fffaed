package shard

import (
	"bytes"
	"maps"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
)

// standings is the part of a home's offline players in the game's rankings. None of it is stored.
type standings struct {
	// parts holds each player's own part, and best all of those merged. Both are out of date for the players in changed.
	parts   map[ecs.Ref][]byte
	best    []byte
	changed map[ecs.Ref]struct{}
}

// rerank notes that a player has come, changed or gone.
func (s *playerStore) rerank(ref ecs.Ref) {
	if game := s.d.config.Game; game == nil || !engine.Ranks(game) { // An audit loads a home with no game.
		return
	}
	if s.standings.parts == nil {
		s.standings = standings{parts: map[ecs.Ref][]byte{}, changed: map[ecs.Ref]struct{}{}}
	}
	s.standings.changed[ref] = struct{}{}
}

// Standings returns the part of a home's offline players in the game's rankings. It is nil in any other region.
func (r *Region) Standings() []byte {
	h, ok := r.role.(*home)
	if !ok {
		return nil
	}
	s := &h.players.standings
	if len(s.changed) == 0 {
		return s.best
	}
	parts, displaced := [][]byte{s.best}, false
	for ref := range s.changed {
		displaced = displaced || len(s.parts[ref]) > 0 && bytes.Contains(s.best, ref[:])
		if delete(s.parts, ref); h.players.has(ref) {
			s.parts[ref] = h.players.rank(ref)
			parts = append(parts, s.parts[ref])
		}
	}
	if displaced { // Anybody may take their place.
		parts = slices.Collect(maps.Values(s.parts))
	}
	s.best, s.changed = engine.MergeRankings(r.d.config.Game, parts), map[ecs.Ref]struct{}{}
	return s.best
}

// rank returns nothing for a player who cannot be loaded.
func (s *playerStore) rank(ref ecs.Ref) []byte {
	holder, err := s.Load(ref)
	if err != nil {
		return nil
	}
	part, err := engine.RankOffline(s.d.config.Game, holder)
	if err != nil && len(s.d.ready.Faults) < maxUnreadFaults {
		s.d.ready.Faults = append(s.d.ready.Faults, err)
	}
	return part
}
