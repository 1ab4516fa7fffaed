package actors

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/mesh"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// LockstepRun describes one process's part in a lockstep run.
type LockstepRun struct {
	World    *world.World
	Populate shard.LockstepPopulation
	// From is the last tick that has run, and To the last that will.
	From, To int64

	// Meshes has one mesh for each node in this process.
	Meshes []*mesh.Mesh
	// Peers lists the address of every node of the run, in an order that all agree on. Nil means those of Meshes.
	Peers []string

	// Settled, if set, is called at From and after each tick, with the world's figures.
	Settled func(tick int64, figures []byte) error
	// Export is given the whole world, in order, at the ticks that Exports names. Processes may name different ones.
	Export  func(tick int64, lines iter.Seq[wire.Line]) error
	Exports LockstepSchedule
}

// LockstepSchedule names ticks of a run.
type LockstepSchedule struct {
	// Every names the multiples of each of its numbers.
	Every []int64
	Last  bool
}

// LockstepResult sums up a whole run. Every process gets the same.
type LockstepResult struct {
	shard.LockstepCounts
	Hash export.Hash
}

// Run runs the world. If it fails on any node, or a node falls silent, it fails on every node with that cause.
func (run LockstepRun) Run(ctx context.Context) (LockstepResult, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	if run.Peers == nil {
		for _, m := range run.Meshes {
			run.Peers = append(run.Peers, m.Address())
		}
	}
	crew := newLockstepCrew()
	defer crew.dismiss()
	drivers := make([]*lockstepDriver, len(run.Meshes))
	for i, m := range run.Meshes {
		drivers[i] = &lockstepDriver{
			run: &run, observes: i == 0, link: newLockstepLink(m, run.Peers, fail),
			regions: newLockstepRegions(m.System(), crew),
		}
	}
	// Game code may be busy for long, or for ever, and must not keep a failure from being reported.
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		if err := run.drive(ctx, drivers, fail); err != nil {
			fail(err)
		}
	}()
	select {
	case <-finished:
	case <-ctx.Done():
	}
	err := context.Cause(ctx)
	var leaving sync.WaitGroup
	for _, d := range drivers {
		leaving.Go(func() { d.leave(ctx, err) })
	}
	leaving.Wait()
	if err != nil {
		return LockstepResult{}, err
	}
	return drivers[0].result, nil
}

// drive populates this process's nodes in one pass, and then runs each of them.
func (run *LockstepRun) drive(ctx context.Context, drivers []*lockstepDriver, fail func(error)) error {
	plan, err := shard.NewLockstepPlan(len(run.Peers), run.Populate)
	if err != nil {
		return err
	}
	nodes := make([]*shard.LockstepNode, len(drivers))
	for i, d := range drivers {
		d.node = shard.NewLockstepNode(shard.LockstepConfig{
			World: run.World, Plan: plan, Index: d.link.self, Tick: run.From, Last: run.To,
			Each:    func(regions []*shard.LockstepRegion) error { return d.regions.each(ctx, regions) },
			Stopped: d.regions.release,
		})
		nodes[i] = d.node
	}
	if err := lockstepAhead(run.Populate).Fill(nodes); err != nil {
		return err
	}
	run.Populate = nil // It may hold a whole export.
	var running sync.WaitGroup
	for _, d := range drivers {
		running.Go(func() {
			if err := d.drive(ctx); err != nil {
				fail(err)
			}
		})
	}
	running.Wait()
	return nil
}

// lockstepAhead makes a population on a goroutine of its own, so that this goes on while regions take parcels in.
func lockstepAhead(populate shard.LockstepPopulation) shard.LockstepPopulation {
	const batchSize, depth = 2048, 16
	return func(yield func(wire.Parcel)) (err error) {
		full, empty := make(chan []wire.Parcel, depth), make(chan []wire.Parcel, depth)
		for range depth {
			empty <- nil
		}
		go func() {
			defer close(full)
			batch := <-empty
			err = populate(func(p wire.Parcel) {
				if batch = append(batch, p); len(batch) == batchSize {
					full <- batch
					batch = <-empty
				}
			})
			full <- batch
		}()
		for batch := range full {
			for i := range batch {
				yield(batch[i])
			}
			empty <- batch[:0]
		}
		return err
	}
}

// lockstepDriver turns one node's state machine.
type lockstepDriver struct {
	run     *LockstepRun
	node    *shard.LockstepNode
	link    *lockstepLink
	regions *lockstepRegions
	// observes is set on the one node of a process that makes the run's calls.
	observes  bool
	schedules []LockstepSchedule // by node
	result    LockstepResult

	// calling is held during a call of Settled or Export, so that none outlasts the run.
	calling sync.Mutex
}

func (d *lockstepDriver) drive(ctx context.Context) error {
	if err := d.agree(ctx); err != nil {
		return err
	}
	for {
		if err := d.settle(ctx); err != nil {
			return err
		}
		tick := d.node.Tick()
		if d.observes && d.run.Settled != nil {
			if err := d.call(ctx, func() error { return d.run.Settled(tick, d.node.Figures()) }); err != nil {
				return err
			}
		}
		if err := d.export(ctx, tick); err != nil {
			return err
		}
		if tick == d.run.To {
			return d.sum(ctx)
		}
	}
}

func (d *lockstepDriver) call(ctx context.Context, callback func() error) error {
	d.calling.Lock()
	defer d.calling.Unlock()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return callback()
}

func (d *lockstepDriver) leave(ctx context.Context, failure error) {
	d.link.leave(ctx, failure)
	d.calling.Lock()
	defer d.calling.Unlock()
	d.regions.stop()
}

// agree checks that every node has the same peers, and learns which of them want exports when.
func (d *lockstepDriver) agree(ctx context.Context) error {
	var own LockstepSchedule
	if d.observes {
		own = d.run.Exports
	}
	var w wire.Writer
	roster := fmt.Sprint(d.run.Peers)
	w.Text(roster)
	w.Bool(own.Last)
	w.Count(len(own.Every))
	for _, every := range own.Every {
		w.Int(every)
	}
	return d.link.share(ctx, w, func(r *wire.Reader) error {
		if r.Text() != roster {
			return errors.New("more processes were started than the run has nodes, and they met in different groups")
		}
		schedule := LockstepSchedule{Last: r.Bool()}
		for range r.Count() {
			schedule.Every = append(schedule.Every, max(r.Int(), 1))
		}
		d.schedules = append(d.schedules, schedule)
		return nil
	})
}

// settle runs the rounds that follow the population, or else the next tick and its rounds.
func (d *lockstepDriver) settle(ctx context.Context) (err error) {
	var frames [][]byte
	for {
		if frames, err = d.node.Step(frames); frames == nil {
			return err
		}
		if frames, err = d.link.exchange(ctx, frames); err != nil {
			return err
		}
	}
}

// export brings the world to each node that wants it at this tick. After the last tick it also hashes it.
func (d *lockstepDriver) export(ctx context.Context, tick int64) error {
	last, wanted := tick == d.run.To, make([]bool, len(d.schedules))
	for i, s := range d.schedules {
		wanted[i] = last && s.Last || slices.ContainsFunc(s.Every, func(every int64) bool { return tick%every == 0 })
	}
	gather := slices.Contains(wanted, true)
	if !gather && !last {
		return nil
	}
	var own lockstepShare
	if err := d.node.Export(func(line wire.Line) { own.add(line, gather) }); err != nil {
		return err
	}
	if d.result.Hash = own.hash; !gather {
		return nil
	}
	lines, err := own.gather(ctx, d.link, wanted)
	if err != nil || !wanted[d.link.self] {
		return err
	}
	return d.call(ctx, func() error { return d.run.Export(tick, lines.Sorted()) })
}

func (d *lockstepDriver) sum(ctx context.Context) error {
	var w wire.Writer
	counts, hash := d.node.Counts(), d.result.Hash
	w.Int(counts.Entities)
	w.Int(counts.Regions)
	w.Int(counts.Migrations)
	w.Int(counts.DeadLetters)
	w.Int(counts.Undelivered)
	w.Fixed(hash.Hi)
	w.Fixed(hash.Lo)
	d.result = LockstepResult{}
	return d.link.share(ctx, w, func(r *wire.Reader) error {
		d.result.Add(shard.LockstepCounts{
			Entities: r.Int(), Regions: r.Int(), Migrations: r.Int(), DeadLetters: r.Int(), Undelivered: r.Int(),
		})
		d.result.Hash.Merge(export.Hash{Hi: r.Fixed(), Lo: r.Fixed()})
		return nil
	})
}
