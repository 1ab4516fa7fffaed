package lookup

import (
	"slices"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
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
func answer(from region.Key, residents ...int) *shard.Answer {
	a := &shard.Answer{Region: from, Age: time.Minute}
	for _, subject := range residents {
		a.Sightings = append(a.Sightings, shard.Sighting{Subject: subject, Verdict: shard.Resident})
	}
	return a
}

func verdicts(work Work) (all []shard.Verdict) {
	for _, r := range work.Results {
		all = append(all, r.Finding.Verdict)
	}
	return all
}

func TestARegionHoldsUpOnlyTheSubjectsThatItWasNamedFor(t *testing.T) {
	s := Begin(both, now)
	stored := s.Consulted(&catalog.Leads{Nodes: []string{"a"}, Named: [][]region.Key{{east}, nil}})
	live := s.Named("a", &Naming{Node: "a", Named: [][]region.Key{{east, west}, nil}}, now)
	if len(stored.Probes) != 1 || len(live.Probes) != 1 || stored.Results != nil {
		t.Fatalf("each region should be probed once: %+v, then %+v", stored, live)
	}
	if got := live.Results; len(got) != 1 || got[0].Subject != bob || got[0].Finding.Verdict != shard.Absent {
		t.Errorf("with no region named for it, bob got %+v", got)
	}
	if got := s.Probed(live.Probes[0], answer(west, 0, 9, -1), now).Results; got[0].Finding.Region != west {
		t.Errorf("the first sighting gave %+v", got)
	}
	if got := s.Probed(stored.Probes[0], answer(east, 0), now); got.Results != nil {
		t.Errorf("a second sighting gave %+v", got)
	}
}

func TestAbsenceNeedsEveryCustodianAndEveryRegionNamed(t *testing.T) {
	type survey struct {
		leads  catalog.Leads
		naming *Naming
		after  time.Duration
		answer *shard.Answer
	}
	for name, spoil := range map[string]func(*survey){
		"":                                    func(*survey) {},
		"a region has no custodian":           func(s *survey) { s.leads.Unindexed = []string{"w"} },
		"storage has gone back":               func(s *survey) { s.leads.Lapsed = true },
		"a node is silent":                    func(s *survey) { s.naming = nil },
		"a new process answers for a node":    func(s *survey) { s.naming.Node = "b" },
		"a node answers late":                 func(s *survey) { s.after = shard.InquiryLimit },
		"a region is silent":                  func(s *survey) { s.answer = nil },
		"a region has had a new owner lately": func(s *survey) { s.answer.Age = 0 },
	} {
		c := survey{
			catalog.Leads{Nodes: []string{"a"}, Named: [][]region.Key{{east}}},
			&Naming{Node: "a", Named: [][]region.Key{nil}}, 0, answer(east),
		}
		spoil(&c)
		s, want := Begin(both[:1], now), shard.Unsure
		early := s.Probed(s.Consulted(&c.leads).Probes[0], c.answer, now)
		if name == "" {
			want = shard.Absent
		}
		got := verdicts(s.Named("a", c.naming, now.Add(c.after)))
		if early.Results != nil || !slices.Equal(got, []shard.Verdict{want}) {
			t.Errorf("%q: the verdicts are %v and then %v", name, verdicts(early), got)
		}
	}
}

func TestIndexListsARegionUntilLongAfterItHasAnotherCustodian(t *testing.T) {
	x, first, second := NewIndex(), shard.Fence{Region: east}, shard.Fence{Region: west}
	expect := func(when string, want ...region.Key) {
		t.Helper()
		for _, got := range x.Name([]wire.Identity{{Ref: ann.Ref}, {NetworkID: ann.NetworkID}}) {
			if !slices.Equal(got, want) {
				t.Errorf("%s, the index names %v", when, got)
			}
		}
	}
	x.Open(first, []wire.Identity{ann, ann, bob})
	x.Open(second, []wire.Identity{ann})
	expect("during a crossing", east, west)
	x.Update(first, []wire.Identity{ann}, nil)
	expect("after it", west)
	x.Close(first)
	x.Close(second)
	x.Tidy(now.Add(time.Hour))
	x.Succeeded(x.Orphans(), now)
	x.Tidy(now.Add(shard.InquiryLimit - 1))
	expect("just within the limit", west)
	x.Tidy(now.Add(shard.InquiryLimit))
	if expect("past it"); len(x.first)+len(x.more)+len(x.lists)+len(x.numbers)+len(x.closed) > 0 {
		t.Errorf("something is left: %+v", x)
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
