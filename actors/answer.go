package actors

import (
	"context"
	"time"

	"github.com/worldmesh/worldmesh/internal/node/pause"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// This file has a node's regions answer calls, from other nodes and from its own.

// answerRegion passes a call to its region.
func (set *hosts) answerRegion(m method, key region.Key, body []byte, respond func(shard.Outcome)) {
	if h := set.get(key); h == nil {
		respond(unavailable("region %s is moving", key))
	} else if m == methodProbe {
		h.answerProbe(body, respond)
	} else if m == methodSaveAll {
		h.answerSaveAll(body, respond)
	} else if m == methodImport {
		h.answerImport(body, respond)
	} else if m == methodQuery {
		go h.scanner.answer(h, body, respond)
	} else if start, err := regionRequest(m, body); err != nil {
		respond(shard.NewOutcome(key, nil, err))
	} else {
		h.offer(request{start, respond}, len(body))
	}
}

// regionRequest decodes a call into what its region must do.
func regionRequest(m method, body []byte) (func(*shard.Region, shard.Ticket), error) {
	r := wire.Reader{Rest: body}
	switch m {
	case methodSubmit:
		deadline := time.Unix(r.Int(), 0)
		order, err := shard.DecodeOrder(r.Rest)
		return func(to *shard.Region, t shard.Ticket) { to.Submit(t, order, deadline) }, err
	case methodRead:
		edit := r.Edit()
		return func(to *shard.Region, t shard.Ticket) { to.Read(t, &edit) }, r.Err
	case methodReadPlayer:
		ref := r.Ref()
		return func(to *shard.Region, t shard.Ticket) { to.ReadPlayer(t, ref) }, r.Err
	case methodList:
		return (*shard.Region).List, nil
	}
	return nil, wire.Refuse(wire.Unavailable, "this node's build has no method %d", m)
}

func (set *hosts) answerStatus(q statusQuestion) nodeReport {
	report := nodeReport{
		Load: set.telemetry.load.get(), Migrations: set.telemetry.departed.get(), Slow: set.telemetry.slow.list(),
	}
	for _, rate := range report.Migrations {
		report.MigrationsPerSecond += rate
	}
	if q.Clock == nil {
		report.Regions = set.describeAll()
		return report
	}
	if w := set.worlds.get(q.World); w != nil {
		w.clock.update(func(r *pause.Replica) { r.Adopt(*q.Clock) })
		defer w.announceForStep()
	}
	report.Regions = gather(set.in(q.World), statusLimit*3/4, func(h *host, _ *shard.Region, give func(*regionReport)) {
		h.whenLevel(func(*shard.Region) { give(h.describe()) })
	})
	return report
}

// announceForStep makes sure that the next step of a paused world sees this one's figures.
func (w *hostedWorld) announceForStep() {
	if w.peers.leading() {
		ctx, cancel := context.WithTimeout(w.life, statusLimit)
		defer cancel()
		_ = w.countFigures(ctx) // Without storage, the step itself cannot go on.
	}
	w.announce()
}

// describeAll reports on every region. One that is too busy to answer is described as it last showed itself.
func (set *hosts) describeAll() []regionReport {
	hosts := set.all()
	reports := gather(hosts, statusLimit/2, func(h *host, _ *shard.Region, give func(*regionReport)) {
		give(h.describe())
	})
	answered := make(map[region.Key]bool, len(reports))
	for _, r := range reports {
		answered[r.Region] = true
	}
	for _, h := range hosts {
		if last := h.summary.Load(); last.loaded && !answered[h.key] {
			reports = append(reports, regionReport{Status: last.Status, TickTime: last.tickTime})
		}
	}
	return reports
}

// describe returns nil for a region that is still being taken.
func (h *host) describe() *regionReport {
	switch {
	case h.region != nil:
		return &regionReport{Status: h.region.Status(), TickTime: h.watch.usual}
	case h.failure != nil:
		return &regionReport{Status: shard.Status{Region: h.key}, Error: h.failure.Error()}
	}
	return nil
}

// gather runs ask in each of some actors, and returns what they give within limit. Each must call give once, with nil
// if it has nothing to say. The region is nil in an actor that has not loaded it.
func gather[T any](hosts []*host, limit time.Duration, ask func(h *host, r *shard.Region, give func(*T))) []T {
	results := make(chan *T, len(hosts))
	for _, h := range hosts {
		h.tell(visit(func(r *shard.Region) { ask(h, r, func(t *T) { results <- t }) }))
	}
	timeout := time.NewTimer(limit)
	defer timeout.Stop()
	var all []T
	for range hosts {
		select {
		case t := <-results:
			if t != nil {
				all = append(all, *t)
			}
		case <-timeout.C:
			return all
		}
	}
	return all
}
