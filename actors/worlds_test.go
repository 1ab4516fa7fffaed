package actors_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// standing returns the document of entity n. more is further components, each after a comma.
func standing(n, x int, more string) string {
	return fmt.Sprintf(`{"UUID": "%s", "Components": {"Transform": {"Position": {"X": %d}}%s}}`, refOf(n), x, more)
}

func worldOf(name string, entities ...string) string {
	return fmt.Sprintf(`{"Name": %q, "RegionChunks": 1, "Entities": [%s]}`, name, strings.Join(entities, ","))
}

func TestNoTickReadsDefaultWorldWideStateAfterARestart(t *testing.T) {
	t.Parallel()
	price, set := world.DefineShared("Price", codec.Long), world.DefineMessage("SetPrice", codec.Long)
	var unset, read atomic.Int64
	r := plainRig(t)
	r.files = []string{worldOf("w", standing(0, 1, ""))}
	r.plugins = []world.Plugin{{Name: "prices", Parts: []world.Part{
		price, set.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, to int64) { price.Put(e, to) }),
		world.System{Name: "look", Query: ecs.All(ecs.TransformType), Each: func(e world.Entity) {
			if price.Get(e) == 42 {
				read.Add(1)
			} else {
				unset.Add(1)
			}
		}},
	}}}
	first := r.start("a")[0]
	must(r.write(id(0), wire.Edit{Verb: wire.Deliver, Name: "SetPrice", Body: []byte("42")}))
	testrig.Until(t, "the price to be read", func() bool { return read.Load() > 0 })
	must(0, first.Stop(t.Context(), false))
	unset.Store(0)
	read.Store(0)
	r.start("a")
	testrig.Until(t, "the price to be read again", func() bool { return read.Load() > 0 })
	if unset.Load() > 0 {
		t.Errorf("%d ticks read the default", unset.Load())
	}
}

func TestOldNetworkIDDoesNotReachANewEntityWithTheSameUUID(t *testing.T) {
	t.Parallel()
	r := plainRig(t)
	r.files = []string{worldOf("w", standing(0, 1, ""))}
	r.start("a")
	var d document
	must(0, json.Unmarshal(must(r.read(id(0))).JSON, &d))
	old := wire.Identity{NetworkID: d.NetworkID}
	must(r.write(old, wire.Edit{Verb: wire.Remove}))
	must(r.write(wire.Identity{}, wire.Edit{Verb: wire.Spawn, World: "w", Body: []byte(standing(0, 2, ""))}))
	_, reading := r.read(old)
	_, removing := r.write(old, wire.Edit{Verb: wire.Remove})
	if causeOf(reading) != wire.Absent || causeOf(removing) != wire.Absent {
		t.Errorf("reading: %v; removing: %v", reading, removing)
	}
}

func TestRiderStaysInItsWorldWhenItsMountIsInAnother(t *testing.T) {
	t.Parallel()
	r := plainRig(t)
	r.files = []string{worldOf("w", standing(0, 1, "")), worldOf("nether", standing(1, 1, ""))}
	must(r.start("a")[0].SkipTo(t.Context(), "w", 1_000_000))
	must(r.write(id(0), wire.Edit{Verb: wire.PutComponent, Name: "Attached",
		Body: fmt.Appendf(nil, `{"Mount":"%s"}`, refOf(1))}))
	testrig.Until(t, "the rider to be set down", func() bool {
		return !bytes.Contains(must(r.read(id(0))).JSON, []byte("Attached"))
	})
	must(r.write(id(1), wire.Edit{Verb: wire.Teleport, Body: []byte(`{"X": 5000}`)}))
	rider, mount := must(r.read(id(0))).Region, must(r.read(id(1))).Region
	if rider.World != "w" || mount.World != "nether" {
		t.Errorf("the rider is in %s, and the mount in %s", rider, mount)
	}
}

func TestWorldThatIsNoLongerHostedKeepsItsUUIDsAndBlocksNothing(t *testing.T) {
	t.Parallel()
	r := plainRig(t)
	payer := standing(0, 1, fmt.Sprintf(`, "Wallet": {"Coins": 9000}, "Trader": {"Partners": ["%s"]}`, refOf(1)))
	r.files = []string{worldOf("w", payer), worldOf("nether", standing(1, 1, `, "Wallet": {}`))}
	must(0, r.start("a")[0].Stop(t.Context(), false))
	r.files = r.files[:1]
	r.start("a")
	_, spawning := r.write(wire.Identity{}, wire.Edit{Verb: wire.Spawn, World: "w", Body: []byte(standing(1, 2, ""))})
	if _, reading := r.read(id(1)); causeOf(reading) != wire.Absent || causeOf(spawning) != wire.Exists {
		t.Errorf("reading: %v; spawning: %v", reading, spawning)
	}
	if found := r.everyone(); len(found) != 1 {
		t.Errorf("%d entities", len(found))
	}
}

func TestExportIsOneCutWhileAnotherWorldMovesItsEntities(t *testing.T) {
	t.Parallel()
	hop := world.DefineMessage("Hop", world.Empty)
	r := plainRig(t)
	r.plugins = []world.Plugin{{Name: "hop", Parts: []world.Part{
		hop.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, _ struct{}) {
			at := &world.Get(e, ecs.TransformType).Position
			at.X = float64((int(at.X) + 32*7) % (32 * 20))
		}),
		world.System{Name: "poke", Query: ecs.All(ecs.TransformType), Each: func(e world.Entity) {
			if e.Ref() == refOf(500) && e.Now()%2 == 0 {
				hop.Send(e, refOf(0), struct{}{})
			}
		}},
	}}}
	var entities []string
	for n := range 20 {
		entities = append(entities, standing(n, n*32+16, ""))
	}
	r.files = []string{worldOf("w", entities...), worldOf("nether", standing(500, 1, ""))}
	r.start("a")
	for range 25 {
		copies := must(insist(r, func(ctx context.Context, n *actors.Node) (copies int, err error) {
			_, lines, err := n.Export(ctx, "w")
			for _, line := range lines {
				copies += bytes.Count(line.JSON, []byte(`"UUID":"`+refOf(0).String()))
			}
			return copies, err
		}))
		if copies != 1 {
			t.Fatalf("an export has %d copies of the entity", copies)
		}
	}
}

func TestWorldCanBeAddedAndRemovedWhileTheNodeRuns(t *testing.T) {
	t.Parallel()
	r := plainRig(t)
	n := r.start("a")[0]
	file := must(worldfile.Parse("mine.json", []byte(worldOf("mine", standing(100, 1, ""))), n.Game(),
		worldfile.Overrides{}))
	add := func() {
		given := actors.World{World: file.World, Digest: file.Digest, Populate: file.Populate}
		if err := n.AddWorld(given); err != nil {
			t.Fatal(err)
		}
	}
	r.busy(func() {
		add()
		must(r.write(id(100), wire.Edit{Verb: wire.Deliver, Name: "GainXP", Body: []byte(`{"Amount": 7}`)}))
		n.RemoveWorld("mine")
		if _, err := n.Pause(t.Context(), "mine"); causeOf(err) != wire.Absent || len(n.Worlds()) != 1 {
			t.Errorf("a pause of the world that was removed: %v", err)
		}
		testrig.Until(t, "its region to be dormant", func() bool {
			_, err := r.read(id(100))
			return causeOf(err) == wire.Absent
		})
		add()
		testrig.Until(t, "its entity to be back as it was", func() bool {
			got, _ := r.read(id(100))
			return strings.Contains(string(got.JSON), `"xp":7`)
		})
	})
	r.audit()
}
