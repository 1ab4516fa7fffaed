package world_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/engine/lockstep"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

var blockMined = world.DefineBlockOutcome("Mined")

var collectDrops = blockMined.Handle(ecs.All(diggerType), func(e world.Entity, _ ecs.Ref, outcome world.BlockOutcome) {
	if d := world.Get(e, diggerType); outcome.Done {
		d.Drops++
		d.Loot += outcome.Removed
	} else {
		d.Digest += 1 + uint32(len(outcome.Found.Name))
	}
})

func blockPopulation(w *world.World, blocks []world.Block, holders ...*ecs.Holder) lockstep.Population {
	return func(yield func(wire.Parcel)) error {
		for _, parcel := range engine.Placement(w, blocks) {
			yield(parcel)
		}
		for _, h := range holders {
			yield(engine.Arrival(w, h, ecs.Spawn))
		}
		return nil
	}
}

// runBlocks runs a world on three nodes from one tick to another, and returns its export.
func runBlocks(t *testing.T, w *world.World, from, to int, population lockstep.Population) ([]wire.Line, string) {
	t.Helper()
	run, err := lockstep.NewWorld(w, 3, int64(from), population)
	if err == nil {
		err = run.Run(to - from)
	}
	if err != nil {
		t.Fatal(err)
	}
	lines, err := run.Lines()
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(string(line.JSON) + "\n")
	}
	return lines, text.String()
}

func TestEntitiesBreakingOneBlockGetOneDropBetweenThem(t *testing.T) {
	mine := world.System{Name: "mine", Query: ecs.All(diggerType), Each: func(e world.Entity) {
		e.PlaceBlockIf("Kiln", world.Block{}, blockMined)
	}}
	chest := blockNamed("Kiln", 0, 0, 0)
	chest.Data = ecs.NewBlockHolder(kilnType.With(kiln{Fuel: 9}))
	w := blockWorld(t, world.Spec{RegionChunks: 1}, mine, collectDrops)
	diggers := []*ecs.Holder{diggerAt(3, 0, 0), diggerAt(1, -1, 0), diggerAt(2, 0, -1), diggerAt(4, -1, -1)}
	lines, text := runBlocks(t, w, 0, 3, blockPopulation(w, []world.Block{chest}, diggers...))
	const winner = `"Drops":1,"Digest":1,"Loot":"{\"Components\":{\"Kiln\":{\"Fuel\":9,\"Seen\":0}}}"`
	if !strings.Contains(string(lines[0].JSON), winner) || strings.Count(text, `"Drops":0,"Digest":2,"Loot":""`) != 3 ||
		strings.Contains(text, `"Blocks"`) {
		t.Errorf("the lowest UUID should have the one drop, and the others hear that they failed:\n%s", text)
	}
}

func TestBlocksAreReadAsTheyStoodAndTheHighestSenderWritesLast(t *testing.T) {
	paint := blockReader(func(e world.Entity) {
		corner := ecs.BlockPos{X: -1, Z: -1}
		e.SetBlock(corner, ecs.Cell{Name: "Early"})
		e.SetBlock(corner, ecs.Cell{Name: fmt.Sprint("By", e.Ref()[0])})
		world.Get(e, diggerType).Loot += e.Block(corner).Name + ";"
	})
	w := blockWorld(t, world.Spec{RegionChunks: 1, Wrap: true, Bounds: &world.Bounds{MaxX: 96, MaxZ: 64}}, paint)
	_, text := runBlocks(t, w, 0, 2, blockPopulation(w, []world.Block{blockNamed("Bare", 95, 0, 63)},
		diggerAt(2, 0, 0), diggerAt(7, 15.9, 63), diggerAt(5, 95, 63)))
	if strings.Count(text, `"Loot":"Bare;By7;"`) != 3 {
		t.Errorf("all three should have read Bare and then By7, round the torus:\n%s", text)
	}
}

func TestChunkSystemListsWhoStoodThereInUUIDOrder(t *testing.T) {
	leave := world.System{Name: "a", Query: ecs.All(diggerType), Each: func(e world.Entity) {
		world.Get(e, ecs.TransformType).Position.X += 1000
	}}
	var visits []string
	census := world.ChunkSystem{Name: "b", Entities: new(ecs.All(diggerType)), Each: func(c world.Chunk) {
		visit := fmt.Sprint(c.At)
		for ref := range c.Entities.All() {
			visit += fmt.Sprint(" ", ref[0])
		}
		visits = append(visits, visit)
	}}
	w := blockWorld(t, world.Spec{}, leave, census)
	runBlocks(t, w, 0, 1, blockPopulation(w, nil, diggerAt(9, 0, 0), diggerAt(4, 31.9, 5), diggerAt(6, -0.1, 32)))
	if slices.Sort(visits); !slices.Equal(visits, []string{"{-1 1} 6", "{0 0} 4 9"}) {
		t.Errorf("the visits are %q", visits)
	}
}

// blockWithinReach returns a random position up to Reach away.
func blockWithinReach(e world.Entity, random *rand.Rand, from ecs.BlockPos) ecs.BlockPos {
	reach := int32(e.World().Reach())
	step := func() int32 { return []int32{-reach, reach, random.Int32N(2*reach+1) - reach}[random.IntN(3)] }
	return from.Add(step(), random.Int32N(2)-1-from.Y, step())
}

// farCorner returns a position three blocks beyond a corner of the part of a chunk that is in the world.
func farCorner(c world.Chunk) ecs.BlockPos {
	corner := c.At.Origin().Add(0, 0, 31)
	if b := c.World().Spec().Bounds; b != nil {
		corner.X, corner.Z = max(corner.X, int32(b.MinX)), min(corner.Z, int32(b.MaxZ-1))
	}
	return corner.Add(-3, -1, 3)
}

// busyBlockParts uses everything that reads or writes blocks, and folds what it reads into the state.
func busyBlockParts() []world.Part {
	hills := world.Terrain(func(w *world.World, at ecs.ChunkPos, blocks *ecs.BlockChunk) {
		random := w.ChunkRand(at)
		for range 300 {
			blocks.Set(ecs.BlockPos{X: random.Int32N(32), Y: -1, Z: random.Int32N(32)}, ecs.Cell{Name: "Stone"})
		}
	})
	dig := blockReader(func(e world.Entity) {
		d, random, from := world.Get(e, diggerType), e.Rand(), world.BlockAt(e.Position())
		position := &world.Get(e, ecs.TransformType).Position
		position.X, position.Z = position.X+float64(random.IntN(41)-20), position.Z+float64(random.IntN(41)-20)
		for range 30 {
			at := blockWithinReach(e, random, from)
			block, fluid := e.BlockNames(at)
			found := e.Block(at)
			if block != found.Name || fluid != found.Fluid.Name {
				panic(fmt.Sprintf("at %v the names are %q and %q, but the cell is %+v", at, block, fluid, found))
			}
			d.Digest = d.Digest*31 + uint32(len(found.Name)) + uint32(found.Rotation)
			if random.IntN(4) == 0 {
				name := []string{"", "Stone", "Mossy"}[d.Digest%3]
				e.PlaceBlockIf(found.Name, blockNamed(name, at.X, at.Y, at.Z), blockMined)
			}
		}
		e.SetBlock(ecs.BlockPos{X: random.Int32N(2) - 1}, ecs.Cell{Name: "Flagpole", Rotation: int32(d.Digest % 99)})
	})
	grow := world.BlockSystem{Name: "grow", Block: "Vine", SeesBlocks: true, Each: func(s world.Site) {
		age := blockAge.Get(s.Meta(), s.At)
		*blockGlow.Get(s.Meta(), s.At) += int32(len(s.Block(blockWithinReach(s.Entity, s.Rand(), s.At)).Name))
		if *age++; *age == 3 {
			s.SetBlock(s.At, ecs.Cell{Name: "Mossy"})
			s.PlaceBlockIf("", world.Block{At: blockWithinReach(s.Entity, s.Rand(), s.At), Cell: s.Cell}, blockMined)
		}
	}}
	burn := world.BlockSystem{Name: "burn", Query: new(ecs.All(kilnType)), SeesBlocks: true, Each: func(s world.Site) {
		*blockGlow.Get(s.Meta(), s.At)++
		world.BlockComponent(s, kilnType).Seen += int32(len(s.Block(blockWithinReach(s.Entity, s.Rand(), s.At)).Name))
	}}
	count := world.ChunkSystem{
		Name: "count", Block: "Vine", Margin: 3, Entities: new(ecs.All(diggerType)), SeesBlocks: true,
	}
	count.Each = func(c world.Chunk) {
		digest := c.Rand().Int32N(9) + int32(len(c.Block(farCorner(c)).Name))
		for _, at := range c.Blocks {
			digest = digest*31 + at.X*7 + at.Z
		}
		for ref := range c.Entities.All() {
			digest = digest*31 + int32(ref[0])
		}
		c.SetBlock(c.At.Origin().Add(0, 40+int32(c.Now()), 0), ecs.Cell{Name: "Tally", Filler: digest})
	}
	return []world.Part{hills, dig, collectDrops, grow, burn, count}
}

func TestBlocksGiveTheSameBytesOnAnyCutAndAfterAResume(t *testing.T) {
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 2))
		spec := world.Spec{Seed: int64(seed), RegionChunks: 64, Reach: []float64{3, 16, 32}[random.IntN(3)]}
		if seed%4 != 0 { // one region holds all of a world that starts at the origin
			x, z := -32*random.Int64N(3)*int64(seed%2), -32*random.Int64N(3)*int64(seed%2)
			maxX, maxZ := 32+32*random.Int64N(5), 32+32*random.Int64N(2)
			if seed >= 16 { // Its edges run through chunks.
				x, z, maxX, maxZ = x-random.Int64N(32), z-random.Int64N(32), maxX+random.Int64N(32), maxZ+1
			}
			spec.Bounds = &world.Bounds{MinX: x, MinZ: z, MaxX: maxX, MaxZ: maxZ}
			spec.Wrap = seed%8 > 2
		}
		var blocks []world.Block
		var diggers []*ecs.Holder
		for i := range 12 {
			vine, oven := blockNamed("Vine", random.Int32N(32), 0, 31), blockNamed("Kiln", 0, 5, random.Int32N(32))
			oven.Data = ecs.NewBlockHolder(kilnType.With(kiln{}))
			blocks, diggers = append(blocks, vine, oven), append(diggers, diggerAt(i+1, random.Float64()*32, 0))
		}
		cut := func(chunks int) *world.World {
			spec.RegionChunks = chunks
			return blockWorld(t, spec, busyBlockParts()...)
		}
		const ticks = 14
		whole, small, other := cut(64), cut(1), cut(2+random.IntN(2))
		_, want := runBlocks(t, whole, 0, ticks, blockPopulation(whole, blocks, diggers...))
		for _, part := range []string{"Cleared", "Tally", "glow", "Mossy", `"Message":"Mined"`} {
			if !strings.Contains(want, part) {
				t.Fatalf("seed %d does not exercise %s", seed, part)
			}
		}
		if _, got := runBlocks(t, small, 0, ticks, blockPopulation(small, blocks, diggers...)); got != want {
			t.Errorf("seed %d, within %v: regions of one chunk give another result", seed, spec.Bounds)
		}
		half, _ := runBlocks(t, other, 0, ticks/2, blockPopulation(other, blocks, diggers...))
		if _, got := runBlocks(t, small, ticks/2, ticks, lockstep.Resume(small, half)); got != want {
			t.Errorf("seed %d, within %v: a resumed run gives another result", seed, spec.Bounds)
		}
	}
}
