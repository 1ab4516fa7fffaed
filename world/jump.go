package world

import (
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/only"
)

// An entity that jumps, as in a teleport, has its new position at once, but stays in its old region until the tick
// ends, and nothing there knows the new place. So for the rest of that tick, each system or handler runs for it on
// trial. One that turns out to need the new place is stopped and undone: a system misses the entity for this tick, and
// a message waits for the next. Whether that happens depends only on distances, so it is the same on every cut.

// jumps is who has jumped since the tick, or the round of handling, began.
type jumps struct {
	// byRow is true for those that called Teleport, and false for those that a handler or a listener simply moved.
	byRow map[ecs.Entity]bool
	// onTrial is the entity whose turn can be undone.
	onTrial ecs.Entity
}

func (j *jumps) note(row ecs.Entity, teleported bool) {
	if j.byRow == nil {
		j.byRow = map[ecs.Entity]bool{}
	}
	j.byRow[row] = j.byRow[row] || teleported
}

// standing returns an entity's position, for [worker.noteMove].
func (c *contents) standing(row ecs.Entity) (at ecs.Vec3) {
	if g := c.world.game; (g.blocks.read || g.fields.seen) && c.store.Alive(row) {
		if t := ecs.TransformType.Peek(c.store, row); t != nil {
			at = t.Position
		}
	}
	return at
}

// noteMove counts it as a jump if a handler or a listener has moved an entity. What a system itself does is motion.
func (w *worker) noteMove(row ecs.Entity, from ecs.Vec3) {
	if to := w.patch.standing(row); to.X != from.X || to.Z != from.Z {
		w.jumps.note(row, false)
	}
}

// mayHaveJumps is false if no resident has jumped. To gain a position, which happens in a home, is a jump too.
func (w *worker) mayHaveJumps() bool { return len(w.jumps.byRow) > 0 || w.patch.id.IsHome() }

func (w *worker) jumped(row ecs.Entity) bool {
	if p := w.patch; p.id.IsHome() && p.snapshot.origin(row.Slot()) == nil {
		return len(p.world.game.watchers) > 0 && ecs.TransformType.Has(p.store, row)
	}
	_, ok := w.jumps.byRow[row]
	return ok
}

// try gives an entity that has jumped a turn, which must not flush. It returns false if the turn was undone.
func (w *worker) try(row ecs.Entity, turn func()) bool {
	p := w.patch
	p.out.sendBlockWrites() // so that all the block writes in hand will be this turn's
	before, sent, commands := p.store.Copy(row), len(p.out.parcels), len(w.commands)
	claimed := len(p.out.claims.made)
	_, doomed := w.doomed[row]
	w.jumps.onTrial = row
	turn()
	void := p.faults.muted
	if w.jumps.onTrial, p.faults.muted = (ecs.Entity{}), false; void {
		p.store.Revert(only.Engine{}, row, before)
		p.out.parcels, p.out.blocks, w.commands = p.out.parcels[:sent], blockOutbox{}, w.commands[:commands]
		p.out.fields.takeBatches()
		p.out.claims.truncate(claimed)
		if !doomed {
			delete(w.doomed, row)
		}
	}
	return !void
}

// runAroundJumps runs a system that looks over a batch: each entity that has jumped alone and on trial, and the rest in
// runs.
func (p *patch) runAroundJumps(s *system, rows ecs.Batch) {
	first := 0
	for i := range rows.Len() {
		if row := rows.Entity(i); p.worker.jumped(row) {
			if first < i {
				p.slicer.run(&p.worker, s, rows.Slice(first, i))
			}
			p.worker.try(row, func() { p.worker.run(s, rows.Slice(i, i+1)) })
			first = i + 1
		}
	}
	if first < rows.Len() {
		p.slicer.run(&p.worker, s, rows.Slice(first, rows.Len()))
	}
}

// undoIfOnTrial stops the running code with a panic that [worker.try] expects, if this entity's turn is on trial.
func (e Entity) undoIfOnTrial() {
	if e.index != noRow && e.worker.jumps.onTrial == e.row() {
		e.worker.faults.muted = true
		panic("world: this entity has jumped, and cannot look until the next tick")
	}
}

// groundAt returns the ground under a position, wrapped round a torus.
func (w *World) groundAt(at ecs.Vec3) Bounds {
	block, _ := w.wrapBlock(BlockAt(at))
	return square(block, 1)
}

// checkArrived undoes the turn of an entity on trial that looks through a view, if it has teleported out of reach of
// where it began the tick, or began it with no position.
func (e Entity) checkArrived(from *ecs.Vec3) {
	w := e.worker.world
	far := func() bool { return w.apart(w.groundAt(*from), w.groundAt(e.Position())) > w.blockReach() }
	if from == nil || e.worker.jumps.byRow[e.row()] && far() {
		e.undoIfOnTrial()
	}
}

func (e Entity) refuseBlock(at ecs.BlockPos, far int64) {
	e.refuseCell(fmt.Sprint("the block at ", at), at, far)
}

// refuseCell panics, for a block or a field's cell that is out of an entity's reach, with advice that fits the cause.
func (e Entity) refuseCell(what string, at ecs.BlockPos, far int64) {
	w := e.worker.world
	wrapped, _ := w.wrapBlock(at)
	if e.index == noRow || w.apart(w.groundAt(e.Position()), square(wrapped, 1)) > w.blockReach() {
		panic(fmt.Sprintf("world: %s is %d blocks away, past the world's Reach of %g; "+
			"raise Reach in the world file", what, far, w.spec.Reach))
	}
	e.undoIfOnTrial()
	advice := "read before moving it, move it with Entity.Teleport if it jumps, or raise Reach if it is that fast"
	if e.worker.jumped(e.row()) {
		advice = "it gets to its new place when the tick ends, so read there in a later system or the next tick"
	}
	panic(fmt.Sprintf("world: %s is %d blocks from where this entity began the tick, "+
		"past the world's Reach of %g; %s", what, far, w.spec.Reach, advice))
}
