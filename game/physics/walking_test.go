package physics_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/interaction"
	"github.com/worldmesh/worldmesh/game/item"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/physics"
	"github.com/worldmesh/worldmesh/game/player"
	"github.com/worldmesh/worldmesh/game/poison"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

var east = physics.Move{X: 1000}

// hiker is a walking player in a world of their own.
type hiker struct {
	*worldtest.World
	*worldtest.Player
	// sent counts their moves.
	sent int64
}

// newHiker returns one who has had a tick to stand up in. Keys are those of the world file.
func newHiker(t *testing.T, keys string, parts ...world.Part) *hiker {
	t.Helper()
	game := append(plugins(parts...), world.Players, physics.Walking)
	return join(worldtest.New(t, `{"Name": "w", `+keys+`}`, game...))
}

func join(w *worldtest.World) *hiker {
	h := &hiker{World: w, Player: w.Join("ada")}
	w.Step(1)
	return h
}

func times(n int, m physics.Move) []physics.Move { return slices.Repeat([]physics.Move{m}, n) }

func (h *hiker) send(moves ...physics.Move) {
	worldtest.Input(h.Player, physics.StepsInput, physics.Steps{First: h.sent + 1, Moves: moves})
	h.sent += int64(len(moves))
}

func (h *hiker) walk(moves ...physics.Move) {
	for some := range slices.Chunk(moves, 60) {
		h.send(some...)
		h.Step(len(some))
	}
}

func (h *hiker) at() ecs.Vec3 { return position(h.World, h.Ref) }
func (h *hiker) done() int64  { return worldtest.Get(h.World, h.Ref, physics.StanceType).Done }

const oneRegion = `"RegionChunks": 64, "SpawnPoint": {"Y": 0}`
const smallRegions = `"RegionChunks": 1, "SpawnPoint": {"Y": 0}`

func TestSendingFasterGainsNoSpeed(t *testing.T) {
	honest, hasty := newHiker(t, smallRegions), newHiker(t, smallRegions)
	honest.Step(40)
	hasty.Step(90) // Nor does waiting first.
	for range 20 {
		honest.walk(east)
		worldtest.Input(hasty.Player, physics.StepsInput, physics.Steps{First: hasty.sent + 1, Moves: times(100, east)})
		hasty.sent += 1000
		hasty.Step(1)
	}
	if honest.at() != hasty.at() || honest.at().X < 3 || honest.at().X > 4 {
		t.Errorf("in 20 ticks one went to %v, and one who sent far more to %v", honest.at(), hasty.at())
	}
}

func TestWalkingAslantIsNoFaster(t *testing.T) {
	h := newHiker(t, smallRegions)
	h.walk(times(10, physics.Move{X: 1000, Z: -1000})...)
	if v := worldtest.Get(h.World, h.Ref, motion.VelocityType).Velocity; math.Abs(distance(v, ecs.Vec3{})-6) > 1e-9 {
		t.Errorf("their velocity is %v, and their Speed 6", v)
	}
}

func TestLateAndRepeatedMovesGiveTheSameStepsOnAnyCut(t *testing.T) {
	var moves []physics.Move
	for i := range int32(240) {
		moves = append(moves, physics.Move{X: 1000, Z: i*7%900 - 600, Jump: i%50 == 3})
	}
	moves = append(moves, times(30, physics.Move{})...)
	hill := fill(stone, 30, 0, -20, 33, 0, 20)
	steady, ragged := newHiker(t, oneRegion, hill), newHiker(t, smallRegions, hill)
	steady.walk(moves...)
	for sent := 0; sent < len(moves); {
		burst, done := 1+sent%17, ragged.done()
		ragged.Step(burst)
		sent = min(sent+burst, len(moves))
		worldtest.Input(ragged.Player, physics.StepsInput, physics.Steps{First: done + 1, Moves: moves[done:sent]})
	}
	if ragged.Step(30); ragged.at() != steady.at() || steady.at().X < 40 || ragged.done() != int64(len(moves)) {
		t.Errorf("after %d steps they are at %v, not %v", ragged.done(), ragged.at(), steady.at())
	}
}

func TestASilentPlayerFallsAfterASecond(t *testing.T) {
	var landings int
	count := physics.Landed.Listen(func(world.Entity, *physics.Landing) { landings++ })
	h := newHiker(t, `"SpawnPoint": {"Y": 10}`, count)
	h.Step(25)
	wantAt(t, h.World, h.Ref, 0, 10, 0)
	h.Step(35)
	if wantAt(t, h.World, h.Ref, 0, 0, 0); landings != 1 {
		t.Errorf("they landed %d times", landings)
	}
}

func TestNoSpeedTakesAPlayerThroughAWallOrPastReach(t *testing.T) {
	h := newHiker(t, smallRegions, fill(stone, 70, 0, -3, 70, 3, 3))
	worldtest.Put(h.World, h.Ref, physics.GaitType, physics.Gait{Speed: 10000, Acceleration: 10000})
	worldtest.Put(h.World, h.Ref, motion.VelocityType, motion.Velocity{Velocity: ecs.Vec3{X: 1e300}})
	h.Step(20) // The steps that they now owe would go further than Reach in one tick.
	h.walk(times(30, east)...)
	wantAt(t, h.World, h.Ref, 69.7, 0, 0)
}

func TestAForgedStepIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"Moves": [{"X": 1001}]}`: "Moves[0].X: must be at most 1000",
		`{"Moves": [{"Z": 0.5}]}`:  "Moves[0].Z",
		`{"First": -1}`:            "First: must be at least 1",
		`{"Yaw": "NaN"}`:           "Yaw",
		`{"Pitch": 3}`:             "Pitch: must be at most 2",
	} {
		_, err := physics.StepsInput.Codec().DecodeJSON([]byte(text), new(physics.Steps))
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAForgedPositionTakesNobodyThroughAWall(t *testing.T) {
	h := newHiker(t, smallRegions, fill(stone, 2, 0, -3, 2, 3, 3))
	const forged = `{"First": 1000000, "Position": {"X": 9}, "Moves": [{"X": 1000, "Position": {"X": 9}}]}`
	var steps physics.Steps
	if _, err := physics.StepsInput.Codec().DecodeJSON([]byte(forged), &steps); err != nil {
		t.Fatal(err)
	}
	for range 30 { // Each also claims that a thousand steps came before it.
		steps.First += 1000
		worldtest.Input(h.Player, physics.StepsInput, steps)
		h.Step(1)
	}
	wantAt(t, h.World, h.Ref, 1.7, 0, 0)
}

func TestATeleportIsFinalAndStepsGoOnFromIt(t *testing.T) {
	h := newHiker(t, smallRegions, world.Command{Name: "far", Summary: "goes far", Run: func(call world.Call) error {
		return call.Teleport(call.World(), ecs.Vec3{X: 500, Z: 500})
	}})
	h.Step(40) // They come to rest, and owe no step.
	h.send(times(20, east)...)
	h.Step(10)
	h.Command("/far")
	h.Step(10)
	wantAt(t, h.World, h.Ref, 502, 0, 500)
	if seen, _ := worldtest.Seen(h.Player, h.Ref, physics.StanceType); seen.Position != h.at() || seen.Done != 20 {
		t.Errorf("their client is told %+v", seen)
	}
}

func TestStepsGoOnAfterACrash(t *testing.T) {
	h := newHiker(t, smallRegions)
	h.walk(times(20, east)...)
	before := h.at()
	h.Crash(h.NodeOf(h.Ref))
	h.Step(1)
	if h.walk(times(10, east)...); h.done() != 30 || math.Abs(h.at().X-before.X-2) > 1e-9 {
		t.Errorf("they went from %v to %v, and have done %d steps", before, h.at(), h.done())
	}
}

func TestARiderIsCarriedAndTheirMovesAreSpent(t *testing.T) {
	mount := world.DefineMessage("Mount", ecs.RefCodec)
	h := newHiker(t, smallRegions, mount.Input(world.Entity.Attach))
	worldtest.Input(h.Player, mount, h.Spawn(worldtest.At(0, 0, 0), moving(0, 0, 30)))
	h.Step(2)
	if h.walk(times(10, east)...); h.at().X != 0 || h.at().Z < 10 || h.done() != 10 {
		t.Errorf("they are at %v after %d steps", h.at(), h.done())
	}
}

func TestWalkMovesOnlyThoseInAWorldWithoutWalking(t *testing.T) {
	stock := append(plugins(), world.Players, physics.Walking, player.Plugin,
		combat.Plugin, interaction.Plugin, item.Plugin, poison.Plugin, progress.Plugin, trade.Plugin)
	for keys, want := range map[string]float64{``: 0, `, "Plugins": ["player"]`: 4} {
		h := join(worldtest.New(t, `{"Name": "w", `+smallRegions+keys+`}`, stock...))
		worldtest.Input(h.Player, player.Walk, player.Heading{X: 1})
		h.Step(15)
		wantAt(t, h.World, h.Ref, want, 0, 0)
	}
}
