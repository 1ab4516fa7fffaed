package simulator

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/internal/node/broadcast"
	"github.com/worldmesh/worldmesh/internal/node/lookup"
	"github.com/worldmesh/worldmesh/internal/node/pause"
	"github.com/worldmesh/worldmesh/internal/node/rewind"
	"github.com/worldmesh/worldmesh/shard"
)

// This file drives package rewind, as package fleet does on a real cluster. The nodes of the abandoned timeline are not
// stopped: their regions run on until storage refuses them, and their envelopes reach the new ones.

// takeOverAfter is how long an attempt has before another may start.
const takeOverAfter = 300 * time.Millisecond

// Rewind takes a cluster that keeps its history back to a stamp, and runs until it is open again. It returns the last
// stamp of the timeline that it has abandoned, and how many attempts were made.
//
// Per step of an attempt, Faults.Crash ends it and Faults.Usurp freezes it. Per call of storage, Faults.Lose and
// Faults.LoseCommitReply are errors before and after its effect, and Faults.Haunt has it land again later.
func (c *Cluster) Rewind(to uint64) (end uint64, attempts int, _ error) {
	c.rewinding.intention = rewind.Intention{To: to, From: c.timeline}.Encode()
	var latest *attempt
	next := c.now.Add(c.upTo(takeOverAfter))
	err := c.RunUntil("the rewind is finished", time.Minute, func() bool {
		if latest != nil && !latest.stalled {
			next = c.now.Add(c.upTo(takeOverAfter))
		} else if c.isRewinding() && c.now.After(next) {
			latest, attempts = c.startAttempt(), attempts+1
		}
		return !c.isRewinding()
	})
	last, _ := rewind.Decode(c.rewinding.records[rewind.LastRecord]) // There is none only after an error.
	return last.End, attempts, err
}

// attempt is the process that makes one.
type attempt struct {
	c      *Cluster
	stages []rewind.Stage
	// stalled is set once it has died or frozen.
	stalled, dead bool
}

func (c *Cluster) startAttempt() *attempt {
	storage := &handle{c: c}
	config := rewind.Config{Storage: storage, Archive: archive{c}, Game: c.build.Game(), EditClock: editClock}
	a := &attempt{c: c, stages: rewind.NewAttempt(config, storage.status(), c.now).Stages(context.Background())}
	a.nextStage()
	return a
}

func (a *attempt) nextStage() {
	for ; len(a.stages) > 0; a.stages = a.stages[1:] {
		steps := slices.Collect(iter.Seq[rewind.Step](a.stages[0]))
		left := len(steps)
		for _, step := range steps {
			a.take(step, func() {
				if left--; left == 0 {
					a.stages = a.stages[1:]
					a.nextStage()
				}
			})
		}
		if len(steps) > 0 {
			return
		}
	}
}

func (a *attempt) take(step rewind.Step, done func()) {
	c, delay := a.c, a.c.upTo(5*time.Millisecond)
	if c.chance(c.Faults.Usurp) {
		a.stalled, delay = true, c.upTo(5*takeOverAfter)
	}
	c.After(delay, func() {
		if a.dead {
			return
		}
		switch err := step.Do(context.Background()); {
		case c.chance(c.Faults.Crash), errors.Is(err, rewind.ErrSpoilt), errors.Is(err, errShutOut):
			a.stalled, a.dead = true, true
		case err != nil:
			a.take(step, done)
		default:
			done()
		}
	})
}

// restartNodes starts new ones, which know only what storage does.
func (c *Cluster) restartNodes() {
	c.caches = [nodes]lookup.Cache{}
	for node := range nodes {
		c.replaceCustodian(node)
	}
	for _, w := range c.worlds {
		w.hold, w.replicas, w.boards = nil, [nodes]pause.Replica{}, [nodes]broadcast.Board{}
		w.readClock()
		c.After(c.upTo(pause.ReadEvery), func() {
			if start := w.replicas[0].Repair(c.now); start != nil && !c.isRewinding() {
				w.store(start)
			}
		})
	}
}

// A world's record is here just its clock, under its name.
func editClock(name string, record []byte, edit func(string, *shard.Clock)) ([]byte, error) {
	var clock shard.Clock
	if err := json.Unmarshal(record, &clock); err != nil {
		return nil, err
	}
	edit(name, &clock)
	return json.Marshal(clock)
}

// archive is the cluster's history as a [rewind.Archive].
type archive struct{ c *Cluster }

func (a archive) Records(_ context.Context, at uint64) (_ map[string][]byte, err error) {
	records := map[string][]byte{}
	for world, clock := range a.c.history.At(at).Clocks {
		if records[world], err = json.Marshal(clock); err != nil {
			return nil, err
		}
	}
	return records, nil
}

func (a archive) Regions(_ context.Context, at uint64) iter.Seq2[rewind.Log, error] {
	return func(yield func(rewind.Log, error) bool) {
		then := a.c.history.At(at)
		for _, key := range then.keys() {
			if l := then.logs[key]; !yield(rewind.Log{Key: key, Seq: l.seq, Records: l.records}, nil) {
				return
			}
		}
	}
}

// Seal has nothing to copy. A test that undoes the rewind shows whether end was the end.
func (archive) Seal(_ context.Context, _, end uint64) (uint64, error) { return end, nil }

func (archive) Inherit(context.Context) error { return nil }
