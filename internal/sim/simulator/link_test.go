package simulator_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/graph"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/rigs/scene"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// member is what one of a society shows, and what it last read of its friends.
type member struct {
	Mood int64
	Read []int64
}

var (
	moodType   = ecs.Define("Mood", codec.Long)
	memberType = ecs.Define("Member", codec.Derive(member{}))
	friends    = world.DefineLinks("Friends", world.TwoWay, codec.Long)
	idols      = world.DefineLinks("Idols", world.OneWay, codec.Long)
	moods      = world.DefineLinkView("Moods", friends, moodType)
)

const societySize = 8

// society is a few named entities that, until some tick, come and go, move about, and make and cut links at random.
// They are so few that changes to one link often meet.
func society(until int64) world.Plugin {
	newMember := func(n int) *ecs.Holder {
		h := ecs.NewHolder(world.NameType.With(fmt.Sprint("m", n)), moodType.With(0), memberType.With(member{}))
		if n%2 == 0 {
			ecs.TransformType.In(h).Ensure().Position.X = float64(n) * 20
		}
		return h
	}
	populate := func(p *world.Population) error {
		var refs []ecs.Ref
		for n := range societySize {
			refs = append(refs, p.Spawn(newMember(n)))
		}
		for a, b := range graph.Random(p.Rand(), societySize, 3) {
			friends.Place(p, refs[a], refs[b], 0)
			idols.Place(p, refs[a], refs[b], 0)
		}
		return nil
	}
	live := func(e world.Entity) {
		self, r := world.Get(e, memberType), e.Rand()
		self.Mood, self.Read = *world.Get(e, moodType), nil
		for _, mood := range moods.Of(e) {
			self.Read = append(self.Read, *mood)
		}
		n, kind := r.IntN(societySize), []*world.Links[int64]{friends, idols}[r.IntN(2)]
		other := e.World().RefOf(fmt.Sprint("m", n))
		switch dice := r.IntN(40); {
		case e.Now() > until || other == e.Ref():
		case dice < 14:
			kind.Put(e, other, r.Int64N(1000))
		case dice < 20:
			kind.Remove(e, other)
		case dice < 26:
			*world.Get(e, moodType) = r.Int64N(1000)
		case dice < 33:
			friends.Put(e, e.Spawn(newMember(n)), 1)
		case dice < 38:
			_ = e.Teleport(e.World(), ecs.Vec3{X: r.Float64() * 128})
		case dice < 39:
			world.Remove(e, ecs.TransformType)
		default:
			e.Despawn()
		}
	}
	return world.Plugin{
		Name: "society", Parallel: true, Components: []ecs.Component{moodType, memberType},
		Parts: []world.Part{
			world.RandomOrder, moods, idols, world.Populate(populate),
			world.System{Name: "live", Query: ecs.All(memberType), Each: live},
		},
	}
}

func startSociety(t *testing.T, s scene.Scene) *simulator.Cluster {
	w := s.World(t, 1)
	populate := func(emit func(wire.Parcel)) error { return engine.Populate(w, emit) }
	c, err := simulator.New(w, uint64(s.Spec.Seed), populate)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func exported(t *testing.T, c *simulator.Cluster) []wire.Line {
	lines, err := c.Export()
	if err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(lines, export.Compare)
	return lines
}

func textOf(lines []wire.Line) string {
	var text []byte
	for _, line := range lines {
		text = append(append(text, line.JSON...), '\n')
	}
	return string(text)
}

// checkSociety requires both ends of each link to agree, and each entity to have read its friends as they are.
func checkSociety(t *testing.T, lines []wire.Line) {
	t.Helper()
	type ends struct{ To, From []world.Link[int64] }
	type components struct {
		Member  member
		Friends ends `json:"world.Links.Friends"`
		Idols   ends `json:"world.Links.Idols"`
	}
	all := map[ecs.Ref]components{}
	for _, line := range lines {
		var entity struct {
			UUID       ecs.Ref
			Components components
		}
		if err := json.Unmarshal(line.JSON, &entity); err != nil || !line.IsEntity() {
			t.Fatalf("at rest, the world has %s: %v", line.JSON, err)
		}
		if _, twice := all[entity.UUID]; twice {
			t.Errorf("%v is there twice", entity.UUID)
		}
		all[entity.UUID] = entity.Components
	}
	links := 0
	for ref, own := range all {
		agree := func(list []world.Link[int64], opposite func(components) []world.Link[int64]) {
			for _, link := range list {
				if links++; !slices.Contains(opposite(all[link.Ref]), world.Link[int64]{Ref: ref, Value: link.Value}) {
					t.Errorf("%v has the link %v, and its other end has %v", ref, link, opposite(all[link.Ref]))
				}
			}
		}
		agree(own.Friends.To, func(c components) []world.Link[int64] { return c.Friends.To })
		agree(own.Idols.To, func(c components) []world.Link[int64] { return c.Idols.From })
		agree(own.Idols.From, func(c components) []world.Link[int64] { return c.Idols.To })
		var want []int64
		for _, link := range own.Friends.To {
			want = append(want, all[link.Ref].Member.Mood)
		}
		if !slices.Equal(own.Member.Read, want) {
			t.Errorf("%v reads %v, where its friends show %v", ref, own.Member.Read, want)
		}
	}
	if links == 0 {
		t.Error("there are no links to check")
	}
}

var roughWeather = simulator.Faults{
	Lose: 0.05, Repeat: 0.05, Slow: 0.1, Crash: 0.001, Handover: 0.001, Stall: 0.05, Jitter: 20 * time.Millisecond,
}

func TestSocietyDoesNotShowTheCut(t *testing.T) {
	scene.Scene{Plugins: []world.Plugin{society(40)}}.Run(t, 40)
}

func TestStepsOfASocietyGiveWhatARunGives(t *testing.T) {
	for seed := range int64(2) {
		s := scene.Scene{Plugins: []world.Plugin{society(25)}, Spec: world.Spec{Seed: seed}}
		c, run := startSociety(t, s), s.Start(t, 2, 2)
		c.Faults = simulator.Faults{Lose: 0.05, Repeat: 0.05, Slow: 0.1, Stall: 0.05}
		for _, ticks := range []int{0, 15, 15} {
			if err := c.Step(ticks); err != nil {
				t.Fatal(err)
			}
			if err := run.Run(int(c.Tick() - run.Tick())); err != nil {
				t.Fatal(err)
			}
			ran, _ := run.Lines()
			if got, want := textOf(exported(t, c)), textOf(ran); got != want {
				t.Fatalf("seed %d, tick %d: steps give\n%s\nand a run\n%s", seed, c.Tick(), got, want)
			}
		}
		checkSociety(t, exported(t, c))
	}
}

// The simulator's audit finds a name that two entities have at any moment.
func TestLinksAgreeAndNamesStayUniqueThroughFaults(t *testing.T) {
	for seed := range int64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := startSociety(t, scene.Scene{Plugins: []world.Plugin{society(60)}, Spec: world.Spec{Seed: seed}})
			c.Faults = roughWeather
			_ = c.Run(3 * time.Second) // An error lasts.
			c.Faults = simulator.Faults{}
			_ = c.Run(6 * time.Second)
			if err := c.Pause(); err != nil {
				t.Fatal(err)
			}
			checkSociety(t, exported(t, c))
		})
	}
}
