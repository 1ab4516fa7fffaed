// Package lookup decides where an entity is, or that it is nowhere. It does no I/O and reads no clock: package actors
// drives it on a real node, and the simulator in tests.
//
// A node first tries its [Cache]. Then it makes a [Survey], in three steps:
//
//  1. The catalog names the sleeping regions that may have the entity, and the nodes that keep all the others.
//  2. Each of those nodes names the regions that may have it, from its [Index].
//  3. The regions that were named are asked, and no others. For an id that was never used there are none.
//
// An entity that exists when the catalog is read is in a region that will be named, since its custodian's index lists it
// for longer than a survey may take. [shard.Inquiry] says why that region cannot then deny it, however it moves.
package lookup

import (
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// Question is one entity to find. A survey only carries Reply, for its driver to call with the result.
type Question struct {
	Subject wire.Identity
	Reply   func(shard.Finding)
}

// Result is the end of a question. A survey gives one for each.
type Result struct {
	Question
	Finding shard.Finding
}

// Naming is a node's answer to a survey. It travels as JSON.
type Naming struct {
	// Node tells it from an earlier process at the same address, whose index is lost.
	Node  string
	Named [][]region.Key
	// Stamp is at least that of the commit which removed a subject from a region that is not named.
	Stamp uint64
}

// Probe is a survey's question to one region.
type Probe struct {
	Region   region.Key
	Subjects []wire.Identity
	// cases is parallel to Subjects.
	cases []*openCase
}

// Work is what a survey has for its driver: results to give, and probes that each want a call of [Survey.Probed].
type Work struct {
	Results []Result
	Probes  []Probe
}

// Survey looks for a batch of entities at once. It must begin after all of its questions were put. A slow region holds
// up only those for which it was named.
type Survey struct {
	Subjects []wire.Identity

	start time.Time
	cases []*openCase
	// awaited holds the nodes that have yet to name regions. If blind is set, some region's custodian has not been heard.
	awaited []string
	blind   bool
	// stamp is the highest that the catalog and the nodes have given.
	stamp uint64
}

// openCase is what a survey knows of one subject.
type openCase struct {
	Question
	named []region.Key
	// answers has those of the named regions, and probing counts the ones that are still awaited.
	answers []timedAnswer
	probing int
	closed  bool
}

type timedAnswer struct {
	shard.Answer
	at time.Time
}

// Begin starts a survey. Consult the catalog about its Subjects next.
func Begin(questions []Question, now time.Time) *Survey {
	s := &Survey{start: now}
	for _, q := range questions {
		s.Subjects, s.cases = append(s.Subjects, q.Subject), append(s.cases, &openCase{Question: q})
	}
	return s
}

// Consulted takes the catalog's leads, or nil if it could not be read. Each of their Nodes wants a call of
// [Survey.Named].
func (s *Survey) Consulted(leads *catalog.Leads) Work {
	if leads == nil {
		s.blind = true
		return s.follow(nil)
	}
	s.stamp = leads.Stamp
	s.awaited, s.blind = slices.Clone(leads.Nodes), leads.Lapsed || len(leads.Unindexed) > 0
	return s.follow(leads.Named)
}

// Answers reports whether a naming, which may be nil, is that node's for so many subjects.
func (n *Naming) Answers(node string, subjects int) bool {
	return n != nil && n.Node == node && len(n.Named) == subjects
}

// Named takes a node's answer, or nil if it gave none in time. Only the first call for a node counts.
func (s *Survey) Named(node string, naming *Naming, now time.Time) Work {
	i := slices.Index(s.awaited, node)
	if i < 0 {
		return Work{}
	}
	s.awaited = slices.Delete(s.awaited, i, i+1)
	if !naming.Answers(node, len(s.cases)) {
		s.blind = true
		return s.follow(nil)
	}
	s.blind, s.stamp = s.blind || now.Sub(s.start) >= shard.InquiryLimit, max(s.stamp, naming.Stamp)
	return s.follow(naming.Named)
}

// follow probes the regions that are newly named.
func (s *Survey) follow(named [][]region.Key) (work Work) {
	probeOf := map[region.Key]int{}
	for i, keys := range named {
		for _, key := range keys {
			c := s.cases[i]
			if c.closed || slices.Contains(c.named, key) {
				continue
			}
			if _, ok := probeOf[key]; !ok {
				probeOf[key], work.Probes = len(work.Probes), append(work.Probes, Probe{Region: key})
			}
			p := &work.Probes[probeOf[key]]
			p.Subjects, p.cases = append(p.Subjects, c.Subject), append(p.cases, c)
			c.named, c.probing = append(c.named, key), c.probing+1
		}
	}
	work.Results = s.conclude(s.cases)
	return work
}

// Probed takes a region's answer, from [Ask] or from a [shard.Sleeper], or nil if it gave none in time.
func (s *Survey) Probed(p Probe, answer *shard.Answer, now time.Time) Work {
	for _, c := range p.cases {
		if c.probing--; answer != nil {
			own := timedAnswer{*answer, now}
			own.Sightings = nil
			c.answers = append(c.answers, own)
		}
	}
	if answer != nil {
		for _, seen := range answer.Sightings {
			if i := seen.Subject; i >= 0 && i < len(p.cases) {
				answers := p.cases[i].answers
				seen.Subject = 0
				answers[len(answers)-1].Sightings = []shard.Sighting{seen}
			}
		}
	}
	return Work{Results: s.conclude(p.cases)}
}

// conclude closes the cases whose entities have been found, or for which nothing more is awaited.
func (s *Survey) conclude(cases []*openCase) (results []Result) {
	for _, c := range cases {
		complete := len(s.awaited) == 0 && c.probing == 0
		if c.closed || !complete && len(c.answers) == 0 {
			continue
		}
		inquiry := shard.NewInquiry(1, s.start)
		if complete && !s.blind {
			inquiry.Expect(c.named)
		}
		for _, a := range c.answers {
			inquiry.Add(a.Answer, a.at)
		}
		if found := inquiry.Finding(0); complete || found.Verdict == shard.Resident {
			found.Stamp = max(found.Stamp, s.stamp)
			c.closed, results = true, append(results, Result{c.Question, found})
		}
	}
	return results
}

// Ask puts a probe to a running region. If the answer is not yet certain, it counts only once [shard.Region.Confirm]
// has its reply: an owner that has been replaced would deny what its successor holds.
func Ask(r *shard.Region, subjects []wire.Identity) (answer shard.Answer, certain bool) {
	answer = r.Ask(subjects)
	elsewhere := func(s shard.Sighting) bool { return s.Verdict != shard.Resident }
	return answer, len(answer.Sightings) == len(subjects) && !slices.ContainsFunc(answer.Sightings, elsewhere)
}

// InStorage reports whether a region's stored log can answer for it: it is asleep, or is no longer stored.
func InStorage(state shard.State) bool { return state != shard.Running && state != shard.Released }
