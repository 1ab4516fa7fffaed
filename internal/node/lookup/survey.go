// Package lookup decides where an entity is, or that it is nowhere. It does no I/O and reads no clock: package actors
// drives it on a real node, and the simulator in tests.
//
// A node first tries its [Cache]. Then a [Quick] survey asks every node, which finds whatever a running region has. If
// all answer and none has the entity, a [Thorough] survey hears from every region in storage, awake or asleep. Only
// that can prove an entity absent, and [shard.Inquiry] says why the proof holds while entities move.
package lookup

import (
	"time"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// Question is one entity to find. A survey only carries Reply, for its driver to call with the result.
type Question struct {
	Subject wire.Identity
	Reply   func(shard.Finding)
}

// Result is the end of a question. A survey gives one for each, unless it passes the question on.
type Result struct {
	Question
	Finding shard.Finding
}

// Survey looks for a batch of entities at once. It must begin after all of its questions were put.
type Survey struct {
	// Query is what to ask every node.
	Query Query

	inquiry   *shard.Inquiry
	questions []Question
	// found marks the questions that have a result, and open counts the others.
	found []bool
	open  int
	// silence is set if some node did not answer.
	silence bool
}

// Quick starts a survey of the running regions.
func Quick(questions []Question, now time.Time) *Survey {
	n := len(questions)
	s := &Survey{inquiry: shard.NewInquiry(n, now), questions: questions, found: make([]bool, n), open: n}
	for _, q := range questions {
		s.Query.Subjects = append(s.Query.Subjects, q.Subject)
	}
	return s
}

// Thorough starts a survey that can prove absence. Give it storage's list of regions next, with [Survey.Expect].
func Thorough(questions []Question, now time.Time) *Survey {
	s := Quick(questions, now)
	s.Query.Confirm = true
	return s
}

// Expect takes the regions that must all deny an entity for it to be absent. Those that are [InStorage] answer through
// a [shard.Sleeper], and the others through their nodes.
func (s *Survey) Expect(regions []region.Key) { s.inquiry.Expect(regions) }

// InStorage reports whether a region's stored log can answer for it: it is asleep, or it has never run and belongs to a
// world that this node does not host.
func InStorage(state shard.State, epoch uint64, hosted bool) bool {
	return state == shard.Asleep || epoch == 0 && !hosted
}

// Add takes some regions' answers, and returns the results for the entities that live in them.
func (s *Survey) Add(answers []shard.Answer, now time.Time) (results []Result) {
	for _, answer := range answers {
		s.inquiry.Add(answer, now)
		for _, seen := range answer.Sightings {
			if i := seen.Subject; seen.Verdict == shard.Resident && i >= 0 && i < len(s.found) && !s.found[i] {
				s.found[i], s.open = true, s.open-1
				results = append(results, Result{s.questions[i], s.inquiry.Finding(i)})
			}
		}
	}
	return results
}

// NoAnswer notes that a node did not answer in time.
func (s *Survey) NoAnswer() { s.silence = true }

// Done reports whether every entity has been found, so that no more answers need be awaited.
func (s *Survey) Done() bool { return s.open == 0 }

// End returns the results for the entities that were not found, and the questions to pass on to a thorough survey.
// While a node is silent that could prove nothing, so those questions end as unsure, and their askers try again.
func (s *Survey) End() (results []Result, unproven []Question) {
	for i, q := range s.questions {
		switch finding := s.inquiry.Finding(i); {
		case s.found[i]:
		case finding.Verdict == shard.Unsure && !s.Query.Confirm && !s.silence:
			unproven = append(unproven, q)
		default:
			results = append(results, Result{q, finding})
		}
	}
	return results, unproven
}
