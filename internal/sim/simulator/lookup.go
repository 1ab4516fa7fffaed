package simulator

import (
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/node/lookup"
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
	c.survey(node, lookup.Quick([]lookup.Question{{Subject: wire.Identity{Ref: search.Ref}, Reply: done}}, c.now))
}

// survey asks every node, and goes on to a thorough survey if it must.
func (c *Cluster) survey(node int, s *lookup.Survey) {
	if s.Query.Confirm {
		s.Expect(c.keys)
		c.reply(node, s.Add(c.askStorage(s.Query), c.now))
	}
	poll(c, func(asked int, answer func([]shard.Answer)) { c.askRegions(asked, s.Query, answer) },
		func(answers []shard.Answer) { c.reply(node, s.Add(answers, c.now)) },
		func(complete bool) {
			if !complete {
				s.NoAnswer()
			}
			results, unproven := s.End()
			if c.reply(node, results); unproven != nil {
				c.survey(node, lookup.Thorough(unproven, c.now))
			}
		})
}

func (c *Cluster) reply(node int, results []lookup.Result) {
	for _, r := range results {
		if r.Finding.Verdict == shard.Resident {
			c.caches[node].Note(r.Finding.Identity, r.Finding.Region, c.now)
		}
		r.Reply(r.Finding)
	}
}

func (c *Cluster) askStorage(q lookup.Query) (answers []shard.Answer) {
	for _, key := range c.keys {
		if l := c.logs[key]; lookup.InStorage(l.state, l.fence.Epoch, c.worldOf(key) != nil) {
			sleeper, err := shard.InspectSleeper(key, l.seq, l.records)
			if c.fail(err); err == nil {
				answers = append(answers, sleeper.Ask(q.Subjects))
			}
		}
	}
	return answers
}

// askRegions puts a query to each owner on a node at its own moment, and answers for those that reply in time.
func (c *Cluster) askRegions(node int, q lookup.Query, answer func([]shard.Answer)) {
	var answers []shard.Answer
	left := 1 // It is more than the owners that are awaited, until all have been asked.
	give := func(a *shard.Answer) {
		if a != nil {
			answers = append(answers, *a)
		}
		if left--; left == 0 {
			answer(answers)
		}
	}
	for _, o := range c.owners {
		if o.node == node {
			left++
			c.After(c.upTo(2*time.Millisecond), func() { c.input(o, func() { q.Ask(o.Region, o.expect, give) }) })
		}
	}
	give(nil)
	c.After(pollLimit*3/4, func() {
		if left > 0 {
			left = 1
			give(nil)
		}
	})
}
