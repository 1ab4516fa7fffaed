package world

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/plane"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Ranking is the best few entities by some measure, such as the richest players: among all of the cluster's worlds, and
// its offline players. It is a [Part].
//
// It is gathered as a [Figure] is. Each region gives its own best after a tick, and a sleeping one has left them in
// storage.
type Ranking struct {
	name      string
	size      int
	component ecs.Component
	// scores appends the measures of some rows, and score returns that of a player who is offline.
	scores func(dst []float64, rows ecs.Batch) []float64
	score  func(*ecs.Holder) float64
}

// Rank is a place in a [Ranking].
type Rank struct {
	Ref ecs.Ref
	// Name is a player's username, or else the entity's [NameType], or empty.
	Name string
	// World is empty for a player who is offline.
	World string
	Score float64
}

const (
	maxRanks = 100
	// rankingMark starts a ranking's name in encoded figures. All rankings come before the first figure.
	rankingMark = '#'
)

// DefineRanking returns a ranking of so many entities, at most 100, by a measure of one component. Measure must change
// nothing. A result that is not finite leaves the entity out.
func DefineRanking[T any](name string, t ecs.ComponentType[T], size int, measure func(*T) float64) *Ranking {
	r := &Ranking{name: name, size: size, component: t}
	if measure == nil {
		return r
	}
	r.scores = func(dst []float64, rows ecs.Batch) []float64 {
		values := t.PeekColumn(rows)
		for i := range values {
			dst = append(dst, measure(&values[i]))
		}
		return dst
	}
	r.score = func(h *ecs.Holder) float64 {
		if value := t.In(h).Get(); value != nil {
			return measure(value)
		}
		return math.NaN()
	}
	return r
}

// Name returns the name that the ranking was defined with.
func (r *Ranking) Name() string { return r.name }

// Get returns the ranking, highest first, with ties in the order of UUIDs. Under "run" it is exact, as at the start of
// the tick. In real time it may be a second or two old, and may for a moment lack an entity that is moving.
func (r *Ranking) Get(e Entity) []Rank {
	p := e.live().patch
	if !slices.Contains(p.world.game.rankings, r) {
		panic("world: ranking " + r.name + " is not registered; add it to a plugin's Parts")
	}
	ranks := r.read(nil, p.broadcast.figures)
	if all := p.editor.universe.rankings; all != nil {
		own := ranks // These are newer than what the universe knows of this world.
		for _, rank := range r.read(nil, all()) {
			if rank.World != p.world.spec.Name && !slices.ContainsFunc(own, rank.sameEntity) {
				ranks = append(ranks, rank)
			}
		}
	}
	return r.best(ranks)
}

func (r *Ranking) register(reg *registrar) {
	if !reg.claim("ranking", r.name, r) {
		return
	}
	reg.calls("ranking", r.name, r.scores != nil)
	reg.uses("ranking", r.name, ecs.All(r.component))
	if r.size < 1 || r.size > maxRanks {
		reg.refuse("ranking %q must have from 1 to %d places, got %d", r.name, maxRanks, r.size)
	}
	reg.game.rankings = append(reg.game.rankings, r)
}

func (a Rank) sameEntity(b Rank) bool { return a.Ref == b.Ref }

func compareRanks(a, b Rank) int {
	if a.Score != b.Score {
		return cmp.Compare(b.Score, a.Score)
	}
	return a.Ref.Compare(b.Ref)
}

// best sorts ranks in place, and returns the first. In real time two regions may both list an entity that has moved.
func (r *Ranking) best(ranks []Rank) []Rank {
	slices.SortFunc(ranks, compareRanks)
	kept := ranks[:0]
	for _, rank := range ranks {
		if len(kept) < r.size && !slices.ContainsFunc(kept, rank.sameEntity) {
			kept = append(kept, rank)
		}
	}
	return kept
}

func (r *Ranking) write(out *wire.Writer, ranks []Rank) {
	if len(ranks) == 0 {
		return
	}
	var list wire.Writer
	for _, rank := range ranks {
		list.Ref(rank.Ref)
		list.Text(rank.Name)
		list.Text(rank.World)
		list.Fixed(math.Float64bits(rank.Score))
	}
	out.Text(string(rankingMark) + r.name)
	out.Bytes(list)
}

// cutRanking returns the first ranking in encoded figures, and what follows. It returns no name if there is none.
func cutRanking(figures []byte) (name, list, rest []byte) {
	r := wire.Reader{Rest: figures}
	if name = r.Bytes(); len(name) < 2 || name[0] != rankingMark {
		return nil, nil, figures
	}
	list = r.Bytes()
	return name[1:], list, r.Rest
}

// afterRankings returns the rest of encoded figures.
func afterRankings(figures []byte) []byte {
	for {
		name, _, rest := cutRanking(figures)
		if figures = rest; name == nil {
			return figures
		}
	}
}

// read appends the ranks that encoded figures have for this ranking.
func (r *Ranking) read(dst []Rank, figures []byte) []Rank {
	for name, list, rest := cutRanking(figures); name != nil; name, list, rest = cutRanking(rest) {
		for in := (wire.Reader{Rest: list}); string(name) == r.name && len(in.Rest) > 0; {
			dst = append(dst, Rank{in.Ref(), in.Text(), in.Text(), math.Float64frombits(in.Fixed())})
		}
	}
	return dst
}

// mergeRankings merges those in parts of the figures, from any worlds. Neither their order nor their grouping matters.
func (g *Game) mergeRankings(parts [][]byte) (out wire.Writer) {
	for _, r := range g.rankings {
		var ranks []Rank
		for _, part := range parts {
			if ranks = r.read(ranks, part); len(ranks) > 4*r.size {
				ranks = r.best(ranks)
			}
		}
		r.write(&out, r.best(ranks))
	}
	return out
}

// rankOffline returns a stored player's part in the rankings, and the first panic of a measure.
func (g *Game) rankOffline(h *ecs.Holder) (out []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a ranking panicked%s on offline player %v: %v", panicSite(), h.Ref, cause)
		}
	}()
	for _, r := range g.rankings {
		if score := r.score(h); plane.Finite(score) && !h.Has(asideType) {
			r.write((*wire.Writer)(&out), []Rank{{Ref: h.Ref, Name: offlineUsername(h), Score: score}})
		}
	}
	return out, nil
}

func (r *Ranking) query() ecs.Query { return ecs.All(r.component).None(asideType) }

// rank writes the patch's part of a ranking.
func (fs *figures) rank(r *Ranking, out *wire.Writer) {
	const step = 256 // rows, whose scores stay in the cache
	var ranks []Rank
	worst := Rank{Score: math.Inf(-1)} // that could still be among the best
	for all := range fs.store.Batches(r.query()) {
		for from := 0; from < all.Len(); from += step {
			rows := all.Slice(from, min(from+step, all.Len()))
			if !fs.faults.guard("ranking "+r.name, ecs.Ref{}, func() { fs.scores = r.scores(fs.scores[:0], rows) }) {
				continue
			}
			for i, ref := range rows.Refs() {
				score := fs.scores[i]
				if score < worst.Score || !plane.Finite(score) || score == worst.Score && ref.Compare(worst.Ref) > 0 {
					continue
				}
				if ranks = append(ranks, Rank{Ref: ref, Score: score}); len(ranks) == 2*r.size {
					slices.SortFunc(ranks, compareRanks)
					ranks, worst = ranks[:r.size], ranks[r.size-1]
				}
			}
		}
	}
	ranks = r.best(ranks)
	for i := range ranks {
		row, _ := fs.store.ByRef(ranks[i].Ref)
		ranks[i].Name, ranks[i].World = fs.nameOf(row), fs.world.spec.Name
	}
	r.write(out, ranks)
}

func (fs *figures) nameOf(row ecs.Entity) string {
	if player := PlayerRefType.Peek(fs.store, row); player != nil {
		return player.Username
	}
	if name := NameType.Peek(fs.store, row); name != nil {
		return *name
	}
	return ""
}
