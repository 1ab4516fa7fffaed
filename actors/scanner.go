package actors

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine/query"
	"github.com/worldmesh/worldmesh/shard"
)

// slotLease is how long a slot waits for a region that is busy, before another may have it.
const slotLease = 20 * time.Millisecond

// scanner takes queries through a node's regions, one slice at a time.
type scanner struct {
	components *ecs.Registry
	// slots keeps all queries together to half of the cores.
	slots *semaphore.Weighted
	// last is the query that was compiled last, which the next region is likely to be asked too.
	last atomic.Pointer[query.Query]
}

func newScanner(components *ecs.Registry) *scanner {
	return &scanner{components: components, slots: semaphore.NewWeighted(int64(max(runtime.GOMAXPROCS(0)/2, 1)))}
}

func (s *scanner) compile(spec query.Spec) (*query.Query, error) {
	if q := s.last.Load(); q != nil && q.Spec == spec {
		return q, nil
	}
	q, err := query.Compile(s.components, spec)
	if err == nil {
		s.last.Store(q)
	}
	return q, err
}

// answer has a region answer a [query.Request]. It runs beside the region's actor.
func (s *scanner) answer(h *host, body []byte, respond func(shard.Outcome)) {
	asked, err := query.DecodeRequest(body)
	var q *query.Query
	if err == nil {
		q, err = s.compile(asked.Spec)
	}
	if err != nil {
		respond(shard.NewOutcome(h.key, nil, err))
		return
	}
	ctx, cancel := context.WithTimeout(h.life, asked.Began.Add(queryLimit).Sub(h.time.now()))
	defer cancel()
	scan := shard.NewScan(q, asked)
	for done := false; !done; {
		if done, err = s.slice(ctx, h, scan); err != nil {
			respond(unavailable("the query did not end within %v", queryLimit))
			return
		}
	}
	h.offer(request{func(r *shard.Region, t shard.Ticket) { r.FinishScan(t, scan) }, respond}, 0)
}

// slice has the region make one, after whatever is in its mailbox. A region that is not loaded ends the scan, and will
// then say to try again.
func (s *scanner) slice(ctx context.Context, h *host, scan *shard.Scan) (done bool, _ error) {
	if err := s.slots.Acquire(ctx, 1); err != nil {
		return false, err
	}
	release := sync.OnceFunc(func() { s.slots.Release(1) })
	defer release()
	defer time.AfterFunc(slotLease, release).Stop()
	made := make(chan bool, 1)
	h.tell(visit(func(r *shard.Region) { made <- r == nil || r.Scan(scan) }))
	select {
	case done = <-made:
		return done, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}
