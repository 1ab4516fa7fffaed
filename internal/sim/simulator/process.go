package simulator

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/shard"
)

// process runs code that is written as one call to storage after another. The rest of the cluster goes on between them.
//
// Per call, Faults.Crash ends the process, and Faults.Usurp freezes it while the others take it for dead. Faults.Lose
// and Faults.LoseCommitReply are errors before and after the call's effect, and Faults.Haunt has one that seemed to fail
// land later.
type process struct {
	cluster *Cluster
	id      string
	// wait lets some time pass. It is nil in a process that takes none.
	wait func(time.Duration) bool
	// A safe process meets no fault.
	safe, dead bool
}

func (c *Cluster) newProcess() *process {
	c.serial++
	p := &process{cluster: c, id: fmt.Sprint("process ", c.serial)}
	if c.living != nil {
		c.living[p.id] = true
	}
	return p
}

// runNow runs a process in no time.
func (c *Cluster) runNow(run func(*process) error) error {
	p := c.newProcess()
	defer delete(c.living, p.id)
	return run(p)
}

// spawn starts a process, and calls done with its result. It is a coroutine, so only one thing ever runs at a time.
func (c *Cluster) spawn(run func(*process) error, done func(error)) {
	if c.Faults == (Faults{}) {
		done(c.runNow(run))
		return
	}
	var err error
	p := c.newProcess()
	next, _ := iter.Pull(func(yield func(time.Duration) bool) {
		p.wait = yield
		err = run(p)
	})
	var resume func()
	resume = func() {
		if delay, more := next(); more {
			c.After(delay, resume)
		} else {
			delete(c.living, p.id)
			done(err)
		}
	}
	resume()
}

// call has the effect of one call to storage happen, or not.
func (p *process) call(effect func()) error {
	c := p.cluster
	if p.safe {
		effect()
		return nil
	}
	if p.wait != nil && !p.dead {
		delay := c.upTo(3 * time.Millisecond)
		if c.chance(c.Faults.Usurp) {
			delete(c.living, p.id)
			delay = c.upTo(5 * time.Second)
		}
		p.wait(delay)
	}
	switch p.dead = p.dead || c.chance(c.Faults.Crash); {
	case p.dead:
		return errUnknown
	case c.chance(c.Faults.Lose / 4):
		if c.Faults.Haunt > 0 {
			c.After(c.upTo(3*time.Second), effect)
		}
		return errUnknown
	}
	if effect(); c.chance(c.Faults.LoseCommitReply / 4) {
		return errUnknown
	}
	return nil
}

// ask is [process.call] for a call with a result.
func ask[T any](p *process, call func() (T, error)) (T, error) {
	var result, none T
	var err error
	if lost := p.call(func() { result, err = call() }); lost != nil {
		return none, lost
	}
	return result, err
}

// processStorage is as much of storage as package instancing uses. The interfaces that it embeds are nil.
type processStorage struct {
	cluster.Storage
	process *process
}

type processTable struct {
	table.Store
	process *process
}

func (s processStorage) catalog() catalog.Catalog {
	return catalog.Catalog{Table: processTable{process: s.process}}
}

func (t processTable) Scan(ctx context.Context, ranges ...table.Range) (table.Snapshot, error) {
	return ask(t.process, func() (table.Snapshot, error) { return t.process.cluster.catalog().Table.Scan(ctx, ranges...) })
}

func (t processTable) Change(ctx context.Context, change table.Change) (bool, error) {
	return ask(t.process, func() (bool, error) { return t.process.cluster.catalog().Table.Change(ctx, change) })
}

func (s processStorage) Get(_ context.Context, name string) ([]byte, error) {
	table.Offer(name, processTable{process: s.process})
	return ask(s.process, func() ([]byte, error) {
		c := s.process.cluster
		if w := c.worldOf(region.Key{World: strings.TrimPrefix(name, worldrecord.Prefix)}); w != nil && w.made == nil {
			record := worldrecord.New(w.build.Spec(), "")
			record.Populated = true
			return json.Marshal(record)
		}
		return c.madeRecords[name], nil
	})
}

func (s processStorage) Names(context.Context) ([]string, error) {
	return ask(s.process, func() ([]string, error) { return slices.Sorted(maps.Keys(s.process.cluster.madeRecords)), nil })
}

func (s processStorage) Swap(_ context.Context, name string, old, next []byte) (bool, error) {
	return ask(s.process, func() (bool, error) {
		records := s.process.cluster.madeRecords
		if !bytes.Equal(records[name], old) {
			return bytes.Equal(records[name], next), nil
		}
		if records[name] = next; next == nil {
			delete(records, name)
		}
		c := s.process.cluster
		c.history.addMade(c.timeline, c.recordOf(name[len(worldrecord.Prefix):]))
		return true, nil
	})
}

func (c *Cluster) stored(key region.Key) cluster.Stored {
	stored := cluster.Stored{Info: cluster.Info{Fence: shard.Fence{Region: key}}}
	if l := c.logs[key]; l != nil {
		stored.Info = cluster.Info{Fence: l.fence, Seq: l.seq, State: l.state, WakeAt: l.wakeAt, Stamp: l.stamp}
		if stored.Records = l.records; l.state == shard.Running {
			stored.Owner = l.owner
		}
	}
	stored.Fence.Generation = c.generation
	return stored
}

func (s processStorage) Read(_ context.Context, key region.Key) (cluster.Stored, error) {
	return ask(s.process, func() (cluster.Stored, error) { return s.process.cluster.stored(key), nil })
}

func (s processStorage) List(context.Context) ([]cluster.Info, error) {
	return ask(s.process, func() (all []cluster.Info, _ error) {
		for _, key := range s.process.cluster.keys {
			all = append(all, s.process.cluster.stored(key).Info)
		}
		return all, nil
	})
}

func (s processStorage) Take(_ context.Context, key region.Key, owner, evict string) (cluster.Stored, error) {
	return ask(s.process, func() (cluster.Stored, error) {
		c := s.process.cluster
		if l := c.log(key); l.state == shard.Running && l.owner != owner && l.owner != evict {
			return cluster.Stored{Info: c.stored(key).Info}, cluster.ErrOwned
		}
		c.fence(key, owner)
		return c.stored(key), nil
	})
}

func (s processStorage) Commit(_ context.Context, commit *shard.Commit) error {
	landed, err := ask(s.process, func() (bool, error) { return s.process.cluster.commit(commit), nil })
	if err == nil && !landed {
		return cluster.ErrFenced
	}
	return err
}
