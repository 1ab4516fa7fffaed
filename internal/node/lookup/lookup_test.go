package lookup

import (
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

var (
	now        = time.Unix(1<<30, 0)
	east, west = region.Key{World: "w", ID: region.Cell(1, 0)}, region.Key{World: "w", ID: region.Cell(0, 0)}
	ann, bob   = wire.Identity{Ref: ecs.Ref{1}, NetworkID: 7}, wire.Identity{Ref: ecs.Ref{2}}
	both       = []Question{{Subject: ann}, {Subject: bob}}
)

// answer is that of a region in which some subjects live.
func answer(from region.Key, residents ...int) []shard.Answer {
	a := shard.Answer{Region: from, Age: time.Minute}
	for _, subject := range residents {
		a.Sightings = append(a.Sightings, shard.Sighting{Subject: subject, Verdict: shard.Resident})
	}
	return []shard.Answer{a}
}

func TestQuickSurveyGivesEachResultOnceAndPassesTheRestOn(t *testing.T) {
	s := Quick(both, now)
	if got := s.Add(answer(east, 0, 9, -1), now); len(got) != 1 || got[0].Finding.Region != east {
		t.Errorf("the first sighting gave %+v", got)
	}
	if got := s.Add(answer(west, 0), now); got != nil || s.Done() {
		t.Errorf("a second sighting gave %+v", got)
	}
	if results, unproven := s.End(); results != nil || len(unproven) != 1 || unproven[0].Subject != bob {
		t.Errorf("the end gave %+v, and passed on %+v", results, unproven)
	}
}

func TestSilentNodeLeavesAQuickSurveyUnsure(t *testing.T) {
	s := Quick(both[:1], now)
	s.NoAnswer()
	if results, unproven := s.End(); unproven != nil || results[0].Finding.Verdict != shard.Unsure {
		t.Errorf("the end gave %+v, and passed on %+v", results, unproven)
	}
}

func TestAbsenceNeedsADenialFromEveryStoredRegion(t *testing.T) {
	for want, deniers := range map[shard.Verdict][]region.Key{shard.Unsure: {east}, shard.Absent: {east, west}} {
		s := Thorough(both[:1], now)
		s.Expect([]region.Key{east, west})
		for _, key := range deniers {
			s.Add(answer(key), now)
		}
		if results, unproven := s.End(); unproven != nil || results[0].Finding.Verdict != want {
			t.Errorf("denials from %v gave %+v, and passed on %+v", deniers, results, unproven)
		}
	}
}

func TestCacheForgetsPlacesButNotNetworkIDs(t *testing.T) {
	var c Cache
	c.Note(ann, east, now)
	if found, ok := c.Find(shard.Search{Ref: ann.Ref}, now); !ok || found.Region != east {
		t.Errorf("just after it was seen: %+v, %t", found, ok)
	}
	_, fresh := c.Find(shard.Search{Ref: ann.Ref, Fresh: true}, now)
	_, late := c.Find(shard.Search{Ref: ann.Ref}, now.Add(cacheLife))
	_, unseen := c.Find(shard.Search{Ref: bob.Ref}, now)
	if ref, _ := c.Ref(7); fresh || late || unseen || ref != ann.Ref {
		t.Errorf("fresh %t, late %t, unseen %t, by network id %v", fresh, late, unseen, ref)
	}
}
