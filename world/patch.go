package world

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine/door"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// patch is the contents of one region, and their simulation. Its exported methods are those of engine.Patch.
type patch struct {
	*contents
	config door.PatchConfig
	blocks *blocks
	worker worker
	slicer slicer

	ticking bool
	// early holds the last tick of each entity that came from a region that is ahead of this one.
	early map[ecs.Ref]int64
	// misplaced is set while a resident may be standing outside the region.
	misplaced bool
	unwatched bool
	// unjudged is set once a paused patch has saved an entity without validating it.
	paused, unjudged bool

	universe *Universe

	inbox     inbox
	dead      deadLetters
	seating   seating
	snapshot  snapshot
	ghosts    ghosts
	shared    sharedState
	broadcast broadcast
	draws     draws

	// idSlab is the unused rest of the memory that parcels' lists of identities are cut from.
	idSlab []wire.Identity

	// These are reused, and mean nothing between calls.
	scratch, encoded []byte
	outside, party   []ecs.Entity
	indexes          []int
	coasting         []*system
	tally            tally
}

// newPatch returns an empty patch for a region.
func (w *World) newPatch(id region.ID, config door.PatchConfig) *patch {
	if config.NetworkID == nil {
		var last uint64
		config.NetworkID = func() uint64 { last++; return last }
	}
	p := &patch{
		contents: w.newContents(id, &config), config: config, universe: w.alone,
		early:   map[ecs.Ref]int64{},
		dead:    deadLetters{byID: map[ecs.Ref]*message{}},
		seating: seating{riders: map[ecs.Ref][]ecs.Entity{}},
		ghosts:  ghosts{hops: map[ecs.Ref]uint64{}},
		shared:  sharedState{values: map[string][]byte{}},
	}
	p.slicer.cores = config.Cores
	p.snapshot.grids = p.newGrids()
	p.blocks = newBlocks(p)
	p.worker.init(p, &p.out, &p.faults)
	return p
}

func (p *patch) Drain() []wire.Parcel          { return p.out.Drain() }
func (p *patch) Recycle(drained []wire.Parcel) { p.out.Recycle(drained) }
func (p *patch) Undelivered() int64            { return p.out.Undelivered() }
func (p *patch) Faults() []error               { return p.faults.Faults() }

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
		return true, p.inbox.add(&p.inbox.waiting, p.world.game, &parcel, target)
	case parcel.Kind == wire.Arrival:
		if !target.IsZero() && !p.canBoard(target) {
			return false, nil
		}
		return true, p.unpack(&parcel, target)
	case parcel.Kind == wire.Write && bytes.HasPrefix(parcel.Body, []byte{writeDeadLetter}):
		return true, p.keepDeadLetter(parcel.Body)
	case parcel.Kind == wire.Write && !bytes.HasPrefix(parcel.Body, []byte{writeShared}):
		return true, p.blocks.accept(parcel)
	case parcel.Kind != wire.Write:
		return true, fmt.Errorf("a patch cannot accept a parcel of kind %d", parcel.Kind)
	}
	m, err := p.world.game.readMessage(&parcel)
	if err != nil {
		return true, fmt.Errorf("message: %w", err)
	}
	return true, p.acceptShared(m)
}

// Bounce takes a parcel whose Target is certainly gone. A message's return comes out of Drain after the next Tick or
// Handle. A rider comes out at once, addressed to where it stood.
func (p *patch) Bounce(parcel wire.Parcel) {
	var err error
	if parcel.Kind == wire.Arrival {
		err = p.turnAway(parcel)
	} else {
		err = p.inbox.add(&p.inbox.bounced, p.world.game, &parcel, ecs.Entity{})
	}
	if err != nil {
		p.faults.report(fmt.Errorf("a parcel for entity %v: %w", parcel.Target, err))
	}
}

// Land applies the accepted writes, in the order of their senders. Their outcomes come out of Drain as messages.
func (p *patch) Land() {
	p.landShared()
	p.blocks.land()
}

// Tick runs tick n: it handles messages, fires timers, runs the systems, and sends off whoever stands outside.
func (p *patch) Tick(n int64) {
	if cores := p.config.Cores; cores != nil {
		cores.Occupy()
		defer cores.Vacate()
	}
	p.SetTick(n)
	p.ticking = true
	p.holdBackEarly()
	p.begin()
	p.survey()
	p.arrange()
	p.forwardMessages()
	p.welcome()
	p.handleMessages()
	p.fireTimers()
	p.foresee()
	p.finished("messages")
	for _, s := range p.world.game.systems {
		p.runSystem(s, p.runAll)
		p.finished(s.name)
	}
	for _, row := range p.rows(withEarly) {
		earlyType.Remove(p.store, row)
	}
	p.Sweep()
	p.out.sendBlockWrites()
	p.returnSnapshot()
	p.ticking = false
}

// runSystem gives a system its turn in a tick: visit runs it, and then its commands are carried out.
func (p *patch) runSystem(s *system, visit func(*system)) {
	p.draws.begin(s.phase)
	p.worker.allow(s.sees)
	visit(s)
	p.flush()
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
	if len(s.sees) > 0 && p.mayHaveJumps() {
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
	p.forwardMessages()
	p.welcome()
	p.handleMessages()
	p.Sweep()
	p.out.sendBlockWrites()
}

// begin comes before any game code runs.
func (p *patch) begin() {
	p.snapshot.begin()
	p.draws.begin(0)
	clear(p.worker.jumps.byRow)
	p.checkSeats()
	p.blocks.begin()
}

// SetTick says which tick was the last to run: for a new, resumed or recovered patch, and for skipping ahead.
func (p *patch) SetTick(n int64) {
	if n != p.tick {
		p.tick = n
		p.sent.Reset()
		p.forgetLeavers()
		maps.DeleteFunc(p.early, func(_ ecs.Ref, last int64) bool { return last < n })
	}
}

// Idle reports whether a tick would do nothing, unless a timer is due. It gives the tick of the earliest, or 0.
func (p *patch) Idle() (idle bool, wakeAt int64) {
	idle = !slices.ContainsFunc(p.world.game.systems, p.runs) && !p.misplaced && !p.owesWork()
	return idle, p.nextTimer()
}

// runs reports whether a system over entities has any here.
func (p *patch) runs(s *system) bool { return s.query != nil && p.store.Contains(*s.query) }

// owesWork reports whether the next tick has anything to do besides timers, the border and systems over entities.
func (p *patch) owesWork() bool {
	waiting := len(p.inbox.waiting) + len(p.inbox.bounced) + len(p.shared.writes) +
		len(p.seating.unsure) + len(p.seating.boarding) + len(p.ghosts.lingering)
	return waiting > 0 || p.store.Contains(withArriving) || !p.blocks.idle()
}

// Unwatched reports whether, at the end of the last tick, no view showed and no figure counted any resident, those who
// then left included. Where and when those leavers arrive makes no difference to any ghost or figure.
func (p *patch) Unwatched() bool { return p.unwatched }

func (p *patch) watched() bool {
	counts := func(f *Figure) bool { return p.store.Contains(f.query) }
	return p.inView() || slices.ContainsFunc(p.world.game.figures, counts)
}

// inView reports whether some view shows a resident.
func (p *patch) inView() bool {
	return slices.ContainsFunc(p.world.game.views, func(v *View) bool { return p.store.Contains(v.query) })
}
