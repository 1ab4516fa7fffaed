package gateway

import (
	"maps"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/protocol"
	"github.com/worldmesh/worldmesh/world"
)

// lateFeeds holds each region's updates back until the test lets them through.
type lateFeeds map[wire.Topic]wire.Writer

func (lateFeeds) Subscribe(wire.Topic)       {}
func (lateFeeds) Unsubscribe(wire.Topic)     {}
func (lateFeeds) Pending(wire.Topic) bool    { return false }
func (lateFeeds) Regions(string) []region.ID { return nil }

// mirror is a client's copy of positions. It fails on any record that the protocol rules out.
type mirror map[uint64]ecs.Vec3

func (m mirror) apply(t *testing.T, frame []byte) {
	var x, z float64
	for r := protocol.Read(frame); len(r.Rest) > 0; {
		tag := r.Tag()
		if tag == protocol.Reset {
			r.Bytes()
			continue
		} else if tag == protocol.Chunk {
			x, z = float64(r.Int()*ecs.ChunkSize), float64(r.Int()*ecs.ChunkSize)
			continue
		}
		id := r.Uint()
		if _, known := m[id]; known == (tag == protocol.Enter) {
			t.Fatalf("record %d names entity %d, which is in view: %t", tag, id, known)
		}
		if delete(m, id); tag == protocol.Enter {
			r.Raw(16)
		}
		if tag != protocol.Exit {
			dx, _, dz := r.Position()
			m[id] = ecs.Vec3{X: x + dx, Z: z + dz}
		}
		if tag == protocol.Enter {
			_, _ = r.Raw(12), r.Bytes()
		}
	}
}

// stage is a scene of a torus, with movers whose regions speak of them.
type stage struct {
	*scene
	late   lateFeeds
	movers []wire.Update
	chance *rand.Rand
}

func newStage(t testing.TB, seed uint64, movers int, width int64) *stage {
	game, _ := world.NewGame()
	w, err := game.World(world.Spec{
		Name: "w", RegionChunks: 2, Wrap: true,
		Bounds: &world.Bounds{MinX: -64, MinZ: -64, MaxX: width - 64, MaxZ: width - 64},
	})
	if err != nil {
		t.Fatal(err)
	}
	s := &stage{late: lateFeeds{}, movers: make([]wire.Update, movers), chance: rand.New(rand.NewPCG(seed, 0))}
	s.scene = newScene(w, s.late, func(err error) { t.Error(err) })
	for at := range s.chunksAround(ecs.ChunkPos{}, int32(width)) {
		s.need(s.topic(engine.RegionAt(w, middleOf(at)))).snapshots = 1
	}
	for i := range s.movers {
		s.movers[i].ID = uint64(i + 1)
		s.move(&s.movers[i], float64(width))
	}
	return s
}

func (s *stage) say(in region.ID, u wire.Update, fields wire.Fields) {
	w := s.late[s.topic(in)]
	u.Fields = fields
	w.Update(&u)
	s.late[s.topic(in)] = w
}

func (s *stage) move(u *wire.Update, most float64) {
	b, from := s.world.Spec().Bounds, u.To
	step := func(x float64) float64 {
		width := float64(b.MaxX - b.MinX)
		return math.Mod(x+64+width+math.Round((2*s.chance.Float64()-1)*most), width) - 64
	}
	u.Position = ecs.Vec3{X: step(u.Position.X), Z: step(u.Position.Z)}
	if u.To = engine.RegionAt(s.world, u.Position); u.To == from {
		s.say(from, *u, wire.FieldPosition)
		return
	}
	if u.Hops++; from != 0 {
		s.say(from, *u, wire.FieldGone)
	}
	s.say(u.To, *u, wire.FieldIdentity|wire.FieldPosition)
}

// deliver lets through about one in every so many feeds.
func (s *stage) deliver(t testing.TB, every int) {
	for at := range s.chunksAround(ecs.ChunkPos{}, 1000) {
		topic := s.topic(engine.RegionAt(s.world, middleOf(at)))
		if len(s.late[topic]) > 0 && s.chance.IntN(every) == 0 {
			if err := s.receive(topic, false, s.late[topic]); err != nil {
				t.Fatal(err)
			}
			s.late[topic] = s.late[topic][:0]
		}
	}
}

func TestViewersMirrorTheirWindowsHoweverFeedsInterleave(t *testing.T) {
	for seed := range uint64(12) {
		count := []int{30, 600}[seed%2] // The second makes crowds.
		s := newStage(t, seed, count, 96+64*int64(seed%3))
		viewers, mirrors := make([]sight, 4), []mirror{{}, {}, {}, {}}
		for i := range viewers {
			viewers[i].window.radius = int32(1 + i%2)
			viewers[i].enterScene(s.scene, uint64(i+1))
		}
		s.deliver(t, 1)
		const moving = 60
		for frame := range moving + maxStride + 1 {
			for i := 0; frame < moving && i < count; i++ {
				s.move(&s.movers[i], []float64{0, 3, 20, 90}[s.chance.IntN(4)])
			}
			s.deliver(t, 1+3*min(max(moving-frame, 0), 1))
			s.begin(time.Time{})
			for i := range viewers {
				var out protocol.Records
				viewers[i].write(&out, 0, 0)
				if mirrors[i].apply(t, out); mirrors[i][viewers[i].id] != s.entities[viewers[i].id].Position {
					t.Fatalf("seed %d, frame %d: viewer %d does not see where they are", seed, frame, i)
				}
			}
			if s.end(); len(s.entities) != count {
				t.Fatalf("seed %d, frame %d: the scene has %d entities of %d", seed, frame, len(s.entities), count)
			}
		}
		for i, v := range viewers {
			want := mirror{}
			for _, u := range s.movers {
				if s.inside(v.window, &chunk{at: chunkAt(u.Position)}) {
					want[u.ID] = u.Position
				}
			}
			if !maps.Equal(mirrors[i], want) {
				t.Fatalf("seed %d: viewer %d sees %v, want %v", seed, i, mirrors[i], want)
			}
		}
	}
}

func TestSceneForgetsAllThatNobodyLooksAt(t *testing.T) {
	s, v := newStage(t, 1, 100, 256), sight{window: window{radius: 2}}
	s.deliver(t, 1)
	v.enterScene(s.scene, 1)
	s.begin(time.Time{})
	v.write(new(protocol.Records), 0, 0)
	s.end()
	v.leaveScene()
	s.begin(time.Time{}.Add(2 * sourceLife))
	s.end()
	if left := len(s.sources) + len(s.entities) + len(s.chunks) + len(s.own) + len(s.touched); left > 0 {
		t.Errorf("%d things are left", left)
	}
}
