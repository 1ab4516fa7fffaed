package actors

import (
	"context"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	// quickLimit and thoroughLimit are how long each kind of survey waits for a node.
	quickLimit    = 700 * time.Millisecond
	thoroughLimit = 2 * time.Second
	// maxQuestions bounds the questions that wait for a survey, and maxBatch those in one.
	maxQuestions = 1 << 14
	maxBatch     = 1 << 13
)

// question is one entity to find. answer is called once, and must not block.
type question struct {
	id     wire.Identity
	answer func(shard.Finding)
}

// batcher hands waiting questions out in batches. A batch begins after all of its questions were put.
type batcher struct{ questions chan question }

func newBatcher() *batcher { return &batcher{make(chan question, maxQuestions)} }

func (b *batcher) add(q question) {
	select {
	case b.questions <- q:
	default:
		q.answer(shard.Finding{})
	}
}

func (b *batcher) serve(ctx context.Context, survey func([]question)) {
	for {
		var batch []question
		select {
		case <-ctx.Done():
			return
		case q := <-b.questions:
			batch = append(batch, q)
		}
		for more := true; more && len(batch) < maxBatch; {
			select {
			case q := <-b.questions:
				batch = append(batch, q)
			default:
				more = false
			}
		}
		survey(batch)
	}
}

// survey is a question to every region of a node.
type survey struct {
	Subjects []wire.Identity
	// Confirm asks for every region's answer, each after a commit or a check of its fence.
	Confirm bool
}

func (n *Node) answerSurvey(s survey) []shard.Answer {
	limit := quickLimit
	if s.Confirm {
		limit = thoroughLimit
	}
	return gather(n.hosted(), limit*3/4, func(h *host, r *shard.Region, give func(*shard.Answer)) {
		if r == nil {
			give(nil)
			return
		}
		switch answer := r.Ask(s.Subjects); {
		case s.Confirm:
			r.Confirm(h.expect(func(outcome shard.Outcome) {
				if outcome.Cause == 0 {
					give(&answer)
				} else {
					give(nil)
				}
			}))
		case len(answer.Sightings) > 0:
			give(&answer)
		default:
			give(nil)
		}
	})
}

// inquiry is a [shard.Inquiry] and the questions that it will answer.
type inquiry struct {
	*shard.Inquiry
	locator  *locator
	subjects []wire.Identity
	// open holds each question, until it is answered.
	open []question
	left int
}

func (l *locator) newInquiry(batch []question) *inquiry {
	q := &inquiry{Inquiry: shard.NewInquiry(len(batch), time.Now()), locator: l, open: batch, left: len(batch)}
	for _, question := range batch {
		q.subjects = append(q.subjects, question.id)
	}
	return q
}

// take weighs a region's answer, and answers the questions whose entity it holds.
func (q *inquiry) take(answer shard.Answer) {
	q.Add(answer, time.Now())
	for _, s := range answer.Sightings {
		if s.Verdict == shard.Resident && s.Subject >= 0 && s.Subject < len(q.open) && q.open[s.Subject].answer != nil {
			q.locator.remember(s.Identity, answer.Region)
			q.close(s.Subject, q.Finding(s.Subject))
		}
	}
}

func (q *inquiry) close(subject int, found shard.Finding) {
	q.open[subject].answer(found)
	q.open[subject].answer = nil
	q.left--
}

// askNodes surveys every node until no question is open, and reports whether all that were awaited answered.
func (q *inquiry) askNodes(limit time.Duration, confirm bool) (complete bool) {
	n, complete := q.locator.node, true
	for _, answers := range poll[[]shard.Answer](n.life, n, limit, methodSurvey, survey{q.subjects, confirm}) {
		if answers == nil {
			complete = false
			continue
		}
		for _, answer := range *answers {
			q.take(answer)
		}
		if q.left == 0 {
			break
		}
	}
	return complete
}

// lookAround finds the entities that running regions have, and passes on those that none has.
func (l *locator) lookAround(batch []question) {
	q := l.newInquiry(batch)
	complete := q.askNodes(quickLimit, false)
	for i, open := range q.open {
		switch found := q.Finding(i); {
		case open.answer == nil:
		case found.Verdict == shard.Unsure && complete:
			l.thorough.add(open)
		default:
			q.close(i, found)
		}
	}
}

// proveAbsent hears from every region in storage's list, awake or asleep.
func (l *locator) proveAbsent(batch []question) {
	n, q := l.node, l.newInquiry(batch)
	ctx, cancel := context.WithTimeout(n.life, shard.InquiryLimit)
	defer cancel()
	if stored, err := n.config.Storage.List(ctx); err == nil {
		keys := make([]region.Key, len(stored))
		for i, info := range stored {
			keys[i] = info.Fence.Region
		}
		q.Expect(keys)
		// A region of another world that has never run is as still as one that sleeps.
		stored = slices.DeleteFunc(stored, func(info cluster.Info) bool {
			return restless(info) || info.State != shard.Asleep && n.worlds[info.Fence.Region.World] != nil
		})
		for _, sleeper := range l.sleepers.read(ctx, n, stored) {
			q.take(sleeper.Ask(q.subjects))
		}
		if q.left > 0 {
			q.askNodes(thoroughLimit, true)
		}
	}
	for i, open := range q.open {
		if open.answer != nil {
			if q.Finding(i).Verdict == shard.Absent && !open.id.Ref.IsZero() {
				n.directory.Forget(open.id)
			}
			q.close(i, q.Finding(i))
		}
	}
}
