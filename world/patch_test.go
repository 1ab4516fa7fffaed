package world_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/rigs/scene"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

var origin, east = region.Cell(0, 0), region.Cell(1, 0)

// host drives patches by hand, as the real-time clock would.
type host struct {
	*testing.T
	scene  scene.Scene
	world  *world.World
	other  *world.World
	lastID uint64
	stored map[string][]byte
}

func newHost(t *testing.T, s scene.Scene) *host {
	return &host{T: t, scene: s, world: s.World(t, 1), stored: map[string][]byte{}}
}

func (h *host) empty(w *world.World, id region.ID) engine.Patch {
	return engine.NewPatch(w, id, engine.PatchConfig{
		Durable:   true,
		NetworkID: func() uint64 { h.lastID++; return h.lastID },
	})

}

// patch returns a region with the scene's entities that stand in it.
func (h *host) patch(id region.ID) engine.Patch {
	p := h.empty(h.world, id)
	for _, e := range h.scene.Entities {
		if parcel := engine.Arrival(h.world, e, ecs.Spawn); parcel.To.ID == id {
			h.give(p, parcel)
		}
	}
	return p
}

func (h *host) give(p engine.Patch, parcels ...wire.Parcel) {
	h.Helper()
	for _, parcel := range parcels {
		if ok, err := p.Accept(parcel); !ok || err != nil {
			h.Fatalf("Accept gave %v, %v", ok, err)
		}
	}
}

func (h *host) apply(p engine.Patch, verb wire.Verb, n int, name, body string) string {
	h.Helper()
	reply, err := p.Apply(&wire.Edit{Verb: verb, Ref: id(n), Name: name, Body: []byte(body)})
	if err != nil {
		h.Fatal(err)
	}
	return string(reply)
}

func (h *host) get(p engine.Patch, n int) string { return h.apply(p, wire.GetEntity, n, "", "") }

// commit stores what has changed, and returns the number of rows.
func (h *host) commit(p engine.Patch, continuous bool) (rows int) {
	p.Changes(continuous, false, func(row wire.Row) {
		rows++
		if h.stored[string(row.Key)] = append([]byte(nil), row.Value...); row.Value == nil {
			delete(h.stored, string(row.Key))
		}
	})
	return rows
}

func (h *host) restart() engine.Patch {
	p := h.empty(h.world, origin)
	for key, value := range h.stored {
		if err := p.Restore([]byte(key), value, false); err != nil {
			h.Fatal(err)
		}
	}
	return p
}

func TestOversizedEntityIsSavedAsItIsAndSetAside(t *testing.T) {
	h := newHost(t, stage(cast(actor(1, 1, 1, countType.With(5))), script(func(e world.Entity) {
		*world.Get(e, countType)-- // an item that is given away
		write(e, "%s", strings.Repeat("x", world.MaxEntityBytes))
	})))
	p := h.patch(origin)
	h.commit(p, false)
	p.Tick(1)
	if rows := h.commit(p, false); rows != 1 {
		t.Errorf("%d rows were saved, not 1", rows)
	}
	wantText(t, p.Faults(), "is set aside", "the limit is 1048576")

	p = h.restart()
	p.Tick(2)
	wantText(t, strings.ReplaceAll(h.get(p, 1), "x", ""), `"Count":4`, `"SetAside"`)
	h.apply(p, wire.PutComponent, 1, "Diary", "[]")
	p.Tick(3)
	wantText(t, strings.ReplaceAll(h.get(p, 1), "x", ""), `"Count":3`)
}

func TestInvalidEntityIsReportedOnceAndHangsNothing(t *testing.T) {
	for _, speed := range []float64{math.NaN(), math.Inf(-1), 2 * world.MaxCoordinate} {
		h := newHost(t, stage(cast(actor(1, 1, 1, moving(0, 0)), at(2, 1, 1, moving(1, 0))),
			script(func(e world.Entity) {
				if e.Now() == 1 {
					world.Get(e, motion.VelocityType).Velocity.Z = speed
				}
			})))
		p := h.patch(origin)
		p.Tick(1)
		p.Tick(2)
		h.commit(p, true)
		if faults := p.Faults(); len(faults) != 1 || len(p.Drain()) != 0 {
			t.Fatalf("speed %v: got faults %v", speed, faults)
		}

		p = h.restart()
		p.Tick(3)
		wantText(t, h.get(p, 2), `"X":4`)
		p.Export(func(line wire.Line) {
			if _, err := engine.ImportLine(h.world, line.JSON); err != nil {
				t.Errorf("%s does not come back from a backup: %v", line.JSON, err)
			}
		})
		h.apply(p, wire.PutComponent, 1, "Velocity", `{"Velocity": {"X": 2}}`)
		wantText(t, h.get(p, 1), `"SetAside"`)
		h.apply(p, wire.Teleport, 1, "", `{"X": 5}`)
		p.Tick(4)
		wantText(t, h.get(p, 1), `"Position":{"X":7`)
		if faults := p.Faults(); len(faults) > 0 {
			t.Errorf("speed %v: after the restart: %v", speed, faults)
		}
	}
}

func TestPanicAtEveryTickSparesOthersAndTheLog(t *testing.T) {
	h := newHost(t, stage(cast(actor(1, 1, 1, countType.With(0)), actor(2, 1, 1, countType.With(0)),
		actor(3, 1, 1, countType.With(0))),
		script(func(e world.Entity) {
			if e.Ref() == id(2) {
				panic("broken")
			}
			*world.Get(e, countType)++
		}),
		world.System{Name: "bulk", Query: anyone, Batch: func(world.Batch) { panic("in bulk") }}))
	p := h.patch(origin)
	for tick := range int64(500) {
		p.Tick(tick + 1)
	}
	wantText(t, h.get(p, 1), `"Count":500`)
	wantText(t, h.get(p, 3), `"Count":500`)
	faults := p.Faults()
	wantText(t, faults, id(2).String(), "patch_test.go", "broken (100 times so far)", `system "bulk"`)
	if len(faults) != 6 {
		t.Errorf("got %d faults, want 3 for each system", len(faults))
	}
}

func TestStaleGhostNeverHidesOrDoublesAnEntity(t *testing.T) {
	h := newHost(t, stage(cast(at(1, 31, 1, moving(2, 0), countType.With(1)), actor(2, 34, 1), actor(3, 30, -1)),
		script(func(e world.Entity) {
			for _, other := range counted.Near(e, 16) {
				write(e, "count %d", world.Read(other, countType))
			}
		}, counted)))
	north := region.Cell(0, -1)
	from, to, onlooker := h.patch(origin), h.patch(east), h.patch(north)
	show := func(a engine.Patch, aID region.ID, b engine.Patch, bID region.ID) {
		if err := b.See(aID, a.GhostsFor(bID).Body); err != nil {
			t.Fatal(err)
		}
	}
	from.Tick(1)
	show(from, origin, to, east)
	show(from, origin, onlooker, north)
	to.Tick(1) // the crossing is not yet committed, and the leaver is seen all the same
	h.give(to, from.Drain()...)
	h.apply(to, wire.PutComponent, 1, "Count", "2")
	to.Tick(2)
	wantText(t, h.get(to, 2), `["1: count 1","2: count 2"]`)

	onlooker.Tick(1)
	show(to, east, onlooker, north)
	onlooker.Tick(2) // both regions show it, and the one that it went to is believed
	wantText(t, h.get(onlooker, 3), `["1: count 1","2: count 2"]`)
	from.Tick(20)
	if body := from.GhostsFor(east).Body; len(body) > 0 {
		t.Error("the leaver lingers for ever")
	}
}

func TestOnlyWhatSomeViewShowsIsGhostedAndOnlyWhenItChanges(t *testing.T) {
	h := newHost(t, stage(cast(at(1, 31, 16, moving(0, 0)), at(2, 31, 17, countType.With(1))),
		script(func(world.Entity) {}, counted)))
	p := h.patch(origin)
	first := p.Ghosts()
	if again := p.Ghosts(); len(first) == 0 || len(again) != 0 {
		t.Errorf("%d neighbours were told, and then %d", len(first), len(again))
	}
	h.apply(p, wire.Remove, 2, "", "")
	emptied := p.Ghosts()
	if len(emptied) != len(first) || len(emptied[0].Body) != 0 {
		t.Errorf("with only a drifter left, the ghosts are %v", emptied)
	}
	if err := p.See(east, first[0].Body[:5]); err == nil {
		t.Error("ghosts that end early were taken")
	}
}

func TestEntityFromARegionAheadDoesNotRunATickTwice(t *testing.T) {
	h := newHost(t, stage(cast(at(1, 31, 1, moving(2, 0)))))
	ahead, behind := h.patch(origin), h.patch(east)
	behind.SetTick(7)
	ahead.Tick(10)
	h.give(behind, ahead.Drain()...)
	for tick := int64(8); tick <= 11; tick++ {
		behind.Tick(tick)
	}
	if got := h.get(behind, 1); !strings.Contains(got, `"X":35`) || strings.Contains(got, "Early") {
		t.Errorf("got %s", got)
	}
}

func TestSpawnsWhilePausedNeverShareAUUID(t *testing.T) {
	h := newHost(t, stage(cast(actor(1, 1, 1)), note.Handle(anyone, func(e world.Entity, _ ecs.Ref, _ string) {
		e.Spawn(at(0, 1, 1))
	})))
	spawned := map[ecs.Ref]bool{}
	for range 3 {
		p := h.patch(origin) // as after a handover at the same tick
		for range 3 {
			h.apply(p, wire.Deliver, 1, "Note", `"again"`)
			p.Handle()
			spawned[p.Drain()[0].Carries[0].Ref] = true
		}
	}
	if len(spawned) != 9 {
		t.Errorf("9 spawns have %d UUIDs", len(spawned))
	}
}

func TestMessageUnknownToThisBuildWaitsForOneThatKnowsIt(t *testing.T) {
	novel := world.DefineMessage("Novel", codec.Long)
	newer := newHost(t, stage(cast(actor(1, 40, 1)),
		script(func(e world.Entity) {
			if e.Now() == 1 {
				novel.Send(e, id(2), 42)
			}
		}),
		novel.Handle(anyone, func(e world.Entity, from ecs.Ref, n int64) { write(e, "%d from %d", n, number(from)) })))
	older := newHost(t, stage(cast(actor(2, 1, 1))))
	sender, p := newer.patch(east), older.patch(origin)
	sender.Tick(1)
	older.give(p, sender.Drain()...)
	p.Tick(2)
	wantText(t, p.Faults(), `message "Novel" is kept`)
	older.commit(p, false)

	newer.stored = older.stored
	p = newer.restart()
	_, wakeAt := p.Idle()
	p.Tick(wakeAt)
	wantText(t, newer.get(p, 2), "42 from 1")
}

func TestAcceptedMessageFollowsATargetThatAnEditMoves(t *testing.T) {
	h := newHost(t, stage(cast(actor(1, 1, 1)), script(func(e world.Entity) { note.Send(e, e.Ref(), "mail") })))
	p, next := h.patch(origin), h.patch(east)
	p.Tick(1)
	h.give(p, p.Drain()...)
	h.apply(p, wire.Teleport, 1, "", `{"X": 40}`)
	p.Handle()
	h.give(next, p.Drain()...)
	next.Handle()
	wantText(t, h.get(next, 1), "mail from 1")
}

func TestTeleportToAnotherWorldTakesRidersAndTimers(t *testing.T) {
	h := newHost(t, stage(cast(actor(1, 1, 1), actor(2, 2, 2)), script(func(e world.Entity) {
		if cue(e, 1000, 2) {
			note.After(e, 3, "timer")
			e.Attach(id(1))
		}
	})))
	var err error
	if h.other, err = h.world.Game().World(world.Spec{Name: "other"}); err != nil {
		t.Fatal(err)
	}
	p, there := h.patch(origin), h.empty(h.other, region.Cell(-1, 0))
	p.SetUniverse(engine.NewUniverse([]*world.World{h.world, h.other}, nil))
	p.Tick(1000)
	h.give(p, p.Drain()...)
	teleport := wire.Edit{Verb: wire.Teleport, Ref: id(1), World: "other", Body: []byte(`{"X": -9}`)}
	if _, err := p.Apply(&teleport); err != nil {
		t.Fatal(err)
	}
	parcels := p.Drain()
	if len(parcels) != 1 || parcels[0].To.String() != "other/-1_0" || len(parcels[0].Carries) != 2 || p.Len() != 0 {
		t.Fatalf("got %+v", parcels)
	}
	there.SetTick(10)
	h.give(there, parcels...)
	there.Tick(12)
	there.Tick(13)
	wantText(t, h.get(there, 2), `["13: timer from 2"]`, `"X":-9`, `"Attached"`, `"NetworkId":2`)
}

func TestOnlyChangedRowsAreSaved(t *testing.T) {
	h := newHost(t, stage(cast(at(1, 1, 1, moving(1, 0)), at(2, 1, 1), actor(3, 1, 1))))
	p := h.patch(origin)
	counts := []int{h.commit(p, false)}
	p.Tick(1)
	counts = append(counts, h.commit(p, false), h.commit(p, true))
	h.apply(p, wire.Teleport, 2, "", `{"X": 9}`)
	h.apply(p, wire.Remove, 3, "", "")
	if counts = append(counts, h.commit(p, false), h.commit(h.restart(), true)); fmt.Sprint(counts) != "[3 0 1 2 0]" {
		t.Errorf("the commits had %v rows", counts)
	}
	h.apply(p, wire.PutMeta, 1, "rank", `"first"`)
	p.Changes(false, false, func(row wire.Row) {
		identity, _ := engine.RowIdentity(row.Key, row.Value)
		if string(row.Meta) != `{"rank":"first"}` || identity != row.Entity || identity.Ref != id(1) {
			t.Errorf("got meta %s for %v", row.Meta, identity)
		}
	})
}

func TestRefusedEditChangesNothing(t *testing.T) {
	trap := world.DefineMessage("Trap", world.Empty)
	h := newHost(t, stage(cast(at(1, 1, 1, countType.With(1))),
		trap.Handle(anyone, func(e world.Entity, _ ecs.Ref, _ struct{}) {
			*world.Get(e, countType) = 99
			note.Send(e, id(5), "leak")
			e.Despawn()
			panic("sprung")
		})))
	p := h.patch(origin)
	before := h.get(p, 1)
	large := `"` + strings.Repeat("x", world.MaxEntityBytes) + `"`
	for _, c := range []struct {
		verb       wire.Verb
		n          int
		name, body string
		cause      wire.Cause
		want       string
	}{
		{wire.Remove, 2, "", "", wire.Absent, "no entity"},
		{wire.Spawn, 1, "", `{"Components": {}}`, wire.Exists, "already"},
		{wire.Spawn, 2, "", `{"Components": {"Transform": {"Position": {"Y": 1e10}}}}`, wire.Invalid, "Position.Y"},
		{wire.Spawn, 2, "", `{"Components": {"Cargo": ` + large + `}}`, wire.TooLarge, "limit"},
		{wire.PutComponent, 1, "Count", `"many"`, wire.Invalid, "many"},
		{wire.PutComponent, 1, "transform", `{"Position": {"X": -1e10}}`, wire.Invalid, "Position.X"},
		{wire.PutComponent, 1, "Cargo", large, wire.TooLarge, "limit"},
		{wire.PutMeta, 1, "cargo", large, wire.TooLarge, "limit"},
		{wire.PutMeta, 1, "rank", `{`, wire.Invalid, ""},
		{wire.GetMeta, 1, "rank", "", wire.Absent, "rank"},
		{wire.RemoveComponent, 1, "Diary", "", wire.Absent, "Diary"},
		{wire.Teleport, 1, "", `{"X": 1, "W": 2}`, wire.Invalid, "W"},
		{wire.Deliver, 1, "Nope", `""`, wire.Invalid, `did you mean "Note"`},
		{wire.Deliver, 1, "world.Despawn", `{}`, wire.Invalid, "no message"},
		{wire.Deliver, 1, "Note", `"hello"`, wire.Invalid, "lacks"},
		{wire.Deliver, 1, "Trap", `{}`, wire.Failed, "sprung"},
	} {
		_, err := p.Apply(&wire.Edit{Verb: c.verb, Ref: id(c.n), Name: c.name, Body: []byte(c.body)})
		if refusal, ok := errors.AsType[*wire.Refusal](err); !ok || refusal.Cause != c.cause {
			t.Errorf("verb %d of %q: got %v, want cause %d", c.verb, c.name, err, c.cause)
		}
		wantText(t, err, c.want)
		if after := h.get(p, 1); after != before || p.Len() != 1 || p.Drain() != nil {
			t.Fatalf("verb %d of %q left %.200s", c.verb, c.name, after)
		}
	}
}

func TestIdleUnlessASystemMatchesOrSomethingWaits(t *testing.T) {
	h := newHost(t, stage(cast(at(1, 1, 1))))
	p := h.patch(origin)
	if idle, wakeAt := p.Idle(); !idle || wakeAt != 0 {
		t.Errorf("a patch with one still entity gives %v, %d", idle, wakeAt)
	}
	h.apply(p, wire.PutComponent, 1, "Velocity", "{}")
	if idle, _ := p.Idle(); idle {
		t.Error("a patch that a system matches is idle")
	}
}

func TestQuietTickAllocatesNothing(t *testing.T) {
	var crowd []*ecs.Holder
	for n := 1; n <= 200; n++ {
		crowd = append(crowd, actor(n, float64(n%30), float64(n/10), moving(1e-6, 0), countType.With(1)))
	}
	var sum int64
	p := newHost(t, stage(crowd, script(func(e world.Entity) {
		for _, other := range counted.Near(e, 8) {
			sum += world.Read(other, countType) + e.Rand().Int64N(2)
		}
	}, counted))).patch(origin)
	var tick int64
	if allocations := testing.AllocsPerRun(10, func() {
		tick++
		p.Tick(tick)
		p.Land()
		p.Drain()
		p.Figures()
		p.Idle()
	}); allocations > 0 || sum == 0 {
		t.Errorf("a tick that saw %d neighbours made %v allocations", sum, allocations)
	}
}
