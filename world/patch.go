package world

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine/door"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// patch is the contents of one region, and their simulation. Its exported methods are those of engine.Patch.
type patch struct {
	world  *World
	id     region.ID
	config door.PatchConfig
	box    box
	store  *ecs.EntityStore
	blocks *blocks

	// tick is the one that is running, or else the last that ran.
	tick    int64
	ticking bool
	// generation rises whenever game code returns, which ends the handles that it was given.
	generation uint64
	commands   []command
	doomed     map[ecs.Entity]bool // by those commands

	// early holds the last tick of each entity that came from a region that is ahead of this one.
	early map[ecs.Ref]int64
	// misplaced is set while a resident may be standing outside the region.
	misplaced bool
	unwatched bool
	// unjudged is set once a paused patch has saved an entity without validating it.
	paused, unjudged bool

	// newer is the first data from a newer build that the patch has met.
	newer error

	inbox     inbox
	dead      deadLetters
	seating   seating
	snapshot  snapshot
	ghosts    ghosts
	shared    sharedState
	broadcast broadcast
	dice      dice
	faults    faults

	outbox []wire.Parcel
	// slab is the unused rest of the memory that parcels' bodies are cut from. Whoever drains them keeps them.
	slab []byte
	// idSlab is the same for what parcels carry.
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
	names := ecs.EntityStoreConfig{World: w.spec.Name, NetworkID: config.NetworkID}
	p := &patch{
		world: w, id: id, config: config, box: boxOf(w.extent(id)), generation: 1,
		store:     ecs.NewEntityStore(w.game.components, names),
		doomed:    map[ecs.Entity]bool{},
		early:     map[ecs.Ref]int64{},
		inbox:     inbox{sent: map[ecs.Ref]uint64{}, values: make([]any, len(w.game.messages))},
		dead:      deadLetters{byID: map[ecs.Ref]*message{}},
		seating:   seating{riders: map[ecs.Ref][]ecs.Entity{}},
		ghosts:    ghosts{hops: map[ecs.Ref]uint64{}},
		shared:    sharedState{values: map[string][]byte{}},
		broadcast: broadcast{values: map[any]any{}, last: map[any]any{}},
		dice:      dice{drawn: map[ecs.Ref]uint64{}},
		faults:    faults{counts: map[string]int{}},
	}
	p.dice.rand = rand.New(&p.dice.source)
	p.snapshot.grids = p.newGrids()
	p.blocks = newBlocks(p)
	if config.Durable {
		p.store.TrackChanges()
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
	case parcel.Kind == wire.Arrival:
		if !target.IsZero() && !p.canBoard(target) {
			return false, nil
		}
		return true, p.unpack(&parcel, target)
	case parcel.Kind == wire.Write && bytes.HasPrefix(parcel.Body, []byte{writeDeadLetter}):
		return true, p.keepDeadLetter(parcel.Body)
	case parcel.Kind == wire.Write && !bytes.HasPrefix(parcel.Body, []byte{writeShared}):
		return true, p.blocks.accept(parcel)
	case parcel.Kind != wire.Write && parcel.Kind != wire.Message:
		return true, fmt.Errorf("a patch cannot accept a parcel of kind %d", parcel.Kind)
	}
	m, err := p.world.game.readMessage(&parcel)
	switch {
	case err != nil:
		return true, fmt.Errorf("message: %w", err)
	case parcel.Kind == wire.Write:
		return true, p.acceptShared(m)
	default:
		m.row = target
		p.inbox.waiting = append(p.inbox.waiting, p.inbox.keep(m))
	}
	return true, nil
}

// Bounce takes a parcel whose Target is certainly gone. A message's return comes out of Drain after the next Tick or
// Handle. A rider comes out at once, addressed to where it stood.
func (p *patch) Bounce(parcel wire.Parcel) {
	var err error
	if parcel.Kind == wire.Arrival {
		err = p.turnAway(parcel)
	} else if m, failure := p.world.game.readMessage(&parcel); failure != nil {
		err = failure
	} else {
		p.inbox.bounced = append(p.inbox.bounced, p.inbox.keep(m))
	}
	if err != nil {
		p.report(fmt.Errorf("a parcel for entity %v: %w", parcel.Target, err))
	}
}

// Land applies the accepted writes, in the order of their senders. Their outcomes come out of Drain as messages.
func (p *patch) Land() {
	p.landShared()
	p.blocks.land()
}

// Tick runs tick n: it handles messages, fires timers, runs the systems, and sends off whoever stands outside.
func (p *patch) Tick(n int64) {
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
		p.dice.begin(s.phase)
		p.snapshot.allow(s.sees)
		s.run(p)
		p.flush()
		p.finished(s.name)
	}
	for _, row := range p.rows(withEarly) {
		earlyType.Remove(p.store, row)
	}
	p.Sweep()
	p.blocks.end()
	p.returnSnapshot()
	p.ticking = false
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
	p.blocks.end()
}

// begin comes before any game code runs.
func (p *patch) begin() {
	p.snapshot.begin()
	p.dice.begin(0)
	p.checkSeats()
	p.blocks.begin()
}

// SetTick says which tick was the last to run: for a new, resumed or recovered patch, and for skipping ahead.
func (p *patch) SetTick(n int64) {
	if n != p.tick {
		p.tick = n
		clear(p.inbox.sent)
		p.forgetLeavers()
		maps.DeleteFunc(p.early, func(_ ecs.Ref, last int64) bool { return last < n })
	}
}

// Drain returns everything that the patch has sent, even to itself. The parcels are the caller's to keep.
func (p *patch) Drain() []wire.Parcel {
	if len(p.outbox) == 0 {
		return nil
	}
	sent := p.outbox
	p.outbox, p.inbox.drained = nil, len(sent)
	return sent
}

// Recycle gives back a slice from Drain that the caller has finished with, for the patch to fill again.
func (p *patch) Recycle(drained []wire.Parcel) {
	if p.outbox == nil && drained != nil {
		clear(drained)
		p.outbox = drained[:0]
	}
}

// send copies a parcel's body, and queues it for Drain. The sender of an Arrival sets its Tick.
func (p *patch) send(parcel wire.Parcel) {
	parcel.Body = append(cut(&p.slab, len(parcel.Body), 2048)[:0], parcel.Body...)
	if parcel.Kind != wire.Arrival {
		parcel.Tick = p.tick
	}
	if p.outbox == nil {
		p.outbox = make([]wire.Parcel, 0, p.inbox.drained+p.inbox.drained/8+1)
	}
	p.outbox = append(p.outbox, parcel)
}

// cut takes n elements from a slab, first replacing that by one of the given size if it is too short.
func cut[T any](slab *[]T, n, size int) (part []T) {
	if n > len(*slab) {
		*slab = make([]T, max(n, size))
	}
	part, *slab = (*slab)[:n:n], (*slab)[n:]
	return part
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

// Len returns the number of residents.
func (p *patch) Len() int { return p.store.Len() }

// Has reports whether an entity is resident.
func (p *patch) Has(ref ecs.Ref) bool {
	_, ok := p.store.ByRef(ref)
	return ok
}

// Identify returns the UUID of the resident with a network id.
func (p *patch) Identify(networkID uint64) (ecs.Ref, bool) {
	if row, ok := p.store.ByNetworkID(networkID); ok {
		return p.store.Ref(row), true
	}
	return ecs.Ref{}, false
}

// Residents calls visit for each resident.
func (p *patch) Residents(visit func(wire.Identity)) {
	for row := range p.store.Entities(ecs.Query{}) {
		visit(p.identity(row))
	}
}

func (p *patch) identity(row ecs.Entity) wire.Identity {
	return wire.Identity{Ref: p.store.Ref(row), NetworkID: p.store.NetworkID(row)}
}

// rows lists the residents that match a query, for a caller that will change the store's shape.
func (p *patch) rows(q ecs.Query) []ecs.Entity {
	if !p.store.Contains(q) {
		return nil
	}
	return slices.Collect(p.store.Entities(q))
}
