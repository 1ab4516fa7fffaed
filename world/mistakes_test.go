package world_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/meta"
	"github.com/worldmesh/worldmesh/world"
)

func TestATypeThatCannotBeEncodedIsReportedWithItsPlugin(t *testing.T) {
	type bell struct{ Ring func() }
	bad, state := codec.Derive(bell{}), world.DefineShared("Count", codec.Long)
	for kind, plugin := range map[string]world.Plugin{
		"meta key":          {Meta: []meta.AnyKey{meta.RegisterPersistent(meta.NewRegistry[int](), "bell", bad, nil)}},
		`component "Bells"`: {Components: []ecs.Component{ecs.Define("Bells", codec.Array(bad))}},
		"component":         {Components: []ecs.Component{ecs.Define("Bell", bad)}},
		"message":           {Parts: []world.Part{world.DefineMessage("Bell", bad)}},
		"settings":          {Parts: []world.Part{world.DefineSettings(bad)}},
		"world-wide state":  {Parts: []world.Part{world.DefineShared("Bell", bad)}},
		"world-wide change": {Parts: []world.Part{world.DefineChange("Bell", state, bad, func(*int64, bell) {})}},
	} {
		plugin.Name = "tower"
		_, err := world.NewGame(plugin)
		for _, want := range []string{`plugin "tower": ` + kind, "Ring", `codec:"-"`} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q in it", err, want)
			}
		}
	}
}

func TestAComponentNameUsedTwiceNamesBothPlugins(t *testing.T) {
	plugin := func(name string) world.Plugin {
		return world.Plugin{Name: name, Components: []ecs.Component{ecs.Define("Bell", world.Empty)}}
	}
	_, err := world.NewGame(plugin("church"), plugin("tower"))
	if err == nil || !strings.Contains(err.Error(), `plugin "tower"`) || !strings.Contains(err.Error(), `"church"`) {
		t.Errorf("got %v", err)
	}
}

func TestAMetaNameUsedTwiceNamesBothPlugins(t *testing.T) {
	registry := meta.NewRegistry[int]()
	plugin := func(name string) world.Plugin {
		return world.Plugin{Name: name, Meta: []meta.AnyKey{meta.RegisterPersistent(registry, "age", codec.Long, nil)}}
	}
	_, err := world.NewGame(plugin("tower"), plugin("church"))
	wantText(t, err, `plugin "church": meta key "age"`, "a name of its own", `belongs to plugin "tower"`)
}

// A refused key stays in its registry, and would spoil every game in this process.
func TestABadKeyThatNoPluginListsIsReportedWithItsLine(t *testing.T) {
	if os.Getenv("WORLD_TEST_BAD_KEYS") == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
		child.Env = append(os.Environ(), "WORLD_TEST_BAD_KEYS=1")
		if out, err := child.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS") {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	first := meta.RegisterPersistent(ecs.EntityMeta, "rung", codec.Long, nil)
	meta.RegisterPersistent(ecs.EntityMeta, "rung", codec.Long, nil)
	meta.Register[ecs.BlockPos, func()](ecs.BlockMeta, nil, meta.Named("ring"))
	_, err := world.NewGame(world.Plugin{Name: "tower", Meta: []meta.AnyKey{first}})
	wantText(t, err, `meta key "rung", in package world_test (mistakes_test.go:`, `belongs to plugin "tower"`,
		`meta key "ring", in package world_test (mistakes_test.go:`, "meta.Local")
}

func TestANilFunctionIsReportedWithItsPlugin(t *testing.T) {
	bell, rung := ecs.Define("Bell", world.Empty), world.DefineShared("Rung", codec.Long)
	ring := world.DefineMessage("Ring", world.Empty)
	for _, part := range []world.Part{
		ring.Handle(ecs.Query{}, nil), ring.Returned(nil), ring.Input(nil), world.OnJoin(nil), world.Populate(nil),
		world.Hook{Name: "idle"}, world.Connected.Listen(nil), world.DefineFigure("Bells", bell, nil),
		world.DefineChange("Peal", rung, codec.Long, nil), world.DefineQuestion("Ask", ecs.Query{}, codec.Long, nil),
		world.Where.Answered(ecs.Query{}, nil),
	} {
		tower := world.Plugin{Name: "tower", Components: []ecs.Component{bell}, Parts: []world.Part{part}}
		_, err := world.NewGame(tower, world.Players)
		wantText(t, err, `plugin "tower"`, "has nil for its function")
	}
}

func TestAHandleWithNoValueYetIsReportedWithItsPlugin(t *testing.T) {
	var (
		bell     ecs.ComponentType[int64]
		ring     *world.Message[int64]
		question *world.Question[int64]
		rung     *world.Shared[int64]
		event    *world.Event[int64]
	)
	each, bells := func(world.Entity) {}, world.DefineView("Bells", ecs.Query{}, world.Show(bell))
	plugins := []world.Plugin{{Components: []ecs.Component{bell}}, {Meta: []meta.AnyKey{nil}}}
	for _, part := range []world.Part{
		ring, question, rung, world.Visible(bell), world.DefineCopy("Copy", bell),
		ring.Handle(ecs.Query{}, func(world.Entity, ecs.Ref, int64) {}), event.Listen(func(world.Entity, *int64) {}),
		question.Answered(ecs.Query{}, func(world.Entity, world.Answer[int64]) {}),
		world.DefineChange("Peal", rung, codec.Long, func(*int64, int64) {}),
		world.DefineFigure("Bells", bell, func(*int64) float64 { return 0 }),
		world.System{Name: "ring", Query: ecs.None(bell), Each: each},
		world.System{Name: "look", Sees: []*world.View{nil}, Each: each},
		world.System{Name: "look", Sees: []*world.View{bells}, Each: each},
	} {
		plugins = append(plugins, world.Plugin{Parts: []world.Part{part}})
	}
	for _, plugin := range plugins {
		plugin.Name = "tower"
		_, err := world.NewGame(plugin)
		wantText(t, err, `plugin "tower"`, "give it its value where it is declared")
	}
}

func TestAnInputInAGameWithNoPlayersSaysWhatToAdd(t *testing.T) {
	ring := world.DefineMessage("Ring", world.Empty).Input(func(world.Entity, struct{}) {})
	_, err := world.NewGame(world.Plugin{Name: "tower", Parts: []world.Part{ring}})
	wantText(t, err, `plugin "tower"`, "add world.Players")
}

func TestACycleOfSystemsNamesEveryPluginInIt(t *testing.T) {
	_, err := world.NewGame(world.Plugin{Name: "tower", Parts: []world.Part{idleSystem("a", "b")}},
		world.Plugin{Name: "church", Parts: []world.Part{idleSystem("b", "a")}})
	wantText(t, err, `plugin "church" and plugin "tower": systems are ordered in a cycle`)
}

func TestAComponentThatNoPluginListsCannotBeSpawnedOrPlaced(t *testing.T) {
	bell := ecs.Define("Bell", world.Empty).With(struct{}{})
	block := world.Block{Cell: ecs.Cell{Name: "Tower"}, Data: ecs.NewBlockHolder(bell)}
	for _, mistake := range []func(world.Entity){
		func(e world.Entity) { e.Spawn(ecs.NewHolder(bell)) },
		func(e world.Entity) { e.PlaceBlock(block) },
		func(e world.Entity) { e.PlaceBlockIf("", block, nil) },
	} {
		err := stage(cast(actor(1, 0, 0)), script(mistake)).Start(t, 1, 1).Run(1)
		wantText(t, err, `plugin "test"`, `"Bell" is not registered; list it`)
	}
	for _, populate := range []world.Populate{
		func(p *world.Population) error { p.Spawn(ecs.NewHolder(bell)); return nil },
		func(p *world.Population) error { p.Place(block); return nil },
	} {
		err := engine.Populate(stage(nil, populate).World(t, 1), func(wire.Parcel) {})
		wantText(t, err, `plugin "test"`, `"Bell" is not registered; list it`)
	}
}

func TestAZeroComponentTypeReadsNoOtherComponent(t *testing.T) {
	var zero ecs.ComponentType[float64]
	look := script(func(e world.Entity) { write(e, "%t", world.Get(e, zero) == nil) })
	wantDiary(t, stage(cast(actor(1, 0, 0)), look).Run(t, 1), 1, "1: true")
}

func TestADocumentWarnsOfAComponentThatIsDefinedButNotListed(t *testing.T) {
	ecs.Define("Belfry", world.Empty)
	components := stage(nil).World(t, 1).Game().Components()
	_, warnings, err := components.DecodeDocument([]byte(`{"Components": {"belfry": {}, "Foreign": {}}}`))
	if err != nil || len(warnings) != 1 {
		t.Fatalf("got %v and %v", warnings, err)
	}
	wantText(t, warnings[0], `"belfry" is kept, but does nothing`, "list it in a plugin's Components")
}
