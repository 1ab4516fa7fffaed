package ecs_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/meta"
)

type furnace struct{ Fuel int32 }

var (
	furnaceType = ecs.Define("Furnace", codec.Derive(furnace{}))
	builtAt     = meta.RegisterPersistent(ecs.BlockMeta, "built_at", codec.Integer,
		func(at ecs.BlockPos) int32 { return at.Y })
	blockHeat = meta.Register(ecs.BlockMeta, func(ecs.BlockPos) int32 { return 20 }, meta.Named("heat"))
)

func furnaceRegistry() *ecs.Registry {
	reg := ecs.NewRegistry()
	if err := reg.Add(furnaceType); err != nil {
		panic(err)
	}
	return reg
}

func ExampleChunkStore() {
	chunks, at := ecs.NewChunkStore(furnaceRegistry()), ecs.BlockPos{X: -1, Y: 64, Z: 40}
	chunks.SetBlock(at, ecs.Cell{Name: "Furnace", Rotation: 2})
	chunks.PutData(at, ecs.NewBlockHolder(furnaceType.With(furnace{Fuel: 3})), ecs.Spawn)

	for at, e := range chunks.BlockEntities(ecs.All(furnaceType)) {
		furnaceType.Get(chunks.Store(), e).Fuel--
		builtAt.Get(chunks.Meta(at), at)
	}
	fmt.Println(chunks.Block(at).Name, "in chunk", at.Chunk())
	fmt.Println(string(chunks.PeekData(at).AppendDocument(nil)))
	// Output:
	// Furnace in chunk {-1 1}
	// {"Components":{"Furnace":{"Fuel":2}},"Meta":{"built_at":64}}
}

func TestChunkStoreAgreesWithAMapAndKeepsNothingEmpty(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	chunks, want := ecs.NewChunkStore(furnaceRegistry()), map[ecs.BlockPos]ecs.Cell{}
	near := func() int32 { return random.Int32N(5)*31 - 63 }
	for range 3000 {
		at := ecs.BlockPos{X: near(), Y: near(), Z: near()}
		cell := ecs.Cell{Name: []string{"", "A", "B"}[random.IntN(3)]}
		if was := chunks.SetBlock(at, cell); was != want[at] || chunks.Block(at) != cell {
			t.Fatalf("%v held %v, not %v", at, was, want[at])
		}
		if want[at] = cell; cell.IsEmpty() {
			delete(want, at)
		}
	}
	got := map[ecs.BlockPos]ecs.Cell{}
	for at, section := range chunks.Sections() {
		for within, cell := range section.All() {
			got[at.Origin().Add(within.X, within.Y, within.Z)] = cell
		}
	}
	if !maps.Equal(got, want) {
		t.Fatalf("the sections list %d cells, for %d", len(got), len(want))
	}
	for at := range want {
		chunks.SetBlock(at, ecs.Cell{})
	}
	if left := chunks.Chunks(); len(left) > 0 {
		t.Errorf("%d empty chunks are kept", len(left))
	}
}

func TestFillLayersCoversExactlyItsHeights(t *testing.T) {
	var chunk ecs.BlockChunk
	chunk.FillLayers(-34, 65, ecs.Cell{Name: "Stone"})
	for y := int32(-70); y < 100; y++ {
		if filled := chunk.Get(ecs.BlockPos{X: 31, Y: y, Z: -7}).Name == "Stone"; filled != (y >= -34 && y < 65) {
			t.Errorf("at height %d, filled is %v", y, filled)
		}
	}
}

func TestSurveyListsTheEntitiesOfEachChunkInUUIDOrder(t *testing.T) {
	reg := furnaceRegistry()
	entities, chunks := ecs.NewEntityStore(reg, ecs.EntityStoreConfig{}), ecs.NewChunkStore(reg)
	var last ecs.Entity
	for i, x := range []float64{31.9, 0, 32, -0.1} {
		h := ecs.NewHolder(ecs.TransformType.With(ecs.Transform{Position: ecs.Vec3{X: x}}))
		h.Ref = ecs.Ref{byte(9 - i)}
		last = entities.Add(h, ecs.Spawn)
	}
	chunks.Survey(entities, ecs.Query{})
	if got := slices.Collect(chunks.Chunk(ecs.ChunkPos{}).Entities.All()); !slices.Equal(got, []ecs.Ref{{8}, {9}}) {
		t.Errorf("the first chunk has %v", got)
	}
	if !chunks.Chunk(ecs.ChunkPos{X: -1}).Entities.Has(ecs.Ref{6}) {
		t.Error("the entity just below zero is not in chunk -1")
	}
	entities.Discard(last, ecs.Remove)
	if chunks.Survey(entities, ecs.Query{}); len(chunks.Chunks()) != 2 {
		t.Errorf("%d chunks are left, not 2", len(chunks.Chunks()))
	}
}

func TestChunkEntitiesAreNotBlockEntities(t *testing.T) {
	chunks, at := ecs.NewChunkStore(furnaceRegistry()), ecs.ChunkPos{X: -3, Z: 5}
	furnaceType.Put(chunks.Store(), chunks.ChunkEntity(at), furnace{Fuel: 7})
	e := chunks.ChunkEntity(at)
	if got, ok := chunks.Store().Ref(e).ChunkPos(); !ok || got != at || furnaceType.Get(chunks.Store(), e).Fuel != 7 {
		t.Errorf("the chunk's entity came back as that of %v", got)
	}
	for block := range chunks.BlockEntities(ecs.All(furnaceType)) {
		t.Errorf("it counts as the block at %v", block)
	}
}

func TestUnknownBlockDataComesBackEqual(t *testing.T) {
	const document = `{"Components":{"Chest":{"Items":[null,{}],"Lock":9007199254740993,"Wear":4.76837158203125E-7},` +
		`"Furnace":{"Fuel":1,"Tier":2}},"Meta":{"built_at":5,"heat":900,"owner":"café"}}`
	reg, at := furnaceRegistry(), ecs.BlockPos{X: 1}
	h, _, err := reg.DecodeBlockDocument([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	chunks := ecs.NewChunkStore(reg)
	chunks.PutData(at, h, ecs.Load)
	if heat := *blockHeat.Get(chunks.Meta(at), at); heat != 900 {
		t.Errorf("the heat is %d", heat)
	}
	stored := chunks.RemoveData(at, ecs.Unload).AppendBinary(nil, true)
	cold := strings.Replace(document, `"heat":900,`, "", 1)
	for transient, want := range map[bool]string{true: document, false: cold} {
		back, err := reg.DecodeBlockBinary(stored, transient)
		if err != nil || string(back.AppendDocument(nil)) != want {
			t.Errorf("with transient %v: %s, %v", transient, back.AppendDocument(nil), err)
		}
	}
	if chunks.PeekData(at) != nil || chunks.Store().Len() != 0 {
		t.Error("the block still has data")
	}
}
