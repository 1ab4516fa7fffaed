package rewind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/node/pause"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/timeline"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// ErrSpoilt reports that an attempt cannot be finished, and another is needed.
var ErrSpoilt = errors.New("the attempt must start again")

// Config is what an attempt works with.
type Config struct {
	Storage Storage
	Archive Archive
	Game    *world.Game
	// EditClock returns a named record with its world's clock edited, or as it is if it is not a world's.
	EditClock func(name string, record []byte, edit func(world string, clock *shard.Clock)) ([]byte, error)
}

// Step is some calls of storage. After an error it may be repeated, unless that is [ErrSpoilt] or cluster.ErrRewound.
type Step struct {
	Do func(context.Context) error
	// Bytes is about how much memory it holds until it is done.
	Bytes int
}

// Stage is steps that may be taken in any order, or all at once. It is read once, when every step of the stage before
// it has succeeded.
type Stage iter.Seq[Step]

// Attempt is one try at finishing a rewind.
type Attempt struct {
	Config
	// found is how the store stood before the claim, and now is the cluster's time then.
	found timeline.Status
	now   uint64

	intention            Intention
	timeline, generation uint64
	enrolled             []region.Key
	// records holds the named ones, with nil for those to delete.
	records map[string][]byte

	mu sync.Mutex
	// These sum up the regions that have been created.
	regions  int
	lastID   uint64
	lastTick map[string]int64
}

// NewAttempt returns one on a store that was just found to be in the middle of a rewind.
func NewAttempt(config Config, found timeline.Status, now time.Time) *Attempt {
	return &Attempt{Config: config, found: found, now: uint64(max(now.UnixMicro(), 0)), lastTick: map[string]int64{}}
}

// Stages returns the whole of the attempt. The archive is read under ctx.
func (a *Attempt) Stages(ctx context.Context) []Stage {
	return []Stage{
		only(a.claim),
		only(a.list),
		a.eachEnrolled(a.Storage.Fence),
		only(a.seal),
		// From here on the old state is only in the archive.
		a.eachEnrolled(a.Storage.Erase),
		only(a.Storage.Clear),
		a.createRegions(ctx),
		only(a.readRecords),
		a.writeRecords,
		only(a.skipIDs),
		only(a.open),
	}
}

func only(do func(context.Context) error) Stage {
	return func(yield func(Step) bool) { yield(Step{Do: do}) }
}

func spoilt(cause error) error { return fmt.Errorf("%w: %w", ErrSpoilt, cause) }

// claim starts a timeline of the attempt's own, which shuts out whoever was making another.
func (a *Attempt) claim(ctx context.Context) error {
	intention, err := Decode(a.found.Intention)
	if err != nil {
		return spoilt(err)
	}
	a.intention, a.timeline = intention, a.found.Timeline
	return a.moveTo(ctx, max(a.now, shard.EarliestTimeline(intention.To)))
}

func (a *Attempt) moveTo(ctx context.Context, least uint64) error {
	next := max(least, a.timeline+2)
	if err := a.Storage.Claim(ctx, a.timeline, next); err != nil {
		return spoilt(err) // If it landed, a repeat could not tell that from another's.
	}
	a.timeline = next
	return nil
}

// list reads what the attempt before this one left. That may have gone on until the very moment of the claim.
func (a *Attempt) list(ctx context.Context) error {
	status, err := a.Storage.Timeline(ctx)
	if err != nil {
		return err
	}
	if !status.Writable {
		return spoilt(errors.New("another has claimed the rewind"))
	}
	intention, err := Decode(status.Intention)
	if err != nil || intention.To != a.intention.To {
		return spoilt(cmp.Or(err, errors.New("the rewind is now to another instant")))
	}
	a.intention, a.generation = intention, status.Generation
	a.enrolled, err = a.Storage.Enrolled(ctx)
	return err
}

func (a *Attempt) eachEnrolled(do func(context.Context, region.Key) error) Stage {
	return func(yield func(Step) bool) {
		for _, key := range a.enrolled {
			if !yield(Step{Do: func(ctx context.Context) error { return do(ctx, key) }}) {
				return
			}
		}
	}
}

// seal has the archive keep the timeline that is abandoned, to its last commit, so that the rewind can be undone.
// A restore abandons none.
func (a *Attempt) seal(ctx context.Context) error {
	if a.intention.Restore {
		return a.Archive.Inherit(ctx)
	}
	sealed, err := a.intention, error(nil)
	if sealed.End == 0 {
		sealed.End, err = a.lastStamp(ctx)
	}
	if err == nil {
		sealed.End, err = a.Archive.Seal(ctx, sealed.From, sealed.End)
	}
	if err == nil {
		err = a.Storage.Intend(ctx, sealed.Encode())
	}
	if err != nil {
		return err
	}
	if a.intention = sealed; a.timeline <= sealed.End {
		return a.moveTo(ctx, sealed.End+1)
	}
	return nil
}

func (a *Attempt) lastStamp(ctx context.Context) (uint64, error) {
	heads, err := a.Storage.Heads(ctx)
	if err != nil {
		return 0, err
	}
	found, err := a.Storage.Scan(ctx) // Its stamp covers the regions that have retired.
	for _, head := range heads {
		found.Stamp = max(found.Stamp, head.Stamp)
	}
	return found.Stamp, err
}

// unread ends an attempt that could not read the archive. The instant was there when the rewind began, but may have
// been thinned out or damaged since. The next attempt then puts back the state that was abandoned.
func (a *Attempt) unread(ctx context.Context, cause error) error {
	if back := a.intention; errors.Is(cause, ErrLost) && !back.Restore && back.To != back.End {
		back.To, back.Failure = back.End, cause.Error()
		if err := a.Storage.Intend(ctx, back.Encode()); err != nil {
			return err
		}
	}
	return spoilt(cause)
}

func (a *Attempt) createRegions(ctx context.Context) Stage {
	return func(yield func(Step) bool) {
		for log, err := range a.Archive.Regions(ctx, a.intention.To) {
			step := Step{Do: func(ctx context.Context) error { return a.create(ctx, &log) }, Bytes: log.size()}
			if err != nil {
				step.Do = func(ctx context.Context) error { return a.unread(ctx, err) }
			}
			if !yield(step) {
				return
			}
		}
	}
}

// maxSleeper is the most entities in a region that stays asleep. Loading a larger one costs less than indexing it in
// storage, which its node does later, a little at a time.
const maxSleeper = 64

// create stores a region, and enters it in the catalog.
func (a *Attempt) create(ctx context.Context, log *Log) error {
	r, err := shard.Rebase(a.Game, log.Key, log.Seq, log.Records, a.timeline)
	if err != nil {
		return spoilt(err)
	} else if r.First == nil {
		return nil
	}
	var sleeper *shard.Sleeper
	if r.First.State == shard.Asleep && r.Entities <= maxSleeper {
		sleeper, _ = shard.InspectSleeper(log.Key, r.First.Seq, [][]byte{r.First.Record}) // Rebase has read it.
	} else {
		r.First.State, r.First.WakeAt = shard.Released, 0
	}
	var epoch uint64 // A region without one waits for its world to be populated, and is taken to have no players.
	if r.Ran {
		epoch = 1
	}
	if err := a.Storage.Create(ctx, r.First); err != nil {
		return err
	}
	if err := (catalog.Catalog{Table: a.Storage}).Enter(ctx, log.Key, epoch, sleeper, r.First.WakeAt); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.regions, a.lastID = a.regions+1, max(a.lastID, r.LastID)
	a.lastTick[log.Key.World] = max(a.lastTick[log.Key.World], r.Tick)
	return nil
}

// readRecords works out the named records. Each world goes on from the tick that it had, so its timers have as long to
// run as they had then.
func (a *Attempt) readRecords(ctx context.Context) error {
	names, err := a.Storage.Names(ctx)
	if err != nil {
		return err
	}
	past, err := a.Archive.Records(ctx, a.intention.To)
	if err != nil {
		return a.unread(ctx, err)
	}
	a.records = map[string][]byte{}
	for _, name := range names {
		a.records[name] = nil
	}
	restart := func(world string, clock *shard.Clock) {
		pause.Rewind(clock, time.UnixMicro(int64(a.intention.To)), a.lastTick[world])
		clock.Stamp = a.timeline
	}
	for name, record := range past {
		if a.records[name], err = a.EditClock(name, record, restart); err != nil {
			return spoilt(err)
		}
	}
	maps.DeleteFunc(a.records, func(name string, _ []byte) bool { return Timeless(name) })
	a.records[LastRecord] = a.intention.Encode()
	return nil
}

func (a *Attempt) writeRecords(yield func(Step) bool) {
	for _, name := range slices.Sorted(maps.Keys(a.records)) {
		write := func(ctx context.Context) error { return Put(ctx, a.Storage, name, a.records[name]) }
		if !yield(Step{write, len(a.records[name])}) {
			return
		}
	}
}

// Put replaces a named record, whatever it holds. With nil it deletes it.
func Put(ctx context.Context, storage Storage, name string, record []byte) error {
	for {
		old, err := storage.Get(ctx, name)
		if err != nil {
			return err
		}
		if swapped, err := storage.Swap(ctx, name, old, record); swapped || err != nil {
			return err
		}
	}
}

// skipIDs has restored storage pass over the network ids that were given out, up to the instant and since. Those since
// are unknown, so it allows as many as Redis does when it may have lost leases. A rewind leaves the count as it is.
func (a *Attempt) skipIDs(ctx context.Context) error {
	if !a.intention.Restore {
		return nil
	}
	const margin, perMillisecond = 1 << 30, 4096
	used := a.lastID + margin + perMillisecond*((a.timeline-a.intention.To)/1000)
	leased, err := a.Storage.LeaseIDs(ctx, 1)
	if err == nil && leased < used {
		_, err = a.Storage.LeaseIDs(ctx, used-leased)
	}
	return err
}

// open ends the rewind, unless storage has lost any of it, as Redis may in a failover.
func (a *Attempt) open(ctx context.Context) error {
	heads, err := a.Storage.Heads(ctx)
	if err != nil {
		return err
	}
	earlier := func(h Head) bool { return h.Timeline != a.timeline }
	if len(heads) != a.regions || slices.ContainsFunc(heads, earlier) {
		return spoilt(fmt.Errorf("storage has %d regions, and they are not the %d that were written", len(heads), a.regions))
	}
	if err := (catalog.Catalog{Table: a.Storage}).MarkBuilt(ctx, a.generation); err != nil {
		return err
	}
	if err := a.Storage.Open(ctx, a.generation); err != nil {
		return spoilt(err) // If it landed, there is nothing left to start again.
	}
	return nil
}
