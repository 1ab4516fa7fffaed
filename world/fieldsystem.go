package world

import (
	"errors"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/field"
	"github.com/worldmesh/worldmesh/internal/patch/seed"
)

// FieldSystem is a rule that runs every tick for the cells of some fields, such as a stencil or a cellular automaton.
// It is given them a [Tile] at a time, as plain slices. It is a [Part], and registers its fields too.
//
// It must work each cell out from that cell's position and surroundings alone, and change nothing else: tiles depend
// on how the world is cut, and one where nothing is changing is passed over.
type FieldSystem struct {
	// Name, Before and After are those of a [System].
	Name          string
	Before, After []string

	// Writes lists the fields that it changes, and Reads the others that it looks at.
	Writes, Reads []AnyField
	// Margin is how many cells away, along X and Z, it looks: at most the world's Reach. A system with a Margin sees
	// the start of the tick, and must be the first to write its fields. One with none sees what earlier ones wrote.
	Margin int
	// Everywhere runs it for every cell of a world, which must have Bounds. Without that, it must leave a cell alone
	// if it reads nothing there but defaults.
	Everywhere bool

	// Each is called for one tile at a time, or for several at once if the plugin is Parallel. If it panics, that is
	// reported and the tile misses the tick. A value that is not finite is a fault, and its cell keeps the old one.
	Each func(Tile)
}

// Tile is the rectangle of cells that a [FieldSystem] is visiting. It is good only until that code returns.
type Tile struct {
	// X and Z are its lowest cell. Its columns and rows count from there.
	X, Z         int
	Width, Depth int

	visit *tileVisit
}

// Row returns row z of a tile, shifted by dx cells, to read and not to change. So with dx at -1, element i is the
// neighbour of cell i at the next lower X. Both dx and z may lead outside the tile by the system's Margin. Past the
// world's bounds cells have the default, unless those wrap.
func (f *Field[T]) Row(t Tile, dx, z int) []T {
	return field.Numbers[T](t.visit.job.Row(f.kind, dx, z))
}

// Next returns a row as it will be once the system has run, to change. It starts as a copy of [Field.Row].
func (f *Field[T]) Next(t Tile, z int) []T { return field.Numbers[T](t.visit.job.Next(f.kind, z)) }

// World returns the world that the tile is in.
func (t Tile) World() *World { return t.visit.patch.world }

// Now returns the number of the running tick.
func (t Tile) Now() int64 {
	t.visit.job.Timed = true
	return t.visit.patch.tick
}

// Rand returns the stream of random numbers of a column and a row, which is a function of the world's seed, that cell,
// the tick and the system. The stream lasts until the next call.
func (t Tile) Rand(x, z int) *rand.Rand {
	v := t.visit
	cell, _ := v.patch.world.fields.Confine(t.X+x, t.Z+z)
	const odd = 0x9e3779b97f4a7c15 // any number with mixed bits
	hi, lo := bits.Mul64(v.seed.Lo^(uint64(uint32(cell.X))<<32|uint64(uint32(cell.Z))), odd)
	v.source.Seed(bits.Mul64(hi^lo^v.seed.Hi, odd))
	v.job.Timed = true
	return v.rand
}

// ForTile is [Shared.Get] for a [FieldSystem].
func (s *Shared[T]) ForTile(t Tile) T {
	t.visit.job.Timed = true
	return s.get(t.visit.patch, &t.visit.faults)
}

// tileVisit is what game code needs while it visits a tile. Each slice of a system's tiles has its own.
type tileVisit struct {
	patch  *patch
	job    *field.Job
	faults faults
	seed   seed.Seed
	source rand.PCG
	rand   *rand.Rand
}

// fieldSystem is a [FieldSystem] as one game runs it.
type fieldSystem struct {
	step *system
	rule field.Rule
	each func(Tile)
}

// fieldRules is what a game's plugins declare about fields.
type fieldRules struct {
	all     []*untyped
	systems []*fieldSystem
	// seen is set when some entity may read a field.
	seen bool
}

func (r *fieldRules) has(f *untyped) bool { return slices.Contains(r.all, f) }

// everywhere is 1 in each cell of a world, so that a system which reads it has a reason to run there.
var everywhere = DefineField[uint8]("world.Everywhere", 0)

func (s FieldSystem) register(r *registrar) {
	if s.Each == nil || len(s.Writes) == 0 || s.Margin < 0 {
		r.refuse("field system %q must have Each, a field in Writes, and a Margin of at least 0", s.Name)
		return
	}
	fields := slices.Concat(s.Writes, s.Reads)
	if s.Everywhere {
		fields = append(fields, r.fillEverywhere())
	}
	fs := &fieldSystem{rule: field.Rule{Writes: len(s.Writes), Margin: s.Margin}, each: s.Each}
	for _, f := range fields {
		f.register(r)
		kind := f.base().kind
		if slices.Contains(fs.rule.Fields, kind) {
			r.refuse("field system %q lists field %q twice; one in Writes can be read too", s.Name, kind.Name)
		}
		fs.rule.Fields = append(fs.rule.Fields, kind)
	}
	fs.step = &system{name: s.Name, before: s.Before, after: s.After, parallel: r.parallel}
	fs.step.visitBlocks = func(w *worker) { w.patch.fields.run(w.patch, fs) }
	r.addSystem(fs.step)
	r.game.fields.systems = append(r.game.fields.systems, fs)
}

func (r *registrar) fillEverywhere() AnyField {
	if !r.game.fields.has(&everywhere.untyped) {
		fill := func(p *Population) error {
			everywhere.Fill(p, p.world.edge, func(_, _ int) uint8 { return 1 })
			return nil
		}
		r.game.hooks.populate = append(r.game.hooks.populate, populator{builtIn, everywhere.Name(), fill})
	}
	return everywhere
}

// finish is called once the game's systems are in order.
func (r *fieldRules) finish(g *Game) error {
	var mistakes []error
	slices.SortFunc(r.systems, func(a, b *fieldSystem) int { return a.step.index - b.step.index })
	writers := map[*field.Kind]string{}
	for i, s := range r.systems {
		for _, earlier := range r.systems[:i] {
			mistakes = append(mistakes, s.checkFollows(earlier))
		}
		for _, k := range s.rule.Fields[:s.rule.Writes] {
			if earlier := writers[k]; earlier != "" && s.rule.Margin > 0 {
				mistakes = append(mistakes, fmt.Errorf("plugin %q: system %q has a Margin, so it starts from "+
					"field %q as the tick began, and would undo system %q; run it Before that, or join the two",
					s.step.plugin, s.step.name, k.Name, earlier))
			}
			writers[k] = s.step.name
		}
	}
	r.seen = slices.ContainsFunc(r.all, func(f *untyped) bool { return slices.Contains(g.views, f.view) })
	return errors.Join(mistakes...)
}

// checkFollows refuses an order whose only purpose can be that a system sees what an earlier one wrote, if it will not.
func (s *fieldSystem) checkFollows(earlier *fieldSystem) error {
	ordered := slices.Contains(s.step.after, earlier.step.name) || slices.Contains(earlier.step.before, s.step.name)
	stale := s.rule.Fields[s.rule.Writes:]
	read := slices.IndexFunc(stale, earlier.writes)
	if !ordered || read < 0 || s.rule.Margin == 0 ||
		earlier.rule.Margin == 0 && slices.ContainsFunc(earlier.rule.Fields, s.writes) {
		return nil
	}
	return fmt.Errorf("plugin %q: system %q has a Margin, so it reads field %q as the tick began, although it is "+
		"to run after %q, which writes that; join the two with a wider Margin, or drop that order if a tick late will do",
		s.step.plugin, s.step.name, stale[read].Name, earlier.step.name)
}

func (s *fieldSystem) writes(k *field.Kind) bool {
	return slices.Contains(s.rule.Fields[:s.rule.Writes], k)
}

// looks reports whether fields need ghosts.
func (r *fieldRules) looks() bool {
	return r.seen || slices.ContainsFunc(r.systems, func(s *fieldSystem) bool { return s.rule.Margin > 0 })
}

// planFields checks that the game's fields suit the world, and works out how much of each must cross a border.
func (w *World) planFields() error {
	rules, plan := &w.game.fields, &w.fields
	plan.Map = field.Map{Edge: w.edge.rect(), Wrap: w.spec.Wrap, RegionWidth: int(w.width)}
	if len(rules.all) > maxFields {
		return badSpec("Plugins", "define %d fields, and a world can have %d", len(rules.all), maxFields)
	}
	if rules.has(&everywhere.untyped) && (w.spec.Bounds == nil || w.checkFill(plan.Edge) != nil) {
		return badSpec("Bounds", "are required, with sides of at most %d, since a field system runs Everywhere",
			field.MaxSide)
	}
	var names []string
	for _, s := range rules.systems {
		if s.rule.Margin > int(w.blockReach()) {
			return badSpec("Reach", "must be at least %d, the Margin of %s, got %g",
				s.rule.Margin, s.step.place, w.spec.Reach)
		}
		names, plan.Margin = append(names, s.step.name), max(plan.Margin, s.rule.Margin)
	}
	plan.Rules = strings.Join(names, " ")
	for _, f := range rules.all {
		use := field.Use{Kind: f.kind}
		for _, s := range rules.systems {
			if slices.Contains(s.rule.Fields, f.kind) {
				use.Margin = max(use.Margin, s.rule.Margin)
			}
		}
		if use.Shown = use.Margin; slices.Contains(w.game.views, f.view) {
			use.Shown = int(w.blockReach())
		}
		plan.Uses = append(plan.Uses, use)
	}
	return nil
}

// run gives a system its turn on the tiles that are due.
func (fs *fields) run(p *patch, s *fieldSystem) {
	jobs, cores := fs.cells.Jobs(&s.rule), p.config.Cores
	if len(jobs) == 0 {
		return
	}
	count, pace := 1, &resize(&p.slicer.paces, len(p.world.game.systems))[s.step.index]
	sliced := cores != nil && s.step.parallel && len(jobs) > 1
	if sliced {
		count = pace.slices(cores, len(jobs))
	}
	for len(fs.visits) < count {
		v := &tileVisit{patch: p, faults: faults{region: p.contents, holds: true}}
		v.rand, fs.visits = rand.New(&v.source), append(fs.visits, v)
	}
	work := func(slice, first, end int) { fs.visits[slice].run(s, jobs[first:end]) }
	if sliced {
		pace.run(cores, len(jobs), count, work)
	} else {
		work(0, 0, len(jobs))
	}
	for _, v := range fs.visits[:count] {
		v.faults.handOver(&p.faults)
	}
}

func (v *tileVisit) run(s *fieldSystem, jobs []field.Job) {
	v.seed = v.patch.world.seed.Derive(ecs.Ref{}, uint64(v.patch.tick), s.step.phase, 0)
	for i := range jobs {
		j := &jobs[i]
		v.job = j
		j.Start()
		if !v.faults.guard(s.step.place, ecs.Ref{}, func() { s.each(Tile{j.MinX, j.MinZ, j.Width(), j.Depth(), v}) }) {
			j.Abandon()
			j.Timed = true // so that it tries again
		} else if mistake := j.Finish(); mistake != nil {
			v.faults.reportSparingly(s.step.place, mistake.Error)
		}
	}
}
