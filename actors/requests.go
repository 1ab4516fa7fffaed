package actors

import (
	"context"
	"crypto/sha256"
	"sync"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/ecs"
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

// order takes a write to the home of its idempotency key, which has it carried out once.
func (q *requests) order(ctx context.Context, once Once, order shard.Order) shard.Outcome {
	order.Key, order.Print, order.Named = shard.OrderKey(uuid.New()), once.Print, once.Key != ""
	if order.Named {
		sum := sha256.Sum256([]byte(once.Key))
		order.Key = shard.OrderKey(sum[:])
	}
	order.Trace = traceOf(ctx)
	deadline := q.time.now().Add(shard.OrderLife)
	ctx, cancel := context.WithTimeout(ctx, shard.OrderLife)
	defer cancel()
	var body wire.Writer
	body.Int(deadline.Unix())
	return q.peers.callRegion(ctx, methodSubmit, order.Key.Home(), append(body, order.Encode()...))
}

// readEntity chases an entity until a region that holds it has replied.
func (q *requests) readEntity(ctx context.Context, ref ecs.Ref, body []byte) shard.Outcome {
	var r retry
	for outcome := (shard.Outcome{}); ; {
		at := outcome.Region
		if at == (region.Key{}) {
			found := q.locator.await(ctx, wire.Identity{Ref: ref}, r.attempts > 0)
			if found.Verdict == shard.Absent {
				return shard.NewOutcome(at, nil, wire.Refuse(wire.Absent, "there is no entity %s", ref))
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

// eachRegion asks every stored region of a world something, a few at a time, and gives use one reply at a time.
func (q *requests) eachRegion(ctx context.Context, w *hostedWorld, m method, use func(Result) error) error {
	stored, err := q.store.List(ctx)
	if err != nil {
		return retriable(err)
	}
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for _, info := range stored {
		if info.Fence.Region.World != w.name {
			continue
		}
		group.Go(func() error {
			result, err := q.peers.result(q.peers.callRegion(ctx, m, info.Fence.Region, nil))
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			return use(result)
		})
	}
	return group.Wait()
}
