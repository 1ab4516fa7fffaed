package shard

import (
	"bytes"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Sleeper is what others need to know of a region that no node is running.
type Sleeper struct {
	// Figures is its part of the world's figures.
	Figures []byte
	// Stamp is that of its last commit.
	Stamp uint64

	key       region.Key
	residents map[ecs.Ref]uint64
	byNetwork map[uint64]ecs.Ref
}

// InspectSleeper reads no more of a log, whose last commit is seq, than a [Sleeper] needs.
func InspectSleeper(key region.Key, seq uint64, records [][]byte) (*Sleeper, error) {
	stored, err := fold(key, seq, records)
	if err != nil {
		return nil, err
	}
	s := &Sleeper{Stamp: stored.stamp, key: key, residents: map[ecs.Ref]uint64{}, byNetwork: map[uint64]ecs.Ref{}}
	s.Figures = bytes.Clone(stored.rows[string(rune(rowFigures))])
	for name, value := range stored.rows {
		if id, ok := engine.RowIdentity([]byte(name), value); ok {
			s.add(id)
		} else if name[0] == rowWaiting { // A dormant region sleeps with the arrivals that wait for its world.
			for _, id := range decodeQueued(&wire.Reader{Rest: value}).Carries {
				s.add(id)
			}
		}
	}
	return s, nil
}

func (s *Sleeper) add(id wire.Identity) {
	if s.residents[id.Ref] = id.NetworkID; id.NetworkID != 0 {
		s.byNetwork[id.NetworkID] = id.Ref
	}
}

// Holdings returns the entities in the region, in no order.
func (s *Sleeper) Holdings() []wire.Identity {
	all := make([]wire.Identity, 0, len(s.residents))
	for ref, networkID := range s.residents {
		all = append(all, wire.Identity{Ref: ref, NetworkID: networkID})
	}
	return all
}

// Ask answers as [Region.Ask] does. The answer is confirmed if storage shows, after the inquiry began, that the region
// has not been taken since it was read: nothing leaves a region for longer than an inquiry before it sleeps.
func (s *Sleeper) Ask(subjects []wire.Identity) Answer {
	answer := Answer{Region: s.key, Age: sleepAfter, Stamp: s.Stamp}
	for i, id := range subjects {
		if id.Ref.IsZero() {
			id.Ref = s.byNetwork[id.NetworkID]
		}
		if networkID, ok := s.residents[id.Ref]; ok {
			id.NetworkID = networkID
			answer.Sightings = append(answer.Sightings, Sighting{Subject: i, Verdict: Resident, Identity: id})
		}
	}
	return answer
}
