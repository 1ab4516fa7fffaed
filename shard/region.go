package shard

import (
	"fmt"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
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
	// Drowsy, if set, is asked once a second while a region of a world would go to sleep. It may put that off.
	Drowsy func() (sleep bool)
	// Exports, if set, returns how many exports are reading a world's logs. Each of them reads those of world "" too.
	// See [Region.SaveAll].
	Exports func(world string) int
	// Cores, if set, lets a region slice its systems over more goroutines.
	Cores engine.Cores
	// Homes, if set, returns how many homes the cluster should have. They split until it has, and never merge.
	Homes func() int
	// Slack, if set, returns for how long the region may put its ticks off while it has no players and nothing to do
	// with other regions. It then runs them together, which costs less: its memory is fetched once.
	Slack func() time.Duration
	// PromptAnswers takes [Region.Answer] even while the world is held. It is for a caller that answers each call the
	// moment that it is ready, and so before the world can be found at rest.
	PromptAnswers bool
	// PlayerGrace, unless zero, replaces [DefaultPlayerGrace].
	PlayerGrace time.Duration
	// Date, if set, returns the time that the cluster's nodes agree on, by which a [Clock] is read and orders expire.
	// The times that a region is given then only measure durations.
	Date func() time.Time
	// Closed says that the region's world has been deleted. Storage must have shown that after the region was taken.
	// The clock that it is loaded with has the stamp of the deletion.
	Closed bool
}

// hosts reports whether this node was given a world. Storage may hold others. The cluster's homes are in world "".
func (c *Config) hosts(world string) bool { return world == "" || c.Universe.World(world) != nil }

// standIn returns the world that takes back a world's messages: itself, or the first if it is not hosted.
func (c *Config) standIn(world string) string {
	if world == "" {
		return world
	} else if w := c.Universe.World(world); w != nil {
		return w.ID()
	}
	return c.Universe.Worlds()[0].Spec().Name
}

// Region is one region under the real-time clock. One goroutine at a time may use it.
//
// It decides nothing itself: each call goes to its delivery, which all regions have, or to its role.
type Region struct {
	_    [0]func() // not comparable
	d    *delivery
	role role
}

// role is what a region does with the parcels that reach it. It is a [mapRegion], a [home], a
// [dormantRegion] or a [closedRegion].
type role interface {
	// receive takes an envelope of the region's own storage generation.
	receive(Envelope)
	// work does all that the inputs so far allow, short of a tick.
	work()
	// tidy is called once a second.
	tidy()
	// save adds the role's rows to the record that is being made: all of them for a snapshot, or else the changed.
	save(*Commit)
	read(Ticket, *wire.Edit)
	list(Ticket)
	input(wire.Input)
	describe(*Status)
}

// Ticket is the caller's own name for a request, which the [Reply] repeats.
type Ticket uint64

// Load rebuilds a region that has just been taken from its log, whose last commit is seq. An error means that the log
// is damaged, from a newer build, or more than the game's codecs can read, and must be left as it is.
func Load(config Config, fence Fence, seq uint64, records [][]byte, now time.Time, clock Clock) (_ *Region, err error) {
	defer func() {
		if cause := recover(); cause != nil { // A codec's upgrade is game code.
			err = fmt.Errorf("region %s: loading it panicked: %v", fence.Region, cause)
		}
	}()
	stored, err := fold(fence.Region, seq, records)
	if err != nil {
		return nil, err
	}
	r := &Region{d: newDelivery(config, fence, now)}
	r.d.saver.seq, r.d.saver.log = seq, stored.size
	switch world := fence.Region.World; {
	case world == "":
		r.role, err = loadHome(r.d, stored)
	case config.Closed:
		r.d.saver.stamps.hear(clock.Stamp)
		r.role, err = loadClosed(r.d, stored)
	case config.hosts(world):
		r.role, err = loadMapRegion(r.d, stored, clock)
	default:
		r.role, err = loadDormant(r.d, stored)
	}
	if err != nil {
		return nil, err
	}
	r.d.holdings.recount()
	r.d.ready.Listed = nil
	return r, nil
}

// Advance tells the region the time, and runs one tick if one is due, or all that it has put off. Call it when
// [Region.NextAdvance] says, or more often. Other inputs happen at the time last given here or to [Region.SetTime].
func (r *Region) Advance(now time.Time, clock Clock) {
	if r.d.now, r.d.ackNow = now, true; r.d.saver.stopped() {
		return
	}
	if m, ok := r.role.(*mapRegion); ok {
		m.advance(clock)
	}
	r.d.router.repeatSearches()
	if r.d.tidyIfDue() {
		r.role.tidy()
	}
}

// SetTime tells the region the time, and does nothing else.
func (r *Region) SetTime(now time.Time) { r.d.now = now }

// Receive takes an envelope from another region.
func (r *Region) Receive(e Envelope) {
	switch s := &r.d.saver; {
	case s.stopped():
	case e.generation != s.fence.Generation || e.timeline != s.fence.Timeline:
		s.wantCheck = true // One of the two regions is out of date, and storage knows which.
	default:
		r.role.receive(e)
	}
}

// Resend repeats everything that is not acknowledged at the next [Region.Ready]. Call it when regions have moved.
func (r *Region) Resend() { r.d.outbox.resendAll() }

// Ready returns what the inputs so far have made ready, and forgets it.
func (r *Region) Ready() Ready {
	if !r.d.saver.stopped() {
		r.role.work()
	}
	r.d.flush(r.role)
	ready := r.d.ready
	r.d.ready = Ready{}
	if patch := r.Patch(); patch != nil {
		ready.Faults, ready.Undelivered = append(ready.Faults, patch.Faults()...), patch.Undelivered()
	}
	return ready
}

// Committed tells the region that storage has accepted the last commit or check that it made ready.
func (r *Region) Committed() {
	r.d.outbox.committed(r.d.saver.committed())
	r.d.holdings.committed()
}

// Release stops the region and saves all of it, for another owner. Transient data is saved only for a handover.
func (r *Region) Release(handover bool) {
	if !r.d.saver.stopped() {
		r.role.work()
		r.d.saver.stop(Released, handover)
	}
}

// Submit gives an order to its [Order.Keeper]. The reply comes once its effect and its outcome are both durable. If
// none comes, submit the same order to the same region again, with the same deadline: at most [OrderLife] after the
// first try.
//
// A home that does not keep a named key refuses it as [wire.Unavailable], and names the home to try next.
func (r *Region) Submit(ticket Ticket, order Order, deadline time.Time) {
	if order.Named {
		if h := r.home(ticket); h == nil || h.redirected(ticket, order.Key) {
			return
		}
	}
	r.d.requests.submit(ticket, &order, deadline)
}

// Confirm replies, with nothing, once the region's present state is known to be durable and its own.
func (r *Region) Confirm(ticket Ticket) { r.d.saver.reply(ticket, nil, nil) }

// Read carries out an edit that changes nothing. If its entity is not here, the reply is [wire.Unavailable].
func (r *Region) Read(ticket Ticket, edit *wire.Edit) {
	if !edit.Verb.Reads() {
		r.d.saver.reply(ticket, nil, wire.Refuse(wire.Invalid, "verb %d is not a read", edit.Verb))
		return
	}
	r.role.read(ticket, edit)
}

// ReadPlayer replies with the document of an offline player whose home this is. Another home refuses it as
// [Region.Submit] does.
func (r *Region) ReadPlayer(ticket Ticket, ref ecs.Ref) {
	if h := r.home(ticket); h != nil && !h.redirected(ticket, ref) {
		document, err := h.players.document(ref)
		r.d.saver.reply(ticket, document, err)
	}
}

// List replies with the document of every resident, or of every offline player, each on a line.
// The UUIDs of recent leavers follow the residents. If a home has split, the reply's Region is its newest child.
func (r *Region) List(ticket Ticket) { r.role.list(ticket) }

// Export replies with the lines that a world's region gives to an export. The region should be settled.
func (r *Region) Export(ticket Ticket) {
	if m, ok := r.role.(*mapRegion); ok {
		var reply lines
		m.export(reply.add)
		r.d.saver.reply(ticket, reply.body, nil)
	} else if r.d.config.Closed {
		r.d.saver.reply(ticket, nil, errDeleted)
	} else {
		r.d.saver.turnAway(ticket, wrongNode)
	}
}

// ExportMail replies with the lines of the messages from one world that wait, in this home, for offline players.
// Those from a world that is not hosted count as the first world's.
func (r *Region) ExportMail(ticket Ticket, origin string) {
	if h := r.home(ticket); h != nil {
		h.replyListing(ticket, func() ([]byte, error) { return h.mailFrom(origin), nil })
	}
}

// home returns the region's role if it is one of the cluster's homes. Otherwise it refuses the request.
func (r *Region) home(ticket Ticket) *home {
	h, ok := r.role.(*home)
	if !ok {
		r.d.saver.reply(ticket, nil, wire.Refuse(wire.Invalid, "%s is not one of the cluster's homes", r.d.key))
	}
	return h
}

// Input takes a player's input or heartbeat, which nothing stores or repeats. If the player has just left it is sent
// after them, and if they are not here it is also held for a moment. Its sequence number keeps it from counting twice.
func (r *Region) Input(in wire.Input) {
	if !r.d.saver.stopped() {
		r.role.input(in)
	}
}

// Ask returns what the region knows of the subjects, each named by Ref or else by NetworkID. The answer proves
// nothing absent until a later [Region.Confirm] has its reply.
func (r *Region) Ask(subjects []wire.Identity) Answer { return r.d.router.answer(subjects) }

// Located answers a search. The finding must come from an [Inquiry] that began after the search was made ready,
// or, unless the search is Fresh, from a cache.
func (r *Region) Located(question Search, found Finding) { r.d.router.located(question, found) }

// WhereTo returns the place on this world's map that an entity has just left for, or 0.
func (r *Region) WhereTo(ref ecs.Ref) region.ID {
	n := r.d.forwarding.notes[ref]
	if n.to == (region.Key{}) && n.carrier != nil {
		n.to = n.carrier.To
	}
	if n.to.World != r.d.key.World || n.to.ID.IsHome() {
		return 0
	}
	return n.to.ID
}

// Watched tells the region that somebody is looking in, which keeps it awake for a while.
func (r *Region) Watched() { r.d.lastActive = r.d.now }

// Patch returns the region's contents, for reading only. It is nil in the cluster's own homes, and if
// the region's world is not in the Universe.
func (r *Region) Patch() engine.Patch {
	if m, ok := r.role.(*mapRegion); ok {
		return m.patch
	}
	return nil
}

// Ticking reports whether the region is running ticks, and so is neither paused nor idle.
func (r *Region) Ticking() bool {
	m, ok := r.role.(*mapRegion)
	return ok && m.ticking()
}

// Activity returns a count that moves whenever the region's contents change other than by a tick.
func (r *Region) Activity() uint64 { return r.d.activity }

// Status describes the region as the last [Region.Ready] left it.
func (r *Region) Status() Status {
	d := r.d
	status := Status{
		Region: d.key, Epoch: d.saver.fence.Epoch, Tick: d.clock.last, Clock: d.clock.Version,
		Activity: d.activity, Outbox: d.outbox.count,
	}
	status.noteUnreadable(d.unread.cause)
	r.role.describe(&status)
	return status
}
