package world

import (
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/door"
	"github.com/worldmesh/worldmesh/meta"
)

// One region can use every core, because a system changes only the row that it visits, and sees others in a snapshot.
// Its rows are cut into slices, each with a worker of its own. What those leave behind is then handed to the patch's
// worker in the order of the rows, which gives just what that worker would have had from running them all.

// pace is how long some recurring work took last time, in nanoseconds for each item.
type pace float64

// slices returns how many slices n items are worth.
func (p pace) slices(cores door.Cores, n int) int {
	return max(min(cores.Slices(time.Duration(float64(p)*float64(n))), n), 1)
}

// run cuts n items into even slices, calls work with each one's number and range, and notes how long they took.
func (p *pace) run(cores door.Cores, n, slices int, work func(slice, first, end int)) {
	took := cores.Run(slices, func(i int) { work(i, i*n/slices, (i+1)*n/slices) })
	*p = pace(float64(took) / float64(n))
}

// slicer runs one system on several cores, where its plugin allows that and it pays.
type slicer struct {
	// cores is nil if the patch has only the goroutine that calls it.
	cores   door.Cores
	paces   []pace // by the game's systems
	helpers []*helper
	// listening is held while a helper runs a listener whose plugin is not Parallel.
	listening sync.Mutex
}

// helper is the worker of one slice. It holds back whatever would change more than its own rows.
type helper struct {
	worker
	ownOutbox outbox
	ownFaults faults
	// stopped is set if a Batch system panicked.
	stopped bool
}

// run is [worker.run] for the patch's own worker, which helpers may stand in for.
func (sl *slicer) run(w *worker, s *system, rows ecs.Batch) {
	if sl.cores == nil || !s.parallel || rows.Len() < 2 {
		w.run(s, rows)
		return
	}
	pace := &resize(&sl.paces, len(w.world.game.systems))[s.index]
	n := pace.slices(sl.cores, rows.Len())
	if n == 1 {
		pace.run(sl.cores, rows.Len(), 1, func(_, _, _ int) { w.run(s, rows) })
		return
	}
	sl.prepare(w, s, n)
	pace.run(sl.cores, rows.Len(), n, func(slice, first, end int) {
		h := sl.helpers[slice]
		h.allow(s.sees)
		h.stopped = !h.run(s, rows.Slice(first, end))
	})
	stopped := false
	for _, h := range sl.helpers[:n] {
		if stopped { // One worker would have stopped at the first panic, and met no other fault in this batch.
			h.faults.held = nil
		}
		h.handOver(w)
		stopped = stopped || h.stopped
	}
}

// prepare makes n helpers, and does now what they would otherwise each do on first need.
func (sl *slicer) prepare(w *worker, s *system, n int) {
	p := w.patch
	for len(sl.helpers) < n {
		h := &helper{ownFaults: faults{region: p.contents, holds: true}}
		h.ownOutbox = outbox{region: p.contents, faults: &h.ownFaults}
		h.init(p, &h.ownOutbox, &h.ownFaults)
		h.helping = sl
		sl.helpers = append(sl.helpers, h)
	}
	for _, v := range s.sees {
		w.lens(v)
	}
	if !s.columnsOnly {
		p.sent.Reserve(p.store.Slots())
		p.draws.made.Reserve(p.store.Slots())
	}
}

// handOver gives the patch's worker all that a helper has held back, and ends the helper's handles.
func (h *helper) handOver(to *worker) {
	h.generation++
	to.commands, h.commands = moveAll(to.commands, h.commands)
	for row := range h.doomed {
		mark(&to.doomed, row)
	}
	for row, teleported := range h.jumps.byRow {
		to.jumps.note(row, teleported)
	}
	clear(h.doomed)
	clear(h.jumps.byRow)
	h.metas.handOver(to.patch.store)
	h.out.handOver(to.out)
	h.faults.handOver(to.faults)
}

// moveAll appends one slice to another, and returns both, the second empty.
func moveAll[T any](to, from []T) (longer, emptied []T) {
	to = append(to, from...)
	clear(from)
	return to, from[:0]
}

// heldMeta is the meta that a helper has handed to game code. The store hears of it afterwards, since making an
// entity's meta, or noting that it may have changed, touches what all entities share.
type heldMeta struct {
	rows []ecs.Entity
	// fresh holds the meta of those that had none.
	fresh map[ecs.Entity]*meta.Store[ecs.Ref]
}

func (h *heldMeta) of(store *ecs.EntityStore, row ecs.Entity) *meta.Store[ecs.Ref] {
	if n := len(h.rows); n == 0 || h.rows[n-1] != row {
		h.rows = append(h.rows, row)
	}
	if values := store.PeekMeta(row); values != nil {
		return values
	}
	if h.fresh == nil {
		h.fresh = map[ecs.Entity]*meta.Store[ecs.Ref]{}
	}
	if h.fresh[row] == nil {
		h.fresh[row] = new(meta.Store[ecs.Ref])
	}
	return h.fresh[row]
}

func (h *heldMeta) handOver(store *ecs.EntityStore) {
	for _, row := range h.rows {
		if values, fresh := store.Meta(row), h.fresh[row]; fresh != nil {
			*values = *fresh
		}
	}
	h.rows, h.fresh = h.rows[:0], nil
}

// alone runs code that has not promised to be safe beside itself, while no other helper runs such code.
func (w *worker) alone(run func()) {
	if w.helping != nil && !w.isAlone {
		w.helping.listening.Lock()
		defer w.helping.listening.Unlock()
		w.isAlone = true
		defer func() { w.isAlone = false }()
	}
	run()
}
