package simulator

import (
	"context"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/internal/region"
)

// This file stops and starts all of a cluster's worlds together, though they may come and go meanwhile.

// maxRounds is how often PauseAll goes round worlds that keep giving each other work.
const maxRounds = 200

// Worlds returns those that have not been deleted, oldest first.
func (c *Cluster) Worlds() []*World {
	return slices.DeleteFunc(slices.Clone(c.worlds), func(w *World) bool { return w.deleted })
}

func (c *Cluster) isLone() bool { return len(c.worlds) == 1 && c.templates == nil }

// PauseAll is [World.Pause] for every world, until none has anything more for another. A new one then starts paused.
func (c *Cluster) PauseAll() error {
	if c.resting = true; c.isLone() {
		return c.Pause()
	}
	for range maxRounds {
		before := c.changes
		for _, w := range c.Worlds() {
			_ = w.Pause() // An error stays, and is returned below.
		}
		if c.awaitEvacuation(); c.err != nil || c.changes == before {
			return c.err
		}
	}
	c.Failf("the worlds still send each other messages after %d rounds", maxRounds)
	return c.err
}

// ResumeAll is [World.Resume] for every world.
func (c *Cluster) ResumeAll() {
	c.resting = false
	for _, w := range c.Worlds() {
		w.Resume()
	}
}

// StepAll is [World.Step] for every world. They take turns at each tick.
func (c *Cluster) StepAll(ticks int) error {
	if c.resting = true; c.isLone() {
		return c.Step(ticks)
	}
	for _, w := range c.Worlds() {
		w.stop()
	}
	for tick := 0; tick <= ticks && c.err == nil; tick++ {
		for _, w := range c.Worlds() {
			_ = w.Step(min(tick, 1)) // An error stays, and is returned below.
		}
		c.closeEmpty()
		c.awaitEvacuation()
	}
	return c.err
}

// awaitEvacuation runs until the regions of deleted worlds have sent out all that they will.
func (c *Cluster) awaitEvacuation() {
	_ = c.RunUntil("deleted worlds send their visitors back", time.Minute, func() bool { // An error stays.
		awake, _, err := c.catalog().Awake(context.Background())
		c.fail(err)
		for _, fence := range awake {
			if key := fence.Region; fence.Epoch > 0 && region.IsMade(key.World) && c.recordOf(key.World).OpenID() == "" {
				if o := c.current(key); o == nil || o.world != nil || !o.Status().Settled {
					return false
				}
			}
		}
		return true
	})
}
