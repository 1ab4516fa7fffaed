package actors

import (
	"cmp"
	"context"
	"encoding/binary"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/node/bulk"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/node/pause"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// batchCalls and batchBytes bound the batches that are on their way to regions.
const batchCalls, batchBytes = 1024, 8 << 20

// importCluster is the [bulk.Cluster] of one try at an import.
type importCluster struct {
	*importJob
	// live ends with the try.
	live   context.Context
	anchor *hostedWorld
	// generation is storage's, as of when the try began.
	generation uint64
	// sender has the batches since the last Wait, or is nil.
	sender *batchSender
}

// newTry starts one, which lasts until ctx ends.
func (j *importJob) newTry(ctx context.Context, w *hostedWorld) (_ *importCluster, err error) {
	c := &importCluster{importJob: j, live: ctx, anchor: w}
	c.generation, err = c.readGeneration()
	return c, err
}

// steps returns the import as its record now has it.
func (try *importCluster) steps() *bulk.Job {
	r := try.current()
	return &bulk.Job{Cluster: try, ID: r.ID, World: r.World, Kind: r.Kind, Tick: r.Tick, Pages: r.Pages}
}

func (try *importCluster) EditClock(edit pause.Edit) (shard.Clock, error) {
	try.outwait(try.live)
	clock, err := try.anchor.clock.change(try.live, edit)
	if err == nil {
		try.hear(clock.Stamp)
		try.anchor.spreadClock(try.live)
	}
	return clock, err
}

func (try *importCluster) readGeneration() (uint64, error) {
	found, err := try.store.catalog.Table.Scan(try.live)
	return found.Generation, retriable(err)
}

func (try *importCluster) CheckStorage() error {
	generation, err := try.readGeneration()
	if err == nil && generation != try.generation {
		return wire.Refuse(wire.Unavailable, "storage restarted during the import")
	}
	return err
}

func (try *importCluster) Settle() error {
	return within(try.live, (&holder{world: try.anchor, hold: pause.Holding(try.anchor.clock.get())}).settle)
}

func (try *importCluster) TellHomes(step wire.BatchStep) (region.HomeSet, error) {
	return try.tellHomes(try.live, step)
}

func (try *importCluster) EachRegion(visit func(region.Key)) error {
	return try.store.catalog.Each(try.live, try.world, func(e catalog.Entry) { visit(e.Region) })
}

func (try *importCluster) Page(n int) ([]byte, error) {
	return try.store.Get(try.live, try.pageName(n))
}

func (try *importCluster) Send(to region.Key, batch wire.Batch) bool {
	if try.sender == nil {
		try.sender = &batchSender{job: try.importJob, flight: semaphore.NewWeighted(batchBytes)}
		try.sender.group, try.sender.ctx = errgroup.WithContext(try.live)
	}
	return try.sender.send(to, batch)
}

func (try *importCluster) Wait() error {
	sender := try.sender
	if try.sender = nil; sender == nil {
		return nil
	}
	err := sender.group.Wait()
	return cmp.Or(err, sender.damage)
}

// batchSender sends batches to many regions at once.
type batchSender struct {
	job    *importJob
	ctx    context.Context
	group  *errgroup.Group
	flight *semaphore.Weighted
	// last is the region of the last batch, and lastDone is closed once that has its reply.
	last     region.Key
	lastDone chan struct{}
	// damage is the first refusal by a region that has stopped, which does not stop the other batches.
	damage  error
	damaged sync.Once
}

// send waits for room, and starts a call.
func (s *batchSender) send(to region.Key, batch wire.Batch) bool {
	weight := int64(min(max(len(batch.Body), batchBytes/batchCalls), batchBytes))
	if err := s.flight.Acquire(s.ctx, weight); err != nil {
		s.group.Go(func() error { return err })
		return false
	}
	before, done := s.lastDone, make(chan struct{})
	if to != s.last {
		before = nil
	}
	s.last, s.lastDone = to, done
	s.group.Go(func() error {
		defer close(done)
		defer s.flight.Release(weight)
		if before != nil {
			<-before
		}
		outcome := s.job.call(s.ctx, to, batch)
		if outcome.Cause == wire.Failed {
			s.damaged.Do(func() { s.damage = outcome.Err() })
			return nil
		}
		return outcome.Err()
	})
	return true
}

func (j *importJob) tellHomes(ctx context.Context, step wire.BatchStep) (region.HomeSet, error) {
	var mu sync.Mutex
	homes := region.HomeSet{}
	return homes, allHomes(ctx, func(ctx context.Context, home region.Key) (region.Key, error) {
		outcome := j.call(ctx, home, wire.Batch{Step: step})
		mu.Lock()
		defer mu.Unlock()
		homes[home] = true
		if step == wire.Thaw && outcome.Cause == wire.Failed { // It is stopped, and nobody can log in there anyway.
			return home, nil
		}
		return outcome.Region, outcome.Err()
	})
}

// call gives a region one batch, and repeats that until it answers or ctx ends.
func (j *importJob) call(ctx context.Context, to region.Key, batch wire.Batch) shard.Outcome {
	batch.Import, batch.Stamp = j.id, j.heard.Load()
	var body wire.Writer
	body.Batch(&batch)
	outcome := j.peers.callRegion(ctx, methodImport, to, body)
	if r := (wire.Reader{Rest: outcome.Body}); outcome.Cause == 0 {
		j.hear(r.Uint())
		outcome.Body = r.Rest
	}
	return outcome
}

// answerImport is a region's end of that call. Its reply begins with the stamp of the commit that it waited for.
func (h *host) answerImport(body []byte, respond func(shard.Outcome)) {
	r := wire.Reader{Rest: body}
	batch := r.Batch()
	if r.Err != nil {
		respond(shard.NewOutcome(h.key, nil, r.Err))
		return
	}
	start := func(to *shard.Region, ticket shard.Ticket) { to.Import(ticket, batch) }
	h.offer(request{start, func(outcome shard.Outcome) {
		if outcome.Cause == 0 { // Only the region itself gives such an outcome, in its actor.
			outcome.Body = append(binary.AppendUvarint(nil, h.region.Stamp()), outcome.Body...)
		}
		respond(outcome)
	}}, len(body))
}

func (j *importJob) hear(stamp uint64) {
	for heard := j.heard.Load(); heard < stamp && !j.heard.CompareAndSwap(heard, stamp); {
		heard = j.heard.Load()
	}
}

// outwait returns once the node's time, which stamps the records that it writes, is past all that the job has heard.
// So no instant of history has a step of the import without the one before it. Nodes' times differ by very little.
func (j *importJob) outwait(ctx context.Context) {
	if ahead := time.UnixMicro(int64(j.heard.Load()) + 1).Sub(j.time.now()); ahead > 0 {
		waiting.Sleep(ctx, min(ahead, importLease))
	}
}
