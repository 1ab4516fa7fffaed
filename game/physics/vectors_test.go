package physics_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/physics"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

const vectorsFile = "../../client/testdata/steps.json"

var update = flag.Bool("update", false, "write the test vectors again")

// cuboid is some equal cells, from one corner to another, both included. A later one replaces an earlier.
type cuboid struct {
	From, To    [3]int32
	Name, Fluid string
}

// solid takes the two corners.
func solid(name string, c ...int32) cuboid {
	return cuboid{From: [3]int32(c), To: [3]int32(c[3:]), Name: name}
}

type course struct {
	what, keys string
	blocks     []cuboid
	velocity   ecs.Vec3
	moves      []physics.Move
}

func idle(n int) []physics.Move { return make([]physics.Move, n) }

func courses() []course {
	jump, pool := physics.Move{X: 1000, Jump: true}, solid("", 1, -4, -2, 3, -1, 2)
	pool.Fluid = "Water"
	random := rand.New(rand.NewPCG(1, 2))
	var rubble []cuboid
	var stagger []physics.Move
	for range 30 {
		x, y, z := random.Int32N(12)-6, random.Int32N(3), random.Int32N(12)-6
		rubble = append(rubble, solid("Stone", x, y, z, x, y, z))
		m := physics.Move{X: random.Int32N(2001) - 1000, Z: random.Int32N(2001) - 1000, Jump: random.IntN(4) == 0}
		stagger = append(stagger, times(6, m)...)
	}
	return []course{
		{what: "starting, turning and stopping", moves: slices.Concat(
			times(5, east), times(6, physics.Move{X: -1000, Z: 1000}), times(3, physics.Move{Z: -333}), idle(3))},
		{what: "a jump, steered in the air", moves: slices.Concat(times(2, jump), times(18, physics.Move{Z: 700}))},
		{
			what:  "a ceiling, a ledge, and a slide along a wall",
			moves: append(times(1, jump), times(30, physics.Move{X: 990, Z: 141})...),
			blocks: []cuboid{
				solid("Stone", -1, 2, -1, 0, 2, 1), solid("Stone", 2, 0, -3, 4, 0, 3),
				solid("Stone", 4, 1, -3, 4, 3, 3),
			},
		},
		{what: "sinking, swimming and climbing out", blocks: []cuboid{pool}, moves: slices.Concat(
			times(10, east), idle(12), times(24, jump))},
		{
			what: "blocks that are passable or fluid", moves: times(36, east),
			keys: `"Settings": {"physics": {"Passable": ["Plant_*", "Torch", "*Web*"], "Fluid": ["*_Oil"], "Drag": 9,
				"Except": ["*_Cactus"]}}`,
			blocks: []cuboid{
				solid("Plant_Fern", 1, 0, 0, 1, 1, 0), solid("Torch", 2, 0, 0, 2, 1, 0),
				solid("Old_Web_2", 3, 0, 0, 3, 1, 0), solid("Lamp_Oil", 4, 0, 0, 4, 1, 0),
				solid("Torches", 6, 0, 0, 6, 3, 0), solid("Plant_Cactus", 0, -1, 0, 2, -1, 0),
			},
		},
		{what: "lifted out of a block", blocks: []cuboid{solid("Stone", 0, 0, 0, 0, 0, 0)}, moves: times(14, east)},
		{what: "buried", blocks: []cuboid{solid("Stone", 0, 0, 0, 0, 3, 0)}, moves: times(2, jump)},
		{
			what: "an absurd speed", keys: `"Reach": 4`, velocity: ecs.Vec3{X: 1e9, Y: -3e8, Z: 1e7},
			moves: times(6, east), blocks: []cuboid{solid("Stone", 7, 0, -5, 7, 3, 5)},
		},
		{
			what: "round a torus", keys: `"Wrap": true, "Bounds": {"MaxX": 64, "MaxZ": 64}`,
			blocks: []cuboid{solid("Stone", 0, -1, 0, 63, -1, 63), solid("Stone", 61, 0, 60, 61, 2, 63)},
			moves:  slices.Concat(times(18, physics.Move{X: -1000, Z: -500}), times(18, east)),
		},
		{
			what: "the world's edge", keys: `"Bounds": {"MinX": -32, "MinZ": 0, "MaxX": 1, "MaxZ": 64}`,
			blocks: []cuboid{solid("Stone", -2, -1, 0, 0, -1, 2)}, moves: times(10, physics.Move{X: 800, Z: -600}),
		},
		{
			what: "other rules", moves: slices.Concat(times(2, east), times(14, jump)),
			keys: `"TickRate": 17, "Settings": {"physics": {"Gravity": 9.81},
				"walking": {"Speed": 4.3, "JumpHeight": 0.7, "Acceleration": 11, "AirAcceleration": 0}}`,
		},
		{what: "rubble", blocks: rubble, moves: stagger},
	}
}

// record has a player walk the course, and returns it as JSON.
func (c course) record(t *testing.T) string {
	if !strings.Contains(c.keys, "Bounds") {
		c.blocks = append([]cuboid{solid("Stone", -10, -1, -10, 10, -1, 10)}, c.blocks...)
	}
	terrain := world.Terrain(func(_ *world.World, at ecs.ChunkPos, blocks *ecs.BlockChunk) {
		for _, b := range c.blocks {
			cell := ecs.Cell{Name: b.Name, Fluid: ecs.Fluid{Name: b.Fluid}}
			for x := b.From[0]; x <= b.To[0]; x++ {
				for z := b.From[2]; z <= b.To[2]; z++ {
					for y := b.From[1]; y <= b.To[1] && (ecs.BlockPos{X: x, Z: z}).Chunk() == at; y++ {
						blocks.Set(ecs.BlockPos{X: x, Y: y, Z: z}, cell)
					}
				}
			}
		}
	})
	const opening = `{"Name": "w", "RegionChunks": 1, "SpawnPoint": {"X": 0.5, "Y": 0, "Z": 0.5}, `
	file := strings.TrimSuffix(opening+c.keys, ", ") + "}"
	h := join(worldtest.New(t, file, motion.Plugin, physics.Plugin, world.Players, physics.Walking,
		world.Plugin{Name: "test", Parts: []world.Part{terrain}}))
	worldtest.Put(h.World, h.Ref, motion.VelocityType, motion.Velocity{Velocity: c.velocity})
	h.Step(1)
	stance := worldtest.Get(h.World, h.Ref, physics.StanceType)
	start := physics.StanceType.Codec().AppendJSON(nil, &stance, nil)

	// Until they are at rest, a player who owes steps takes several in a tick. So they are sent one at a time.
	var steps []string
	for _, m := range append(idle(1), c.moves...) {
		h.walk(m)
		s := worldtest.Get(h.World, h.Ref, physics.StanceType)
		p, v := s.Position, s.Velocity
		steps = append(steps, compact(m.X, m.Z, m.Jump, p.X, p.Y, p.Z, v.X, v.Y, v.Z, s.Body.OnGround, s.Body.InFluid))
	}
	blocks, _ := json.Marshal(c.blocks)
	return fmt.Sprintf("{\"What\": %q,\n\"Blocks\": %s,\n\"Start\": %s,\n\"Steps\": [\n%s\n]}",
		c.what, blocks, start, strings.Join(steps, ",\n"))
}

func compact(values ...any) string {
	text, _ := json.Marshal(values)
	return string(text)
}

// Each SDK's tests take the file's steps, so this holds the server to what they predict.
func TestStepsAreThoseOfTheVectors(t *testing.T) {
	var records []string
	for _, c := range courses() {
		records = append(records, c.record(t))
	}
	got := fmt.Appendf(nil, "{\"Columns\": %s,\n\"Courses\": [\n%s\n]}\n", compact("Move.X", "Move.Z", "Move.Jump",
		"Position.X", "Position.Y", "Position.Z", "Velocity.X", "Velocity.Y", "Velocity.Z", "OnGround", "InFluid"),
		strings.Join(records, ",\n"))
	if *update {
		if err := os.WriteFile(vectorsFile, got, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(vectorsFile); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the steps differ from %s (%v). Released clients predict those, so -update only to add",
			vectorsFile, err)
	}
}
