package world_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/engine/lockstep"
	"github.com/worldmesh/worldmesh/internal/rigs/scene"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

var (
	ore    = world.DefineField[int32]("Ore", 0)
	slag   = world.DefineField[uint8]("Slag", 7)
	warmth = world.DefineField("Warmth", 0.0)

	mine = world.DefineTake("Mine", ore, func(e world.Entity, got int32) { write(e, "got %d", got) })
)

func cellAt(x, z int) ecs.BlockPos { return ecs.BlockPos{X: int32(x), Z: int32(z)} }

// cells holds those of a field that are not 0.
type cells map[ecs.BlockPos]int32

func (c cells) populate(p *world.Population) error {
	for at, value := range c { // Each is a different cell, so the map's order cannot show.
		ore.Place(p, at, value)
	}
	return nil
}

// oreIn reads the field out of an export.
func oreIn(t *testing.T, export []byte) cells {
	t.Helper()
	all := cells{}
	for text := range bytes.Lines(export) {
		var line struct {
			X, Z, Width int
			Values      []int32
		}
		if bytes.HasPrefix(text, []byte(`{"Field":"Ore"`)) {
			if err := json.Unmarshal(text, &line); err != nil {
				t.Fatal(err)
			}
		}
		for i, value := range line.Values {
			if value != 0 {
				all[cellAt(line.X+i%line.Width, line.Z+i/line.Width)] = value
			}
		}
	}
	return all
}

func wrapCell(spec *world.Spec, at ecs.BlockPos) (_ ecs.BlockPos, inside bool) {
	b := spec.Bounds
	if b == nil {
		return at, true
	}
	wrap := func(n int32, low, high int64) int { return int(((int64(n)-low)%(high-low)+high-low)%(high-low) + low) }
	wrapped := cellAt(wrap(at.X, b.MinX, b.MaxX), wrap(at.Z, b.MinZ, b.MaxZ))
	return wrapped, spec.Wrap || wrapped == at
}

// mixing sets each cell to a weighted sum, modulo 5, of nine that are margin apart. Cells so both appear and vanish.
func mixing(margin int) world.FieldSystem {
	return world.FieldSystem{Name: "mix", Writes: []world.AnyField{ore}, Margin: margin, Each: func(t world.Tile) {
		for z := range t.Depth {
			next := ore.Next(t, z)
			clear(next)
			for i := range 9 {
				for x, value := range ore.Row(t, (i%3-1)*margin, z+(i/3-1)*margin) {
					next[x] = (next[x] + int32(i+1)*value) % 5
				}
			}
		}
	}}
}

// mixed is mixing as a plain loop.
func (c cells) mixed(spec *world.Spec, margin int) cells {
	next := cells{}
	for from, value := range c {
		for i := range 9 {
			if to, inside := wrapCell(spec, from.Add(int32((1-i%3)*margin), 0, int32((1-i/3)*margin))); inside {
				next[to] = (next[to] + int32(i+1)*value) % 5
			}
		}
	}
	maps.DeleteFunc(next, func(_ ecs.BlockPos, value int32) bool { return value == 0 })
	return next
}

func TestFieldSystemAgreesWithAPlainLoopOnAnyMapAndCut(t *testing.T) {
	for seed := range uint64(24) {
		r := rand.New(rand.NewPCG(seed, 3))
		spec, b := randomSpec(r)
		margin, want := min([]int{1, 2, 19, 32}[seed%4], int(math.Ceil(spec.Reach))), cells{}
		for range 6 {
			x, z := randomCoordinate(r, b.MinX, b.MaxX), randomCoordinate(r, b.MinZ, b.MaxZ)
			want[world.BlockAt(ecs.Vec3{X: x, Z: z})] = 1 + r.Int32N(4)
		}
		s := stage(nil, mixing(margin), world.Populate(want.populate))
		s.Spec = spec
		const ticks = 4
		got := oreIn(t, s.Run(t, ticks).Export)
		for range ticks {
			want = want.mixed(&spec, margin)
		}
		if !maps.Equal(got, want) {
			t.Fatalf("seed %d, within %v: %d cells are set, for %d", seed, spec.Bounds, len(got), len(want))
		}
	}
}

// drifting moves every value one cell along X.
var drifting = world.FieldSystem{Name: "drift", Writes: []world.AnyField{ore}, Margin: 1, Each: func(t world.Tile) {
	for z := range t.Depth {
		copy(ore.Next(t, z), ore.Row(t, -1, z))
	}
}}

func TestFieldSpreadsIntoNewRegionsAndLeavesNothingBehind(t *testing.T) {
	run := stage(nil, drifting, world.Populate(cells{cellAt(-3, 5): 9}.populate)).Start(t, 1, 2)
	if err := run.Run(403); err != nil {
		t.Fatal(err)
	}
	lines, _ := run.Lines()
	if len(lines) != 1 || !maps.Equal(oreIn(t, lines[0].JSON), cells{cellAt(400, 5): 9}) || run.Counts().Regions > 2 {
		t.Errorf("%d regions run, and export %d lines", run.Counts().Regions, len(lines))
	}
}

func TestTileRunsOnlyWhileSomethingThatItReadsIsChanging(t *testing.T) {
	visits := map[int]int{}
	// A cell copies its left neighbour, except at X 0.
	flood := world.FieldSystem{Name: "flood", Writes: []world.AnyField{ore}, Margin: 1, Each: func(t world.Tile) {
		visits[t.X]++
		for z := range t.Depth {
			next := ore.Next(t, z)
			for x, left := range ore.Row(t, -1, z) {
				if t.X+x != 0 {
					next[x] = left
				}
			}
		}
	}}
	s := stage(cast(actor(1, 90, 0)), flood, world.Populate(cells{{}: 1}.populate), script(func(e world.Entity) {
		if e.Now() == 200 {
			ore.Set(e, ecs.BlockPos{}, 0)
		}
	}))
	s.Spec.Bounds = &world.Bounds{MaxX: 96, MaxZ: 4}
	run := s.Start(t, 1, 2)
	if err := run.Run(199); err != nil || visits[0] > 70 || visits[64] > 40 {
		t.Errorf("the visits are %v: %v", visits, err)
	}
	if lines, _ := run.Lines(); len(lines) != 1+3 {
		t.Errorf("the flood has stopped short, with %d lines", len(lines))
	}
	_ = run.Run(100)
	if lines, _ := run.Lines(); len(lines) != 1 {
		t.Errorf("the flood has not drained from the regions that were at rest, and has %d lines", len(lines))
	}
}

func TestSystemsOverFieldsFollowEachOtherAndDrawAlikeOnAnyCut(t *testing.T) {
	rain := world.FieldSystem{Name: "rain", After: []string{"drift"}, Writes: []world.AnyField{ore, slag}}
	rain.Everywhere = true
	rain.Each = func(t world.Tile) {
		for z := range t.Depth {
			for x, value := range ore.Row(t, 0, z) {
				if t.Now() == 3 && t.Rand(x, z).IntN(4) == 0 {
					ore.Next(t, z)[x], slag.Next(t, z)[x] = value+1, 0
				}
			}
		}
	}
	s := stage(nil, rain, drifting, world.Populate(cells{cellAt(30, 0): 100}.populate))
	s.Spec.Bounds, s.Spec.Wrap = &world.Bounds{MinX: -20, MaxX: 80, MaxZ: 40}, true
	got := oreIn(t, s.Run(t, 5).Export)
	if len(got) < 900 || len(got) > 1100 || got[cellAt(35, 0)] < 100 {
		t.Errorf("%d of 4,000 cells had rain, and the one that drifted is %d", len(got), got[cellAt(35, 0)])
	}
}

func TestEntitiesReadTheStartOfTheTickAcrossBordersAndRoundATorus(t *testing.T) {
	bounds := world.Bounds{MinX: -5, MinZ: 0, MaxX: 70, MaxZ: 33}
	fill := world.Populate(func(p *world.Population) error {
		ore.Fill(p, bounds, func(x, z int) int32 { return int32(100*x + z) })
		return nil
	})
	s := stage(cast(actor(1, 31.5, 31), actor(2, -5, 0)), fill, drifting, script(func(e world.Entity) {
		here := world.BlockAt(e.Position())
		ore.Set(e, here.Add(16, 0, 16), -1)
		ore.Add(e, here.Add(16, 0, 16), -1)
		write(e, "%d %d", ore.Get(e, here.Add(16, 0, 16)), ore.Get(e, here.Add(-16, 0, -16)))
	}, ore.View()))
	s.Spec.Bounds, s.Spec.Wrap = &bounds, true
	state := s.Run(t, 2)
	wantDiary(t, state, 1, "1: 4714 1515", "2: -2 1415")
	wantDiary(t, state, 2, "1: 1116 5417", "2: -2 5317")
}

func TestTakesShareOutACellInOrderAndWhatNobodyGetsGoesBack(t *testing.T) {
	s := stage(cast(actor(1, 900, 0), actor(2, 0, 0), actor(3, -40, 0), actor(4, 0, 0)), mine,
		world.Populate(cells{{}: 10}.populate), script(func(e world.Entity) {
			if e.Now() == 1 {
				mine.From(e, ecs.BlockPos{}, 4)
			}
			if cue(e, 1, 2) {
				e.Despawn()
			}
		}))
	state := s.Run(t, 3)
	wantDiary(t, state, 1, "2: got 4")
	wantDiary(t, state, 3, "2: got 2")
	wantDiary(t, state, 4, "2: got 0")
	if got := oreIn(t, state.Export); !maps.Equal(got, cells{{}: 4}) {
		t.Errorf("the field is %v", got)
	}
}

func TestTakesByLotFavourNobody(t *testing.T) {
	const ticks = 200
	s := stage(cast(actor(1, 0, 0), actor(2, 50, 0)), mine, world.RandomOrder, script(func(e world.Entity) {
		mine.From(e, cellAt(1, 0), 1)
	}), world.FieldSystem{Name: "regrow", Writes: []world.AnyField{ore}, Each: func(t world.Tile) {
		if t.X == 0 && t.Z == 0 {
			ore.Next(t, 0)[1] = 1
		}
	}}, world.Populate(cells{cellAt(2, 0): 1}.populate))
	s.Spec.Bounds = &world.Bounds{MaxX: 64, MaxZ: 2}
	diary := scene.Get(t, s.Run(t, ticks), 1, diaryType)
	if wins := strings.Count(fmt.Sprint(diary), "got 1"); wins < 75 || wins > 125 {
		t.Errorf("the first of two takers won %d times in %d", wins, ticks)
	}
}

func TestMistakesWithFieldsSayWhatToDo(t *testing.T) {
	rule := func(each func(world.Tile)) world.FieldSystem {
		return world.FieldSystem{
			Name: "rule", Writes: []world.AnyField{warmth}, Reads: []world.AnyField{ore}, Each: each,
		}
	}
	far, all := rule(func(world.Tile) {}), rule(func(world.Tile) {})
	far.Margin, all.Everywhere = 17, true
	acting := func(each func(world.Entity)) world.Part { return script(each, ore.View()) }
	for want, part := range map[string]world.Part{
		`field "Ore" at X 17, Z 0 is 17 blocks away, past the world's Reach of 16; raise Reach`: acting(
			func(e world.Entity) { ore.Get(e, cellAt(17, 0)) }),
		`list its View() in the system's Sees`: acting(func(e world.Entity) { warmth.Get(e, cellAt(0, 0)) }),
		`field "Slag" is not registered`:       acting(func(e world.Entity) { slag.Set(e, cellAt(0, 0), 1) }),
		`was given NaN at X 1, Z 2; a value must be finite`: acting(
			func(e world.Entity) { warmth.Add(e, cellAt(1, 2), math.NaN()) }),
		`to give, use Field.Add`:      acting(func(e world.Entity) { mine.From(e, cellAt(0, 0), -1) }),
		`define it with a wider type`: acting(func(e world.Entity) { ore.Add(e, cellAt(0, 0), math.MaxInt32) }),
		`set field "Warmth" to +Inf at X 3, Z 2, and that cell keeps its value`: rule(
			func(t world.Tile) { warmth.Next(t, 2)[3] = math.Inf(1) }),
		`set Everywhere in its declaration`:         rule(func(t world.Tile) { warmth.Next(t, 100)[100] = 1 }),
		`raise Margin in its declaration`:           rule(func(t world.Tile) { ore.Row(t, 1, 0) }),
		`list it in Writes to change it`:            rule(func(t world.Tile) { ore.Next(t, 0) }),
		`list it in the system's Reads or Writes`:   rule(func(t world.Tile) { slag.Row(t, 0, 0) }),
		`a system changes only rows 0 to Depth-1`:   rule(func(t world.Tile) { warmth.Next(t, -1) }),
		`would undo system "drift"; run it Before`:  mixing(1),
		`must be at least 17, the Margin of system`: far,
		`since a field system runs Everywhere`:      all,
		`the default of field "Bad" must be finite`: world.DefineField("Bad", math.Inf(1)),
		`reads field "Ore" as the tick began, although it is to run after "drift"`: world.FieldSystem{
			Name: "sense", After: []string{"drift"}, Margin: 1, Each: func(world.Tile) {},
			Writes: []world.AnyField{warmth}, Reads: []world.AnyField{ore},
		},
		`each side must be at most 65536`: world.Populate(func(p *world.Population) error {
			ore.Fill(p, world.Bounds{MaxX: 1 << 20, MaxZ: 1}, nil)
			return nil
		}),
	} {
		still := world.FieldSystem{Name: "drift", Writes: []world.AnyField{ore}, Each: func(world.Tile) {}}
		s := stage(cast(actor(1, 0, 0)), part, warmth, mine, still, world.Populate(cells{{}: 1}.populate))
		wantText(t, firstFailure(s), want)
	}
}

// firstFailure returns what goes wrong in making a scene's world, or in its first tick.
func firstFailure(s scene.Scene) error {
	game, err := world.NewGame(s.Plugins...)
	if err != nil {
		return err
	}
	w, err := game.World(world.Spec{Name: "w"})
	if err != nil {
		return err
	}
	run, err := lockstep.NewWorld(w, 1, 0, func(yield func(wire.Parcel)) error {
		yield(engine.Arrival(w, s.Entities[0], ecs.Spawn))
		return engine.Populate(w, yield)
	})
	if err != nil {
		return err
	}
	return run.Run(1)
}

func TestLineOfAFieldThatIsWrongIsRefusedWithItsPlace(t *testing.T) {
	s := stage(nil, slag)
	s.Spec.Bounds = &world.Bounds{MaxX: 50, MaxZ: 50}
	w := s.World(t, 1)
	for line, want := range map[string]string{
		`{"Field":"Slug","X":0,"Z":0,"Width":1,"Values":[1]}`:      `no field "Slug" (did you mean "Slag"?)`,
		`{"Field":"Slag","X":0,"Z":0,"Width":2,"Values":[1, 256]}`: "Values[1]: must be a whole number from 0 to 255",
		`{"Field":"Slag","X":0,"Z":0,"Width":2,"Values":[1,"2"]}`:  "Values[1]: must be a whole number",
		`{"Field":"Slag","X":0,"Z":0,"Width":2,"Values":[1,2,3]}`:  "Width: must cut the 3 Values into whole rows",
		`{"Field":"Slag","X":49,"Z":0,"Width":2,"Values":[1,2]}`:   "inside the world's Bounds",
		`{"Field":"Slag","X":0,"Z":0,"Width":2}`:                   "Values: must be a list",
		`{"Field":"Slag","Y":0}`:                                   `unknown key "Y"`,
		`{"FieldWrites":"Zg=="}`:                                   "malformed",
	} {
		_, err := engine.ImportLine(w, []byte(line))
		wantText(t, err, want)
	}
}
