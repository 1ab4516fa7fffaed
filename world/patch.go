package world

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/door"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// patch simulates one region. It takes parcels in and runs ticks, and leaves each job within those to one of its parts.
// A part works on the contents, and uses only parts that are listed above it.
type patch struct {
	*contents
	config door.PatchConfig

	validator validator
	timers    timers
	seating   seating
	shared    sharedState
	broadcast broadcast
	dead      deadLetters
	calls     calls
	names     names
	signals   signals
	blocks    *blocks
	fields    *fields
	figures   figures
	ghosts    ghosts
	snapshot  snapshot

	// The worker runs game code, which reaches any part through it.
	worker worker
	slicer slicer

	lifecycle  lifecycle
	dispatcher dispatcher
	inbox      inbox
	crossings  crossings
	lattices   lattices
	draws      draws
	editor     editor
	players    players
	saver      saver

	// These are reused by Coast, and mean nothing between calls.
	coasting []*system
	indexes  []int
}

// newPatch returns an empty patch for a region.
func (w *World) newPatch(id region.ID, config door.PatchConfig) *patch {
	if config.NetworkID == nil {
		var last uint64
		config.NetworkID = func() uint64 { last++; return last }
	}
	c := w.newContents(id, &config)
	p := &patch{contents: c, config: config, blocks: newBlocks(c), fields: newFields(c)}
	grids := newGrids(c, config.Cores)
	p.validator.contents, p.timers.contents, p.broadcast.contents, p.slicer.cores = c, c, c, config.Cores
	p.names.contents, p.signals.contents, p.calls.contents = c, c, c
	p.seating = seating{contents: c, riders: map[ecs.Ref][]ecs.Entity{}}
	p.shared = sharedState{contents: c, values: map[string][]byte{}}
	p.dead = deadLetters{contents: c, byID: map[ecs.Ref]*message{}}
	p.figures = figures{contents: c, validator: &p.validator, shared: &p.shared, blocks: p.blocks, fields: p.fields}
	p.ghosts = ghosts{contents: c, blocks: p.blocks, fields: p.fields, grids: grids, hops: map[ecs.Ref]uint64{}}
	p.snapshot = snapshot{contents: c, ghosts: &p.ghosts, grids: grids}
	p.worker.init(p, &c.out, &c.faults)
	p.lifecycle = lifecycle{c, &p.timers, &p.seating, &p.names, &p.snapshot, &p.worker}
	p.dispatcher = dispatcher{c, &p.timers, &p.snapshot, &p.worker, &p.lifecycle}
	p.inbox = inbox{contents: c, dispatcher: &p.dispatcher}
	p.crossings = crossings{
		contents: c, validator: &p.validator, timers: &p.timers, seating: &p.seating, ghosts: &p.ghosts,
		names: &p.names, lifecycle: &p.lifecycle, early: map[ecs.Ref]int64{},
	}
	p.lattices = newLattices(c, &p.validator, &p.seating, &p.crossings)
	p.draws = draws{contents: c, crossings: &p.crossings, newSalt: config.NetworkID}
	p.editor = editor{
		c, &p.validator, &p.seating, &p.dead, p.blocks, p.fields, &p.lifecycle, &p.dispatcher, &p.crossings,
		&p.draws, p.begin, w.alone,
	}
	p.players = players{
		c, &p.validator, &p.seating, &p.worker, &p.lifecycle, &p.dispatcher, &p.crossings, &p.editor, p.begin,
	}
	p.saver = saver{
		contents: c, validator: &p.validator, shared: &p.shared, dead: &p.dead, blocks: p.blocks, fields: p.fields,
		names: &p.names, lifecycle: &p.lifecycle, inbox: &p.inbox, crossings: &p.crossings, lattices: &p.lattices,
		calls: &p.calls,
	}
	return p
}

// Accept takes a parcel, and copies what it needs. It returns false, having done nothing, if the parcel's Target is
// not resident or cannot carry the rider that is sent to it. An arrival is resident at once; a write waits for
// Land, and a message for Tick or Handle. The order of calls never affects results.
func (p *patch) Accept(parcel wire.Parcel) (bool, error) {
	var target ecs.Entity
	if !parcel.Target.IsZero() {
		var resident bool
		if target, resident = p.store.ByRef(parcel.Target); !resident {
			return false, nil
		}
	}
	switch {
	case parcel.Kind == wire.Message:
		return true, p.inbox.add(&p.inbox.waiting, &parcel, target)
	case parcel.Kind == wire.Arrival:
		if !target.IsZero() && !p.seating.canBoard(target) {
			return false, nil
		}
		err := p.crossings.unpack(&parcel, target)
		p.lattices.admit(parcel.Carries)
		return true, err
	case parcel.IsCall():
		return true, p.calls.keep(parcel.Body)
	case parcel.IsClaim():
		return true, p.lattices.accept(parcel.Body)
	case parcel.Kind == wire.Write && bytes.HasPrefix(parcel.Body, []byte{writeClaimsDue}):
		return true, nil
	case parcel.Kind == wire.Write && bytes.HasPrefix(parcel.Body, []byte{writeDeadLetter}):
		return true, p.dead.keep(parcel.Body)
	case parcel.Kind == wire.Write && bytes.HasPrefix(parcel.Body, []byte{writeName}):
		return true, p.names.accept(parcel.Body)
	case parcel.Kind == wire.Write && bytes.HasPrefix(parcel.Body, []byte{writeSignal}):
		return true, p.signals.accept(&parcel)
	case parcel.Kind == wire.Write && isFieldWrite(parcel.Body):
		return true, p.fields.accept(parcel.Body)
	case parcel.Kind == wire.Write && !bytes.HasPrefix(parcel.Body, []byte{writeShared}):
		return true, p.blocks.inbox.accept(parcel)
	case parcel.Kind != wire.Write:
		return true, fmt.Errorf("a patch cannot accept a parcel of kind %d", parcel.Kind)
	}
	m, err := p.world.game.readMessage(&parcel)
	if err != nil {
		return true, fmt.Errorf("message: %w", err)
	}
	return true, p.shared.accept(m)
}

// Bounce takes a parcel whose Target is certainly gone. A message's return comes out of Drain after the next Tick or
// Handle. A rider comes out at once, addressed to where it stood.
func (p *patch) Bounce(parcel wire.Parcel) {
	var err error
	if parcel.Kind == wire.Arrival {
		err = p.crossings.turnAway(parcel)
	} else {
		err = p.inbox.add(&p.inbox.bounced, &parcel, ecs.Entity{})
	}
	if err != nil {
		p.faults.report(fmt.Errorf("a parcel for entity %v: %w", parcel.Target, err))
	}
}

// Land applies the accepted writes, in the order of their senders. Their outcomes come out of Drain as messages.
func (p *patch) Land() {
	p.signals.land() // before claims move anybody
	p.lattices.land()
	p.shared.land()
	p.names.land()
	p.blocks.inbox.land()
	p.fields.land()
}

// Tick runs tick n: it handles messages, fires timers, runs the systems, and sends off whoever stands outside.
func (p *patch) Tick(n int64) {
	if cores := p.config.Cores; cores != nil {
		cores.Occupy()
		defer cores.Vacate()
	}
	p.SetTick(n)
	p.ticking = true
	p.lattices.recount()
	p.crossings.holdBackEarly()
	p.begin()
	p.snapshot.take()
	p.snapshot.arrange()
	p.inbox.forward()
	p.lifecycle.runOwedHooks()
	p.inbox.handle()
	p.dispatcher.fireTimers()
	p.snapshot.keepForSystems()
	p.blocks.beginTick(p.validator.paused)
	p.fields.beginTick(p.validator.paused)
	p.finished("messages")
	for _, s := range p.world.game.systems {
		p.runSystem(s, p.runAll)
		p.finished(s.name)
	}
	for _, row := range p.rows(withEarly) {
		earlyType.Remove(p.store, row)
	}
	p.lifecycle.publishAll()
	p.crossings.Sweep()
	p.lattices.recount()
	p.fields.endTick()
	p.out.sendBlockWrites()
	p.snapshot.release()
	p.ticking = false
}

// runSystem gives a system its turn in a tick: visit runs it, and then its commands are carried out.
func (p *patch) runSystem(s *system, visit func(*system)) {
	p.draws.begin(s.phase)
	p.worker.allow(s.sees)
	visit(s)
	p.lifecycle.flush()
}

// runAll runs a system over all that it matches.
func (p *patch) runAll(s *system) {
	if s.query == nil {
		s.visitBlocks(&p.worker)
		return
	}
	for rows := range p.store.Batches(*s.query) {
		p.runOver(s, rows)
	}
}

// runOver runs a system over some rows that match its query.
func (p *patch) runOver(s *system, rows ecs.Batch) {
	if len(s.sees) > 0 && p.worker.mayHaveJumps() {
		p.runAroundJumps(s, rows)
	} else {
		p.slicer.run(&p.worker, s, rows)
	}
}

func (p *patch) finished(step string) {
	if p.config.Finished != nil {
		p.config.Finished(step)
	}
}

// Handle is Tick with no systems, no timers and no change of tick, for a world that is paused.
func (p *patch) Handle() {
	p.begin()
	p.inbox.forward()
	p.lifecycle.runOwedHooks()
	p.inbox.handle()
	p.lifecycle.publishAll()
	p.crossings.Sweep()
	p.out.sendBlockWrites()
}

// begin starts a tick, a round of handling or an edit: anything in which game code runs.
func (p *patch) begin() {
	p.snapshot.begin()
	p.draws.begin(0)
	clear(p.worker.jumps.byRow)
	p.seating.check()
	p.lattices.outdate()
	p.blocks.begin(p.ticking)
}

// SetTick says which tick was the last to run: for a new, resumed or recovered patch, and for skipping ahead.
func (p *patch) SetTick(n int64) {
	if n != p.tick {
		p.tick = n
		p.sent.Reset()
		p.ghosts.forgetLeavers()
		maps.DeleteFunc(p.crossings.early, func(_ ecs.Ref, last int64) bool { return last < n })
	}
}

// Idle reports whether a tick would do nothing, unless a timer is due. It gives the tick of the earliest, or 0.
func (p *patch) Idle() (idle bool, wakeAt int64) {
	idle = !slices.ContainsFunc(p.world.game.systems, p.runs) && !p.crossings.misplaced && !p.owesWork()
	return idle, p.timers.next()
}

// owesWork reports whether the next tick has anything to do besides timers, the border and systems over entities.
func (p *patch) owesWork() bool {
	waiting := len(p.inbox.waiting) + len(p.inbox.bounced) + len(p.shared.writes) + len(p.calls.byKey) +
		len(p.seating.unsure) + len(p.seating.boarding) + len(p.ghosts.lingering)
	return waiting > 0 || p.store.Contains(withArriving) || !p.blocks.idle() || !p.fields.idle() ||
		p.lattices.unchecked()
}
