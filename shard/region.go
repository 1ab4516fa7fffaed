package shard

import (
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/world"
)

const (
	// maxLag is how many ticks a region catches up on. Further behind, it skips ahead.
	maxLag = 5
	// maxBacklog bounds the bytes in a region's outbox, and those that it has received and not committed.
	maxBacklog = 64 << 20
	// maxWaiting bounds the parcels that a region holds for later.
	maxWaiting = 1 << 20
	// sleepAfter is how long an idle region stays loaded. It must outlast [InquiryLimit].
	sleepAfter = 10 * time.Second
)

// Config is what a region needs besides its stored log.
type Config struct {
	Game *world.Game
	// Universe holds the worlds that the cluster runs, and knows who is connected.
	Universe *world.Universe
	// NetworkID returns a network id that has never been used.
	NetworkID func() uint64
	// Sample, if set, is called for each crossing that no caller caused, and returns a trace for it or "".
	Sample func() string
	// Finished, if set, is told of each step of a tick as it ends.
	Finished func(step string)
	// PlayerGrace, unless zero, replaces [DefaultPlayerGrace].
	PlayerGrace time.Duration
	// Date, if set, returns the time that the cluster's nodes agree on, by which a [Clock] is read and orders expire.
	// The times that a region is given then only measure durations.
	Date func() time.Time
}

// Region is one region under the real-time clock. One goroutine at a time may use it.
type Region struct {
	config Config
	key    region.Key
	world  *world.World // nil in the cluster's own homes and in a dormant region, as is patch
	patch  engine.Patch
	// dormant is nil unless the region is of a world that is not hosted.
	dormant *dormant

	clock Clock
	tick  int64 // the last tick that has run
	now   time.Time
	// loaded is when this owner took the region. What happened before it left no trails.
	loaded time.Time
	// stirred is when anything last reached, left or happened in the region.
	stirred time.Time
	// activity counts the parcels of the game that the region has routed. A pause is complete when no count moves.
	activity uint64

	saver
	mailroom
	channels map[region.Key]*channel
	// busy holds the channels that have something to send, to commit or to hear back about.
	busy    []*channel
	early   []Envelope // from regions that have run a tick which this one has not
	backlog int        // bytes in the outbox
	trails  map[ecs.Ref]trail
	// followed holds the residents that were looked up from afar, and until when their moves are reported.
	followed map[ecs.Ref]time.Time
	ledger   map[OrderKey]*entry
	vault    map[ecs.Ref]*offline
	ahead    map[ecs.Ref]heldInputs

	// landed is set when writes have changed blocks since the neighbours were last shown them.
	landed bool
	// changed is set when the patch may show its neighbours something new.
	changed  bool
	greeted  bool
	advanced bool // since the last Ready
	swept    time.Time
	ready    Ready
}

// Ticket is the caller's own name for a request, which the [Reply] repeats.
type Ticket uint64

func newRegion(config Config, key region.Key, now time.Time) *Region {
	r := &Region{
		config: config, key: key, now: now, loaded: now, stirred: now, swept: now,
		channels: map[region.Key]*channel{}, trails: map[ecs.Ref]trail{}, followed: map[ecs.Ref]time.Time{},
		ledger: map[OrderKey]*entry{}, vault: map[ecs.Ref]*offline{}, ahead: map[ecs.Ref]heldInputs{},
	}
	r.lost, r.metaSums = map[ecs.Ref]*search{}, map[ecs.Ref]uint64{}
	if key.World != "" && r.hosts(key) {
		r.world = config.Universe.World(key.World)
		r.patch = engine.NewPatch(r.world, key.ID, engine.PatchConfig{
			NetworkID: config.NetworkID, Durable: true, Finished: config.Finished,
		})
		r.patch.SetUniverse(config.Universe)
	}
	return r
}

// Patch returns the region's contents, for reading only. It is nil in the cluster's own homes, and if
// the region's world is not in the Universe.
func (r *Region) Patch() engine.Patch { return r.patch }

// Advance tells the region the time, and runs one tick if one is due. Call it at each tick, and at least ten times a
// second. The other inputs happen at the time last given here or to [Region.SetTime].
func (r *Region) Advance(now time.Time, clock Clock) {
	r.now, r.advanced = now, true
	if r.closing != 0 {
		return
	}
	clock = clock.At(r.date())
	if clock.Version != r.clock.Version || clock.Hold != r.clock.Hold {
		r.reconsider()
		r.changed = true
	}
	r.clock = clock
	if r.patch != nil {
		r.patch.SetPaused(clock.Paused)
		r.runDueTick()
		r.receiveEarly()
	}
	r.repeatSearches()
	r.wantCommit = r.wantCommit || r.unacknowledged > 0
	if now.Sub(r.swept) >= time.Second {
		r.swept = now
		r.forgetTrails()
		r.forgetHandled()
		r.forgetOrders()
		r.forgetInputs()
		r.countSilence()
		r.sleepIfIdle()
	}
}

// SetTime tells the region the time, and does nothing else.
func (r *Region) SetTime(now time.Time) { r.now = now }

// date returns the time for whatever is stored, or is compared with another node's.
func (r *Region) date() time.Time {
	if r.config.Date == nil {
		return r.now
	}
	return r.config.Date()
}

func (r *Region) runDueTick() {
	due := r.clock.Due(r.date())
	if due <= r.tick {
		return
	}
	r.route()
	idle, wakeAt := r.patch.Idle()
	if idle && len(r.later) == 0 && (wakeAt == 0 || wakeAt > due) {
		r.setTick(due)
		return
	}
	r.stirred = r.now
	if r.backlog > maxBacklog || r.crowded() {
		// Messages are still handled, or two full regions would wait for each other for ever.
		r.handleMessages()
		return
	}
	if lag := due - r.tick; lag > maxLag {
		r.ready.Skipped += lag - 1
		r.setTick(due - 1)
	}
	r.deliver()
	r.tick++
	r.patch.Tick(r.tick)
	r.collect(cause{})
	r.noteBoarders()
	r.reconsider()
	r.ready.Ticked++
	r.ready.Behind = due > r.tick
}

func (r *Region) setTick(tick int64) {
	r.tick = tick
	r.patch.SetTick(tick)
}

// resting reports whether the world is paused and this region has reached the pause.
func (r *Region) resting() bool { return r.clock.Paused && r.tick >= r.clock.Tick }

// Release stops the region and saves all of it, for another owner. Transient data is saved only for a handover.
func (r *Region) Release(handover bool) {
	if r.closing == 0 {
		r.route()
		r.closing, r.keepTransient = Released, handover
	}
}

func (r *Region) sleepIfIdle() {
	if r.dormant != nil && r.now.Sub(r.stirred) >= sleepAfter && r.drained() && len(r.busy) == 0 {
		r.closing = Asleep
	}
	if r.patch == nil || r.now.Sub(r.stirred) < sleepAfter || r.waiting > 0 || len(r.busy) > 0 {
		return
	}
	// World-wide state must be announced to nodes that join, and a player's silence must be counted.
	if engine.Shares(r.world) && r.key.ID == region.Home(0) || r.patch.HasPlayers() {
		return
	}
	// What operators must hear of is reported only by a region that is awake.
	if r.patch.DeadLetters() > 0 || r.unreadable() != nil {
		return
	}
	soon := r.tick + int64(r.clock.Rate)*int64(sleepAfter/time.Second)
	if idle, wakeAt := r.patch.Idle(); idle && (wakeAt == 0 || wakeAt > soon) {
		r.closing, r.keepTransient = Asleep, true
	}
}
