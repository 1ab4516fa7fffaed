package actors_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/internal/node/bulk"
	"github.com/worldmesh/worldmesh/internal/objects"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// exportOf returns the text of an export of world w.
func (r *rig) exportOf() string {
	var text strings.Builder
	sorted := must(insist(r, func(ctx context.Context, n *actors.Node) (*export.Sorter, error) {
		return n.OpenExport(ctx, "w")
	}))
	defer sorted.Close()
	must(0, sorted.Write(&text))
	return text.String()
}

// contents returns an export less its first line, which has the tick.
func contents(export string) string { return export[strings.Index(export, "\n"):] }

// restore imports an export in place of world w.
func restore(ctx context.Context, n *actors.Node, key, text string) (bulk.Outcome, error) {
	reader := must(export.NewReader("export", strings.NewReader(text)))
	draft := &bulk.Draft{Kind: bulk.Export, World: "w", Tick: reader.Header.Tick, SameName: true, Replace: true}
	defer draft.Close()
	reader.Player = func(player *ecs.Holder) { draft.AddPlayer(player, reader.Line()) }
	must(0, reader.Parcels(n.World("w"), func(parcel wire.Parcel) { draft.Add(parcel, 0, reader.Line()) }))
	return n.Import(ctx, actors.Once{Key: key}, draft)
}

// tripwire is real storage that stops for good, and has its node killed, just after a write that trips it.
type tripwire struct {
	cluster.Storage
	trips   func(name string, value []byte) bool
	node    *atomic.Pointer[actors.Node]
	tripped *atomic.Bool
}

func (s tripwire) write(ctx context.Context, name string, value []byte, do func() error) error {
	if !s.tripped.Load() {
		err := do()
		node := s.node.Load()
		if node == nil || !s.trips(name, value) || s.tripped.Swap(true) {
			return err
		}
		go node.Kill()
	}
	<-ctx.Done()
	return ctx.Err()
}

func (s tripwire) Swap(ctx context.Context, name string, old, next []byte) (swapped bool, err error) {
	err = s.write(ctx, name, next, func() (err error) {
		swapped, err = s.Storage.Swap(ctx, name, old, next)
		return err
	})
	return swapped, err
}

func (s tripwire) Commit(ctx context.Context, c *shard.Commit) error {
	return s.write(ctx, c.Fence.Region.String(), c.Record, func() error { return s.Storage.Commit(ctx, c) })
}

// marker is in every entity of the exports that these tests restore.
const marker = "Restored"

func pageStored(name string, _ []byte) bool { return strings.HasPrefix(name, "import/") }

func partStored(name string, value []byte) bool {
	return strings.HasPrefix(name, "w/") && bytes.Contains(value, []byte(marker))
}

func stage(s wire.ImportStage) func(string, []byte) bool {
	return func(name string, value []byte) bool {
		return name == "world/w" && bytes.Contains(value, fmt.Appendf(nil, `"Stage":%d`, s))
	}
}

func marked(export string) string {
	return strings.ReplaceAll(export, `"Components":{`, `"Components":{"A`+marker+`":{},`)
}

func TestImportWhoseNodeDiesEndsInTheOldWorldOrTheNew(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		when      string
		trips     func(name string, value []byte) bool
		committed bool
	}{
		{"a page is stored", pageStored, false},
		{"it is committed", stage(wire.Clearing), true},
		{"a region has its part", partStored, true},
		{"all is in", stage(wire.Imported), true},
	} {
		t.Run(c.when, func(t *testing.T) {
			t.Parallel()
			r := plainRig(t)
			trap := tripwire{trips: c.trips, node: new(atomic.Pointer[actors.Node]), tripped: new(atomic.Bool)}
			r.wrap = func(s cluster.Storage) cluster.Storage { trap.Storage = s; return trap }
			doomed := r.start("a")[0]
			r.wrap = nil
			survivor := r.start("b")[0]
			must(0, survivor.StorePlayer(t.Context(), actors.Once{}, fmt.Appendf(nil,
				`{"UUID":"%s","Components":{"Health":{}}}`, refOf(500)), false))
			r.everyone()
			old := r.exportOf()
			renewed := marked(old)

			trap.node.Store(doomed)
			if _, err := restore(t.Context(), doomed, "key", renewed); causeOf(err) != wire.Unavailable {
				t.Fatalf("a node that died replied %v", err)
			}
			got := r.exportOf() // It waits for the import to end.
			if count := strings.Count(got, marker); !c.committed && got != old || c.committed && count != traders+1 {
				t.Errorf("the world is\n%s", got)
			}
			outcome := must(insist(r, func(ctx context.Context, n *actors.Node) (bulk.Outcome, error) {
				return restore(ctx, n, "key", renewed)
			}))
			if !outcome.Replaced || outcome.Entities != traders || strings.Count(r.exportOf(), marker) != traders+1 {
				t.Errorf("the repeat gave %+v", outcome)
			}
			r.audit()
			testrig.Until(t, "the deletion of the pages", func() bool {
				return !slices.ContainsFunc(must(trap.Names(t.Context())), func(name string) bool {
					return pageStored(name, nil)
				})
			})
			r.verify()
		})
	}
}

// watched is real storage that reports each write, once it has been made.
type watched struct {
	cluster.Storage
	wrote func(name string, value []byte)
}

func (s watched) Swap(ctx context.Context, name string, old, next []byte) (bool, error) {
	defer s.wrote(name, next)
	return s.Storage.Swap(ctx, name, old, next)
}

func (s watched) Commit(ctx context.Context, c *shard.Commit) error {
	defer s.wrote(c.Fence.Region.String(), c.Record)
	return s.Storage.Commit(ctx, c)
}

func TestImportIsWholeOrAbsentWhateverElseIsLost(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		lost, when string
		trips      func(name string, value []byte) bool
		committed  bool
	}{
		{"its caller", "before the commit", pageStored, false},
		{"its caller", "after the commit", stage(wire.Clearing), true},
		{"another node", "among the parts", partStored, true},
		{"Redis", "among the parts", partStored, true},
	} {
		t.Run(c.lost+" "+c.when, func(t *testing.T) {
			t.Parallel()
			redis := testrig.StartRedis(t)
			r := newRig(t, testrig.StartNATS(t).URL, redis.URL)
			armed, tripped, done := new(atomic.Bool), make(chan bool), make(chan bool)
			r.wrap = func(s cluster.Storage) cluster.Storage {
				return watched{s, func(name string, value []byte) {
					if c.trips(name, value) && armed.Swap(false) {
						close(tripped)
						<-done
					}
				}}
			}
			nodes := r.start("a", "b")
			node, other := nodes[0], nodes[1]
			r.everyone()
			old := r.exportOf()

			ctx, leave := context.WithCancel(t.Context())
			defer leave()
			armed.Store(true)
			var importing sync.WaitGroup
			importing.Go(func() { _, _ = restore(ctx, node, "", marked(old)) }) // The world shows what came of it.
			<-tripped
			map[string]func(){"its caller": leave, "another node": other.Kill, "Redis": redis.Restart}[c.lost]()
			close(done)
			importing.Wait()
			got := r.exportOf() // It waits for the import to end.
			if !c.committed && got != old || c.committed && strings.Count(got, marker) != traders {
				t.Errorf("the world is\n%s", got)
			}
			r.audit()
			must(0, r.spawn(500)) // The homes have thawed.
			r.verify()
		})
	}
}

func TestImportThatFillsRedisIsRefusedAndGivesTheRoomBack(t *testing.T) {
	t.Parallel()
	redis := testrig.StartRedis(t)
	r := newRig(t, testrig.StartNATS(t).URL, redis.URL)
	r.configure = func(config *actors.Config) {
		config.Archive = &archive.Config{
			Archive: archive.Archive{Objects: objects.Folder(t.TempDir())}, Keep: archive.Retention{Instants: time.Hour},
		}
	}
	node := r.start("a")[0]
	r.everyone()
	old := r.exportOf()
	padding := `"Components":{"Padding":{"Text":"` + strings.Repeat("x", 20<<20/traders) + `"},`
	redis.Do("CONFIG", "SET", "maxmemory", "12mb")
	_, err := restore(t.Context(), node, "", strings.ReplaceAll(old, `"Components":{`, padding))
	if causeOf(err) != wire.TooLarge {
		t.Errorf("got %v", err)
	}
	if got := r.exportOf(); got != old {
		t.Errorf("the world is\n%.1000s", got)
	}
	must(0, r.spawn(500))
}

func TestImportSendsPlayersHomeAndPutsThemBackWithTheWorld(t *testing.T) {
	t.Parallel()
	r := playerRig(t)
	node := r.start("a", "b")[0]
	ann := r.join(node, 1, "Ann")
	r.awaitEntity(1, `"Coins"`)
	must(node.Pause(t.Context(), "w"))
	backup := r.exportOf()
	must(r.write(id(1), wire.Edit{Verb: wire.PutComponent, Name: "Wallet", Body: []byte(`{"Coins": 98765}`)}))
	r.join(node, 2, "Bob")

	if outcome := must(restore(t.Context(), node, "", backup)); !outcome.Replaced || outcome.Players != 1 {
		t.Errorf("got %+v", outcome)
	}
	must(node.OfflinePlayer(t.Context(), refOf(2)))
	if got := must(node.OfflinePlayer(t.Context(), refOf(1))).JSON; !strings.Contains(backup, string(got)) {
		t.Errorf("Ann is %s, and not as in\n%s", got, backup)
	}
	testrig.Until(t, "the end of her session", ann.Ended)
	r.join(node, 1, "Ann")
	if got := len(r.everyone()); got != 21 {
		t.Errorf("the world has %d entities", got)
	}
	r.verify()
}

func TestSpawnsThatRaceWithAnImportDoubleNothing(t *testing.T) {
	t.Parallel()
	r := plainRig(t)
	r.files = append(r.files, worldOf("moon"))
	node := r.start("a", "b")[0]
	r.everyone()
	backup := r.exportOf()
	for round := range 3 {
		for n := range traders {
			_, _ = r.write(id(n), wire.Edit{Verb: wire.Remove}) // Some are absent.
		}
		var racing sync.WaitGroup
		racing.Go(func() { _, _ = restore(t.Context(), node, "", backup) }) // It loses to any spawn that comes first.
		racing.Go(func() {
			for n := range 10 {
				body := fmt.Appendf(nil, `{"UUID": "%s"}`, refOf(traders*n))
				if n >= 3*round {
					body = fmt.Appendf(nil, `{"UUID": "%s"}`, refOf(n))
				}
				_, _ = r.write(wire.Identity{}, wire.Edit{Verb: wire.Spawn, World: "moon", Body: body})
			}
		})
		racing.Wait()
		here := r.everyone()
		for _, other := range must(node.Entities(t.Context(), "moon")) {
			if _, doubled := here[must(ecs.ParseRef(string(other.JSON[9:45])))]; doubled {
				t.Errorf("%s is in both worlds", other.JSON)
			}
		}
		if len(here) != 0 && len(here) != traders {
			t.Errorf("%d of the export's entities are in", len(here))
		}
	}
	r.verify()
}

// checkMarket requires an export to have every trader once, and every coin: in a wallet, or in a payment on its way.
func checkMarket(t *testing.T, text string) {
	t.Helper()
	coins := strings.Count(text, `{"Message":`)
	for _, rest := range strings.Split(text, `"Wallet":{"Coins":`)[1:] {
		var n int
		must(fmt.Sscanf(rest, "%d", &n))
		coins += n
	}
	if found := strings.Count(text, `{"UUID"`); found != traders || coins != traders*startCoins {
		t.Errorf("the export has %d traders with %d coins", found, coins)
	}
}

// atExport is real storage that does something once an export has picked its instant, and before it reads any log.
// It fails the test if world w is ever paused.
type atExport struct {
	cluster.Storage
	t  *testing.T
	do *atomic.Pointer[func()]
}

func (s atExport) Swap(ctx context.Context, name string, old, next []byte) (bool, error) {
	swapped, err := s.Storage.Swap(ctx, name, old, next)
	if do := s.do.Load(); name == "world/w" && do != nil {
		if bytes.Contains(next, []byte(`"Paused":true`)) {
			s.t.Error("the export paused the world")
		}
		if s.do.CompareAndSwap(do, nil) {
			(*do)()
		}
	}
	return swapped, err
}

func (r *rig) atExports(t *testing.T) *atomic.Pointer[func()] {
	do := new(atomic.Pointer[func()])
	r.configure = (*actors.Config).NeverHoldExports
	r.wrap = func(s cluster.Storage) cluster.Storage { return atExport{s, t, do} }
	return do
}

func TestExportsOfARunningWorldHaveEveryTraderAndCoin(t *testing.T) {
	t.Parallel()
	for _, configure := range []func(*actors.Config){nil, (*actors.Config).NeverHoldExports} {
		r := plainRig(t)
		r.configure = configure
		r.start("a", "b")
		r.busy(func() {
			var together sync.WaitGroup
			for range 3 {
				together.Go(func() { checkMarket(t, r.exportOf()); checkMarket(t, r.exportOf()) })
			}
			together.Wait()
		})
		r.audit()
	}
}

func TestExportOfASmallRunningWorldIsOfOneTick(t *testing.T) {
	t.Parallel()
	stamp := func(e world.Entity) { world.Get(e, ecs.TransformType).Position.Y = float64(e.Now()) }
	r := plainRig(t)
	r.plugins = []world.Plugin{{Name: "stamp", Parts: []world.Part{
		world.System{Name: "stamp", Query: ecs.All(ecs.TransformType), Each: stamp},
	}}}
	r.files = []string{`{"Name": "w", "TickRate": 200, "RegionChunks": 1,
		"Spawns": [{"Count": 100, "Area": {"MinX": 0, "MinZ": 0, "MaxX": 192, "MaxZ": 192}}]}`}
	node := r.start("a", "b")[0]
	ticks := map[int64]bool{}
	testrig.Until(t, "exports of five ticks", func() bool {
		tick, lines, err := node.Export(t.Context(), "w")
		for _, line := range must(lines, err) {
			var entity struct {
				Components struct{ Transform ecs.Transform }
			}
			if must(0, json.Unmarshal(line.JSON, &entity)); entity.Components.Transform.Position.Y != float64(tick) {
				t.Fatalf("the export of tick %d has %s", tick, line.JSON)
			}
		}
		ticks[tick] = true
		return len(ticks) == 5 && len(lines) == 100
	})
}

func TestExportIsWholeThoughANodeDiesAtItsInstant(t *testing.T) {
	t.Parallel()
	r := plainRig(t)
	do := r.atExports(t)
	nodes := r.start("a", "b")
	r.busy(func() {
		do.Store(new(nodes[1].Kill))
		sorted := must(nodes[0].OpenExport(t.Context(), "w"))
		defer sorted.Close()
		var text strings.Builder
		must(0, sorted.Write(&text))
		checkMarket(t, text.String())
		if do.Load() != nil {
			t.Error("the node was not killed")
		}
		checkMarket(t, r.exportOf()) // This one begins before the dead node's regions are back.
	})
	r.audit()
}

func TestExportHasTheWritesBeforeItsInstantAndPausesNothing(t *testing.T) {
	t.Parallel()
	r := plainRig(t)
	r.files = []string{wideFile(rocks)}
	do := r.atExports(t)
	r.startWide("a")
	grant := func(rock int, xp string) {
		must(r.write(id(rock), wire.Edit{Verb: wire.PutMeta, Name: "xp", Body: []byte(xp)}))
	}
	grant(firstRock, "1234")
	do.Store(new(func() { grant(firstRock, "4321"); grant(firstRock+1, "4321") }))
	text := r.exportOf()
	if do.Load() != nil || strings.Count(text, `{"UUID"`) != rocks || !strings.Contains(text, `"xp":1234`) ||
		strings.Contains(text, `"xp":4321`) {
		t.Errorf("the export is\n%s", text)
	}
}

func TestImportReplacesAWideWorldThatSleeps(t *testing.T) {
	t.Parallel()
	r := plainRig(t)
	r.files = []string{wideFile(rocks)}
	node := r.startWide("a")[0]
	backup := r.exportOf()
	must(r.write(id(firstRock), wire.Edit{Verb: wire.Remove}))
	if outcome := must(restore(t.Context(), node, "", backup)); !outcome.Replaced {
		t.Errorf("got %+v", outcome)
	}
	if got := r.exportOf(); contents(got) != contents(backup) {
		t.Errorf("the world is\n%s", got)
	}
	r.verify()
}
