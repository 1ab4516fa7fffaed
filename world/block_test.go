package world_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/meta"
	"github.com/worldmesh/worldmesh/world"
)

type kiln struct{ Fuel, Seen int32 }

type digger struct {
	Drops  int32
	Digest uint32
	Loot   string
}

var (
	kilnType = ecs.Define("Kiln", codec.Builder(kiln{},
		codec.Field("Fuel", codec.Integer, func(k *kiln) *int32 { return &k.Fuel }, codec.AtLeast[int32](0)),
		codec.Field("Seen", codec.Integer, func(k *kiln) *int32 { return &k.Seen }),
	))
	diggerType = ecs.Define("Digger", codec.Derive(digger{}))
	blockAge   = meta.RegisterPersistent(ecs.BlockMeta, "age", codec.Integer, func(ecs.BlockPos) int32 { return 0 })
	blockGlow  = meta.Register(ecs.BlockMeta, func(ecs.BlockPos) int32 { return 0 }, meta.Named("glow"))

	flatStone = world.Terrain(func(_ *world.World, _ ecs.ChunkPos, blocks *ecs.BlockChunk) {
		blocks.FillLayers(-32, 0, ecs.Cell{Name: "Stone"})
	})
)

func blockGame(parts ...world.Part) (*world.Game, error) {
	return world.NewGame(world.Plugin{Name: "test", Components: []ecs.Component{kilnType, diggerType}, Parts: parts})
}

func blockWorld(t *testing.T, spec world.Spec, parts ...world.Part) *world.World {
	t.Helper()
	game, err := blockGame(parts...)
	if err != nil {
		t.Fatal(err)
	}
	spec.Name = "w"
	w, err := game.World(spec)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func blockNamed(name string, x, y, z int32) world.Block {
	return world.Block{At: ecs.BlockPos{X: x, Y: y, Z: z}, Cell: ecs.Cell{Name: name}}
}

func diggerAt(n int, x, z float64) *ecs.Holder {
	h := ecs.NewHolder(diggerType.With(digger{}), ecs.TransformType.With(ecs.Transform{Position: ecs.Vec3{X: x, Z: z}}))
	h.Ref = ecs.Ref{0: byte(n), 15: 1}
	return h
}

// blockPatch is region 0_0 by itself, as the real-time clock would run it.
type blockPatch struct {
	engine.Patch
	t    *testing.T
	w    *world.World
	tick int64
}

func newBlockPatch(t *testing.T, w *world.World, blocks ...world.Block) *blockPatch {
	p := &blockPatch{Patch: engine.NewPatch(w, region.Cell(0, 0), engine.PatchConfig{Durable: true}), t: t, w: w}
	p.take(engine.Placement(w, blocks)...)
	return p
}

func (p *blockPatch) take(parcels ...wire.Parcel) {
	p.t.Helper()
	for _, parcel := range parcels {
		if ok, err := p.Accept(parcel); !ok || err != nil {
			p.t.Fatalf("a parcel was not taken: %v", err)
		}
	}
	p.Land()
}

func (p *blockPatch) step() {
	p.tick++
	p.Tick(p.tick)
	p.take(p.Drain()...)
}

func (p *blockPatch) edit(verb wire.Verb, at [3]int32, body string) string {
	p.t.Helper()
	reply, err := p.Apply(&wire.Edit{Verb: verb, Block: at, Body: []byte(body)})
	if err != nil {
		p.t.Fatal(err)
	}
	return string(reply)
}

func (p *blockPatch) exported() string {
	var lines []string
	p.Export(func(line wire.Line) { lines = append(lines, string(line.JSON)) })
	return strings.Join(lines, "\n")
}

// commit writes the changed rows to storage, and returns the first byte of each one's key.
func (p *blockPatch) commit(storage map[string][]byte) (kinds string) {
	p.Changes(true, false, func(row wire.Row) {
		kinds += string(row.Key[:1])
		if storage[string(row.Key)] = bytes.Clone(row.Value); row.Value == nil {
			delete(storage, string(row.Key))
		}
	})
	return kinds
}

func TestBlockDocumentComesBackEqualWithoutItsZeros(t *testing.T) {
	const full = `{"X":-3,"Y":64,"Z":9,"Name":"*Kiln \"é\"","Rotation":2,"Filler":-1025,"Support":7,` +
		`"Fluid":{"Name":"Water","Level":8},"Components":{"Chest":{"N":9007199254740993},"Kiln":{"Fuel":1,"Seen":0}},` +
		`"Meta":{"age":2,"other":[null]}}`
	w := blockWorld(t, world.Spec{})
	for given, want := range map[string]string{
		full: full,
		`{"name":"A","x":1e1,"Filler":0,"Fluid":null,"Components":{}}`:     `{"X":10,"Y":0,"Z":0,"Name":"A"}`,
		`{"Name":"Empty","Rotation":3,"Fluid":{"Name":"Empty","Level":2}}`: `{"X":0,"Y":0,"Z":0,"Name":"Empty"}`,

		`{"Fluid":{"Name":"Lava"}}`: `{"X":0,"Y":0,"Z":0,"Name":"Empty","Fluid":{"Name":"Lava","Level":0}}`,
	} {
		block, _, err := engine.DecodeBlock(w, []byte(given))
		if got := string(block.AppendDocument(nil)); err != nil || got != want {
			t.Errorf("%s came back as %s, %v", given, got, err)
		}
	}
}

func TestBadBlockDocumentIsRefusedAtItsPlace(t *testing.T) {
	w := blockWorld(t, world.Spec{Bounds: &world.Bounds{MaxX: 64, MaxZ: 64}})
	for _, c := range []struct{ document, at, path, cause string }{
		{`{"Name":"A","Y":1000000001}`, "1000000001", "Y", "1000000000"},
		{`{"Name":"A","X":1.5}`, "1.5", "X", "1.5"},
		{`{"Name":"A","Z":64}`, "64", "Z", "Bounds"},
		{`{"Name":"A","Rotaton":1}`, "1", "Rotaton", `did you mean "Rotation"`},
		{`{"Name":"A","name":"B"}`, `"B"`, "name", "duplicate"},
		{`{"X":1}`, "{", "Name", "required"},
		{`{"X":1,"Fluid":null}`, "{", "Name", "required"},
		{`{"Name":"a\nb"}`, `"a`, "Name", "control"},
		{`{"Name":"` + strings.Repeat("n", 257) + `"}`, `"nn`, "Name", "256"},
		{`{"Name":"A","Fluid":{"Level":2}}`, `{"Level`, "Fluid", "Name"},
		{`{"Name":"Empty","Components":{"Kiln":{}}}`, `"Empty"`, "Name", "empty cell"},
		{`{"Name":"A","Components":{"Kiln":{"Fuel":-5}}}`, "-5", "Components.Kiln.Fuel", "-5"},
		{`{"Name":"A","Meta":{"age":"old"}}`, `"old"`, "Meta.age", "old"},
		{`{"Name":"A","Components":{"B":"` + strings.Repeat("b", 1<<20) + `"}}`, `{"B"`, "Components", "limit"},
	} {
		_, _, err := engine.DecodeBlock(w, []byte(c.document))
		e, ok := errors.AsType[*codec.Error](err)
		if !ok || !strings.HasPrefix(e.Path, c.path) || !strings.Contains(e.Error(), c.cause) ||
			!strings.HasPrefix(c.document[e.Offset:], c.at) {
			t.Errorf("%.60s: %#v", c.document, err)
		}
	}
}

func TestPlacementsLandInOrderAndPartsSpareEachOther(t *testing.T) {
	w := blockWorld(t, world.Spec{})
	solid := world.Block{Cell: ecs.Cell{Name: "Kiln"}, Only: world.SolidPart}
	solid.Data = ecs.NewBlockHolder(kilnType.With(kiln{}))
	fluid := world.Block{Cell: ecs.Cell{Fluid: ecs.Fluid{Name: "Water", Level: 1}}, Only: world.FluidPart}
	const want = `{"Blocks":[{"X":0,"Y":0,"Z":0,"Name":"Kiln","Fluid":{"Name":"Water","Level":1},` +
		`"Components":{"Kiln":{"Fuel":0,"Seen":0}}}]}`
	for _, order := range [][]world.Block{{solid, fluid}, {fluid, solid}} {
		p := newBlockPatch(t, w)
		first := engine.Placement(w, []world.Block{blockNamed("Old", 0, 0, 0), blockNamed("Old", 1, 0, 0)})
		p.take(append(first, engine.Placement(w, append(order, blockNamed("Empty", 1, 0, 0)))...)...)
		if got := p.exported(); got != want {
			t.Errorf("the export is %s", got)
		}
	}
}

func TestLargePlacementIsSplitAndKeepsItsOrder(t *testing.T) {
	w := blockWorld(t, world.Spec{})
	var blocks []world.Block
	for i := range int32(40000) {
		blocks = append(blocks, blockNamed(fmt.Sprint("Block", i), i%2, 0, 0))
	}
	if parcels := engine.Placement(w, blocks); len(parcels) < 2 {
		t.Errorf("it is %d parcel", len(parcels))
	}
	got := newBlockPatch(t, w, blocks...).edit(wire.GetBlock, [3]int32{1}, "")
	if !strings.Contains(got, "Block39999") {
		t.Errorf("the block is %s", got)
	}
}

func TestOnlyWhatDiffersFromTheTerrainIsStoredAndExported(t *testing.T) {
	p, storage := newBlockPatch(t, blockWorld(t, world.Spec{}, flatStone)), map[string][]byte{}
	under := [3]int32{1, -1, 2}
	if got := p.edit(wire.GetBlock, under, ""); got != `{"X":1,"Y":-1,"Z":2,"Name":"Stone"}` {
		t.Errorf("the ground is %s", got)
	}
	p.edit(wire.PutBlock, under, `{"Name":"Empty"}`)
	if p.commit(storage); p.exported() != `{"Cleared":[{"X":1,"Y":-1,"Z":2}]}` || len(storage) != 1 {
		t.Errorf("a hole is %d rows, and %s", len(storage), p.exported())
	}
	var seen ecs.BlockSection
	edits := p.fed(p.NewFeed())[ecs.SectionPos{Y: -1}]
	sections, err := engine.Sections(p.w, ecs.ChunkPos{}, map[int32][]byte{-1: edits})
	err = cmp.Or(err, seen.UnmarshalBinary(sections[-1]))
	if err != nil || len(sections) != 1 || seen.Len() != 32*32*32-1 {
		t.Errorf("a player would see %d blocks in %d sections: %v", seen.Len(), len(sections), err)
	}
	p.edit(wire.PutBlock, under, `{"Name":"Stone"}`)
	if p.commit(storage); p.exported() != "" || len(storage) != 0 {
		t.Errorf("a filled hole is %d rows, and %s", len(storage), p.exported())
	}
}

func TestChangedBlockRowsRebuildTheRegion(t *testing.T) {
	burn := world.BlockSystem{Name: "burn", Query: new(ecs.All(kilnType)), Each: func(s world.Site) {
		*blockGlow.Get(s.Meta(), s.At)++
		if k := world.BlockComponent(s, kilnType); k.Fuel > 0 {
			k.Fuel--
		} else if s.Now() == 3 {
			*blockAge.Get(s.Meta(), s.At) = 7
		}
	}}
	w := blockWorld(t, world.Spec{}, burn)
	p, storage := newBlockPatch(t, w, blockNamed("Stone", 40, 0, 0)), map[string][]byte{}
	p.edit(wire.PutBlock, [3]int32{1, 2, 3}, `{"Name":"Kiln","Components":{"Kiln":{"Fuel":1},"Odd":[1]}}`)
	for tick, want := range []string{"bbd", "d", "", "d", ""} {
		if got := p.commit(storage); got != want {
			t.Errorf("after tick %d the changed rows are %q, not %q", tick, got, want)
		}
		p.step()
	}
	restored := func(transient bool) *blockPatch {
		again := newBlockPatch(t, w)
		for key, value := range storage {
			if err := again.Restore([]byte(key), value, transient); err != nil {
				t.Fatal(err)
			}
		}
		if changed := again.commit(maps.Clone(storage)); changed != "" {
			t.Errorf("restoring changed rows %q", changed)
		}
		return again
	}
	dark := strings.Replace(p.exported(), `,"glow":5`, "", 1)
	if got := restored(false).exported(); got != dark || got == p.exported() {
		t.Errorf("after a crash it is\n%s, from\n%s", got, p.exported())
	}
	p.Save(true, func(row wire.Row) { storage[string(row.Key)] = bytes.Clone(row.Value) })
	if got := restored(true).exported(); got != p.exported() {
		t.Errorf("after a handover it is\n%s, from\n%s", got, p.exported())
	}
	p.edit(wire.PutBlock, [3]int32{1, 2, 3}, `{"Name":"Empty"}`)
	p.commit(storage)
	if idle, _ := p.Idle(); len(storage) != 1 || !idle {
		t.Errorf("without the kiln there are %d rows, and idle is %v", len(storage), idle)
	}
}

func TestBlockThatGameCodeMadeInvalidIsExportedAndReported(t *testing.T) {
	spoil := world.BlockSystem{Name: "s", Block: "Kiln", Each: func(s world.Site) {
		world.BlockComponent(s, kilnType).Fuel--
	}}
	p := newBlockPatch(t, blockWorld(t, world.Spec{}, spoil))
	p.edit(wire.PutBlock, [3]int32{1, 2, 3}, `{"Name":"Kiln","Components":{"Kiln":{}}}`)
	p.step()
	export, faults := p.exported(), fmt.Sprint(p.Faults())
	if !strings.Contains(export, `"Fuel":-1`) ||
		!strings.Contains(faults, "(1, 2, 3) is not valid: Components.Kiln.Fuel") {
		t.Errorf("the export is %s, and the faults are %s", export, faults)
	}
}

func TestRefusedBlockEditChangesNothing(t *testing.T) {
	w := blockWorld(t, world.Spec{Bounds: &world.Bounds{MaxX: 64, MaxZ: 64}})
	p := newBlockPatch(t, w, blockNamed("Stone", 0, 0, 0))
	before := p.exported()
	for _, edit := range []wire.Edit{
		{Verb: wire.PutBlock, Body: []byte(`{"Name":"A","Components":{"Kiln":{"Fuel":-1}}}`)},
		{Verb: wire.PutBlock, Body: []byte(`null`)},
		{Verb: wire.PutBlock},
		{Verb: wire.PutBlock, Block: [3]int32{64}, Body: []byte(`{"Name":"A"}`)},
		{Verb: wire.GetBlock, Block: [3]int32{0, 1 << 30}},
	} {
		_, err := p.Apply(&edit)
		refusal, ok := errors.AsType[*wire.Refusal](err)
		if !ok || refusal.Cause != wire.Invalid || p.exported() != before {
			t.Errorf("%v %s: %v", edit.Block, edit.Body, err)
		}
	}
}

// fed returns the sections that a feed has news of.
func (p *blockPatch) fed(feed engine.Feed) map[ecs.SectionPos][]byte {
	sections := map[ecs.SectionPos][]byte{}
	news := wire.Reader{Rest: feed.AppendChanges(nil, wire.FeedSteady, func(ecs.Ref) region.ID { return 0 })}
	for len(news.Rest) > 0 && news.Err == nil {
		var u wire.Update
		news.Update(&u)
		sections[u.Section] = u.Cells
	}
	return sections
}

func TestFeedsSendOnlySectionsWhoseContentChanged(t *testing.T) {
	p := newBlockPatch(t, blockWorld(t, world.Spec{}), blockNamed("A", 0, 0, 0), blockNamed("A", 32, -1, 0))
	feed := p.NewFeed()
	if news := p.fed(feed); len(news) != 2 {
		t.Errorf("at first the feed gave %d sections", len(news))
	}
	p.edit(wire.PutBlock, [3]int32{}, `{"Name":"B"}`)
	if news := p.fed(feed); len(news) != 1 || news[ecs.SectionPos{}] == nil {
		t.Errorf("after one edit the feed gave %v", news)
	}
	p.edit(wire.PutBlock, [3]int32{}, `{"Name":"C"}`)
	p.edit(wire.PutBlock, [3]int32{}, `{"Name":"B"}`)
	if news := p.fed(feed); len(news) != 0 {
		t.Errorf("after an edit that was undone the feed gave %v", news)
	}
}

func blockReader(read func(world.Entity)) world.System {
	return world.System{Name: "read", Query: ecs.All(diggerType), Sees: []*world.View{world.Blocks}, Each: read}
}

func TestBlockGhostsGoOnlyWhereAndWhenTheyAreNeeded(t *testing.T) {
	shown := func(p *blockPatch) (to string) {
		for _, g := range p.Ghosts() {
			to += fmt.Sprintf("%v:%v ", g.To, g.Wakes)
		}
		return to
	}
	edge, middle := blockNamed("Stone", 240, 0, 100), blockNamed("Stone", 239, 40, 100)
	if got := shown(newBlockPatch(t, blockWorld(t, world.Spec{}), edge)); got != "" {
		t.Errorf("a game that reads no blocks shows %s", got)
	}
	grow := world.BlockSystem{Name: "grow", Block: "Vine", SeesBlocks: true, Each: func(world.Site) {}}
	p := newBlockPatch(t, blockWorld(t, world.Spec{}, blockReader(func(world.Entity) {}), grow))
	for i, c := range []struct {
		parcels []wire.Parcel
		want    string
	}{
		{engine.Placement(p.w, []world.Block{middle}), ""},
		{engine.Placement(p.w, []world.Block{edge}), "1_0:false "},
		{nil, ""},
		{engine.Placement(p.w, []world.Block{blockNamed("Vine", 255, 0, 100)}), "1_0:true "},
		{engine.Placement(p.w, []world.Block{blockNamed("Empty", 255, 0, 100)}), "1_0:false "},
		{[]wire.Parcel{engine.Arrival(p.w, diggerAt(1, 100, 15), ecs.Spawn)}, "0_-1:true "},
	} {
		if p.take(c.parcels...); shown(p) != c.want {
			t.Errorf("step %d does not show %q", i, c.want)
		}
	}
}

func TestMisreadingBlocksIsAClearFault(t *testing.T) {
	far := func(e world.Entity) { e.Block(ecs.BlockPos{X: 17}) }
	west := func(s world.Site) { s.Block(s.At.Add(-1, 0, 0)) }
	garble := func(e world.Entity) { e.SetBlock(ecs.BlockPos{}, ecs.Cell{Name: "\x00"}) }
	for want, part := range map[string]world.Part{
		"past the world's Reach": blockReader(far),
		"not declared here":      world.System{Name: "s", Query: ecs.All(diggerType), Each: far},
		"set SeesBlocks":         world.BlockSystem{Name: "s", Block: "Vine", Each: west},
		"Margin of 17":           world.ChunkSystem{Name: "s", Block: "Vine", Margin: 17, Each: func(world.Chunk) {}},
		"control characters":     blockReader(garble),
	} {
		p := newBlockPatch(t, blockWorld(t, world.Spec{}, part), blockNamed("Vine", 0, 0, 0))
		p.take(engine.Arrival(p.w, diggerAt(1, 0.9, 0), ecs.Spawn))
		p.step()
		if faults := p.Faults(); len(faults) != 1 || !strings.Contains(faults[0].Error(), want) {
			t.Errorf("the faults are %v, for one that says %q", faults, want)
		}
	}
}

func TestMistakenBlockPartsAreRefusedByName(t *testing.T) {
	for want, parts := range map[string][]world.Part{
		"a Block or a Query":  {world.BlockSystem{Name: "s", Each: func(world.Site) {}}},
		"which is no block":   {world.BlockSystem{Name: "s", Block: "Empty", Each: func(world.Site) {}}},
		"must have Each":      {world.ChunkSystem{Name: "s", Block: "A"}},
		"a game has only one": {flatStone, flatStone},
	} {
		if _, err := blockGame(parts...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, for one that says %q", err, want)
		}
	}
}

func TestWriteOnItsWayIsExportedAndImported(t *testing.T) {
	w := blockWorld(t, world.Spec{}, blockReader(func(e world.Entity) {
		e.SetBlock(ecs.BlockPos{X: 5}, ecs.Cell{Name: "A"})
	}))
	sender, receiver := newBlockPatch(t, w), newBlockPatch(t, w)
	sender.take(engine.Arrival(w, diggerAt(1, 0, 0), ecs.Spawn))
	sender.Tick(1)
	parcels, err := engine.ImportLine(w, engine.ExportParcel(w, sender.Drain()[0]).JSON)
	if receiver.take(parcels...); err != nil || receiver.exported() != `{"Blocks":[{"X":5,"Y":0,"Z":0,"Name":"A"}]}` {
		t.Errorf("it arrived as %s, %v", receiver.exported(), err)
	}
}

func FuzzDamagedBlockBytesAreRefusedOrHarmless(f *testing.F) {
	game, _ := blockGame(blockReader(func(world.Entity) {}))
	w, _ := game.World(world.Spec{Name: "w"})
	chest := blockNamed("Kiln", 1, 2, 3)
	chest.Data = ecs.NewBlockHolder(kilnType.With(kiln{Fuel: 1}))
	f.Add(engine.Placement(w, []world.Block{chest, blockNamed("A", 0, 0, 0)})[0].Body)
	f.Add(chest.AppendDocument(nil))
	f.Add([]byte{0, 1, 16, 0, 0, 9, 1, 1, 1, 'A', 0, 0, 0, 0, 0})
	f.Fuzz(func(t *testing.T, data []byte) {
		p := newBlockPatch(t, w)
		body := append([]byte{'b'}, data[min(1, len(data)):]...)
		if _, err := p.Accept(wire.Parcel{Kind: wire.Write, Body: body}); err != nil {
			if p.Land(); p.exported() != "" {
				t.Errorf("a refused parcel left %s", p.exported())
			}
		}
		p.Land()
		_ = p.See(region.Cell(1, 0), data)
		if block, _, err := engine.DecodeBlock(w, data); err == nil {
			again, _, err := engine.DecodeBlock(w, block.AppendDocument(nil))
			if err != nil || !bytes.Equal(again.AppendDocument(nil), block.AppendDocument(nil)) {
				t.Errorf("%s does not come back: %v", data, err)
			}
		}
	})
}
