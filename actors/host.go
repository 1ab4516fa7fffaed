package actors

import (
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/scheduler"

	"github.com/worldmesh/worldmesh/internal/base/cores"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	// maxMailbox bounds the bytes that wait for one actor, counting messageSize for each message besides its payload.
	// Past it, whatever a sender would repeat is dropped.
	maxMailbox  = 64 << 20
	messageSize = 512
	// callerLife is how long a request that the region has not answered is remembered.
	callerLife = 30 * time.Second
)

// The messages of a region's actor, besides *shard.Envelope and those of a turn.
type (
	delayOver struct{}
	release   struct{ handover bool }
	// A task runs once the region is loaded. A visit runs at once, and is given nil if it is not.
	task  func(*shard.Region)
	visit func(*shard.Region)
	// request is a task that the region will reply to.
	request struct {
		start   func(*shard.Region, shard.Ticket)
		respond func(shard.Outcome)
	}
	// loaded is the result of [host.take], and stored that of [host.save].
	loaded struct {
		region *shard.Region
		fence  shard.Fence
		err    error
	}
	stored struct {
		region *shard.Region
		err    error
	}
	// offered wraps a message that counts against maxMailbox.
	offered struct {
		message any
		size    int64
	}
)

// host is the actor that owns one region. Only the atomic fields, and those that never change, are used outside it.
type host struct {
	*parts
	key   region.Key
	world *hostedWorld // nil in the cluster's own homes, and in a dormant region
	pid   *actor.PID

	queued  atomic.Int64
	summary atomic.Pointer[summary]

	// region is nil while it is being taken, and waiting then holds what has arrived for it.
	region  *shard.Region
	fence   shard.Fence
	waiting []offered
	// failure is why the region's stored log cannot be loaded.
	failure error
	// cancelDelay is set while the actor waits before it takes the region again.
	cancelDelay scheduler.CancelFunc
	// asleep is set when the region's last commit puts it to sleep, or retires it.
	asleep  bool
	stopped bool

	callers    map[shard.Ticket]caller
	lastTicket shard.Ticket

	schedule schedule
	cost     cost
	watch    stopwatch
	reporter reporter
	audience *audience
	calling  calling
}

type caller struct {
	respond func(shard.Outcome)
	since   time.Time
}

func spawnHost(p *parts, key region.Key) *host {
	h := &host{parts: p, key: key, world: p.worlds.get(key.World), callers: map[shard.Ticket]caller{}}
	h.summary.Store(&summary{})
	h.schedule.init(h)
	h.cost.cores.Pool = cores.Process
	h.pid = p.peers.mesh.Spawn("region "+key.String(), h, actor.WithDispatcher(&h.schedule.dispatcher))
	go h.take()
	return h
}

// tell sends a message that must not be lost.
func (h *host) tell(message any) { h.peers.mesh.System().Root.Send(h.pid, message) }

// offer sends a message unless the mailbox is full.
func (h *host) offer(message any, size int) {
	if h.queued.Load() < maxMailbox {
		h.queued.Add(int64(size + messageSize))
		h.tell(offered{message, int64(size + messageSize)})
	}
}

func (h *host) clock() shard.Clock {
	if h.world == nil {
		return shard.Clock{Rate: 1}
	}
	return h.world.clock.get()
}

// Receive implements actor.Actor. After a panic its supervisor restarts it, and it loads the region again under a new
// epoch.
func (h *host) Receive(ctx actor.Context) {
	if h.stopped || h.life.Err() != nil {
		return
	}
	start, message := time.Now(), ctx.Message()
	_, turn := message.(turnBegins)
	var ready shard.Ready
	took := h.cost.measure(turn, start, func() {
		h.prepare(start, turn)
		if h.handle(message, start); h.region != nil {
			ready = h.region.Ready()
			h.act(&ready, start)
		}
	})
	h.ledger.charge(h, took, ready.Ticked, ready.Skipped)
	h.makeVisits()
}

// prepare tells the region what it has missed while it was left alone.
func (h *host) prepare(now time.Time, turn bool) {
	if h.region == nil {
		return
	}
	if h.region.SetTime(now); h.world == nil {
		return
	}
	if h.world.board.view().Show(h.key, h.region.Patch()); !turn {
		h.region.SetClock(h.clock())
	}
}

func (h *host) handle(message any, now time.Time) {
	switch m := message.(type) {
	case turnBegins:
		h.advance(now)
	case turnEnds:
		h.ticker.finish(&h.schedule.entry, h.cost.lastTurn())
	case offered:
		h.onOffer(m)
	case visit:
		m(h.region)
	case release:
		if h.region != nil {
			h.region.Release(m.handover)
		}
		h.endDelay()
	case delayOver:
		h.endDelay()
	case *actor.Restarting: // The engine has panicked, and what is in memory cannot be trusted.
		h.reload(time.Second)
	case loaded:
		h.onLoaded(m)
	case stored:
		h.onStored(m)
	}
}

func (h *host) onOffer(o offered) {
	if h.region == nil && h.failure == nil {
		h.waiting = append(h.waiting, o)
		return
	}
	h.queued.Add(-o.size)
	if h.region == nil {
		if m, ok := o.message.(request); ok {
			m.respond(shard.NewOutcome(h.key, nil, h.failure))
		}
		return
	}
	switch m := o.message.(type) {
	case *shard.Envelope:
		h.region.Receive(*m)
	case task:
		m(h.region)
	case request:
		if h.slack() > 0 { // The caller must not see that ticks were put off.
			h.advance(time.Now())
		}
		m.start(h.region, h.expect(m.respond))
	}
}

// expect returns a ticket whose reply goes to respond.
func (h *host) expect(respond func(shard.Outcome)) shard.Ticket {
	h.lastTicket++
	h.callers[h.lastTicket] = caller{respond, time.Now()}
	return h.lastTicket
}

// act does the work that the region has made ready.
func (h *host) act(ready *shard.Ready, now time.Time) {
	if h.custodian.follow(h.fence, ready); ready.Ticked > 0 {
		h.timeTicks(ready.Ticked)
	}
	if ready.Commit != nil || ready.Check != nil {
		h.asleep = ready.Commit != nil && ready.Commit.State >= shard.Asleep
		go h.save(h.region, ready.Commit, ready.Check, h.region.Holdings(), h.unhurried())
	}
	for _, e := range ready.Envelopes {
		h.router.send(e)
	}
	h.router.relay(ready)
	for _, reply := range ready.Replies {
		if c, ok := h.callers[reply.Ticket]; ok {
			delete(h.callers, reply.Ticket)
			c.respond(reply.Outcome)
		}
	}
	for _, search := range ready.Searches {
		h.search(search)
	}
	for _, call := range ready.Calls {
		h.call(call)
	}
	for _, id := range ready.Arrived {
		h.locator.remember(id, h.key)
	}
	h.publish(ready.Ticked > 0)
	h.report(ready, now)
	if ready.WentBack != "" {
		go h.store.halt(ready.WentBack)
	} else if ready.Done {
		h.stop()
		return
	}
	h.setAlarm()
}

func (h *host) search(search shard.Search) {
	asker := h.region
	h.locator.search(search, func(found shard.Finding) {
		h.offer(task(func(r *shard.Region) {
			if r == asker {
				r.Located(search, found)
			}
		}), 0)
	})
}

// drop lets go of the region, and tells those who wait for it to try again.
func (h *host) drop() {
	moving := unavailable("region %s is moving", h.key)
	for _, c := range h.callers {
		c.respond(moving)
	}
	for _, o := range h.waiting {
		h.queued.Add(-o.size)
		if m, ok := o.message.(request); ok {
			m.respond(moving)
		}
	}
	if clear(h.callers); h.region != nil {
		h.custodian.close(h.fence)
	}
	h.region, h.waiting = nil, nil
	h.calling.stop()
	h.summary.Store(&summary{})
	h.contribute(nil)
	h.reporter = reporter{}
}

func (h *host) stop() {
	h.stopped = true
	h.ticker.remove(&h.schedule.entry)
	h.drop()
	if h.hosts.forget(h, h.asleep); h.worlds.get(h.key.World) != h.world {
		h.hosts.get(h.key) // It has another role now, and players may be waiting for it to take that.
	}
	h.peers.mesh.System().Root.Stop(h.pid)
}
