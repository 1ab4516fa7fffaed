package actors

import (
	"context"
	"errors"
	"time"

	"github.com/asynkron/protoactor-go/scheduler"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/node/turns"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	// handoverLimit is how long a region's next owner waits for a living one to release it.
	handoverLimit = 3 * time.Second
	// rereadAfter is how long a log that could not be loaded is left before it is tried again.
	rereadAfter = 10 * time.Second
)

var errNotPlanned = errors.New("the plan no longer gives the region to this node")

// belongs reports whether the plan gives the region to this node, and its world has been neither added nor removed
// since the actor started. If it has, the region is released, and a new actor takes it.
func (h *host) belongs() bool { return h.peers.planned(h.key) && h.worlds.get(h.key.World) == h.world }

// wanted reports whether the actor should be running its region.
func (h *host) wanted() bool { return !h.hosts.closed.Load() && h.life.Err() == nil && h.belongs() }

// takeAfter has the region taken after a delay, which a release cuts short.
func (h *host) takeAfter(delay time.Duration) {
	if delay == 0 || !h.wanted() {
		go h.take()
	} else {
		h.cancelDelay = scheduler.NewTimerScheduler(h.peers.mesh.System().Root).SendOnce(delay, h.pid, delayOver{})
	}
}

func (h *host) endDelay() {
	if h.cancelDelay != nil {
		h.cancelDelay()
		h.cancelDelay = nil
		go h.take()
	}
}

// take takes the region in storage, loads it, and tells the actor. It runs beside the actor.
func (h *host) take() {
	for h.world != nil && h.world.board.blocks(h.key) && h.wanted() {
		h.world.askForShared()
		waiting.Sleep(h.life, 5*time.Millisecond)
	}
	start := time.Now()
	log, name, err := h.acquire()
	var closed bool
	var closedAt uint64
	if err == nil && h.world == nil && region.IsMade(h.key.World) {
		closed, closedAt, err = h.confirmClosed()
	}
	var r *shard.Region
	if err == nil {
		config := h.shard
		config.Finished, config.Cores, config.Slack = h.watch.lap, &h.cost.cores, h.slack
		config.Drowsy = h.custodian.bedtime(log.Fence, func() engine.Patch { return r.Patch() })
		clock := h.clock()
		config.Closed, clock.Stamp = closed, max(clock.Stamp, closedAt)
		h.hosts.loading <- struct{}{}
		r, err = shard.Load(config, log.Fence, log.Seq, log.Records, time.Now(), clock)
		if <-h.hosts.loading; err == nil {
			r.Hear(log.Stamp)
		}
		if err == nil && (r.Patch() != nil) != (h.world != nil) { // Its world has just been added or removed.
			r, err = nil, errNotPlanned
		}
		if name != "" {
			h.telemetry.recordSpan(shard.Span{Name: name, Start: start}, h.key)
		}
	}
	h.takeCustody(loaded{r, log.Fence, err})
}

// readWorld comes before each attempt to take the region. It may find that its world has been made or deleted.
func (h *host) readWorld() error {
	if h.world != nil {
		if err := h.world.clock.read(h.life); !errors.Is(err, worldrecord.ErrClosed) {
			return err
		}
	} else if !region.IsMade(h.key.World) {
		return nil
	}
	stage, _, err := h.made.stageOf(h.key.World)
	if err == nil && (stage == worldrecord.Filling || !h.belongs()) {
		return errNotPlanned
	}
	return err
}

// confirmClosed follows the taking of a region of a made world that is not hosted. If storage has gone back to when the
// world was open, either this shows it or the fence has ended.
func (h *host) confirmClosed() (closed bool, stamp uint64, _ error) {
	var stage worldrecord.Stage
	err := h.store.insist("reading a world", func() (err error) {
		stage, stamp, err = h.made.stageOf(h.key.World)
		return err
	})
	if _, unfit := h.made.unfit.Load(region.NameOf(h.key.World)); err == nil && stage != worldrecord.Closed && !unfit {
		err = errNotPlanned
	}
	return stage == worldrecord.Closed, stamp, err
}

// takeCustody has the node answer for a region that it has loaded, and only then gives that to the actor.
func (h *host) takeCustody(m loaded) {
	switch {
	case errors.Is(m.err, errNotPlanned):
	case m.err != nil:
		_ = h.store.catalog.Salvage(h.life, h.key) // It is tried again whenever the log is.
	default:
		if m.err = h.custodian.open(m.fence, m.region); errors.Is(m.err, catalog.ErrTaken) {
			go h.take()
			return
		} else if m.err != nil {
			m.region = nil
		}
	}
	h.tell(m)
}

// acquire waits for the region's former owner to release it, or to be known dead. It also returns what to call this in
// a trace.
func (h *host) acquire() (log cluster.Stored, name string, err error) {
	evict, since := "", time.Now()
	generation, interrupted := h.store.generation.Load(), false
	// A taking that failed may have landed. Even if the plan moves on, it is seen through, so that the region is
	// released: its next owner would wait for that in vain.
	unsure := false
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 25*time.Millisecond) {
		if !h.wanted() {
			if evict = ""; !unsure || h.hosts.draining.Load() || h.life.Err() != nil {
				return log, "", errNotPlanned
			}
		}
		if err = h.readWorld(); errors.Is(err, errNotPlanned) {
			return log, "", err
		} else if err == nil {
			log, err = h.store.Take(h.life, h.key, h.peers.id, evict)
			unsure = !errors.Is(err, cluster.ErrOwned) && !errors.Is(err, cluster.ErrHalted)
		}
		if err == nil || errors.Is(err, cluster.ErrOwned) {
			h.store.generation.Store(log.Fence.Generation)
		}
		// A restart or a failover of Redis during the wait has ended the owner's fence, so it can release nothing.
		fenced := interrupted && log.Fence.Generation != generation
		switch {
		case err == nil, errors.Is(err, cluster.ErrDamaged):
			return log, name, err
		case !errors.Is(err, cluster.ErrOwned):
			h.store.trouble("taking a region", err)
			waiting.Sleep(h.life, 200*time.Millisecond)
			since, interrupted = time.Now(), true
		case !h.peers.members.Fresh(): // The plan that names this node may be one that others have left behind.
			evict, since = "", time.Now()
		case fenced || !h.peers.members.View().Alive(log.Owner) || time.Since(since) > handoverLimit:
			evict, name = log.Owner, "recovery"
		default:
			name = "handover"
		}
		waiting.Sleep(h.life, pause)
	}
}

func (h *host) onLoaded(m loaded) {
	switch h.region, h.fence, h.failure = m.region, m.fence, nil; {
	case errors.Is(m.err, errNotPlanned), errors.Is(m.err, cluster.ErrRewound): // A rewind soon ends the node.
		h.asleep = false
		h.stop()
		return
	case m.err != nil:
		h.failure = wire.Refuse(wire.Failed, "%v", m.err)
		h.log.Error("a region is stopped, and its stored state is left as it is", "error", m.err)
		h.summary.Store(&summary{stopped: true})
		h.takeAfter(rereadAfter)
	case !h.wanted():
		h.region.Release(true)
	}
	h.schedule.alarm = turns.Never
	h.prepare(time.Now(), false)
	waiting := h.waiting
	h.waiting = nil
	for _, o := range waiting {
		h.onOffer(o)
	}
}

// save makes one commit or check, however long storage takes to answer, and tells the actor. It runs beside the actor.
// If wait is set, it lets other commits gather first.
func (h *host) save(r *shard.Region, commit *shard.Commit, check *shard.Check, holdings []wire.Identity, wait bool) {
	if growStack(0); wait && commit != nil {
		time.Sleep(gatherEvery - time.Duration(time.Now().UnixNano())%gatherEvery)
	}
	start := time.Now()
	err := h.store.insist("saving a region", func() error {
		if commit == nil {
			return h.store.Check(h.life, check.Fence, check.Seq)
		}
		return h.store.Commit(h.life, commit)
	})
	if err == nil && commit != nil {
		h.telemetry.commit.Record(context.Background(), time.Since(start).Seconds())
		h.custodian.stored(commit, holdings)
	}
	h.tell(stored{r, err})
}

func (h *host) onStored(m stored) {
	switch {
	case m.region != h.region:
	case m.err == nil:
		h.region.Committed()
	case errors.Is(m.err, cluster.ErrFenced):
		h.log.Debug("a region was taken from this node, or storage restarted", "region", h.key.String())
		h.reload(0)
	default:
		h.store.trouble("saving a region", m.err)
		h.reload(time.Second)
	}
}

// reload drops the region, with whatever it has not committed, and takes it again if it is still this node's.
func (h *host) reload(delay time.Duration) {
	if h.region != nil {
		h.drop()
		h.takeAfter(delay)
	}
}
