package actors

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine/query"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	// queryLimit is how long a query may take, and queryWidth how many regions it looks in at once.
	queryLimit = 30 * time.Second
	queryWidth = 16
)

// Query returns the entities that match a query, in its order: from every world, and among offline players, who have no
// Region. It wakes no region.
func (n *Node) Query(ctx context.Context, spec query.Spec) ([]Result, error) {
	q, err := query.Compile(n.config.Game.Components(), spec)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, queryLimit)
	defer cancel()
	g := &gathering{parts: n.parts, query: q, began: n.time.now(), best: q.NewBest()}
	err = g.round(ctx, g.askAll)
	for err == nil && len(g.leavers) > 0 {
		err = g.round(ctx, g.askAboutLeavers)
	}
	matches, refusal := g.best.Matches()
	if err = cmp.Or(refusal, err); err != nil {
		return nil, retriable(err)
	}
	results := make([]Result, len(matches))
	for i, m := range matches {
		if results[i].JSON, err = q.Document(&m); err != nil {
			return nil, err
		}
		if m.In.World != "" {
			owner, _ := n.peers.members.View().Owner(m.In)
			results[i].Region, results[i].Node = m.In, owner.Name
		}
	}
	return results, nil
}

// gathering is one query, on the node that was asked.
type gathering struct {
	*parts
	query *query.Query
	began time.Time

	mu   sync.Mutex
	best *query.Best
	// leavers holds the entities that are still to be looked at, by the region that they have moved to.
	leavers map[region.Key][]ecs.Ref
}

// round runs the jobs that a function starts, a few at a time, until all have ended or one has failed.
func (g *gathering) round(ctx context.Context, start func(context.Context, *errgroup.Group) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(queryWidth)
	err := start(ctx, group)
	return cmp.Or(group.Wait(), err)
}

func (g *gathering) askAll(ctx context.Context, group *errgroup.Group) error {
	group.Go(func() error {
		return region.EachHome(func(home region.Key) (region.Key, error) { return g.ask(ctx, home, nil) })
	})
	for _, w := range g.worlds.all() {
		err := g.store.catalog.Each(ctx, w.ID(), func(e catalog.Entry) {
			if !e.Asleep || e.Entities > 0 {
				group.Go(func() error { return g.lookIn(ctx, w, e) })
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *gathering) askAboutLeavers(ctx context.Context, group *errgroup.Group) error {
	leavers := g.leavers
	g.leavers = nil
	for key, refs := range leavers {
		group.Go(func() error {
			_, err := g.ask(ctx, key, refs)
			return err
		})
	}
	return nil
}

// lookIn reads a region from storage if it is still asleep, and otherwise asks it.
func (g *gathering) lookIn(ctx context.Context, w *hostedWorld, e catalog.Entry) error {
	if e.Asleep {
		log, err := g.store.Read(ctx, e.Region)
		if err == nil && log.State == shard.Retired {
			return nil
		}
		if err == nil && !log.State.NeedsOwner(log.WakeAt, w.clock.get().Due(w.clock.now())) {
			return g.scanSleeper(ctx, e.Region, log.Seq, log.Records)
		}
	}
	_, err := g.ask(ctx, e.Region, nil)
	return err
}

func (g *gathering) scanSleeper(ctx context.Context, key region.Key, seq uint64, records [][]byte) error {
	if err := g.scanner.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer g.scanner.slots.Release(1)
	matcher := g.query.NewMatcher(g.cutoff())
	if err := shard.ScanSleeper(matcher, key, seq, records); err != nil {
		return wire.Refuse(wire.Failed, "%v", err)
	}
	matches, err := matcher.Matches()
	return cmp.Or(err, g.add(query.Reply{Matches: matches}))
}

var errWorldGone = errors.New("the world is no longer hosted")

// ask has a region look at some entities, or at all. For one of the cluster's homes it returns the newest child.
func (g *gathering) ask(ctx context.Context, key region.Key, only []ecs.Ref) (region.Key, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if w := g.worlds.get(key.World); w != nil {
		defer context.AfterFunc(w.life, func() { cancel(errWorldGone) })()
	} else if key.World != "" {
		return key, nil
	}
	if ctx.Err() != nil {
		return key, wire.Refuse(wire.Unavailable, "the query did not end within %v", queryLimit)
	}
	request := query.Request{Spec: g.query.Spec, Began: g.began, Cutoff: g.cutoff(), Only: only}
	outcome := g.peers.callRegion(ctx, methodQuery, key, request.Encode())
	if errors.Is(context.Cause(ctx), errWorldGone) && g.life.Err() == nil {
		return key, nil
	} else if err := outcome.Err(); err != nil {
		return key, err
	}
	reply, err := query.DecodeReply(outcome.Body)
	return outcome.Region, cmp.Or(err, g.add(reply))
}

func (g *gathering) cutoff() []byte {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.best.Cutoff()
}

func (g *gathering) add(reply query.Reply) (err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, m := range reply.Matches {
		g.best.Add(m)
	}
	for _, l := range reply.Leavers {
		if g.leavers == nil {
			g.leavers = map[region.Key][]ecs.Ref{}
		}
		g.leavers[l.To] = append(g.leavers[l.To], l.Ref)
	}
	if g.best.Failed() {
		_, err = g.best.Matches()
	}
	return err
}
