package actors

import (
	"context"
	"errors"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/node/broadcast"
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

// take takes the region in storage after a delay, loads it, and tells the actor. It runs beside the actor.
func (h *host) take(delay time.Duration) {
	n := h.node
	for deadline := time.Now().Add(delay); time.Now().Before(deadline) && n.wants(h.key); {
		sleep(n.life, 20*time.Millisecond)
	}
	for h.world != nil && h.world.board.blocks(h.key) && n.wants(h.key) {
		n.members.Want(broadcast.Home(h.key.World))
		sleep(n.life, 5*time.Millisecond)
	}
	start := time.Now()
	log, name, err := h.acquire()
	var r *shard.Region
	if err == nil {
		config := n.shard
		config.Finished = h.watch.lap
		r, err = shard.Load(config, log.Fence, log.Seq, log.Records, time.Now(), h.clock())
		if name != "" {
			n.recordSpan(shard.Span{Name: name, Start: start}, h.key)
		}
	}
	h.tell(loaded{r, err})
}

// acquire waits for the region's former owner to release it, or to be known dead. It also returns what to call this in
// a trace.
func (h *host) acquire() (log cluster.Stored, name string, err error) {
	n, evict, since := h.node, "", time.Now()
	generation, interrupted := n.generation.Load(), false
	// A taking that failed may have landed. Even if the plan moves on, it is seen through, so that the region is
	// released: its next owner would wait for that in vain.
	unsure := false
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 25*time.Millisecond) {
		if !n.wants(h.key) {
			if evict = ""; !unsure || n.draining.Load() || n.life.Err() != nil {
				return log, "", errNotPlanned
			}
		}
		if h.world != nil {
			err = h.world.clock.read(n.life)
		}
		if h.world == nil || err == nil {
			log, err = n.config.Storage.Take(n.life, h.key, n.id, evict)
			unsure = !errors.Is(err, cluster.ErrOwned) && !errors.Is(err, cluster.ErrHalted)
		}
		if err == nil || errors.Is(err, cluster.ErrOwned) {
			n.generation.Store(log.Fence.Generation)
		}
		// A restart or a failover of Redis during the wait has ended the owner's fence, so it can release nothing.
		fenced := interrupted && log.Fence.Generation != generation
		switch {
		case err == nil, errors.Is(err, cluster.ErrDamaged):
			return log, name, err
		case !errors.Is(err, cluster.ErrOwned):
			n.trouble("taking a region", err)
			sleep(n.life, 200*time.Millisecond)
			since, interrupted = time.Now(), true
		case !n.members.Fresh(): // The plan that names this node may be one that others have left behind.
			evict, since = "", time.Now()
		case fenced || !n.members.View().Alive(log.Owner) || time.Since(since) > handoverLimit:
			evict, name = log.Owner, "recovery"
		default:
			name = "handover"
		}
		sleep(n.life, pause)
	}
}

// readGeneration learns storage's generation before any region is taken. Even one that is not stored has it.
func (n *Node) readGeneration() error {
	log, err := n.config.Storage.Read(n.life, region.Key{})
	n.generation.Store(log.Fence.Generation)
	return err
}

func (h *host) takeLoaded(m loaded) {
	switch h.region, h.failure = m.region, nil; {
	case errors.Is(m.err, errNotPlanned):
		h.asleep = false
		h.stop()
		return
	case m.err != nil:
		h.failure = wire.Refuse(wire.Failed, "%v", m.err)
		h.node.log.Error("a region is stopped, and its stored state is left as it is", "error", m.err)
		h.account.Store(&account{stopped: true})
		go h.take(rereadAfter)
	case !h.node.wants(h.key):
		h.region.Release(true)
	}
	h.advance(time.Now())
	waiting := h.waiting
	h.waiting = nil
	for _, o := range waiting {
		h.takeOffer(o)
	}
}

// store makes one commit or check, however long storage takes to answer, and tells the actor. It runs beside the actor.
func (h *host) store(r *shard.Region, commit *shard.Commit, check *shard.Check) {
	n, start := h.node, time.Now()
	err := n.insist("saving a region", func() error {
		if commit == nil {
			return n.config.Storage.Check(n.life, check.Fence, check.Seq)
		}
		return n.config.Storage.Commit(n.life, commit)
	})
	if err == nil && commit != nil {
		n.meters.commit.Record(context.Background(), time.Since(start).Seconds())
	}
	h.tell(stored{r, err})
}

func (h *host) takeStored(m stored) {
	switch {
	case m.region != h.region:
	case m.err == nil:
		h.region.Committed()
	case errors.Is(m.err, cluster.ErrFenced):
		h.node.log.Debug("a region was taken from this node, or storage restarted", "region", h.key.String())
		h.reload(0)
	default:
		h.node.trouble("saving a region", m.err)
		h.reload(time.Second)
	}
}

// reload drops the region, with whatever it has not committed, and takes it again if it is still this node's.
func (h *host) reload(delay time.Duration) {
	if h.region != nil {
		h.drop()
		go h.take(delay)
	}
}
