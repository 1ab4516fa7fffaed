package world

import (
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
)

// Hook reacts to entities that come or go. Crossing a border is neither, and nor is resuming from an export. It is a
// [Part]; set whichever functions are wanted.
type Hook struct {
	// Name appears in reports of faults.
	Name  string
	Query ecs.Query

	// Added is called for a matching entity that has been spawned or loaded, before it handles or does anything else.
	Added func(Entity, ecs.AddReason)
	// Removed is called for a matching entity just before it goes. It can still send messages and spawn.
	Removed func(Entity, ecs.RemoveReason)
	// Gained and Lost are called just after a component is put or removed, if that made the entity start or stop
	// matching.
	Gained, Lost func(Entity)
}

type hook struct {
	Hook
	place string
}

// hooks is a game's hooks, by what they wait for.
type hooks struct {
	added, removed, reshaped []hook
	populate                 []populator
}

func (h Hook) register(r *registrar) {
	r.calls("hook", h.Name, h.Added != nil || h.Removed != nil || h.Gained != nil || h.Lost != nil)
	r.uses("hook", h.Name, h.Query)
	all, placed := &r.game.hooks, hook{h, r.place("hook", h.Name)}
	if h.Added != nil {
		all.added = append(all.added, placed)
	}
	if h.Removed != nil {
		all.removed = append(all.removed, placed)
	}
	if h.Gained != nil || h.Lost != nil {
		all.reshaped = append(all.reshaped, placed)
	}
}

// arriving marks an entity whose Added hooks have yet to run. They wait for the next tick, so that what they send is
// timed like all else; as a component, the debt outlasts a crash or an export in between.
type arriving struct{ Loaded bool }

var (
	arrivingType = ecs.Define("world.Arriving", codec.Builder(arriving{},
		codec.Field("Loaded", codec.Boolean, func(a *arriving) *bool { return &a.Loaded })))
	withArriving = ecs.All(arrivingType)
)

// expect notes that an entity has come, if any hook will care.
func (p *patch) expect(row ecs.Entity, reason ecs.AddReason) {
	cares := func(h hook) bool { return h.Query.Matches(p.store, row) || p.store.Unreadable(row) != nil }
	if reason == ecs.MigrateIn || !slices.ContainsFunc(p.world.game.hooks.added, cares) {
		return
	}
	if !arrivingType.Has(p.store, row) {
		arrivingType.Put(p.store, row, arriving{Loaded: reason == ecs.Load})
	}
}

func (p *patch) welcome() {
	for _, row := range p.rows(withArriving) {
		p.greet(row)
	}
}

// greet runs an entity's Added hooks, if they are owed.
func (p *patch) greet(row ecs.Entity) {
	owed := arrivingType.Peek(p.store, row)
	if owed == nil || p.store.Unreadable(row) != nil {
		return
	}
	reason := ecs.Spawn
	if owed.Loaded {
		reason = ecs.Load
	}
	p.keepRow(row)
	arrivingType.Remove(p.store, row)
	p.runHooks(p.world.game.hooks.added, row, func(h *hook, e Entity) { h.Added(e, reason) })
	p.flush()
}

func (p *patch) runHooks(hooks []hook, row ecs.Entity, call func(*hook, Entity)) {
	p.worker.allow(nil)
	for i := range hooks {
		if h := &hooks[i]; h.Query.Matches(p.store, row) {
			e := p.worker.entity(row)
			p.faults.guard(h.place, e.Ref(), func() { call(h, e) })
		}
	}
}

// reshape makes a change to an entity's set of components, and runs the hooks that follow from it.
func (p *patch) reshape(row ecs.Entity, change func()) {
	hooks := p.world.game.hooks.reshaped
	matched := make([]bool, len(hooks))
	for i := range hooks {
		matched[i] = hooks[i].Query.Matches(p.store, row)
	}
	before := p.mountOf(row)
	p.keepingPlayerRef(row, change)
	if after := p.mountOf(row); after != before {
		p.remount(row, before, after)
	}
	p.worker.allow(nil)
	for i, h := range hooks {
		call, matches := h.Lost, h.Query.Matches(p.store, row)
		if matches {
			call = h.Gained
		}
		if matches != matched[i] && call != nil {
			e := p.worker.entity(row)
			p.faults.guard(h.place, e.Ref(), func() { call(e) })
		}
	}
}

// despawn removes an entity from the world.
func (p *patch) despawn(row ecs.Entity) {
	p.runHooks(p.world.game.hooks.removed, row, func(h *hook, e Entity) { h.Removed(e, ecs.Remove) })
	p.returnParked(row)
	p.dismount(row)
	for _, rider := range p.seating.riders[p.store.Ref(row)] {
		p.keepRow(rider)
	}
	p.setDownRiders(row)
	p.discard(row, ecs.Remove)
}

// maxHookRounds is how many times hooks may answer each other's commands before the rest are dropped.
const maxHookRounds = 64

// flush ends the handles of the game code that has just run, and carries out its commands.
func (p *patch) flush() {
	w := &p.worker
	w.generation++
	if len(w.commands) == 0 {
		return
	}
	for done, round := 0, 0; done < len(w.commands); round++ {
		if round == maxHookRounds {
			p.faults.reportSparingly("hooks", func() string { return "keep undoing each other, and were stopped" })
			break
		}
		for end := len(w.commands); done < end; done++ {
			if c := w.commands[done]; p.store.Alive(c.row) {
				c.apply(c.row)
			}
		}
		w.generation++
	}
	clear(w.doomed)
	clear(w.commands)
	w.commands = w.commands[:0]
}
