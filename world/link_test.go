package world_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/engine/lockstep"
	"github.com/worldmesh/worldmesh/internal/rigs/scene"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

var (
	roads   = world.DefineLinks("Roads", world.TwoWay, codec.Int)
	rivers  = world.DefineLinks("Rivers", world.OneWay, codec.Int)
	price   = ecs.Define("Price", codec.Int)
	prices  = world.DefineLinkView("Prices", roads, price)
	journal = ecs.Define("Journal", codec.StringArray)
)

// towns has the towns a, with no position, and b and c, far apart. In each tick a town notes its links in its journal,
// and then does what the script has for it, under a key such as "a1".
func towns(first func(p *world.Population), script map[string]func(e world.Entity)) world.Plugin {
	populate := func(p *world.Population) error {
		for i, name := range []string{"a", "b", "c"} {
			h := ecs.NewHolder(world.NameType.With(name), price.With(i+1), journal.With(nil))
			if i > 0 {
				h.PutValue(worldtest.At(float64(i)*500, 0, 0))
			}
			p.Spawn(h)
		}
		if first != nil {
			first(p)
		}
		return nil
	}
	each := func(e world.Entity) {
		var notes []string
		note := func(format string, ref ecs.Ref, value int) {
			names := []string{"a", "b", "c", "d"}
			i := slices.IndexFunc(names, func(name string) bool { return town(e, name) == ref })
			notes = append(notes, fmt.Sprintf(format, names[i], value))
		}
		for _, link := range roads.Of(e) {
			note("%s=%d", link.Ref, link.Value)
		}
		for link, price := range prices.Of(e) {
			note("%s$%d", link.Ref, *price)
		}
		for _, link := range rivers.Of(e) {
			note("%s>%d", link.Ref, link.Value)
		}
		for _, link := range rivers.Incoming(e) {
			note("%s<%d", link.Ref, link.Value)
		}
		slices.Sort(notes)
		*world.Get(e, journal) = append(*world.Get(e, journal), strings.Join(notes, " "))
		if act := script[fmt.Sprint(*world.Get(e, world.NameType), e.Now())]; act != nil {
			act(e)
		}
	}
	return world.Plugin{Name: "towns", Components: []ecs.Component{price, journal}, Parts: []world.Part{
		prices, rivers, world.Populate(populate), world.System{Name: "live", Query: ecs.All(journal), Each: each},
	}}
}

func town(e world.Entity, name string) ecs.Ref { return e.World().RefOf(name) }

func roadFromAToB(p *world.Population) { roads.Place(p, p.RefOf("a"), p.RefOf("b"), 7) }

func TestLinksChangeAtBothEndsBetweenTicks(t *testing.T) {
	type script = map[string]func(world.Entity)
	newTown := func(name string) *ecs.Holder {
		return ecs.NewHolder(world.NameType.With(name), price.With(9), journal.With(nil), worldtest.At(-900, 0, 0))
	}
	for name, c := range map[string]struct {
		first  func(*world.Population)
		script script
		a, b   string // their journals
	}{
		"placed, and the later value stands": {
			func(p *world.Population) { roadFromAToB(p); roads.Place(p, p.RefOf("b"), p.RefOf("a"), 8) }, nil,
			"b$2 b=8|b$2 b=8|b$2 b=8|b$2 b=8", "a$1 a=8|a$1 a=8|a$1 a=8|a$1 a=8",
		},
		"made, and read a tick later": {
			nil, script{"a1": func(e world.Entity) { roads.Put(e, town(e, "b"), 7) }},
			"|b=7|b$2 b=7|b$2 b=7", "|a=7|a$1 a=7|a$1 a=7",
		},
		"changed and cut from the other end": {
			roadFromAToB, script{
				"b1": func(e world.Entity) { roads.Put(e, town(e, "a"), 5) },
				"b2": func(e world.Entity) { roads.Remove(e, town(e, "a")) },
			},
			"b$2 b=7|b$2 b=5||", "a$1 a=7|a$1 a=5||",
		},
		"what is shown changes, and goes": {
			roadFromAToB, script{
				"a1": func(e world.Entity) { *world.Get(e, price) = 4 },
				"a2": func(e world.Entity) { world.Remove(e, price) },
			},
			"b$2 b=7|b$2 b=7|b$2 b=7|b$2 b=7", "a$1 a=7|a$4 a=7|a=7|a=7",
		},
		"one way": {
			func(p *world.Population) { rivers.Place(p, p.RefOf("a"), p.RefOf("b"), 1) }, script{
				"b1": func(e world.Entity) { rivers.Put(e, town(e, "a"), 2) },
				"a2": func(e world.Entity) { rivers.Remove(e, town(e, "b")) },
			},
			"b>1|b<2 b>1|b<2|b<2", "a<1|a<1 a>2|a>2|a>2",
		},
		"the other end is removed": {
			func(p *world.Population) {
				roads.Place(p, p.RefOf("a"), p.RefOf("c"), 1)
				rivers.Place(p, p.RefOf("a"), p.RefOf("c"), 2)
				rivers.Place(p, p.RefOf("c"), p.RefOf("b"), 3)
			},
			script{"c1": world.Entity.Despawn}, "c$3 c=1 c>2|||", "c<3|||",
		},
		"nobody at one end or the other": {
			nil, script{
				"a1": func(e world.Entity) { roads.Put(e, town(e, "d"), 1) },
				"c1": func(e world.Entity) { rivers.Put(e, town(e, "b"), 2); e.Despawn() },
			},
			"|d=1||", "|c<2||",
		},
		"to a name that is spawned in the same tick": {
			nil, script{
				"a1": func(e world.Entity) { roads.Put(e, town(e, "d"), 1) },
				"b1": func(e world.Entity) { e.Spawn(newTown("d")) },
			},
			"|d=1|d$9 d=1|d$9 d=1", "|||",
		},
		"a name passes to another entity": {
			func(p *world.Population) { roads.Place(p, p.RefOf("b"), p.RefOf("c"), 1) }, script{
				"c1": world.Entity.Despawn,
				"a1": func(e world.Entity) { roads.Put(e, e.Spawn(newTown("c")), 2) },
			},
			"|c=2|c$9 c=2|c$9 c=2", "c$3 c=1|||",
		},
	} {
		t.Run(name, func(t *testing.T) {
			plugin := towns(c.first, c.script)
			s := scene.Scene{Plugins: []world.Plugin{plugin}}
			state, w := s.Run(t, 4), s.World(t, 1)
			for name, want := range map[string]string{"a": c.a, "b": c.b} {
				if got := strings.Join(*journal.In(state.Entities[w.RefOf(name)]).Get(), "|"); got != want {
					t.Errorf("%s has %q, want %q", name, got, want)
				}
			}
			stepped := worldtest.New(t, `{"Name": "scene"}`, plugin)
			if stepped.Step(4); stepped.Export() != string(state.Export) {
				t.Errorf("steps give\n%s\nand a run\n%s", stepped.Export(), state.Export)
			}
		})
	}
}

func TestQuietNetworkSendsNothing(t *testing.T) {
	same := func(e world.Entity) { *world.Get(e, price) = 1 }
	s := scene.Scene{Plugins: []world.Plugin{towns(roadFromAToB, map[string]func(world.Entity){"a2": same})}}
	for ticks := range 3 {
		if export := string(s.Run(t, ticks).Export); strings.Contains(export, `"Message"`) {
			t.Errorf("after %d ticks:\n%s", ticks, export)
		}
	}
}

func TestEditIsShownAcrossLinksAtOnce(t *testing.T) {
	plugin := towns(roadFromAToB, nil)
	w, refs := worldtest.New(t, `{"Name": "scene"}`, plugin), scene.Scene{}.World(t, 1)
	worldtest.Put(w, refs.RefOf("a"), price, 40)
	w.Step(1)
	w.Despawn(refs.RefOf("a"))
	w.Step(1)
	if got := worldtest.Get(w, refs.RefOf("b"), journal); !slices.Equal(got, []string{"a$40 a=7", ""}) {
		t.Errorf("b has %q", got)
	}
}

func TestBadFirstLinksAndNamesAreRefused(t *testing.T) {
	for want, first := range map[string]func(*world.Population){
		`a link leads to the entity named "zed", and there is none; spawn it`: func(p *world.Population) {
			roads.Place(p, p.RefOf("a"), p.RefOf("zed"), 1)
		},
		"to itself; leave that one out": func(p *world.Population) { roads.Place(p, p.RefOf("a"), p.RefOf("a"), 1) },
		"has the zero Ref at one end":   func(p *world.Population) { roads.Place(p, p.RefOf("a"), ecs.Ref{}, 1) },
		`links "Lanes" are not registered`: func(p *world.Population) {
			world.DefineLinks("Lanes", world.TwoWay, codec.Int).Place(p, p.RefOf("a"), p.RefOf("b"), 1)
		},
		`named "a", with its links: an entity may have 32768 links of "Rivers"`: func(p *world.Population) {
			for range world.MaxLinks + 1 {
				rivers.Place(p, p.RefOf("a"), p.Spawn(ecs.NewHolder()), 1)
			}
		},
		`the entity named "b" is spawned twice`: func(p *world.Population) {
			p.Spawn(ecs.NewHolder(world.NameType.With("b")))
		},
		"the name of an entity must be 1 to 256 bytes": func(p *world.Population) {
			p.Spawn(ecs.NewHolder(world.NameType.With("")))
		},
	} {
		w := scene.Scene{Plugins: []world.Plugin{towns(first, nil)}}.World(t, 1)
		if err := engine.Populate(w, func(wire.Parcel) {}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestLinkToANameThatNobodyHasWarns(t *testing.T) {
	script := map[string]func(world.Entity){"a1": func(e world.Entity) { roads.Put(e, town(e, "d"), 1) }}
	w := scene.Scene{Plugins: []world.Plugin{towns(nil, script)}}.World(t, 1)
	var warnings []string
	engine.OnWarning(w.Game(), func(warning string) { warnings = append(warnings, warning) })
	run, err := lockstep.NewWorld(w, 1, 0, func(emit func(wire.Parcel)) error { return engine.Populate(w, emit) })
	if err == nil {
		err = run.Run(3)
	}
	if err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], "or spawn that entity first") {
		t.Errorf("got %q and %v", warnings, err)
	}
	if counts := run.Counts(); counts.Undelivered+counts.DeadLetters > 0 {
		t.Errorf("the engine's own messages were counted: %+v", counts)
	}
}
