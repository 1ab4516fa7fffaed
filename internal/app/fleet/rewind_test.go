package fleet

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"weak"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/internal/app/verify"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/internal/node/rewind"
	"github.com/worldmesh/worldmesh/internal/objects"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// herd returns a world file for a square of some width, and a crowd in it.
func herd(width int, spawn string) string {
	return fmt.Sprintf(`{"Name": "w", "TickRate": 10, "Wrap": true, "Bounds": {"MaxX": %d, "MaxZ": %d}, "Spawns": [%s]}`,
		width, width, spawn)
}

// configOf returns one for a cluster that keeps its history in a store of objects.
func configOf(t testing.TB, content string, store objects.Store) Config {
	game := must(world.NewGame(world.Players, motion.Plugin, trade.Plugin))
	file := must(worldfile.Parse("world.json", []byte(content), game, worldfile.Overrides{}))
	return Config{Nodes: 1, Node: actors.Config{
		Name: "a", Cluster: "test", Game: game,
		Log:    slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError})),
		Worlds: []actors.World{{World: file.World, Digest: file.Digest, Populate: file.Populate}},
		Archive: &archive.Config{
			Archive: archive.Archive{Objects: store}, Keep: archive.Retention{Instants: time.Hour},
			Round: 200 * time.Millisecond,
		},
	}}
}

func start(t testing.TB, config Config) *Fleet {
	config.Node.Telemetry = must(cluster.StartTelemetry(t.Context(), config.Node.Name, "test"))
	f := New(config)
	t.Cleanup(func() { stop(t, f); config.Node.Telemetry.Close() })
	if err := f.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	return f
}

func stop(t testing.TB, f *Fleet) {
	ctx, cancel := context.WithTimeout(context.Background(), testrig.Patience)
	defer cancel()
	if err := f.Stop(ctx); err != nil {
		t.Error(err)
	}
}

// kept returns the present, once the archive has it.
func kept(t testing.TB, f *Fleet) (at time.Time) {
	testrig.Eventually(t, "history to keep the present", func() error {
		node := must(f.Node())
		at = node.Now().Add(20 * time.Millisecond) // The nodes' times differ by far less.
		time.Sleep(40 * time.Millisecond)
		_, err := node.At(t.Context(), at)
		return err
	})
	return at
}

func awaitEntities(t testing.TB, f *Fleet, want int) {
	t.Helper()
	testrig.Eventually(t, fmt.Sprint(want, " entities"), func() error {
		node, err := f.Node()
		if err != nil {
			return err
		}
		if got := node.Status(t.Context()).Worlds[0].Entities; got != want {
			return fmt.Errorf("there are %d", got)
		}
		return nil
	})
}

func spawn(t testing.TB, f *Fleet) (document string) {
	edit, once := wire.Edit{Verb: wire.Spawn, World: "w", Body: []byte("{}")}, actors.Once{Key: time.Now().String()}
	testrig.Eventually(t, "a spawn", func() error {
		result, err := must(f.Node()).Write(t.Context(), once, wire.Identity{}, edit)
		document = string(result.JSON)
		return err
	})
	return document
}

func audit(t *testing.T, config Config, entities int64) {
	t.Helper()
	storage := must(config.open(t.Context()))
	defer storage.Close()
	report := must(verify.Storage(t.Context(), storage.Storage, config.Node.Game))
	if len(report.Problems) > 0 || report.Entities != entities {
		t.Errorf("storage has %+v", report)
	}
}

func TestMetricsKeepNoNodeThatHasEnded(t *testing.T) {
	t.Parallel()
	config := configOf(t, herd(256, `{"Count": 10}`), objects.Folder(t.TempDir()))
	config.NATS, config.Redis = testrig.StartNATS(t).URL, testrig.StartRedis(t).URL
	f := start(t, config)
	awaitEntities(t, f, 10)
	former := weak.Make(must(f.Node()))
	f.stopFollowing()
	f.discard()
	testrig.Until(t, "the node to be collected", func() bool { runtime.GC(); return former.Value() == nil })
}

// The world is wide, so that its regions are asleep, and their entities have meta, which has a copy to be made again.
func TestEveryProcessOnARedisClusterFollowsARewind(t *testing.T) {
	t.Parallel()
	config := configOf(t, herd(8192, `{"Count": 400, "Meta": {"brand": 1}}`), objects.Folder(t.TempDir()))
	config.NATS, config.Redis = testrig.StartNATS(t).URL, testrig.StartRedisCluster(t).URL
	a := start(t, config)
	config.Node.Name = "b"
	b := start(t, config)
	before := kept(t, a)
	spawn(t, b)
	former := must(b.Node())
	done := must(a.Rewind(t.Context(), "", before))
	<-former.Done()
	awaitEntities(t, b, 400)
	if awake := len(must(b.Node()).Status(t.Context()).Regions); awake > 100 {
		t.Errorf("%d regions have woken", awake)
	}
	testrig.Eventually(t, "the undoing", func() (err error) {
		_, err = b.Rewind(t.Context(), "undo", archive.Time(done.End))
		return err
	})
	awaitEntities(t, a, 401)
	stop(t, a)
	stop(t, b)
	audit(t, config, 401)
}

// failing is a store of objects that calls a function before each read.
type failing struct {
	objects.Store
	before func() error
}

func (f failing) Get(ctx context.Context, name string, offset, length int64) ([]byte, error) {
	if err := f.before(); err != nil {
		return nil, err
	}
	return f.Store.Get(ctx, name, offset, length)
}

// The rewind has found its instant whole, and then the archive loses every object.
func TestRewindWhoseInstantIsLostEndsInTheOldState(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	config := configOf(t, herd(1024, `{"Count": 50, "Speed": 5}`), objects.Folder(folder))
	config.Data, config.Node.Log = t.TempDir(), slog.New(slog.DiscardHandler)
	config.Rewinding = func() {
		for _, name := range must(filepath.Glob(filepath.Join(folder, "history", "*", "*"))) {
			_ = os.Remove(name) // It may be a draft, which has just been given its name.
		}
	}
	f := start(t, config)
	before := kept(t, f)
	spawn(t, f)
	for range 2 {
		if _, err := f.Rewind(t.Context(), "back", before); !strings.Contains(fmt.Sprint(err), "is as it was") {
			t.Errorf("the rewind gave %v", err)
		}
	}
	awaitEntities(t, f, 51)
	stop(t, f)
	audit(t, config, 51)
}

// filling is a store of objects that can run out of room.
type filling struct {
	objects.Store
	full *atomic.Bool
}

func (f filling) Put(ctx context.Context, name string, data []byte) error {
	if f.full.Load() {
		return objects.ErrFull
	}
	return f.Store.Put(ctx, name, data)
}

func TestRewindStopsNothingWhileTheArchiveIsFull(t *testing.T) {
	t.Parallel()
	store := filling{&objects.Memory{}, new(atomic.Bool)}
	config := configOf(t, herd(1024, `{"Count": 5}`), store)
	config.Data, config.Node.Log = t.TempDir(), slog.New(slog.DiscardHandler)
	f := start(t, config)
	before := kept(t, f)
	store.full.Store(true)
	defer store.full.Store(false)
	ctx, cancel := context.WithTimeout(t.Context(), testrig.Patience)
	defer cancel()
	if _, err := f.Rewind(ctx, "", before); !errors.Is(err, objects.ErrFull) {
		t.Fatalf("the rewind gave %v", err)
	}
	spawn(t, f)
	awaitEntities(t, f, 6)
}

// gapped is an archive of storage that had lost the last record of each log.
type gapped struct{ *source }

func (g gapped) Regions(ctx context.Context, at uint64) iter.Seq2[rewind.Log, error] {
	return func(yield func(rewind.Log, error) bool) {
		for log, err := range g.source.Regions(ctx, at) {
			if log.Seq++; !yield(log, err) {
				return
			}
		}
	}
}

func TestLogThatLacksARecordIsFoundBeforeARewindBegins(t *testing.T) {
	t.Parallel()
	config := configOf(t, herd(1024, `{"Count": 5}`), &objects.Memory{})
	config.Data = t.TempDir()
	f := start(t, config)
	at := kept(t, f)
	from := must(f.archiveAt(t.Context(), at))
	check := from.config(config.Node.Game)
	check.Archive = gapped{from}
	if err := rewind.Check(t.Context(), check, archive.Stamp(at)); !strings.Contains(fmt.Sprint(err), "is damaged") {
		t.Errorf("the check gave %v", err)
	}
}

// overtaken is a store of objects in which the next manifest can be replaced by an older one.
type overtaken struct {
	objects.Store
	older *atomic.Pointer[[]byte]
}

func (o overtaken) Put(ctx context.Context, name string, data []byte) error {
	if name == "manifest.json" {
		if older := o.older.Swap(nil); older != nil {
			data = *older
		}
	}
	return o.Store.Put(ctx, name, data)
}

func TestRewindCanBeUndoneThoughTheFormerLeadersManifestLandsLate(t *testing.T) {
	t.Parallel()
	store := overtaken{objects.Folder(t.TempDir()), new(atomic.Pointer[[]byte])}
	config := configOf(t, herd(1024, `{"Count": 50}`), store)
	config.Data = t.TempDir()
	var f *Fleet
	config.Rewinding = func() {
		f.members[0].Kill() // It writes no more, so the next manifest is the rewind's.
		store.older.Store(new(must(store.Get(t.Context(), "manifest.json", 0, 1<<20))))
	}
	f = start(t, config)
	before := kept(t, f)
	spawn(t, f)
	done := must(f.Rewind(t.Context(), "", before))
	awaitEntities(t, f, 50)
	must(f.Rewind(t.Context(), "", archive.Time(done.End)))
	awaitEntities(t, f, 51)
}

func TestNodesWhoseRedisIsEmptiedStopAndLeaveItFitForARestore(t *testing.T) {
	t.Parallel()
	for _, rewound := range []bool{false, true} {
		redis := testrig.StartRedis(t)
		config := configOf(t, herd(256, `{"Count": 50, "Speed": 5}`), objects.Folder(t.TempDir()))
		config.NATS, config.Redis = testrig.StartNATS(t).URL, redis.URL
		f := start(t, config)
		if rewound { // Storage then refuses the nodes' writes at once.
			end := archive.Time(must(f.Rewind(t.Context(), "", kept(t, f))).End)
			if now := must(f.Node()).Now(); now.Before(end) {
				t.Fatalf("it runs again at %v, within the abandoned history, which ends at %v", now, end)
			}
		}
		spawn(t, f)
		kept(t, f)
		redis.Do("flushall")
		testrig.Until(t, "the fleet to fail", func() bool { return len(f.Failed()) > 0 })
		if err := <-f.Failed(); !errors.Is(err, archive.ErrForeign) || !strings.Contains(err.Error(), "has lost data") {
			t.Errorf("it failed with %v", err)
		}
		stop(t, f)
		if _, _, err := Restore(t.Context(), config, config.Node.Archive.Archive, archive.Latest); err != nil {
			t.Fatal(err)
		}
		f = start(t, config)
		awaitEntities(t, f, 51)
		stop(t, f)
		audit(t, config, 51)
	}
}

func TestRestoreThatIsCutShortIsNeverServed(t *testing.T) {
	t.Parallel()
	store := objects.Folder(t.TempDir())
	config := configOf(t, herd(1024, `{"Count": 50, "Speed": 5, "Meta": {"brand": 1}}`), store)
	config.NATS, config.Redis = testrig.StartNATS(t).URL, testrig.StartRedis(t).URL
	original := start(t, config)
	at := archive.Stamp(kept(t, original))
	lost := spawn(t, original)
	stop(t, original)
	if _, _, err := Restore(t.Context(), config, config.Node.Archive.Archive, at); !errors.Is(err, ErrNotEmpty) {
		t.Errorf("a restore into the original's storage gave %v", err)
	}
	audit(t, config, 51)

	// The process is killed at each of its reads of the archive in turn, until there is none left.
	config.NATS, config.Redis, config.Data = "", "", t.TempDir()
	without, refusals := config, 0
	without.Node.Archive = nil
	for limit := int64(1); ; limit++ {
		var reads atomic.Int64
		ctx, kill := context.WithCancel(t.Context())
		_, _, err := Restore(ctx, config, archive.Archive{Objects: failing{store, func() error {
			if reads.Add(1) >= limit {
				kill()
			}
			return ctx.Err()
		}}}, at)
		if kill(); err == nil {
			break
		} else if reads.Load() < limit {
			t.Fatal(err)
		}
		storage := must(config.open(t.Context()))
		begun := must(storage.Timeline(t.Context())).Intention != nil
		if storage.Close(); begun {
			f := New(without)
			if err := f.Start(t.Context()); err == nil || !strings.Contains(err.Error(), "run restore again") {
				t.Errorf("a start on half a restore gave %v", err)
			}
			stop(t, f)
			storage := must(config.open(t.Context()))
			if _, err := verify.Storage(t.Context(), storage.Storage, config.Node.Game); err == nil {
				t.Error("half a restore passed an audit")
			}
			storage.Close()
			refusals++
		}
	}
	if refusals == 0 {
		t.Error("the restore was never cut short once it had begun")
	}
	audit(t, config, 50)
	restored := start(t, without)
	networkID := func(document string) (id uint64) {
		_, rest, _ := strings.Cut(document, `"NetworkId":`)
		must(fmt.Sscanf(rest, "%d", &id))
		return id
	}
	if next := spawn(t, restored); networkID(next) <= networkID(lost) {
		t.Errorf("%s came after %s", next, lost)
	}
}
