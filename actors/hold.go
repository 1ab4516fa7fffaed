package actors

import (
	"cmp"
	"context"
	"time"

	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// holdLife is how long a hold outlives the node that set it.
const holdLife = 4 * time.Second

var (
	errHeld   = wire.Refuse(wire.Unavailable, "another pause, step or export of this world is in progress")
	errLapsed = wire.Refuse(wire.Unavailable, "the world could not be held still for long enough")
)

// holding is one node's exclusive control of a paused world.
type holding struct {
	node  *Node
	world *servedWorld
	// version is that of the clock as this node last set it. Any other means that control was lost.
	version chan uint64
}

// hold pauses a world with callers' writes held back, brings it to rest, and runs use. If brief is set, a world that
// was running runs again afterwards, even if this node dies.
func (n *Node) hold(ctx context.Context, w *servedWorld, brief bool, use func(*holding) error) error {
	clock, err := n.changeClock(ctx, w, func(c *shard.Clock, now time.Time) {
		if !c.Paused {
			c.Paused, c.Brief, c.Tick = true, brief, c.Due(now)+1
		}
		c.Hold, c.Until = shard.HoldOrders, now.Add(holdLife)
	})
	if err != nil {
		return err
	}
	h := &holding{n, w, make(chan uint64, 1)}
	h.version <- clock.Version
	renewing, stop := context.WithCancel(n.life)
	defer stop()
	go func() {
		for sleep(renewing, holdLife/4) {
			_ = h.change(renewing, nil) // If the hold lapses, letting go of it reports that.
		}
	}()
	if err = h.settle(ctx); err == nil {
		err = use(h)
	}
	letGo, cancel := context.WithTimeout(n.life, holdLife)
	defer cancel()
	lapsed := h.change(letGo, func(c *shard.Clock) { c.Until = n.now() })
	n.spreadClock(letGo, w)
	if err != nil {
		return err
	}
	return lapsed
}

// change renews the hold, and edits the clock unless edit is nil.
func (h *holding) change(ctx context.Context, edit func(*shard.Clock)) error {
	version := <-h.version
	defer func() { h.version <- version }()
	record, err := h.node.changeRecord(ctx, h.world, func(record *worldrecord.Record) error {
		c := &record.Clock
		if c.Version != version || c.At(h.node.now()).Hold == shard.HoldNothing {
			return errLapsed
		}
		if c.Until = h.node.now().Add(holdLife); edit != nil {
			edit(c)
			*c = c.At(h.node.now())
			c.Version++
		}
		return nil
	})
	if err == nil {
		version = record.Clock.Version
	}
	return retriable(err)
}

// pass lets the world run some ticks and do what a hold allows, until it is at rest.
func (h *holding) pass(ctx context.Context, ticks int64, hold shard.Hold) error {
	if err := h.change(ctx, func(c *shard.Clock) { c.Tick, c.Hold = c.Tick+ticks, hold }); err != nil {
		return err
	}
	return h.settle(ctx)
}

// settle returns once the world is at rest.
func (h *holding) settle(ctx context.Context) error {
	var census shard.Census
	for r, confirming := (retry{}), false; ; {
		asked := h.world.currentClock()
		regions, furthest, err := h.node.standings(ctx, h.world, asked)
		switch clock := h.world.currentClock(); {
		case clock.At(h.node.now()).Hold == shard.HoldNothing:
			return errLapsed
		case furthest > clock.Tick: // A region heard of the pause late, and the rest must come level.
			if err := h.change(ctx, func(c *shard.Clock) { c.Tick = furthest }); err != nil {
				return err
			}
			confirming = false
		case err == nil:
			atRest, unsettled := census.Count(asked, regions)
			if atRest {
				return nil
			}
			if confirming = unsettled == nil && !confirming; confirming {
				continue // The second count needs no pause before it.
			}
			for _, key := range unsettled {
				if _, planned := h.node.members.View().Owner(key); !planned {
					h.node.members.Want(key)
				}
				err = wire.Refuse(wire.Unavailable, "region %s has not come to rest", key)
			}
		}
		if !r.again(ctx, h.node) {
			return retriable(cmp.Or(err, errLapsed))
		}
	}
}

// standings tells every node a world's clock, and returns how each of its stored regions stands. It also returns the
// furthest tick that any has run.
func (n *Node) standings(
	ctx context.Context, w *servedWorld, clock shard.Clock,
) (regions []shard.Standing, furthest int64, err error) {
	stored, err := n.config.Storage.List(ctx)
	if err != nil {
		return nil, 0, err
	}
	running := map[shard.Fence]shard.Status{}
	for _, report := range poll[nodeReport](ctx, n, statusLimit, methodStatus, statusQuestion{w.name, &clock}) {
		for _, r := range report.regions() {
			running[shard.Fence{Region: r.Region, Epoch: r.Epoch}], furthest = r.Status, max(furthest, r.Tick)
		}
	}
	for _, info := range stored {
		if key := info.Fence.Region; key.World == w.name {
			status := running[shard.Fence{Region: key, Epoch: info.Fence.Epoch}]
			regions = append(regions, shard.Standing{
				Fence: info.Fence, State: info.State, WakeAt: info.WakeAt, Status: status,
			})
		}
	}
	return regions, furthest, nil
}
