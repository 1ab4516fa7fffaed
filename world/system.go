package world

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/order"
	"github.com/worldmesh/worldmesh/internal/base/suggest"
)

// System is a rule that runs every tick for the entities that match a query. It is a [Part].
//
// A system changes only the entity that it is visiting. It looks at others through a [View], and changes them by
// [Message].
type System struct {
	// Name is unique in the game.
	Name  string
	Query ecs.Query
	// Before and After name other systems. Systems run in the order of their names, except that whatever one must
	// follow is moved up ahead of it.
	Before, After []string
	// Sees lists the views through which the system looks at other entities.
	Sees []*View

	// Each is called for one entity at a time. If it panics, that is reported and the next entity has its turn.
	Each func(Entity)
	// Batch, which is set instead of Each, is called with whole columns. If it panics, the rest of that batch misses
	// the tick. It must treat each row by itself, since which entities share a batch depends on how the world is cut.
	Batch func(Batch)
	// ColumnsOnly promises that Batch never calls [Batch.Entity]. Where only such systems run and nobody looks, "run"
	// takes each row through several ticks while it is in the processor's cache, with the same result.
	ColumnsOnly bool
}

// InactiveType marks an entity that stands still: every system skips it, unless its query names this component. It is
// still seen and counted, and its handlers, timers and hooks run. A region that has only such entities can sleep.
// Package game/activity marks those that no player is near.
var InactiveType = ecs.Define("world.Inactive", Empty)

// active narrows a system's query to the entities that are not inactive.
func active(q ecs.Query) ecs.Query {
	if slices.Contains(q.Types(), InactiveType.Type) {
		return q
	}
	return q.None(InactiveType)
}

// Batch is a run of entities that have the same components.
type Batch struct {
	worker     *worker
	len        int
	generation uint32
	// columnsOnly is that of the system.
	columnsOnly bool
}

// Column returns one component of every entity in a batch, to read and to change.
func Column[T any](b Batch, t ecs.ComponentType[T]) []T {
	b.worker.checkGeneration(b.generation)
	return t.Column(b.worker.rows)
}

// Len returns the number of entities.
func (b Batch) Len() int { return b.len }

// Entity returns the entity in row i.
func (b Batch) Entity(i int) Entity {
	if b.columnsOnly {
		panic("world: a system that is ColumnsOnly cannot call Batch.Entity; take that out of its declaration")
	}
	b.worker.checkGeneration(b.generation)
	return b.worker.handle(&b.worker.rows.Refs()[i], int32(i))
}

// World returns the world that the batch is in.
func (b Batch) World() *World { return b.worker.world }

// Now returns the number of the running tick.
func (b Batch) Now() int64 { return b.worker.patch.tick }

// Dt returns the length of a tick, in seconds.
func (b Batch) Dt() float64 { return b.worker.world.dt }

// system is one step of the tick, over entities or over anything else.
type system struct {
	name          string
	before, after []string

	// A system over entities has a query, and either each or batch.
	query       *ecs.Query
	sees        []*View
	each        func(Entity)
	batch       func(Batch)
	columnsOnly bool
	parallel    bool
	// One over blocks or chunks has visitBlocks instead.
	visitBlocks func(*worker)

	plugin, place string
	index         int    // among the game's systems
	phase         uint64 // tells its random numbers from those of other systems
}

func (r *registrar) addSystem(s *system) {
	if r.claim("system", s.name, nil) {
		s.plugin, s.place, s.phase = r.plugin, r.place("system", s.name), xxh3.HashString(s.name)
		r.game.systems = append(r.game.systems, s)
	}
}

func (s System) register(r *registrar) {
	if (s.Each == nil) == (s.Batch == nil) {
		r.refuse("system %q must have either Each or Batch", s.Name)
		return
	}
	if s.ColumnsOnly && (s.Batch == nil || len(s.Sees) > 0) {
		r.refuse("system %q is ColumnsOnly, so it must have Batch and no Sees", s.Name)
		return
	}
	r.uses("system", s.Name, s.Query)
	query := active(s.Query).None(asideType, earlyType)
	r.addSystem(&system{
		name: s.Name, before: s.Before, after: s.After,
		query: &query, sees: s.Sees, each: s.Each, batch: s.Batch, columnsOnly: s.ColumnsOnly,
		parallel: r.parallel,
	})
	r.watch(query, s.Sees)
}

// orderSystems sorts by name first, so that the order of registration cannot show.
func (g *Game) orderSystems() error {
	byName := slices.SortedFunc(slices.Values(g.systems), func(a, b *system) int { return cmp.Compare(a.name, b.name) })
	var steps []order.Step
	var names []string
	for _, s := range byName {
		steps, names = append(steps, order.Step{Name: s.name, Before: s.before, After: s.after}), append(names, s.name)
	}
	for _, s := range byName {
		for _, other := range slices.Concat(s.before, s.after) {
			if !slices.Contains(names, other) {
				return fmt.Errorf("plugin %q: system %q is ordered against %q, which does not exist%s; "+
					"add the plugin that has it", s.plugin, s.name, other, suggest.Hint(other, names))
			}
		}
	}
	sorted, err := order.Of(steps)
	if cycle, ok := errors.AsType[order.Cycle](err); ok {
		return fmt.Errorf("%s: %w", g.ownersOf("system", cycle), err)
	}
	for i, from := range sorted {
		g.systems[i], byName[from].index = byName[from], i
	}
	return err
}
