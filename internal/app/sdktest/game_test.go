//go:build sdks

package sdktest

import (
	"math"
	"os"
	"testing"

	"github.com/worldmesh/worldmesh"
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/physics"
	"github.com/worldmesh/worldmesh/meta"
	"github.com/worldmesh/worldmesh/world"
)

// gameVariable makes the test binary the game's.
const gameVariable = "SDKTEST_GAME"

func TestMain(m *testing.M) {
	if os.Getenv(gameVariable) != "" {
		worldmesh.Main(motion.Plugin, physics.Plugin, world.Players, physics.Walking, plugin())
	}
	os.Exit(m.Run())
}

// outfit has a field of each kind that a codec can write, and names that a language might trip over.
type outfit struct {
	Value  float64
	Outfit string `codec:"test.outfit"`
	Class  bool   `codec:"class"`
	Odd    int32  `codec:"9 \"*/<é>"`
	Long   int64
	Huge   uint64
	Mood   mood
	At     ecs.Vec3
	Maybe  *int32
	Rows   [][]*string
	Stock  map[string]struct{ Count int32 }
	Owner  ecs.Ref
	Hats   hats
	Any    codec.Raw
	Best   crown
	Spare  []crown
	Labels labels
}

type labels meta.Store[int]

var (
	labelKeys = meta.NewRegistry[int]()
	_         = meta.RegisterPersistent(labelKeys, "made_by", ecs.RefCodec, nil)
	_         = meta.RegisterPersistent(labelKeys, "made_at", ecs.Vec3Codec, nil)
	_         = meta.RegisterPersistent(labelKeys, "size", codec.Integer, nil)
	_         = meta.RegisterPersistent(labelKeys, "washed", codec.StringArray, nil)
)

func (labels) Codec() codec.Codec[labels] { return codec.As[labels](labelKeys.Codec()) }

type mood int

func (mood) Codec() codec.Codec[mood] { return codec.Enum[mood]("Calm", "Wild") }

type (
	hats  []any
	crown struct{ Jewels int32 }
	hood  struct{ Up bool }
)

func (hats) Codec() codec.Codec[hats] {
	kinds := codec.NewCodecMap[any]("Type")
	_ = codec.AddVariant(kinds, "Crown", codec.Derive(crown{Jewels: 3})) // The tests would miss either.
	_ = codec.AddVariant(kinds, "Hood", codec.Derive(hood{}))
	return codec.As[hats](codec.Array(kinds.Codec()))
}

func plugin() world.Plugin {
	outfits := codec.Derive(outfit{Value: 0.1, Outfit: "plain", Mood: 1, At: ecs.Vec3{Y: 2}})
	worn, tally := ecs.Define("test.Outfit", outfits), ecs.Define("Tally", codec.Long)
	dressed := world.DefineOutput("Dressed", outfits)
	return world.Plugin{Name: "test", Components: []ecs.Component{worn, tally}, Parts: []world.Part{
		world.Terrain(hills), world.Visible(worn), world.Private(tally), dressed,
		world.OnJoin(func(join *world.Join) error {
			tally.In(join.Holder).Ensure()
			return nil
		}),
		world.DefineMessage("Dress", outfits).Input(func(e world.Entity, o outfit) {
			world.Put(e, worn, o)
			dressed.Send(e, e.Ref(), o)
		}),
		world.DefineMessage("Count", world.Empty).Input(func(e world.Entity, _ struct{}) { *world.Get(e, tally)++ }),
		world.DefineMessage("Shove", ecs.Vec3Codec).Input(func(e world.Entity, v ecs.Vec3) {
			world.Get(e, motion.VelocityType).Velocity = v
		}),
		world.DefineMessage("Dig", ecs.Vec3Codec).Input(func(e world.Entity, at ecs.Vec3) {
			e.SetBlock(world.BlockAt(at), ecs.Cell{})
		}),
	}}
}

// hills have no slope that a player cannot walk up, and ore that keeps their sections from being trivial to send.
func hills(w *world.World, at ecs.ChunkPos, blocks *ecs.BlockChunk) {
	blocks.FillLayers(0, 56, ecs.Cell{Name: "Stone"})
	origin, random := at.Origin(), w.ChunkRand(at)
	for i := range int32(ecs.ChunkSize * ecs.ChunkSize) {
		block := origin.Add(i%ecs.ChunkSize, random.Int32N(56), i/ecs.ChunkSize)
		blocks.Set(block, ecs.Cell{Name: "Ore"})
		top := int32(64 + 6*math.Sin(float64(block.X)/17)*math.Cos(float64(block.Z)/13))
		for block.Y = 56; block.Y < top; block.Y++ {
			blocks.Set(block, ecs.Cell{Name: "Soil"})
		}
	}
}
