package actors_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/internal/node/past"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/objects"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// outlet is a store of objects whose writes can be made to hang.
type outlet struct {
	objects.Store
	stuck atomic.Bool
}

func (o *outlet) Put(ctx context.Context, name string, data []byte) error {
	for o.stuck.Load() && ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return o.Store.Put(ctx, name, data)
}

// historian is a rig whose nodes keep an archive. Each reaches it through an outlet of its own.
type historian struct {
	*rig
	archive archive.Archive
	outlets sync.Map
}

func withHistory(r *rig, keep archive.Retention) *historian {
	h := &historian{rig: r, archive: archive.Archive{Objects: objects.Folder(r.t.TempDir())}}
	r.configure = func(c *actors.Config) {
		c.Archive = &archive.Config{
			Archive: archive.Archive{Objects: h.outlet(c.Name)}, Keep: keep, Round: 400 * time.Millisecond,
		}
	}
	return h
}

var anHour = archive.Retention{Instants: time.Hour}

func (h *historian) outlet(node string) *outlet {
	o, _ := h.outlets.LoadOrStore(node, &outlet{Store: h.archive.Objects})
	return o.(*outlet)
}

// caughtUp waits until the archive alone has the present moment, and returns what it keeps.
func (h *historian) caughtUp() (kept []archive.Stretch) {
	h.t.Helper()
	now := archive.Stamp(time.Now())
	testrig.Until(h.t, "an archive that is up to date", func() bool {
		history, err := h.archive.History(h.t.Context())
		if err == nil {
			kept = history.Kept()
		}
		return err == nil && history.Newest() >= now
	})
	return kept
}

// auditInstants checks instants all through some stretches: every trader is in one place, and no parcel dangles.
func (h *historian) auditInstants(kept []archive.Stretch) {
	h.t.Helper()
	const samples = 40
	for _, stretch := range kept {
		for i := range uint64(samples + 1) {
			stamp := stretch.From + (stretch.Through-stretch.From)*i/samples
			var regions []*shard.Contents
			state := must(h.archive.At(h.t.Context(), stamp))
			if !h.worldIn(state).Populated && stretch == kept[0] && i < samples {
				continue // History begins before the world does.
			}
			for log, err := range state.Regions(h.t.Context()) {
				regions = append(regions, must(shard.Inspect(must(log, err).Key, log.Seq, log.Records)))
			}
			if audit := shard.NewAudit(regions); len(audit.Problems) > 0 || len(audit.Entities) != traders {
				h.t.Fatalf("at %s there are %d traders, and %v", archive.Format(stamp), len(audit.Entities), audit.Problems)
			}
			h.auditExport(state)
		}
	}
}

func (h *historian) worldIn(state *archive.State) (record worldrecord.Record) {
	if stored := must(state.Record(h.t.Context(), worldrecord.Prefix+"w")); stored != nil {
		must(0, json.Unmarshal(stored, &record))
	}
	return record
}

// auditExport checks that the export of an instant has each trader once, and every coin in a wallet or on its way.
func (h *historian) auditExport(state *archive.State) {
	h.t.Helper()
	lines := must(h.viewOf(state).Export(h.t.Context(), "w"))
	defer lines.Close()
	var count, coins int64
	for line := range lines.Lines() {
		var d struct {
			document
			Value struct{ Amount int64 }
		}
		must(0, json.Unmarshal(line.JSON, &d))
		if coins += d.Components.Wallet.Coins + d.Value.Amount; !d.UUID.IsZero() {
			count++
		}
	}
	if count != traders || coins != traders*startCoins {
		h.t.Fatalf("the export at %s has %d traders and %d coins", archive.Format(state.Stamp()), count, coins)
	}
}

// viewOf needs no node.
func (h *historian) viewOf(state *archive.State) past.View {
	file := must(worldfile.Parse("world.json", []byte(h.files[0]), h.game(), worldfile.Overrides{}))
	hosted := engine.NewChangingUniverse(func() []*world.World { return []*world.World{file.World} }, nil)
	return past.View{State: state, Game: file.World.Game(), Hosted: hosted}
}

func (h *historian) viewAt(instant time.Time) past.View {
	return must(insist(h.rig, func(ctx context.Context, n *actors.Node) (past.View, error) { return n.At(ctx, instant) }))
}

// auditGrants checks that an instant has just the writes that had been acknowledged.
func (h *historian) auditGrants(instant time.Time, granted [traders]int) {
	h.t.Helper()
	h.auditView(h.viewAt(instant), granted)
}

func (h *historian) auditView(view past.View, granted [traders]int) {
	h.t.Helper()
	for n, want := range granted {
		var d document
		must(0, json.Unmarshal(must(view.Entity(h.t.Context(), refOf(n))).JSON, &d))
		if d.UUID != refOf(n) || d.Meta.XP != want {
			h.t.Errorf("trader %d had %d xp, and not %d", n, d.Meta.XP, want)
		}
	}
}

// moment returns one between two writes, far enough from both for the nodes' clocks to agree on that.
func (h *historian) moment() (time.Time, [traders]int) {
	time.Sleep(50 * time.Millisecond)
	defer time.Sleep(50 * time.Millisecond)
	return time.Now(), h.granted
}

// folding makes a trader's region outgrow its log a few times, so that snapshots replace it.
func (h *historian) folding(n int) {
	for i := range 8 {
		cargo := `{"Padding": "` + strings.Repeat(string(rune('a'+i)), 30_000) + `"}`
		must(h.write(id(n), wire.Edit{Verb: wire.PutComponent, Name: "Cargo", Body: []byte(cargo)}))
		must(0, h.grant(n))
	}
}

func TestDeadNodesLastCommitsReachTheArchive(t *testing.T) {
	t.Parallel()
	h := withHistory(plainRig(t), anHour)
	nodes := h.start("a", "b", "c")
	h.caughtUp()
	h.outlet("a").stuck.Store(true)
	h.busy(func() { h.folding(0) })
	instant, granted := h.moment()
	h.busy(func() { h.folding(0); nodes[0].Kill() })
	h.busy(func() { must(0, nodes[1].Stop(t.Context(), true)); h.start("d") })
	kept := h.caughtUp()
	if len(kept) != 1 {
		t.Fatalf("history is not in one stretch: %v", kept)
	}
	h.auditInstants(kept)
	h.auditGrants(instant, granted)
	h.auditGrants(h.moment())
	h.audit()
	h.verify()
}

func TestHistoryOfEmptyStorageOutlivesNodesThatArchivedNothing(t *testing.T) {
	t.Parallel()
	h := withHistory(plainRig(t), anHour)
	h.outlet("a").stuck.Store(true)
	node := h.start("a")[0]
	must(0, h.grant(1))
	first, granted := h.moment()
	must(node.Pause(t.Context(), "w"))
	paused, _ := h.moment()
	must(node.Resume(t.Context(), "w"))
	node.Kill()
	h.start("b")
	kept := h.caughtUp()
	if len(kept) != 1 {
		t.Fatalf("history is not in one stretch: %v", kept)
	}
	h.auditInstants(kept)
	h.auditGrants(first, granted)
	for instant, want := range map[time.Time]bool{first: false, paused: true, time.Now(): false} {
		if got := h.worldIn(h.viewAt(instant).State).Clock.Paused; got != want {
			t.Errorf("at %v, paused is %t", instant, got)
		}
	}
}

func TestStuckArchiveStallsNothingAndLosesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	h := withHistory(fileRig(t, dir), anHour)
	node := h.start("a")[0]
	h.caughtUp()
	h.outlet("a").stuck.Store(true)
	h.busy(func() { h.folding(1) })
	instant, granted := h.moment()
	h.folding(1)
	if _, behind, _ := node.History(t.Context()); behind < time.Since(instant)-time.Second/10 {
		t.Errorf("the archive is said to be only %v behind", behind)
	}
	node.Kill()
	h.outlet("a").stuck.Store(false)
	h.start("b")
	h.auditInstants(h.caughtUp())
	h.auditGrants(instant, granted)
}

func TestStorageDropsReplacedRecordsOnceTheyAreArchived(t *testing.T) {
	t.Parallel()
	for name, r := range map[string]*rig{"file": fileRig(t, t.TempDir()), "redis": plainRig(t)} {
		var storage cluster.Storage
		r.wrap = func(s cluster.Storage) cluster.Storage { storage = s; return s }
		h := withHistory(r, anHour)
		h.start("a")
		h.caughtUp()
		h.outlet("a").stuck.Store(true)
		h.folding(2)
		replaced := func() (count int) {
			for _, info := range must(storage.List(t.Context())) {
				for i, record := range must(storage.Read(t.Context(), info.Fence.Region)).Records {
					if must(shard.ReadHeader(info.Fence.Region, record)).Snapshot && i > 0 {
						count++
					}
				}
			}
			return count
		}
		if replaced() == 0 {
			t.Errorf("%s has dropped records that are not archived", name)
		}
		h.outlet("a").stuck.Store(false)
		testrig.Until(t, "short logs in "+name, func() bool { return replaced() == 0 })
		h.audit()
	}
}

func TestHistoryHasAGapWhereItCouldNotBeKept(t *testing.T) {
	t.Parallel()
	for name, breakOff := range map[string]func(*historian, *actors.Node){
		"storage goes back": func(h *historian, _ *actors.Node) { must(0, h.storage.Halt(t.Context(), "a test")) },
		"a node runs with no archive": func(h *historian, node *actors.Node) {
			must(0, node.Stop(t.Context(), false))
			configure := h.configure
			h.configure = nil
			node = h.start("b")[0]
			must(0, errors.Join(h.grant(3), node.Stop(t.Context(), false)))
			h.configure = configure
			h.start("c")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := withHistory(fileRig(t, t.TempDir()), anHour)
			node := h.start("a")[0]
			h.caughtUp()
			breakOff(h, node)
			must(0, h.grant(4))
			kept := h.caughtUp()
			if len(kept) != 2 || !kept[1].Gap {
				t.Fatalf("history has no gap: %v", kept)
			}
			_, err := h.archive.At(t.Context(), kept[0].Through+1)
			if causeOf(err) != wire.Absent || !strings.Contains(err.Error(), archive.Format(kept[1].From)) {
				t.Errorf("an instant in the gap: %v", err)
			}
			h.auditInstants(kept)
			h.auditGrants(h.moment())
		})
	}
}

func TestOldHistoryIsThinnedAndTheRestStillReads(t *testing.T) {
	t.Parallel()
	h := withHistory(fileRig(t, t.TempDir()), archive.Retention{Instants: 2 * time.Second})
	node := h.start("a")[0]
	first := h.caughtUp()[0]
	h.busy(func() {
		testrig.Until(t, "thinning", func() bool { return h.caughtUp()[0].From > first.Through })
	})
	must(0, node.Stop(t.Context(), false)) // or it would go on thinning what is being read
	h.auditView(h.viewOf(must(h.archive.At(t.Context(), archive.Latest))), h.granted)
	history := must(h.archive.History(t.Context()))
	h.auditInstants(history.Kept())
	if _, problems, err := h.archive.Verify(t.Context()); err != nil || len(problems) > 0 {
		t.Errorf("verifying: %v, %v", problems, err)
	}
}

func TestWorldAtRestAddsNothingToTheArchive(t *testing.T) {
	t.Parallel()
	r := fileRig(t, t.TempDir())
	r.files = []string{`{"Name": "w", "Entities": [{"Components": {"Wallet": {}, "Transform": {}}}]}`}
	h := withHistory(r, anHour)
	node := h.start("a")[0]
	testrig.Until(t, "sleep", func() bool { return len(node.Status(t.Context()).Regions) == 0 })
	h.caughtUp()
	before := must(h.archive.History(t.Context()))
	h.caughtUp()
	h.caughtUp()
	if after := must(h.archive.History(t.Context())); after.Bytes() != before.Bytes() {
		t.Errorf("it grew from %d bytes to %d", before.Bytes(), after.Bytes())
	}
}

func TestNodeRefusesAnotherClustersArchive(t *testing.T) {
	t.Parallel()
	h := withHistory(fileRig(t, t.TempDir()), anHour)
	h.start("a")
	h.caughtUp()
	other := fileRig(t, t.TempDir())
	other.configure = h.configure
	_, err := other.tryStart(t.Context(), "b")
	if !errors.Is(err, archive.ErrForeign) || !strings.Contains(err.Error(), "another cluster") {
		t.Errorf("starting: %v", err)
	}
	if names := must(other.storage.Names(t.Context())); len(names) > 0 {
		t.Errorf("the node has stored %v", names)
	}
}
