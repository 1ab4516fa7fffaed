package world

import (
	"cmp"
	"fmt"
	"math"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/exactsum"
	"github.com/worldmesh/worldmesh/internal/patch/plane"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Figure is a number that is measured on entities, cells, blocks or world-wide state, and summed up over the whole
// world after every tick. Systems read it in the next, and "run --stats" writes it. It is a [Part].
type Figure struct {
	name     string
	onDemand bool

	// A figure over entities has a query, and measure adds a batch to the tally. Any other has a source.
	query   ecs.Query
	measure func(*figures, ecs.Batch)
	source  *figureSource

	// A histogram has edges and bins. A bin has only a name, and the whole that it is a part of.
	edges []float64
	bins  []*Figure
	whole *Figure
}

// DefineFigure returns a figure over one component of the entities that have it. Measure must change nothing. A result
// that is not finite is left out: as a fault in that tick if the entity is invalid, and otherwise with one warning.
func DefineFigure[T any](name string, t ecs.ComponentType[T], measure func(*T) float64) *Figure {
	if measure == nil {
		return &Figure{name: name}
	}
	return &Figure{name: name, query: ecs.All(t).None(asideType), measure: func(fs *figures, rows ecs.Batch) {
		values := t.PeekColumn(rows)
		for i := range values {
			if x := measure(&values[i]); plane.Finite(x) {
				fs.add(x)
			} else {
				fs.leaveOut(name, rows.Entity(i), x)
			}
		}
	}}
}

// OnDemand says that no game code reads the figure, and returns it. It then costs nothing in a run that neither writes
// nor tests it. Call it where the figure is defined.
func (f *Figure) OnDemand() *Figure {
	f.onDemand = true
	return f
}

// Always undoes [Figure.OnDemand], so that game code can call [Figure.Get].
func (f *Figure) Always() *Figure {
	f.onDemand = false
	return f
}

// figures measures a region's part of the world's figures.
type figures struct {
	*contents
	validator *validator
	shared    *sharedState
	blocks    *blocks
	fields    *fields

	// figure is the one that is being measured, with its tally and those of its bins.
	figure *Figure
	tally  tally
	bins   []tally
	// scores is reused by rankings.
	scores []float64
	// kept holds the parts that need not be measured again until their sources change.
	kept map[*Figure]*keptPart
}

type keptPart struct {
	revision uint64
	encoded  wire.Writer
}

func (fs *figures) add(x float64) {
	if fs.tally.add(x); len(fs.bins) > 0 {
		fs.bins[fs.figure.binOf(x)].add(x)
	}
}

// leaveOut says why a figure does not count an entity. Every cut measures every entity at every tick, so this is a fair
// moment to check one. A valid entity is no fault, since a measure may return NaN to pass over it.
func (fs *figures) leaveOut(figure string, row ecs.Entity, x float64) {
	place := "figure " + figure
	measured := func() string { return fmt.Sprintf("measured %v on entity %v", x, fs.store.Ref(row)) }
	if err := fs.validator.checkValues(row); err != nil {
		fs.faults.reportSparingly(place, func() string { return measured() + ", which is invalid: " + err.Error() })
		return
	}
	fs.world.game.warn(place, func() string {
		return fmt.Sprintf("tick %d: %s %s, and leaves out every result that is not finite", fs.tick, place, measured())
	})
}

func (f *Figure) register(r *registrar) {
	if f.whole != nil {
		f.whole.register(r)
	} else if r.claim("figure", f.name, f) {
		r.calls("figure", f.name, f.measure != nil || f.source != nil && f.source.measure != nil)
		r.uses("figure", f.name, f.query)
		r.game.figures = append(r.game.figures, f)
		if f.registerBins(r); f.source != nil {
			f.source.part.register(r)
		}
	}
}

// Name returns the name that the figure was defined with.
func (f *Figure) Name() string { return f.name }

// Get returns the figure as it stood at the start of the tick. It panics for one that is [Figure.OnDemand].
func (f *Figure) Get(e Entity) Summary {
	p := e.live().patch
	if cmp.Or(f.whole, f).onDemand {
		panic("world: figure " + f.name + " is measured only on demand; for game code to read it, " +
			"add .Always() where it is defined")
	}
	summaries := p.broadcast.summaries.Load()
	if summaries == nil {
		summaries = new(p.world.summaries(p.broadcast.figures))
		p.broadcast.summaries.Store(summaries)
	}
	for i, other := range p.world.game.figures {
		if other == f {
			return (*summaries)[i]
		}
	}
	panic("world: figure " + f.name + " is not registered; add it to a plugin's Parts")
}

// Summary is the value of a [Figure]. With a Count of zero, the rest is zero too.
type Summary struct {
	Name  string
	Count int64
	// Sum is the exact sum, rounded once.
	Sum, Min, Max float64
}

// Mean returns Sum over Count.
func (s Summary) Mean() float64 { return s.Sum / float64(max(s.Count, 1)) }

// tally is a part of a figure, in a form that merges with no rounding.
type tally struct {
	count    int64
	min, max float64
	sum      exactsum.Sum
}

func (t *tally) add(x float64) {
	t.widen(1, x, x)
	t.sum.Add(x)
}

// addMany adds one number so many times.
func (t *tally) addMany(count int64, x float64) {
	if count > 0 {
		t.widen(count, x, x)
		t.sum.AddMany(count, x)
	}
}

func (t *tally) widen(count int64, low, high float64) {
	if t.count == 0 {
		t.min, t.max = low, high
	}
	t.count, t.min, t.max = t.count+count, min(t.min, low), max(t.max, high)
}

func (t *tally) write(w *wire.Writer, name string) {
	if t.count > 0 {
		w.Text(name)
		w.Int(t.count)
		w.Fixed(math.Float64bits(t.min))
		w.Fixed(math.Float64bits(t.max))
		t.sum.Write(w)
	}
}

// tallies merges encoded figures, by the game's figures. It passes over those of another build.
func (g *Game) tallies(parts ...[]byte) []tally {
	all := make([]tally, len(g.figures))
	for _, part := range parts {
		for r := (wire.Reader{Rest: afterRankings(part)}); len(r.Rest) > 0; {
			name, t := r.Bytes(), &tally{}
			for i, f := range g.figures {
				if f.name == string(name) {
					t = &all[i]
				}
			}
			t.widen(r.Int(), math.Float64frombits(r.Fixed()), math.Float64frombits(r.Fixed()))
			t.sum.Merge(&r)
		}
	}
	return all
}

// Figures returns the patch's part of the world's figures, or nil if it has nothing to count. In a run that nobody
// observes it leaves out those that are on demand.
func (fs *figures) Figures() []byte { return fs.measureAll(fs.unobserved) }

// SetUnobserved says whether nothing outside the game reads figures.
func (fs *figures) SetUnobserved(unobserved bool) { fs.unobserved = unobserved }

// AllFigures is Figures with none left out.
func (fs *figures) AllFigures() []byte { return fs.measureAll(false) }

func (fs *figures) measureAll(unobserved bool) (out wire.Writer) {
	for _, r := range fs.world.game.rankings {
		fs.rank(r, &out)
	}
	for _, f := range fs.world.game.figures {
		switch {
		case f.whole != nil || f.onDemand && unobserved:
		case f.source != nil && f.source.revision != nil:
			out = append(out, fs.keptPart(f)...)
		default:
			fs.measure(f, &out)
		}
	}
	return out
}

func (fs *figures) keptPart(f *Figure) []byte {
	if fs.kept == nil {
		fs.kept = map[*Figure]*keptPart{}
	}
	if fs.kept[f] == nil {
		fs.kept[f] = new(keptPart) // At revision 0 there is nothing to measure.
	}
	part := fs.kept[f]
	if revision := f.source.revision(fs); revision != part.revision {
		part.revision, part.encoded = revision, part.encoded[:0]
		fs.measure(f, &part.encoded)
	}
	return part.encoded
}

// measure writes the patch's part of one figure, and of its bins.
func (fs *figures) measure(f *Figure, out *wire.Writer) {
	fs.figure, fs.tally = f, tally{}
	clear(resize(&fs.bins, len(f.bins)))
	if f.source != nil {
		fs.faults.guard("figure "+f.name, ecs.Ref{}, func() { f.source.measure(fs) })
	} else {
		for rows := range fs.store.Batches(f.query) {
			fs.faults.guard("figure "+f.name, ecs.Ref{}, func() { f.measure(fs, rows) })
		}
	}
	fs.tally.write(out, f.name)
	for i, bin := range f.bins {
		fs.bins[i].write(out, bin.name)
	}
}

// mergeFigures adds up parts of the figures. Neither their order nor their grouping matters.
func (w *World) mergeFigures(parts [][]byte) []byte {
	out := w.game.mergeRankings(parts)
	for i, t := range w.game.tallies(parts...) {
		t.write(&out, w.game.figures[i].name)
	}
	return out
}

// summaries reads merged figures. It returns every figure of the game, always in one order.
func (w *World) summaries(figures []byte) []Summary {
	all, tallies := make([]Summary, len(w.game.figures)), w.game.tallies(figures)
	for i, f := range w.game.figures {
		t := &tallies[i]
		if f.source != nil && f.source.unmeasured != nil {
			count, x := f.source.unmeasured(w, t.count)
			if t.addMany(count, x); f.bins != nil {
				tallies[i+1+f.binOf(x)].addMany(count, x)
			}
		}
		all[i] = Summary{f.name, t.count, t.sum.Float(), t.min, t.max}
	}
	return all
}
