package actors

import (
	"context"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/node/lookup"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	// maxQuestions bounds the questions that wait for a survey, and maxBatch those in one.
	maxQuestions = 1 << 14
	maxBatch     = 1 << 13
)

// questions is a queue that is served in batches. Each reply must not block.
type questions chan lookup.Question

// add queues a question, or replies that it is unsure if the queue is full.
func (queue questions) add(q lookup.Question) {
	select {
	case queue <- q:
	default:
		q.Reply(shard.Finding{})
	}
}

func (queue questions) serve(ctx context.Context, survey func([]lookup.Question)) {
	for {
		var batch []lookup.Question
		select {
		case <-ctx.Done():
			return
		case q := <-queue:
			batch = append(batch, q)
		}
		for more := true; more && len(batch) < maxBatch; {
			select {
			case q := <-queue:
				batch = append(batch, q)
			default:
				more = false
			}
		}
		survey(batch)
	}
}

func (l *locator) surveyQuickly(batch []lookup.Question) {
	s := lookup.Quick(batch, time.Now())
	l.askNodes(s)
	l.end(s)
}

func (l *locator) surveyThoroughly(batch []lookup.Question) {
	s := lookup.Thorough(batch, time.Now())
	defer l.end(s)
	ctx, cancel := context.WithTimeout(l.life, shard.InquiryLimit)
	defer cancel()
	stored, err := l.store.List(ctx)
	if err != nil {
		return
	}
	keys := make([]region.Key, len(stored))
	for i, info := range stored {
		keys[i] = info.Fence.Region
	}
	s.Expect(keys)
	stored = slices.DeleteFunc(stored, func(info cluster.Info) bool {
		return !lookup.InStorage(info.State, info.Fence.Epoch, l.worlds.get(info.Fence.Region.World) != nil)
	})
	for _, sleeper := range l.sleepers.read(ctx, stored) {
		l.reply(s.Add([]shard.Answer{sleeper.Ask(s.Query.Subjects)}, time.Now()))
	}
	if !s.Done() {
		l.askNodes(s)
	}
}

func (l *locator) askNodes(s *lookup.Survey) {
	for _, answers := range poll[[]shard.Answer](l.life, l.peers, s.Query.Limit(), methodSurvey, s.Query) {
		if answers == nil {
			s.NoAnswer()
		} else if l.reply(s.Add(*answers, time.Now())); s.Done() {
			return
		}
	}
}

func (l *locator) end(s *lookup.Survey) {
	results, unproven := s.End()
	l.reply(results)
	for _, q := range unproven {
		l.thorough.add(q)
	}
}

// reply gives results to their askers, and to the cache and the directory.
func (l *locator) reply(results []lookup.Result) {
	for _, r := range results {
		if r.Finding.Verdict == shard.Resident {
			l.remember(r.Finding.Identity, r.Finding.Region)
		} else if r.Finding.Verdict == shard.Absent && !r.Subject.Ref.IsZero() {
			l.directory.Forget(r.Subject)
		}
		r.Reply(r.Finding)
	}
}
