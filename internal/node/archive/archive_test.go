package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/objects"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// These tests keep the history of one named record, under a clock that they can move on. Package actors has those with
// regions, and with several nodes.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// disk is a store that can be down, or full.
type disk struct {
	objects.Memory
	down, full atomic.Bool
}

func (d *disk) Put(ctx context.Context, name string, data []byte) error {
	if d.down.Load() {
		return errors.New("it is down")
	} else if d.full.Load() {
		return objects.ErrFull
	}
	return d.Memory.Put(ctx, name, data)
}

func (d *disk) Delete(ctx context.Context, name string) error {
	d.full.Store(false)
	return d.Memory.Delete(ctx, name)
}

type rig struct {
	*Copier
	t       *testing.T
	disk    *disk
	archive Archive
	ahead   atomic.Int64
	// writes has each value of the record, and a stamp between its write and the next.
	writes []write
}

type write struct {
	value []byte
	after uint64
}

var morning = time.Date(2030, 1, 1, 9, 30, 0, 0, time.UTC)

func newRig(t *testing.T, keep Retention, round time.Duration) *rig {
	t.Parallel()
	r := &rig{t: t, disk: &disk{}}
	r.archive = Archive{r.disk}
	r.ahead.Store(int64(time.Until(morning)))
	r.Copier = r.start(r.newStorage(), Config{Archive: r.archive, Keep: keep, Round: round})
	r.catchUp()
	return r
}

func (r *rig) newStorage() cluster.Storage {
	storage := must(cluster.OpenFile(r.t.TempDir()))
	r.t.Cleanup(func() { storage.Close() })
	return storage
}

// start starts the only node of a cluster.
func (r *rig) start(storage cluster.Storage, config Config) *Copier {
	id := fmt.Sprint(rand.Uint64())
	c := NewCopier(r.t.Context(), storage, config, Node{
		ID: id, Cluster: "test", Log: slog.New(slog.DiscardHandler), Peers: func() []string { return []string{id} },
		Now: func() time.Time { return time.Now().Add(time.Duration(r.ahead.Load())) },
	})
	r.t.Cleanup(c.Wait)
	must(0, c.Join(r.t.Context()))
	c.Run()
	return c
}

const usualRound = 100 * time.Millisecond

// write gives the record so many random bytes, and returns an instant at which it has them.
func (r *rig) write(size int) uint64 {
	value := make([]byte, size)
	must(rand.NewChaCha8([32]byte{byte(len(r.writes))}).Read(value))
	must(r.Swap(r.t.Context(), "note", must(r.Get(r.t.Context(), "note")), value))
	r.writes = append(r.writes, write{value, r.now()})
	return r.writes[len(r.writes)-1].after
}

func (r *rig) until(what string, done func(*History) bool) (h *History) {
	r.t.Helper()
	testrig.Until(r.t, what, func() bool {
		h, _ = r.archive.History(r.t.Context())
		return h != nil && done(h)
	})
	return h
}

func (r *rig) catchUp() *History {
	r.t.Helper()
	now := r.now()
	return r.until("an archive that is up to date", func(h *History) bool { return h.Newest() >= now })
}

// expect checks that an instant has the last value to be written before it.
func (r *rig) expect(stamp uint64) {
	r.t.Helper()
	var want []byte
	for _, w := range r.writes {
		if w.after <= stamp {
			want = w.value
		}
	}
	state, err := r.archive.At(r.t.Context(), stamp)
	if err != nil {
		r.t.Errorf("at %s: %v", Format(stamp), err)
	} else if !bytes.Equal(must(state.Record(r.t.Context(), "note")), want) {
		r.t.Errorf("at %s the record has another value", Format(stamp))
	}
}

func (r *rig) expectAbsent(stamp uint64) {
	r.t.Helper()
	_, err := r.archive.At(r.t.Context(), stamp)
	if refusal, ok := errors.AsType[*wire.Refusal](err); !ok || refusal.Cause != wire.Absent ||
		!strings.Contains(refusal.Detail, Format(stamp)) {
		r.t.Errorf("at %s, which should not be kept: %v", Format(stamp), err)
	}
}

// settle waits until the store has just the objects that the manifest names, and all of those are sound.
func (r *rig) settle() {
	r.t.Helper()
	testrig.Eventually(r.t, "old objects to go", func() error {
		named, problems, err := r.archive.Verify(r.t.Context())
		if stored := len(must(r.disk.List(r.t.Context(), seriesFolder))); int64(stored) != named {
			err = fmt.Errorf("there are %d objects, and %d are named", stored, named)
		}
		return errors.Join(append(problems, err)...)
	})
}

func TestOldHistoryThinsToHoursAndThenToDays(t *testing.T) {
	r := newRig(t, Retention{Instants: 2 * time.Hour, Hourly: 12 * time.Hour, Daily: 2 * day}, usualRound)
	for range 14 { // until 07:30 on the fourth day
		r.write(10)
		r.ahead.Add(int64(5 * time.Hour))
		last := r.now() / uint64(time.Hour.Microseconds()) * uint64(time.Hour.Microseconds())
		r.until("the last hour's snapshot", func(h *History) bool {
			snap := h.Spans[0].snapshotBefore(Latest)
			return snap != nil && snap.Until >= last
		})
	}
	recent, hour := r.write(10), func(n int) uint64 { return Stamp(morning.Truncate(day).Add(time.Duration(n) * time.Hour)) }
	r.catchUp()
	r.until("thinning", func(h *History) bool { return h.Spans[0].From >= hour(72) && h.Kept()[0].From > hour(24) })
	r.settle()
	r.expect(recent)
	r.expect(before(recent, 110*time.Minute))
	for _, n := range []int{48, 68, 69, 70, 71, 72, 73, 74, 75, 76, 77} {
		r.expect(hour(n))
	}
	for _, n := range []int{10, 24, 40, 56, 62} {
		r.expectAbsent(hour(n))
	}
	r.expectAbsent(r.writes[12].after)
}

func TestArchiveStaysWithinItsSizeAndKeepsTheNewest(t *testing.T) {
	const size = 400_000
	r := newRig(t, Retention{Instants: day, Bytes: size}, usualRound)
	r.write(size / 8)
	slow := must(r.archive.At(t.Context(), r.catchUp().Newest()))
	for range 11 {
		r.write(size / 8)
		r.catchUp()
	}
	r.until("thinning", func(h *History) bool { return h.Bytes() <= size })
	r.settle()
	r.expectAbsent(r.writes[0].after)
	if err := slow.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "as old history") {
		t.Errorf("a reader of an instant that has gone meanwhile got: %v", err)
	}
	r.expect(r.writes[11].after)

	r.write(2 * size)
	r.catchUp()
	r.until("thinning", func(h *History) bool {
		oldest := h.Spans[0].snapshotBefore(h.Spans[0].From)
		return oldest != nil && oldest.Size.Bytes > size
	})
	r.expect(r.catchUp().Newest())
}

func TestFullDiskIsRelievedByDeletingWhatIsOld(t *testing.T) {
	r := newRig(t, Retention{Instants: time.Hour}, usualRound)
	first := r.write(10)
	r.ahead.Add(int64(20 * time.Minute))
	r.until("a snapshot", func(h *History) bool { return len(h.Spans[0].Snapshots) > 0 })
	r.disk.full.Store(true)
	r.ahead.Add(int64(2 * time.Hour))
	last := r.write(10)
	if kept := r.catchUp().Kept(); len(kept) != 1 {
		t.Errorf("history is not in one stretch: %v", kept)
	}
	r.expect(last)
	r.expectAbsent(first)
}

func TestArchiveThatIsDownForTooLongLeavesAGap(t *testing.T) {
	r := newRig(t, Retention{Instants: time.Hour}, 10*time.Millisecond)
	first := r.write(10)
	r.catchUp()
	r.disk.down.Store(true)
	lost := r.write(10)
	testrig.Until(t, "the node to give up", func() bool { return r.queue.current() == nil })
	r.write(10)
	if r.Behind() < maxRounds*r.config.Round {
		t.Errorf("it is said to be only %v behind", r.Behind())
	}
	r.disk.down.Store(false)
	h := r.catchUp()
	if kept := h.Kept(); !kept[len(kept)-1].Gap {
		t.Errorf("history has no gap: %v", kept)
	}
	r.expect(first)
	r.expectAbsent(lost)
	r.expect(h.Newest())
}

func TestBacklogEndsASpanOnlyIfItIsInMemoryOrOld(t *testing.T) {
	uploaded := &stint{held: []round{{bytes: maxBacklog + 1}}}
	if uploaded.tooFarBehind(10*time.Second, DefaultRound) || !uploaded.tooFarBehind(time.Minute, DefaultRound) {
		t.Error("what is uploaded must count after a minute, and not after 10 s")
	}
	if waiting := (&stint{round: round{bytes: 1}, sending: maxBacklog}); !waiting.tooFarBehind(0, DefaultRound) {
		t.Error("what is in memory must count at once")
	}
}

func TestAnyDamageIsFoundAndNamed(t *testing.T) {
	r, ctx := newRig(t, Retention{Instants: time.Hour}, usualRound), t.Context()
	for _, size := range []int{3 * firstRead, 100} {
		r.write(size)
		r.catchUp()
	}
	r.Leave(ctx)
	r.Wait()
	names := must(r.disk.List(ctx, seriesFolder))
	for i, name := range append(slices.Clone(names), manifestName) {
		sound := must(r.disk.Get(ctx, name, 0, maxManifest))
		another := must(r.disk.Get(ctx, names[(i+1)%len(names)], 0, maxManifest))
		damaged := [][]byte{{}, sound[:5], sound[:len(sound)-1], another}
		if name != manifestName {
			damaged = append(damaged, nil)
		}
		for at := 0; at < len(sound); at += 1 + at/16 {
			damaged = append(damaged, slices.Concat(sound[:at], []byte{sound[at] ^ 1}, sound[at+1:]))
		}
		for _, data := range damaged {
			if must(0, r.disk.Put(ctx, name, data)); data == nil {
				must(0, r.disk.Delete(ctx, name))
			}
			_, problems, err := r.archive.Verify(ctx)
			if err = errors.Join(append(problems, err)...); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), name) {
				t.Fatalf("with %d of the %d bytes of %s: %v", len(data), len(sound), name, err)
			}
		}
		must(0, r.disk.Put(ctx, name, sound))
	}
	r.settle()
}

func TestEntriesOfAnySizeComeBackFromSegments(t *testing.T) {
	a, random := Archive{&objects.Memory{}}, rand.New(rand.NewPCG(1, 1))
	out, sizes := a.newSeries("a"), []int{0, 1, 900, blockSize/4 - 1, blockSize / 4, blockSize, 2 * blockSize}
	var want [][]byte
	for n := range 200 {
		want = append(want, bytes.Repeat([]byte{byte(n)}, sizes[random.IntN(len(sizes))]))
		must(0, out.add(t.Context(), entry{recordKey(fmt.Sprint(n)), version{seq: 1}, want[n]}))
	}
	must(0, out.flush(t.Context(), 0))
	var got [][]byte
	for part, err := range a.segments(t.Context(), "a", 0, out.end.Segments) {
		for _, e := range must(part, err).entries {
			got = append(got, must(e.data(t.Context())))
		}
	}
	if out.end.Segments < 2 || !slices.EqualFunc(got, want, bytes.Equal) {
		t.Errorf("%d entries in %d segments came back changed", len(got), out.end.Segments)
	}
}

func TestLostManifestIsWrittenAgain(t *testing.T) {
	r := newRig(t, Retention{Instants: time.Hour}, usualRound)
	first := r.write(10)
	r.catchUp()
	must(0, r.disk.Delete(t.Context(), manifestName))
	r.catchUp()
	r.expect(first)
}

func TestWriteThatALateJoinerUndidStaysUndone(t *testing.T) {
	t.Parallel()
	r, ctx := &rig{t: t, archive: Archive{&objects.Memory{}}}, t.Context()
	storage, config := r.newStorage(), Config{Archive: r.archive, Keep: Retention{Instants: time.Hour}}
	must(storage.Swap(ctx, "older", nil, []byte("than its history")))
	late := NewCopier(ctx, storage, config, Node{
		ID: "b", Log: slog.New(slog.DiscardHandler), Now: time.Now, Peers: func() []string { return nil },
	})
	t.Cleanup(late.Wait)
	must(0, late.Join(ctx))
	r.Copier = r.start(storage, config)
	testrig.Until(t, "a span", func() bool { return r.queue.current() != nil })
	r.write(10)
	must(late.Swap(ctx, "note", r.writes[0].value, nil))
	r.writes = nil
	late.Run()
	r.expect(r.catchUp().Newest())
}

func TestCopyAndOriginalNeverShareAnArchive(t *testing.T) {
	r, ctx := newRig(t, Retention{Instants: time.Hour}, usualRound), t.Context()
	restored := func() cluster.Storage {
		storage := r.newStorage()
		must(0, r.archive.Inherit(ctx, storage))
		return storage
	}
	expectForeign := func(storage cluster.Storage, why string) {
		t.Helper()
		if err := r.archive.Check(ctx, storage); !errors.Is(err, ErrForeign) || !strings.Contains(err.Error(), why) {
			t.Errorf("want %q, got %v", why, err)
		}
	}
	patient := r.config
	patient.Round = DefaultRound
	early := r.start(restored(), patient)
	r.catchUp()
	r.catchUp()
	if expectForeign(early, "has gone on writing"); early.queue.current() != nil {
		t.Error("a copy has begun to write beside the original")
	}

	original := r.Copier
	original.Leave(ctx)
	original.Wait()
	r.Copier = r.start(restored(), r.config)
	r.catchUp()
	expectForeign(original, "was restored from it")
}

// rawCopy returns storage with the register that the rig's has now.
func (r *rig) rawCopy() cluster.Storage {
	copied, ctx := r.newStorage(), r.t.Context()
	must(copied.Swap(ctx, registerName, nil, must(r.Get(ctx, registerName))))
	return copied
}

func TestRawCopyOfRunningStorageIsRefusedTheArchiveForGood(t *testing.T) {
	r, ctx := newRig(t, Retention{Instants: time.Hour}, usualRound), t.Context()
	copied, patient := r.rawCopy(), r.config
	patient.Round = DefaultRound
	written := r.write(10)
	r.catchUp()
	r.catchUp()
	copier := r.start(copied, patient)
	refused := func() bool {
		err := r.archive.Check(ctx, copied)
		return errors.Is(err, ErrForeign) && strings.Contains(err.Error(), "this is a copy of")
	}
	testrig.Until(t, "the copy to be refused", refused)
	if _, err := copier.At(ctx, written); !errors.Is(err, ErrForeign) {
		t.Errorf("reading the past in the copy: %v", err)
	}
	if kept := r.catchUp().Kept(); len(kept) != 1 {
		t.Errorf("the original's history is not in one stretch: %v", kept)
	}
	r.Leave(ctx)
	if r.expect(written); !refused() {
		t.Error("the copy may have the archive once the original has stopped")
	}
}

func TestOlderCopyOfStorageGoesOnWithAnArchiveThatNobodyWrites(t *testing.T) {
	r := newRig(t, Retention{Instants: time.Hour}, usualRound)
	copied := r.rawCopy()
	written := r.write(10)
	r.Leave(t.Context())
	r.Wait()
	r.Copier = r.start(copied, r.config)
	if kept := r.catchUp().Kept(); len(kept) != 2 || !kept[1].Gap {
		t.Errorf("history has no gap: %v", kept)
	}
	r.expect(written)
}

func TestArchiveThatHasOnlyBegunKeepsNoInstant(t *testing.T) {
	r := &register{}
	r.found("test", Stamp(morning))
	if kept := r.History.Kept(); len(kept) > 0 {
		t.Errorf("these are kept: %v", kept)
	}
}

func TestDeathLeavesAGapOnlyAfterAWriteTooLargeForTheRegister(t *testing.T) {
	t.Parallel()
	for size, stretches := range map[int]int{10: 1, maxSwapBytes: 2} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			r := newRig(t, Retention{Instants: time.Hour}, usualRound)
			r.disk.down.Store(true)
			first := r.write(size)
			r.write(size + 1)
			r.end()
			r.Wait()
			r.disk.down.Store(false)
			r.Copier = r.start(r.Storage, r.config)
			h := r.catchUp()
			if r.expect(h.Newest()); len(h.Kept()) != stretches {
				t.Errorf("these are kept: %v", h.Kept())
			} else if stretches == 1 {
				r.expect(first)
			}
		})
	}
}

func TestRunningClusterWritesOverNoOthersManifest(t *testing.T) {
	r, ctx := newRig(t, Retention{Instants: time.Hour}, usualRound), t.Context()
	for why, takeOver := range map[string]func(*History){
		"had other storage":            func(h *History) { h.Cluster = "another" },
		"was restored from it":         func(h *History) { h.Heir = "another" },
		"a copy of this one's storage": func(h *History) { h.sign("another") },
	} {
		theirs := r.catchUp()
		takeOver(theirs)
		r.publishing.Lock()
		must(0, r.archive.publish(ctx, theirs))
		r.publishing.Unlock()
		if _, err := r.publishRegister(ctx); !errors.Is(err, ErrForeign) || !strings.Contains(err.Error(), why) {
			t.Errorf("want %q, got %v", why, err)
		}
		if !bytes.Equal(must(r.disk.Get(ctx, manifestName, 0, maxManifest)), encodeManifest(theirs)) {
			t.Errorf("%s: the manifest was replaced", why)
		}
		must(0, r.disk.Delete(ctx, manifestName))
		r.catchUp()
	}
}

func TestSweepSparesWhatWasWrittenWhileItWasFrozen(t *testing.T) {
	t.Parallel()
	a, ctx := Archive{&objects.Memory{}}, t.Context()
	named := func(d time.Duration) string { return segmentName(newFolder(Stamp(morning.Add(d)), "log"), 0) }
	stray, later := named(-2*strayLife), named(time.Minute)
	must(0, errors.Join(a.Objects.Put(ctx, stray, nil), a.Objects.Put(ctx, later, nil)))
	woken := NewCopier(ctx, nil, Config{Archive: a}, Node{Now: func() time.Time { return morning.Add(day) }})
	must(0, (&thinner{Copier: woken}).sweep(ctx, &History{Spans: []*span{{Through: Stamp(morning)}}}))
	if left := must(a.Objects.List(ctx, seriesFolder)); !slices.Equal(left, []string{later}) {
		t.Errorf("these are left: %v", left)
	}
}

func TestRegisterStaysSmallHoweverOftenSnapshotsAreTaken(t *testing.T) {
	keep, start := Retention{Instants: day, Hourly: day}, Stamp(morning)
	s := &span{From: start}
	for n := range 30 {
		s.addLog(fmt.Sprint(n), &log{End: position{Segments: 1}})
	}
	r := &register{History: History{Spans: []*span{s}}, Open: true}
	for minute := range uint64(23 * 60) {
		s.Through = start + (minute+1)*uint64(time.Minute.Microseconds())
		s.Snapshots = append(s.Snapshots, &snapshot{At: s.Through, Until: s.Through})
		keep.thin(r, s.Through)
	}
	hours := 0
	for _, snap := range s.Snapshots {
		if Time(snap.At).Minute() == 0 {
			hours++
		}
	}
	if s.From != start || hours != 23 || len(s.Snapshots) > 60 || s.snapshotBefore(Latest).At != s.Through {
		t.Errorf("there are %d snapshots from %s on, %d of them hourly", len(s.Snapshots), Format(s.From), hours)
	}
}
