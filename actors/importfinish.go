package actors

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/worldmesh/worldmesh/internal/node/bulk"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/node/pause"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// This file ends an import, on its own node or on one that has taken it over. It needs only what storage holds.

const (
	// batchCalls and batchBytes bound the batches that are on their way to regions.
	batchCalls, batchBytes = 1024, 8 << 20
	// pageCalls is how many pages are stored or deleted at once.
	pageCalls = 4
)

// storePages stores a draft's contents, and returns the number of pages.
func (j *importJob) storePages(ctx context.Context, draft *bulk.Draft) (count int, _ error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(pageCalls)
	for page, err := range draft.Pages() {
		if err != nil {
			return 0, cmp.Or(group.Wait(), error(wire.Refuse(wire.Failed, "%v", err)))
		} else if ctx.Err() != nil {
			return 0, retriable(cmp.Or(group.Wait(), ctx.Err()))
		}
		name := j.pageName(count)
		count++
		group.Go(func() error {
			_, err := j.store.Swap(ctx, name, nil, page) // No other job has this name.
			return err
		})
	}
	return count, retriable(group.Wait())
}

// conclude finishes the import if it is committed, and otherwise gives it up. It keeps trying for as long as the node
// has the job.
func (j *importJob) conclude() (committed bool, _ error) {
	defer func() { j.end(); <-j.turn }()
	for attempt := 1; ; attempt++ {
		var lacks shortfall
		committed, err := j.carryOn(&lacks)
		if err == nil {
			err = j.forget(committed)
		}
		if err == nil {
			return committed, lacks.report(j)
		}
		if attempt%100 == 10 {
			j.log.Error("an import is held up", "world", j.world, "error", err)
		}
		if errors.Is(err, errImportLost) || !sleep(j.ctx, 100*time.Millisecond) {
			return false, errImportGoesOn
		}
	}
}

// carryOn takes the import from whatever stage storage has it at to its last.
func (j *importJob) carryOn(lacks *shortfall) (committed bool, err error) {
	w := j.worlds.get(j.world)
	if w == nil && j.worldGone(j.world) {
		return false, j.thaw(j.ctx)
	} else if w == nil {
		return false, errImportLost
	}
	ctx, cancel := joinContexts(j.ctx, w.life)
	defer cancel()
	if j.generation, err = j.readGeneration(ctx); err != nil {
		return false, err
	}
	clock, err := j.changeClock(ctx, w, pause.AbandonImport(j.id))
	if err != nil || clock.Import.ID != j.id {
		return false, err
	}
	switch clock.Import.Stage {
	case wire.Abandoning:
		if err := j.thaw(ctx); err != nil {
			return false, err
		}
		return false, j.advance(ctx, w, wire.Abandoning, wire.Abandoned)
	case wire.Clearing:
		if err := j.clear(ctx, w, lacks); err != nil {
			return true, err
		}
		fallthrough
	case wire.Writing:
		return true, j.write(ctx, w, lacks)
	}
	return clock.Import.Stage == wire.Imported, nil
}

// worldGone reports whether a world has been deleted.
func (im *importer) worldGone(world string) bool {
	record, err := worldrecord.Read(im.life, im.store, world)
	return err == nil && record.Stage() == worldrecord.Closed
}

// clear empties every region of the world, and waits for its players to get home.
func (j *importJob) clear(ctx context.Context, w *hostedWorld, lacks *shortfall) error {
	homes, err := j.tellHomes(ctx, wire.Freeze)
	if err != nil {
		return err
	}
	sender := j.newSender(ctx, lacks)
	err = j.store.catalog.Each(ctx, w.name, func(e catalog.Entry) { sender.send(e.Region, wire.Batch{Step: wire.Clear}) })
	if err = cmp.Or(sender.wait(), err); err != nil {
		return err
	}
	j.rest(ctx, w, lacks)
	sender = j.newSender(ctx, lacks)
	for home := range homes {
		sender.send(home, wire.Batch{Step: wire.Clear, Body: []byte(w.name)})
	}
	if err := sender.wait(); err != nil {
		return err
	}
	return j.advance(ctx, w, wire.Clearing, wire.Writing)
}

// rest is settle for an import that is committed, which must go on even if the world does not come to rest.
func (j *importJob) rest(ctx context.Context, w *hostedWorld, lacks *shortfall) {
	if lacks.first() == nil {
		_ = j.settle(ctx, w)
	}
}

// write gives every stored page to its regions, and lets the logins and the world go on.
func (j *importJob) write(ctx context.Context, w *hostedWorld, lacks *shortfall) error {
	j.rest(ctx, w, lacks) // Whatever the world had must have moved on to the export's tick.
	sender, phase := j.newSender(ctx, lacks), uint64(0)
	for n := range j.current().Pages {
		stored, err := j.store.Get(ctx, j.pageName(n))
		if err != nil || sender.ctx.Err() != nil {
			return cmp.Or(sender.wait(), err)
		}
		page, err := bulk.ReadPage(stored)
		if err != nil { // The pages after it would leave gaps in their regions' numbers.
			lacks.note(err)
			break
		}
		if page.Phase != phase {
			if err := sender.wait(); err != nil {
				return err
			}
			sender, phase = j.newSender(ctx, lacks), page.Phase
		}
		for _, part := range page.Parts {
			sender.send(part.Region, wire.Batch{Step: wire.Put, Number: part.Number, Body: part.Body})
		}
	}
	if err := sender.wait(); err != nil {
		return err
	}
	j.rest(ctx, w, lacks) // This waits for the messages to be handled.
	if err := j.checkGeneration(ctx); err != nil {
		return err
	}
	if err := j.thaw(ctx); err != nil {
		return err
	}
	return j.advance(ctx, w, wire.Writing, wire.Imported)
}

func (j *importJob) thaw(ctx context.Context) (err error) {
	if j.kind != bulk.Prefab {
		_, err = j.tellHomes(ctx, wire.Thaw)
	}
	return err
}

// tellHomes freezes or thaws all of the cluster's homes, and returns them.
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

// batchSender sends batches to many regions at once. Those that follow each other to one region go in turn.
type batchSender struct {
	job    *importJob
	lacks  *shortfall
	ctx    context.Context
	group  *errgroup.Group
	flight *semaphore.Weighted
	// last is the region of the last batch, and lastDone is closed once that has its reply.
	last     region.Key
	lastDone chan struct{}
}

func (j *importJob) newSender(ctx context.Context, lacks *shortfall) *batchSender {
	c := &batchSender{job: j, lacks: lacks, flight: semaphore.NewWeighted(batchBytes)}
	c.group, c.ctx = errgroup.WithContext(ctx)
	return c
}

// send waits for room, and starts a call.
func (c *batchSender) send(to region.Key, batch wire.Batch) {
	weight := int64(min(max(len(batch.Body), batchBytes/batchCalls), batchBytes))
	err := c.flight.Acquire(c.ctx, weight)
	before, done := c.lastDone, make(chan struct{})
	if to != c.last {
		before = nil
	}
	c.last, c.lastDone = to, done
	c.group.Go(func() error {
		defer close(done)
		if err != nil {
			return err
		}
		defer c.flight.Release(weight)
		if before != nil {
			<-before
		}
		outcome := c.job.call(c.ctx, to, batch)
		if outcome.Cause == wire.Failed {
			c.lacks.note(outcome.Err())
			return nil
		}
		return outcome.Err()
	})
}

func (c *batchSender) wait() error { return c.group.Wait() }

// shortfall is the first part of a committed import that can never go in, because what should take it is damaged.
// Waiting for a repair would hold the world and all logins for as long.
type shortfall struct {
	mu    sync.Mutex
	cause error
}

func (s *shortfall) note(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cause = cmp.Or(s.cause, cause)
}

func (s *shortfall) first() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cause
}

func (s *shortfall) report(j *importJob) error {
	if s.first() == nil {
		return nil
	}
	j.log.Error("an import has ended without a part of it", "world", j.world, "error", s.first())
	return wire.Refuse(wire.Failed, "storage is damaged, and only a part of the import is in: %v", s.first())
}

// forget ends the job. It keeps the outcome for a repeat of the request, and deletes the pages and old outcomes.
func (j *importJob) forget(committed bool) error {
	j.outwait(j.ctx)
	if record := j.current(); committed && record.Receipt != "" {
		outcome, _ := json.Marshal(&record.Outcome) // It is plain data.
		if _, err := j.store.Swap(j.ctx, receiptName(j.period(), record.Receipt), nil, outcome); err != nil {
			return err
		}
	}
	names, err := j.store.Names(j.ctx)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(j.ctx)
	group.SetLimit(pageCalls)
	for _, name := range names {
		if numberedUpTo(name, pagePrefix, j.id) || numberedUpTo(name, receiptPrefix, uint64(j.period()-2)) {
			group.Go(func() error { return j.store.deleteRecord(ctx, name) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return j.update(func(r *importRecord) { *r = importRecord{ID: j.id} })
}

// numberedUpTo reports whether a name has a prefix, and then a number that is no higher than last.
func numberedUpTo(name, prefix string, last uint64) bool {
	rest, ok := strings.CutPrefix(name, prefix)
	number, _, _ := strings.Cut(rest, "/")
	n, err := strconv.ParseUint(number, 10, 64)
	return ok && err == nil && n <= last
}

func (s *store) deleteRecord(ctx context.Context, name string) error {
	stored, err := s.Get(ctx, name)
	if err == nil {
		_, err = s.Swap(ctx, name, stored, nil)
	}
	if err != nil {
		return fmt.Errorf("deleting the record %q: %w", name, err)
	}
	return nil
}
