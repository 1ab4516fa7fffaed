package shard

import (
	"time"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// InquiryLimit is the longest that an inquiry may take and still prove an absence.
const InquiryLimit = 3 * time.Second

// Verdict is what an inquiry has shown about one entity.
type Verdict uint8

const (
	Unsure   Verdict = iota // ask again
	Absent                  // there was a moment during the inquiry at which it was nowhere
	Carried                 // it is in a parcel that the region has yet to hand over
	Resident                // it is in the region
)

// Finding is a verdict, and where the entity is if it was seen.
type Finding struct {
	Verdict Verdict
	Region  region.Key
	wire.Identity
	// Stamp is at least that of every commit on which the verdict rests, such as the one that removed the entity.
	Stamp uint64
}

// Answer is what one region knows about the subjects of an inquiry. It denies those that it does not mention.
type Answer struct {
	Region region.Key
	// Age is how long the region has been under this owner, and so how far back its forwarding notes go.
	Age       time.Duration
	Sightings []Sighting `json:",omitempty"`
	// Stamp is the region's. If the answer waits for [Region.Confirm], take [Region.Stamp] again once that has replied:
	// what the answer denies may have been removed by the very commit that confirms it.
	Stamp uint64
}

// Sighting is a region's knowledge of one subject. A Verdict of Unsure means that it left, Ago ago.
type Sighting struct {
	Subject int
	Verdict Verdict
	wire.Identity
	Ago time.Duration
}

// Inquiry weighs regions' answers about some entities.
//
// An entity that exists throughout an inquiry is, at its start, in some listed region or in its parcels. When that
// region answers, either it still is, or it has left since and has a forwarding note younger than the inquiry, or the
// region has changed owner since and is itself younger than the inquiry. Only durations are compared, never two nodes'
// clocks.
type Inquiry struct {
	start    time.Time
	findings []Finding
	moved    []bool
	// silent holds the listed regions that have not given a confirmed answer. It is nil until the list is known.
	silent map[region.Key]bool
	// stamp is the highest of the answers'.
	stamp uint64
}

// NewInquiry starts an inquiry about n subjects.
func NewInquiry(n int, now time.Time) *Inquiry {
	return &Inquiry{start: now, findings: make([]Finding, n), moved: make([]bool, n)}
}

// Expect gives a list of regions, made after the inquiry began, which has every one that then held a subject. Without
// it nothing is found absent, and with it every denial must be confirmed.
func (q *Inquiry) Expect(regions []region.Key) {
	q.silent = make(map[region.Key]bool, len(regions))
	for _, key := range regions {
		q.silent[key] = true
	}
}

// Add takes an answer that arrived at now.
func (q *Inquiry) Add(answer Answer, now time.Time) {
	elapsed := now.Sub(q.start)
	q.stamp = max(q.stamp, answer.Stamp)
	if elapsed < answer.Age && elapsed < InquiryLimit {
		delete(q.silent, answer.Region)
	}
	for _, s := range answer.Sightings {
		switch {
		case s.Subject < 0 || s.Subject >= len(q.findings):
		case s.Verdict == Unsure:
			q.moved[s.Subject] = q.moved[s.Subject] || s.Ago <= elapsed
		case s.Verdict > q.findings[s.Subject].Verdict:
			q.findings[s.Subject] = Finding{s.Verdict, answer.Region, s.Identity, answer.Stamp}
		}
	}
}

// Finding returns what the answers so far show about one subject.
func (q *Inquiry) Finding(subject int) Finding {
	if q.findings[subject].Verdict == Unsure && q.silent != nil && len(q.silent) == 0 && !q.moved[subject] {
		return Finding{Verdict: Absent, Stamp: q.stamp}
	}
	return q.findings[subject]
}
