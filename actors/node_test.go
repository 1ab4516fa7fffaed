package actors_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

func TestAnyNodeFindsAnyMovingEntityByEitherID(t *testing.T) {
	t.Parallel()
	r := plainRig(t)
	r.start("a", "b", "c")
	known := r.everyone()
	must(r.any().Resume(t.Context(), "w"))
	hosts := map[string]bool{}
	testrig.Until(t, "an entity to be seen on two nodes", func() bool {
		for _, name := range []wire.Identity{id(1), {NetworkID: known[refOf(1)].NetworkID}} {
			result := must(r.read(name))
			if hosts[result.Node] = true; !strings.Contains(string(result.JSON), refOf(1).String()) {
				t.Fatalf("%v gave %s", name, result.JSON)
			}
		}
		delete(hosts, "")
		return len(hosts) > 1
	})
	for _, nobody := range []wire.Identity{id(999), {NetworkID: 1 << 52}} {
		if _, err := r.read(nobody); causeOf(err) != wire.Absent {
			t.Errorf("reading %v: %v", nobody, err)
		}
	}
}

func TestOneUUIDIsOneEntityWhenEveryNodeSpawnsItAtOnce(t *testing.T) {
	t.Parallel()
	r := plainRig(t)
	r.start("a", "b", "c")
	for n := 100; n < 105; n++ {
		causes := make([]wire.Cause, 3)
		var racers sync.WaitGroup
		for i := range causes {
			racers.Go(func() {
				body := fmt.Sprintf(`{"UUID": "%s", "Components": {"Transform": {"Position": {"X": %d}}}}`, refOf(n),
					32*i)
				_, err := r.write(wire.Identity{}, wire.Edit{Verb: wire.Spawn, World: "w", Body: []byte(body)})
				causes[i] = causeOf(err)
			})
		}
		racers.Wait()
		if causes[0]+causes[1]+causes[2] != 2*wire.Exists {
			t.Errorf("three spawns of one UUID ended with causes %v", causes)
		}
	}
	if found := r.everyone(); len(found) != traders+5 {
		t.Errorf("%d entities", len(found))
	}
}

func TestEntityTeleportsToAnotherWorldAndIsFoundThere(t *testing.T) {
	t.Parallel()
	r := plainRig(t)
	r.files = append(r.files, `{"Name": "nether"}`)
	r.start("a", "b")
	before := r.everyone()[refOf(3)]
	must(r.write(id(3), wire.Edit{Verb: wire.Teleport, World: "nether", Body: []byte(`{"X": -5000, "Y": 0, "Z": 9}`)}))
	if result := must(r.read(wire.Identity{NetworkID: before.NetworkID})); result.Region.World != "nether" {
		t.Errorf("it is in %s", result.Region)
	}
	if _, stayed := r.everyone()[refOf(3)]; stayed {
		t.Error("it is in its old world too")
	}
}

func TestPauseOutlivesEveryNodeAndStepsOnce(t *testing.T) {
	t.Parallel()
	r := plainRig(t)
	first := r.start("a")[0]
	r.everyone()
	paused := must(r.read(id(0)))
	first.Kill()
	second := r.start("a")[0]
	if after := must(r.read(id(0))); string(after.JSON) != string(paused.JSON) {
		t.Errorf("paused as\n%s\nand restarted as\n%s", paused.JSON, after.JSON)
	}
	tick := second.Status(t.Context()).Worlds[0].Tick
	for range 2 {
		stepped := must(insist(r, func(ctx context.Context, n *actors.Node) (int64, error) {
			return n.Step(ctx, actors.Once{Key: "three steps"}, "w", 3)
		}))
		if stepped != tick+3 {
			t.Errorf("three steps from tick %d reached %d", tick, stepped)
		}
	}
	r.audit()
}

func TestWorldFileThatDisagreesIsRefusedAndChangesNothing(t *testing.T) {
	t.Parallel()
	r := plainRig(t)
	r.start("a")[0].Kill()
	for old, changed := range map[string]string{
		`"RegionChunks": 1`: `"RegionChunks": 2`, `"MaxX": 96`: `"MaxX": 128`, `"Wrap": true`: `"Wrap": false`,
	} {
		r.files = []string{strings.Replace(marketFile(), old, changed, 1)}
		if _, err := r.tryStart(t.Context(), "a"); !errors.Is(err, worldrecord.ErrDisagrees) {
			t.Errorf("with %s: %v", changed, err)
		}
	}
	r.files = []string{marketFile()}
	r.start("a")
	r.audit()
}

func TestHandoverKeepsTransientMetaAndFailsNoRequest(t *testing.T) {
	t.Parallel()
	r := plainRig(t)
	nodes := r.start("old", "steady")
	for n := range 10 {
		body := fmt.Sprintf(`{"Amount": 1, "Source": "%s"}`, refOf(999))
		must(r.write(id(n), wire.Edit{Verb: wire.Deliver, Name: "Damage", Body: []byte(body)}))
	}
	stopped := make(chan error, 1)
	go func() { stopped <- nodes[0].Stop(t.Context(), true) }()
	for n := 0; n < 10 || len(stopped) == 0; n++ {
		ctx, cancel := context.WithTimeout(t.Context(), testrig.Patience)
		result, err := nodes[1].Read(ctx, id(n%10), wire.Edit{Verb: wire.GetEntity})
		if cancel(); err != nil || !strings.Contains(string(result.JSON), "last_attacker") {
			t.Fatalf("during a handover: %v, %s", err, result.JSON)
		}
	}
	if err := <-stopped; err != nil {
		t.Error(err)
	}
	r.audit()
}

func TestReplacingEveryNodeWithANewerBuildLosesNothing(t *testing.T) {
	t.Parallel()
	type oldPack struct{ Rope int32 }
	type newPack struct{ Lamps, Rope int32 }
	type hat struct{ Colour string }
	older := []world.Plugin{{Name: "gear", Components: []ecs.Component{ecs.Define("Pack", codec.Derive(oldPack{}))}}}
	newer := []world.Plugin{{Name: "gear", Components: []ecs.Component{
		ecs.Define("Pack", codec.Derive(newPack{})), ecs.Define("Hat", codec.Derive(hat{})),
	}}}
	r := plainRig(t)
	r.plugins = older
	old := r.start("old1", "old2")
	r.plugins = newer
	r.start("new1")
	gear := map[string]string{"Pack": `{"Lamps":2,"Rope":7}`, "Hat": `{"Colour":"red"}`}
	for name, value := range gear {
		must(r.write(id(0), wire.Edit{Verb: wire.PutComponent, Name: name, Body: []byte(value)}))
	}
	visited := map[bool]bool{}
	testrig.Until(t, "the entity to cross through both builds", func() bool {
		visited[strings.HasPrefix(must(r.read(id(0))).Node, "old")] = true
		must(r.write(id(0), wire.Edit{
			Verb: wire.Teleport,
			Body: fmt.Appendf(nil, `{"X": %d, "Z": %d}`, time.Now().UnixNano()%96, time.Now().UnixMicro()%96),
		}))
		return len(visited) == 2
	})
	r.busy(func() {
		for _, node := range old {
			if err := node.Stop(t.Context(), true); err != nil {
				t.Error(err)
			}
			r.start("after " + node.Name())
		}
	})
	for name, value := range gear {
		if document := string(must(r.read(id(0))).JSON); !strings.Contains(document, `"`+name+`":`+value) {
			t.Errorf("%s is no longer %s: %s", name, value, document)
		}
	}
	r.audit()
}
