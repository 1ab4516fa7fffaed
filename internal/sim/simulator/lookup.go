package simulator

import (
	"cmp"
	"context"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/node/lookup"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// This file drives package lookup, as actors/locator.go and actors/survey.go do on a real node. There is no directory.

// Find surveys the cluster for an entity, and calls done once.
func (c *Cluster) Find(ref ecs.Ref, done func(shard.Finding)) {
	c.search(0, shard.Search{Ref: ref, Fresh: true}, done)
}

func (c *Cluster) search(node int, search shard.Search, done func(shard.Finding)) {
	if found, ok := c.caches[node].Find(search, c.now); ok {
		c.After(0, func() { done(found) })
		return
	}
	c.survey(node, lookup.Question{Subject: wire.Identity{Ref: search.Ref}, Reply: done})
}

// FindID is Find by network id.
func (c *Cluster) FindID(networkID uint64, done func(shard.Finding)) {
	c.survey(0, lookup.Question{Subject: wire.Identity{NetworkID: networkID}, Reply: done})
}

func (c *Cluster) survey(node int, q lookup.Question) {
	if c.isRewinding() {
		c.After(pollLimit, func() { q.Reply(shard.Finding{}) })
		return
	}
	s := lookup.Begin([]lookup.Question{q}, c.now)
	var do func(lookup.Work)
	do = func(work lookup.Work) {
		for _, r := range work.Results {
			if r.Finding.Verdict == shard.Resident {
				c.caches[node].Note(r.Finding.Identity, r.Finding.Region, c.now)
			}
			c.After(0, func() { r.Reply(r.Finding) })
		}
		for _, p := range work.Probes {
			c.Probes++
			call(c, func(answer func(*shard.Answer)) { c.probe(p, answer) },
				func(answer *shard.Answer) { do(s.Probed(p, answer, c.now)) })
		}
	}
	leads, err := c.catalog().Consult(context.Background(), s.Subjects)
	c.fail(err)
	leads.Omit(c.isFilling)
	leads.Stamp = c.stampOn(Leads, leads.Stamp)
	do(s.Consulted(&leads))
	for _, name := range leads.Nodes {
		call(c, func(answer func(*lookup.Naming)) { answer(c.custodianAt(name).name(s.Subjects)) },
			func(naming *lookup.Naming) { do(s.Named(name, naming, c.now)) })
	}
}

// probe asks a sleeper's log, or else any owner of the region.
func (c *Cluster) probe(p lookup.Probe, answer func(*shard.Answer)) {
	if l := cmp.Or(c.logs[p.Region], &log{}); lookup.InStorage(l.state) {
		sleeper, err := shard.InspectSleeper(p.Region, l.seq, l.records)
		if c.fail(err); err == nil {
			said := sleeper.Ask(p.Subjects)
			if id := p.Region.World; len(said.Sightings) > 0 && region.IsMade(id) && c.recordOf(id).OpenID() == "" {
				c.want(p.Region) // Only an owner can tell what outlives a deleted world.
			} else {
				answer(&said)
			}
		}
		return
	}
	c.visit(p.Region, func(o *owner) {
		said, certain := lookup.Ask(o.Region, p.Subjects)
		if said.Stamp = c.stampOn(Answers, said.Stamp); certain {
			answer(&said)
			return
		}
		o.Confirm(o.expect(func(outcome shard.Outcome) {
			if said.Stamp = c.stampOn(Answers, o.Stamp()); outcome.Cause == 0 {
				answer(&said)
			}
		}))
	})
}

// call asks something over the network, and gives take the first answer, or nil if none comes in time.
func call[A any](c *Cluster, ask func(answer func(*A)), take func(*A)) {
	answered, limit := false, pollLimit
	receive := func(answer *A) {
		if !answered {
			answered = true
			take(answer)
		}
	}
	if c.chance(c.Faults.Slow) { // Most callers give up early, which keeps runs short. The late answers matter too.
		limit = 2 * time.Second
	}
	c.transmit(func() { ask(func(answer *A) { c.transmit(func() { receive(answer) }) }) })
	c.After(limit, func() { receive(nil) })
}
