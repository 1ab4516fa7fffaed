package catalog

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

var (
	wide = must(must(world.NewGame()).World(world.Spec{Name: "a wide world", RegionChunks: 1}))
	here = region.Key{World: "a wide world", ID: region.Cell(-3, 2)}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func entities(from, to int) (ids []wire.Identity) {
	for n := from; n < to; n++ {
		ids = append(ids, wire.Identity{Ref: ecs.Ref{1, byte(n >> 8), byte(n)}, NetworkID: uint64(n + 1)})
	}
	return ids
}

// sleepWith returns the commit by which an owner puts the region to sleep with some entities.
func sleepWith(epoch uint64, ids []wire.Identity) *shard.Commit {
	next := ids[0].NetworkID - 1
	population := shard.NewPopulation(shard.Config{
		Game: wide.Game(), Universe: engine.NewUniverse([]*world.World{wide}, nil),
		NetworkID: func() uint64 { next++; return next },
	}, here.World)
	for _, id := range ids {
		h := ecs.NewHolder(ecs.TransformType.With(ecs.Transform{Position: ecs.Vec3{X: -90, Z: 70}}))
		h.Ref = id.Ref
		must(0, population.Add(engine.Arrival(wide, h, ecs.Spawn)))
	}
	c := slices.Collect(population.Commits())[0]
	c.Fence.Epoch, c.State, c.WakeAt = epoch, shard.Asleep, 100
	return c
}

// unreliable loses the reply to one change, which may land at once or be kept to land later.
type unreliable struct {
	table.Memory
	failAt  int
	delayed bool
	late    []table.Change
}

var errLost = errors.New("the reply was lost")

func (u *unreliable) Change(ctx context.Context, c table.Change) (bool, error) {
	if u.failAt--; u.failAt != 0 {
		return u.Memory.Change(ctx, c)
	}
	if u.late = append(u.late, c); !u.delayed {
		must(u.Memory.Change(ctx, c))
	}
	return false, errLost
}

func newCatalog(t *testing.T) (Catalog, *unreliable) {
	rows := &unreliable{}
	must(0, Catalog{rows}.MarkBuilt(t.Context(), 0))
	return Catalog{rows}, rows
}

func audit(t *testing.T, c Catalog, last *shard.Commit) error {
	sleeper := must(shard.InspectSleeper(here, last.Seq, [][]byte{last.Record}))
	return errors.Join(must(c.Audit(t.Context(), map[region.Key]Logged{here: {WakeAt: last.WakeAt, Sleeper: sleeper}}))...)
}

func listed(t *testing.T, c Catalog, ids []wire.Identity) (count int) {
	for _, named := range must(c.Consult(t.Context(), ids)).Named {
		count += len(named)
	}
	return count
}

func TestStoredIndexIsExactAfterASleepThatIsCutShortAtAnyWrite(t *testing.T) {
	first, second := sleepWith(1, entities(0, 1500)), sleepWith(2, entities(1000, 2000))
	third := sleepWith(3, entities(500, 1700))
	for round, failed := 0, true; failed; round++ {
		c, rows := newCatalog(t)
		ctx := t.Context()
		must(0, errors.Join(c.Register(ctx, first.Fence, "a"), c.Finish(ctx, first, nil), c.Register(ctx, second.Fence, "b")))
		rows.failAt, rows.delayed = 1+round/2, round%2 == 1
		failed = c.Finish(ctx, second, nil) != nil
		if leads := must(c.Consult(ctx, nil)); len(leads.Nodes) == 0 && listed(t, c, entities(1000, 2000)) != 1000 {
			t.Fatalf("round %d: storage answers for the region too soon", round)
		}
		rows.failAt = 0
		must(0, errors.Join(c.Register(ctx, third.Fence, "c"), c.Prepare(ctx, third.Fence, entities(400, 900))))
		must(0, c.Finish(ctx, third, nil))
		_ = c.Prepare(ctx, third.Fence, nil) // It comes too late to count.
		for _, change := range rows.late {
			must(rows.Change(ctx, change))
		}
		if err := errors.Join(c.Register(ctx, second.Fence, "b"), c.Finish(ctx, second, nil)); !errors.Is(err, ErrTaken) {
			t.Fatalf("round %d: a former owner is told %v", round, err)
		}
		if err, n := audit(t, c, third), listed(t, c, entities(0, 2000)); err != nil || n != 1200 || !failed && round < 8 {
			t.Fatalf("round %d: %d are listed: %v", round, n, err)
		}
	}
}

func TestRegionIsAwakeOrCountedOrGone(t *testing.T) {
	c, rows := newCatalog(t)
	ctx, last := t.Context(), sleepWith(1, entities(0, 3))
	var totals Totals
	expect := func(when string, awake, due, count int) {
		t.Helper()
		must(0, totals.Refresh(ctx, c, wide))
		fences, _, err := c.Awake(ctx)
		early, onTime := must(c.Due(ctx, here.World, 98)), must(c.Due(ctx, here.World, 99))
		if err != nil || len(fences) != awake || len(early) > 0 || len(onTime) != due || totals.Entities != count {
			t.Errorf("%s: %v are awake, %v due, and %d entities asleep: %v", when, fences, onTime, totals.Entities, err)
		}
	}
	must(0, c.Register(ctx, last.Fence, "a"))
	expect("running", 1, 0, 0)
	must(0, c.Finish(ctx, last, nil))
	expect("asleep", 0, 1, 3)
	if got := totals.Extent.Bounds(wide.Spec()); *got != (world.Bounds{MinX: -96, MinZ: 64, MaxX: -64, MaxZ: 96}) {
		t.Errorf("the extent is %+v", got)
	}
	last.Fence.Epoch, last.State = 2, shard.Retired
	must(0, c.Register(ctx, last.Fence, "a"))
	expect("woken", 1, 0, 0)
	must(0, c.Finish(ctx, last, nil))
	if expect("retired", 0, 0, 0); len(rows.Rows()) != 3 { // that it is built, and the two versions
		t.Errorf("what is left is %q", rows.Rows())
	}
}

func TestCustodianFromBeforeStorageWentBackDoesNotCount(t *testing.T) {
	c, rows := newCatalog(t)
	must(0, c.Register(t.Context(), shard.Fence{Region: here, Epoch: 1}, "a/@"))
	before := must(c.Consult(t.Context(), nil))
	rows.Generation++
	if after := must(c.Consult(t.Context(), nil)); !slices.Equal(before.Nodes, []string{"a/@"}) || !after.Lapsed {
		t.Errorf("the leads were %+v, and are %+v", before, after)
	}
}

func TestAuditFindsAnyRowThatIsMissingOrStray(t *testing.T) {
	c, rows := newCatalog(t)
	last := sleepWith(1, entities(0, 2))
	must(0, errors.Join(c.Register(t.Context(), last.Fence, "a"), c.Finish(t.Context(), last, nil), audit(t, c, last)))
	whole := rows.Rows()
	for i, row := range whole {
		rows.SetRows(slices.Delete(slices.Clone(whole), i, i+1))
		if !strings.Contains(rowBuilt+rowVersion, row.Key[:1]) && audit(t, c, last) == nil {
			t.Errorf("the row %q was not missed", row.Key)
		}
	}
	rows.SetRows(whole)
	if err := audit(t, c, sleepWith(1, entities(1, 3))); err == nil || !strings.Contains(err.Error(), "lacks 2 of its") {
		t.Errorf("an entity that is not in the index gave %v", err)
	}
}
