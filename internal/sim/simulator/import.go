package simulator

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/worldmesh/worldmesh/internal/node/bulk"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/node/pause"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// This file drives package bulk, as actors/importcluster.go does on a real node.

// Import is a draft on its way into a world. Its UUIDs are not checked.
type Import struct {
	// Mortality is the chance, at each step, that the node which drives the import dies. Its calls go on without it.
	Mortality float64
	// Deaths counts those.
	Deaths int

	world *World
	job   bulk.Job
	pages [][]byte
}

var errDied = errors.New("the node that drives the import has died")

// Import begins one, and commits it unless its node dies first. Players go in through admit, once the homes are known.
func (w *World) Import(draft *bulk.Draft, mortality float64, admit func(region.HomeSet)) *Import {
	im := &Import{Mortality: mortality, world: w}
	im.job = bulk.Job{ID: uint64(w.cluster.now.UnixMicro()), World: w.name, Kind: draft.Kind, Tick: draft.Tick}
	try := im.newTry()
	_, err := try.EditClock(pause.BeginImport(im.job.ID, draft.Kind == bulk.Export))
	if err == nil && draft.Kind != bulk.Prefab {
		var homes region.HomeSet
		if homes, err = try.TellHomes(wire.Freeze); err == nil {
			admit(homes)
		}
	}
	if err == nil && draft.Kind == bulk.Export {
		err = try.Settle()
	}
	for page, unread := range draft.Pages() {
		im.pages, err = append(im.pages, page), cmp.Or(err, unread)
	}
	if im.job.Pages = len(im.pages); err == nil {
		job := im.job
		job.Cluster = try
		err = job.Commit(draft.Clear)
	}
	if !errors.Is(err, errDied) {
		w.cluster.fail(err)
	}
	return im
}

// Conclude has one node after another take the import over, until it has ended.
func (im *Import) Conclude() (committed bool, _ error) {
	c := im.world.cluster
	for range 100 {
		job := im.job
		job.Cluster = im.newTry()
		committed, err := job.Conclude()
		if c.fail(job.Lack); err == nil || c.err != nil {
			return committed, c.err
		}
		_ = c.Run(c.upTo(patience)) // An error stays.
	}
	c.Failf("the import does not end")
	return false, c.err
}

// importTry is the [bulk.Cluster] of one node.
type importTry struct {
	*Import
	c          *Cluster
	generation uint64
	dead       bool
	// heard is the highest stamp that it has caused.
	heard uint64
	// queues has the batches that each region has yet to answer, and refusal is the first since the last Wait.
	queues  map[region.Key][]wire.Batch
	refusal error
}

func (im *Import) newTry() *importTry {
	c := im.world.cluster
	return &importTry{Import: im, c: c, generation: c.generation, queues: map[region.Key][]wire.Batch{}}
}

// step fails from when the node dies.
func (t *importTry) step() error {
	if !t.dead && t.c.chance(t.Mortality) {
		t.dead = true
		t.Deaths++
	}
	if t.dead {
		return errDied
	}
	return t.c.err
}

func (t *importTry) EditClock(edit pause.Edit) (shard.Clock, error) {
	_ = t.c.Run(max(time.UnixMicro(int64(t.heard)+1).Sub(t.c.now), 0)) // An error stays.
	trial := t.world.clock
	if err := cmp.Or(t.step(), edit(&trial, t.c.now)); err != nil {
		return trial, err
	}
	clock := t.world.store(edit)
	t.heard = max(t.heard, clock.Stamp)
	return clock, t.step()
}

func (t *importTry) CheckStorage() error {
	if t.generation != t.c.generation {
		return errors.New("storage has gone back")
	}
	return t.step()
}

func (t *importTry) Settle() error {
	if err := t.step(); err != nil {
		return err
	}
	t.world.readClock()
	t.world.hold = pause.Holding(t.world.clock)
	defer func() { t.world.hold = nil }()
	return t.world.settle()
}

func (t *importTry) TellHomes(step wire.BatchStep) (region.HomeSet, error) {
	homes := region.HomeSet{}
	return homes, region.EachHome(func(home region.Key) (region.Key, error) {
		homes[home] = true
		if err := t.step(); err != nil {
			return home, err
		}
		outcome, err := t.c.await(func(done func(shard.Outcome)) { t.call(home, wire.Batch{Step: step}, done) })
		return outcome.Region, cmp.Or(err, outcome.Err())
	})
}

func (t *importTry) EachRegion(visit func(region.Key)) error {
	return t.c.catalog().Each(context.Background(), t.job.World, func(e catalog.Entry) { visit(e.Region) })
}

func (t *importTry) Page(n int) ([]byte, error) { return t.pages[n], t.step() }

func (t *importTry) Send(to region.Key, batch wire.Batch) bool {
	if t.step() != nil {
		return false
	}
	if t.queues[to] = append(t.queues[to], batch); len(t.queues[to]) == 1 {
		t.sendNext(to)
	}
	return true
}

func (t *importTry) sendNext(to region.Key) {
	t.call(to, t.queues[to][0], func(outcome shard.Outcome) {
		t.refusal = cmp.Or(t.refusal, outcome.Err())
		if t.queues[to] = t.queues[to][1:]; len(t.queues[to]) > 0 {
			t.sendNext(to)
		} else {
			delete(t.queues, to)
		}
	})
}

func (t *importTry) Wait() error {
	if err := t.step(); err != nil {
		return err
	}
	err := t.c.RunUntil("every batch has its reply", time.Minute, func() bool { return len(t.queues) == 0 })
	return cmp.Or(err, t.refusal)
}

// call repeats a batch until it has an outcome. With Faults.Haunt a copy may arrive seconds later.
func (t *importTry) call(to region.Key, batch wire.Batch, done func(shard.Outcome)) {
	c, timeline := t.c, t.c.timeline
	batch.Import, batch.Stamp = t.job.ID, t.heard
	give := func(o *owner, ticket shard.Ticket) {
		if o.fence.Timeline == timeline { // Nodes of two timelines refuse each other's calls.
			o.Import(ticket, batch)
		}
	}
	c.call(to, give, func(outcome shard.Outcome) {
		if l := c.logs[to]; l != nil { // A real reply carries this.
			t.heard = max(t.heard, l.stamp)
		}
		done(outcome)
	})
	if c.chance(c.Faults.Haunt) {
		c.After(c.upTo(3*time.Second), func() { c.visit(to, func(o *owner) { give(o, o.expect(func(shard.Outcome) {})) }) })
	}
}
