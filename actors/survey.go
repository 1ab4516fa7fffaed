package actors

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/node/lookup"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	// maxQuestions bounds the questions that wait for a survey, and maxBatch those in one.
	maxQuestions = 1 << 14
	maxBatch     = 1 << 11
	// namingLimit is how long a survey waits for a node, and probeLimit for a region.
	namingLimit = 700 * time.Millisecond
	probeLimit  = 2 * time.Second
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

// surveyor drives one [lookup.Survey].
type surveyor struct {
	*locator
	mu    sync.Mutex
	state *lookup.Survey
}

// survey returns once the nodes have named regions. The probes of those go on by themselves.
func (l *locator) survey(batch []lookup.Question) {
	s := &surveyor{locator: l, state: lookup.Begin(batch, time.Now())}
	leads := l.consult(s.state.Subjects)
	if s.step(func() lookup.Work { return s.state.Consulted(leads) }); leads == nil {
		return
	}
	ctx, cancel := context.WithTimeout(l.life, namingLimit)
	defer cancel()
	l.askCustodians(ctx, leads.Nodes, encodeSubjects(s.state.Subjects), func(node string, naming *lookup.Naming) {
		s.step(func() lookup.Work { return s.state.Named(node, naming, time.Now()) })
	})
}

// askCustodians has some nodes name regions for some encoded subjects, all at once. It gives nil for no answer.
func (l *locator) askCustodians(
	ctx context.Context, nodes []string, subjects []byte, named func(node string, _ *lookup.Naming),
) {
	var asking sync.WaitGroup
	members := l.peers.members.View().Members
	for _, node := range nodes {
		asking.Go(func() {
			var naming *lookup.Naming
			if i := slices.IndexFunc(members, func(m cluster.Member) bool { return m.ID == node }); i >= 0 {
				naming = decodeReply[lookup.Naming](l.peers.call(ctx, members[i], methodSurvey, region.Key{}, subjects))
			}
			named(node, naming)
		})
	}
	asking.Wait()
}

// step gives the survey an input, and does the work that results.
func (s *surveyor) step(input func() lookup.Work) {
	s.mu.Lock()
	work := input()
	s.mu.Unlock()
	for _, r := range work.Results {
		if r.Finding.Verdict == shard.Resident {
			s.remember(r.Finding.Identity, r.Finding.Region)
		} else if r.Finding.Verdict == shard.Absent && !r.Subject.Ref.IsZero() {
			s.directory.Forget(r.Subject)
		}
		r.Reply(r.Finding)
	}
	for _, p := range work.Probes {
		go func() {
			answer := s.probe(p)
			s.step(func() lookup.Work { return s.state.Probed(p, answer, time.Now()) })
		}()
	}
}

// consult returns nil if the catalog cannot be read or trusted.
func (l *locator) consult(subjects []wire.Identity) *catalog.Leads {
	ctx, cancel := context.WithTimeout(l.life, shard.InquiryLimit)
	defer cancel()
	leads, err := l.store.catalog.Consult(ctx, subjects)
	if cmp.Or(err, l.store.Halted()) != nil {
		return nil
	}
	// A world that is still being populated has no entities yet, and its node may never finish.
	filling := map[string]bool{}
	leads.Omit(func(world string) bool {
		if _, known := filling[world]; !known && (!region.IsMade(world) || !l.placement.clusterHosts(world)) {
			record, err := worldrecord.Read(ctx, l.store, world)
			filling[world] = err == nil && record != nil && !record.Populated
		}
		return filling[world]
	})
	return &leads
}

// probe asks a region's owner or, if it has none, its stored log. It returns nil for no answer.
func (l *locator) probe(p lookup.Probe) *shard.Answer {
	ctx, cancel := context.WithTimeout(l.life, probeLimit)
	defer cancel()
	if owner, planned := l.peers.members.View().Owner(p.Region); planned {
		return decodeReply[shard.Answer](l.peers.call(ctx, owner, methodProbe, p.Region, encodeSubjects(p.Subjects)))
	}
	select {
	case l.reading <- struct{}{}:
		defer func() { <-l.reading }()
	case <-ctx.Done():
		return nil
	}
	log, err := l.store.Read(ctx, p.Region)
	if err == nil && lookup.InStorage(log.State) {
		sleeper, err := shard.InspectSleeper(p.Region, log.Seq, log.Records)
		if err == nil {
			sleeper.Stamp = max(sleeper.Stamp, log.Stamp)
			answer := sleeper.Ask(p.Subjects)
			if len(answer.Sightings) == 0 || !region.IsMade(p.Region.World) || l.placement.clusterHosts(p.Region.World) {
				return &answer
			}
			l.peers.members.Want(p.Region) // Only an owner can tell what outlives a deleted world.
			return nil
		}
		l.store.trouble("reading a sleeping region", fmt.Errorf("%w: %w", cluster.ErrDamaged, err))
	}
	l.peers.members.Want(p.Region) // Its owner will answer next time, or report the damage.
	return nil
}

func encodeSubjects(subjects []wire.Identity) []byte {
	body, _ := json.Marshal(subjects) // They are plain data.
	return body
}

// answerProbe is a region's end of a probe.
func (h *host) answerProbe(body []byte, respond func(shard.Outcome)) {
	var subjects []wire.Identity
	if err := json.Unmarshal(body, &subjects); err != nil {
		respond(shard.NewOutcome(h.key, nil, err))
		return
	}
	var answer shard.Answer
	reply := func(outcome shard.Outcome) {
		if outcome.Cause == 0 {
			answer.Stamp = h.region.Stamp()        // Only the region itself gives such an outcome, in its actor.
			outcome.Body, _ = json.Marshal(answer) // It is plain data.
		}
		respond(outcome)
	}
	h.offer(request{func(r *shard.Region, ticket shard.Ticket) {
		var certain bool
		if answer, certain = lookup.Ask(r, subjects); !certain {
			r.Confirm(ticket)
			return
		}
		delete(h.callers, ticket)
		reply(shard.Outcome{})
	}, reply}, len(body))
}
