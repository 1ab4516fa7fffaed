package actors

import (
	"cmp"
	"context"
	"crypto/sha256"
	"sync"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// requests takes callers' reads and writes to the regions that carry them out, and repeats them until they have.
type requests struct {
	time    *timekeeper
	store   *store
	peers   *peers
	locator *locator
}

// submit is order, for a caller who wants a [Result].
func (q *requests) submit(ctx context.Context, once Once, order shard.Order) (Result, error) {
	return q.peers.result(q.order(ctx, once, order))
}

// order takes a write to its keeper, which has it carried out once.
func (q *requests) order(ctx context.Context, once Once, order shard.Order) shard.Outcome {
	order.Key, order.Print, order.Named = shard.OrderKey(uuid.New()), once.Print, once.Key != ""
	if order.Named {
		order.Key = once.orderKey()
	}
	order.Trace = traceOf(ctx)
	ctx, cancel := context.WithTimeout(ctx, shard.OrderLife-time.Second)
	defer cancel()
	end, _ := ctx.Deadline()
	var body wire.Writer
	body.Int(q.time.now().Add(time.Until(end)).Unix() + 1)
	body = append(body, order.Encode()...)

	keeper := order.Keeper(q.peers.homes())
	if order.Named {
		return q.peers.callHome(ctx, methodSubmit, keeper, body)
	}
	if keeper != (region.Key{}) {
		return q.peers.callRegion(ctx, methodSubmit, keeper, body)
	}
	id := wire.Identity{Ref: order.Edit.Ref}
	found := q.locator.await(ctx, id, false)
	if found.Verdict == shard.Absent {
		return noEntity(id.Ref)
	}
	keeper = cmp.Or(found.Region, order.Key.Home()) // Any region can look further.
	outcome := q.peers.callRegion(ctx, methodSubmit, keeper, body)
	if outcome.Cause == 0 {
		q.locator.note(id, outcome.Region)
	}
	return outcome
}

func (once Once) orderKey() shard.OrderKey {
	sum := sha256.Sum256([]byte(once.Key))
	return shard.OrderKey(sum[:])
}

func noEntity(ref ecs.Ref) shard.Outcome {
	return shard.NewOutcome(region.Key{}, nil, wire.Refuse(wire.Absent, "there is no entity %s", ref))
}

// eachHome asks all of the cluster's homes for a listing, and gives use one reply at a time.
func (q *requests) eachHome(ctx context.Context, m method, body []byte, use func(reply []byte) error) error {
	return region.EachHome(func(home region.Key) (region.Key, error) {
		outcome := q.peers.callRegion(ctx, m, home, body)
		if err := outcome.Err(); err != nil {
			return home, err
		}
		return outcome.Region, use(outcome.Body)
	})
}

// allHomes is [region.EachHome] with the visits made together, except that a home's children follow it.
func allHomes(ctx context.Context, visit func(context.Context, region.Key) (newestChild region.Key, _ error)) error {
	group, ctx := errgroup.WithContext(ctx)
	var start func(homes []region.Key)
	start = func(homes []region.Key) {
		for _, home := range homes {
			group.Go(func() error {
				newest, err := visit(ctx, home)
				if err == nil {
					start(region.Children(home, newest))
				}
				return err
			})
		}
	}
	start(region.FirstHomes())
	return group.Wait()
}

// readEntity chases an entity until a region that holds it has replied.
func (q *requests) readEntity(ctx context.Context, ref ecs.Ref, body []byte) shard.Outcome {
	var r retry
	for outcome := (shard.Outcome{}); ; {
		at := outcome.Region
		if at == (region.Key{}) {
			found := q.locator.await(ctx, wire.Identity{Ref: ref}, r.attempts > 0)
			if found.Verdict == shard.Absent {
				return noEntity(ref)
			}
			at = found.Region
		}
		if outcome = shard.NewOutcome(region.Key{}, nil, errUnsure); at != (region.Key{}) {
			outcome = q.peers.tryRegion(ctx, r.patience(methodRead), methodRead, at, body)
		}
		if outcome.Cause != wire.Unavailable || !r.again(ctx, q.peers.life) {
			return outcome
		}
	}
}

// readRegions reads every region of a world, a few at a time. One that is awake is asked, and its reply goes to
// fromOwner. One that is asleep stays so, and a copy of it goes to fromStorage. Only one of those runs at a time.
func (q *requests) readRegions(
	ctx context.Context, w *hostedWorld, m method,
	fromOwner func(Result) error, fromStorage func(region.Key, engine.Patch),
) error {
	var using sync.Mutex
	asking := make(chan struct{}, 8)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(sleeperReads)
	read := func(e catalog.Entry) error {
		if e.Asleep {
			if patch := w.readSleeper(ctx, e.Region); patch != nil {
				using.Lock()
				defer using.Unlock()
				fromStorage(e.Region, patch)
				return nil
			}
		}
		asking <- struct{}{}
		result, err := q.peers.result(q.peers.callRegion(ctx, m, e.Region, nil))
		if <-asking; err != nil {
			return err
		}
		using.Lock()
		defer using.Unlock()
		return fromOwner(result)
	}
	err := q.store.catalog.Each(ctx, w.ID(), func(e catalog.Entry) {
		if ctx.Err() == nil {
			group.Go(func() error { return read(e) })
		}
	})
	err = cmp.Or(err, ctx.Err())
	return cmp.Or(group.Wait(), retriable(err))
}
